noinst_LTLIBRARIES += libroofs.la
libroofs_la_SOURCES = roofs/roofs.h
libroofs_la_LIBADD = $(HWLOC_LIBS) $(JANSSON_LIBS) -lm -lpthread
