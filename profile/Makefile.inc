STORE_FILES = \
	profile/arrivals.c profile/arrivals.h \
	profile/check.c \
	profile/file.h profile/read.c profile/write.c \
	profile/hdf5_types.c profile/hdf5_types.h \
	profile/join.c profile/join.h \
	profile/dependence.h \
	profile/keys.c profile/keys.h \
	profile/load.c \
	profile/parts.c profile/parts.h \
	profile/profile.c profile/profile.h \
	profile/progress.c profile/progress.h \
	profile/rows.c profile/rows.h \
	profile/small_table.c profile/small_table.h \
	profile/schema.c profile/schema.h

noinst_LTLIBRARIES += libstore.la
libstore_la_SOURCES = $(STORE_FILES)
libstore_la_LIBADD = $(HDF5_LIBS) $(ZLIB_LIBS) -lm
