noinst_LTLIBRARIES += libroofs.la
libroofs_la_SOURCES = \
	roofs/cache.c roofs/cache.h \
	roofs/file.h \
	roofs/kernels.h \
	roofs/machine.h \
	roofs/roofs.c roofs/roofs.h
libroofs_la_LIBADD = $(HWLOC_LIBS) $(JANSSON_LIBS) -lm -lpthread
