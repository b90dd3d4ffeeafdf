# Opening and reading events. It needs only the C library, and loads PAPI when it has a use for it.
noinst_LTLIBRARIES += libmeter.la
libmeter_la_SOURCES = \
	wrapper/papi/descriptor.c wrapper/papi/descriptor.h \
	wrapper/papi/library.c wrapper/papi/library.h \
	wrapper/papi/meter.c wrapper/papi/meter.h
libmeter_la_LIBADD = -ldl

libmproof_la_SOURCES += \
	wrapper/papi/source.c wrapper/papi/source.h \
	wrapper/papi/threads.c wrapper/papi/threads.h
libmproof_la_LIBADD += libmeter.la

# For the agent and mproof doctor.
noinst_LTLIBRARIES += libsurvey.la libcontrollers.la
libsurvey_la_SOURCES = \
	wrapper/papi/boxes.c wrapper/papi/boxes.h \
	wrapper/papi/helper.c wrapper/papi/helper.h \
	wrapper/papi/survey.c wrapper/papi/survey.h wrapper/papi/survey_json.c \
	wrapper/papi/system.c wrapper/papi/system.h
libsurvey_la_LIBADD = libmeter.la
libcontrollers_la_SOURCES = \
	wrapper/papi/controllers.c wrapper/papi/controllers.h \
	wrapper/papi/sockets.c wrapper/papi/sockets.h \
	wrapper/papi/traffic.c wrapper/papi/traffic.h
libcontrollers_la_LIBADD = libsurvey.la

KNOWN_FILES = wrapper/papi/survey/known.c wrapper/papi/survey/known.h
agent_PROGRAMS += mproof-survey mproof-kernels
mproof_survey_SOURCES = $(KNOWN_FILES) \
	wrapper/papi/survey/check.c wrapper/papi/survey/check.h \
	wrapper/papi/survey/choose.c wrapper/papi/survey/choose.h \
	wrapper/papi/survey/cpu.c wrapper/papi/survey/cpu.h \
	wrapper/papi/survey/main.c \
	wrapper/papi/survey/names.c wrapper/papi/survey/names.h \
	wrapper/papi/survey/recipes.c wrapper/papi/survey/recipes.h
mproof_survey_LDADD = libsurvey.la libroofs.la libcommon.la $(PAPI_LIBS)
mproof_kernels_SOURCES = $(KNOWN_FILES) wrapper/papi/survey/kernels_main.c
mproof_kernels_LDADD = libroofs.la libcommon.la $(MPI_LIBS) -ldl
dist_agent_DATA = wrapper/papi/recipes.txt

# Helpers in a build tree look for it beside themselves.
noinst_DATA = recipes.txt
recipes.txt: wrapper/papi/recipes.txt
	$(AM_V_GEN)cp $(srcdir)/wrapper/papi/recipes.txt $@
CLEANFILES += recipes.txt
