PROCESS_FILES = \
	wrapper/process/files.c wrapper/process/files.h \
	wrapper/process/lineage.c wrapper/process/lineage.h \
	wrapper/process/maps.c wrapper/process/maps.h \
	wrapper/process/runtimes.h \
	wrapper/process/threads.c wrapper/process/threads.h
libmproof_la_SOURCES += $(PROCESS_FILES)
