noinst_LTLIBRARIES += libkernels.la libroofs.la

# The kernels need nothing but the C library.
libkernels_la_SOURCES = roofs/kernels.h roofs/kernels/patterns.h
if X86_64
libkernels_la_SOURCES += roofs/kernels/x86_64/kernels.c
else
if AARCH64
libkernels_la_SOURCES += roofs/kernels/aarch64/kernels.c
else
libkernels_la_SOURCES += roofs/kernels/portable/kernels.c
endif
endif

libroofs_la_SOURCES = \
	roofs/cache.c roofs/cache.h \
	roofs/file.h roofs/file_apply.c roofs/file_read.c roofs/file_write.c \
	roofs/file_carm.c roofs/file_formats.c roofs/file_formats.h roofs/peak_names.c \
	roofs/machine.c roofs/machine.h \
	roofs/measure.c roofs/measure.h \
	roofs/node_type.c roofs/node_type.h \
	roofs/roofs.c roofs/roofs.h \
	roofs/team.c roofs/team.h roofs/headroom.c \
	roofs/trials.c roofs/trials.h
libroofs_la_LIBADD = libkernels.la $(HWLOC_LIBS) $(JANSSON_LIBS) $(ZLIB_LIBS) -lm -lpthread
