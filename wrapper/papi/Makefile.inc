# Opening and reading events. It needs only the C library, and loads PAPI when it has a use for it.
noinst_LTLIBRARIES += libmeter.la
libmeter_la_SOURCES = \
	wrapper/papi/descriptor.c wrapper/papi/descriptor.h \
	wrapper/papi/library.c wrapper/papi/library.h \
	wrapper/papi/meter.c wrapper/papi/meter.h \
	wrapper/papi/plan.h
libmeter_la_LIBADD = -ldl

libmproof_la_SOURCES += \
	wrapper/papi/source.c wrapper/papi/source.h \
	wrapper/papi/threads.c wrapper/papi/threads.h
libmproof_la_LIBADD += libmeter.la
