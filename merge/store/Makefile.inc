noinst_LTLIBRARIES += libstore.la
libstore_la_SOURCES = \
	merge/store/keys.c merge/store/keys.h \
	merge/store/profile.c merge/store/profile.h
libstore_la_LIBADD = $(HDF5_LIBS) $(ZLIB_LIBS) -lm
