libmproof_la_SOURCES += \
	wrapper/counters.c wrapper/counters.h \
	wrapper/node.c wrapper/node.h \
	wrapper/objects.h \
	wrapper/unwind.h
