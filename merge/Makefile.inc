include merge/store/Makefile.inc

noinst_LTLIBRARIES += libmerge.la
libmerge_la_SOURCES = \
	merge/analysis.h \
	merge/compare.h \
	merge/json.h \
	merge/tables.h
libmerge_la_LIBADD = -lm
