STORE_FILES = \
	merge/store/check.c merge/store/check.h \
	merge/store/file.h merge/store/read.c merge/store/write.c \
	merge/store/hdf5_types.c merge/store/hdf5_types.h \
	merge/store/join.c merge/store/join.h \
	merge/store/keys.c merge/store/keys.h \
	merge/store/last_saves.c merge/store/last_saves.h \
	merge/store/load.c \
	merge/store/parts.c merge/store/parts.h \
	merge/store/placeholder.c merge/store/placeholder.h \
	merge/store/profile.c merge/store/profile.h \
	merge/store/progress.c merge/store/progress.h \
	merge/store/rows.c merge/store/rows.h \
	merge/store/schema.c merge/store/schema.h \
	merge/store/writer_socket.c merge/store/writer_socket.h

noinst_LTLIBRARIES += libstore.la
libstore_la_SOURCES = $(STORE_FILES)
libstore_la_LIBADD = $(HDF5_LIBS) $(ZLIB_LIBS) -lm
