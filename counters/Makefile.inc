# Opening and reading events. It needs only the C library.
noinst_LTLIBRARIES += libevents.la
libevents_la_SOURCES = \
	counters/descriptor.c counters/descriptor.h \
	counters/event_set.c counters/event_set.h \
	counters/plan.h

# For the agent and mproof doctor.
noinst_LTLIBRARIES += libvalidation.la libcontrollers.la
libvalidation_la_SOURCES = \
	counters/boxes.c counters/boxes.h \
	counters/validation.c counters/validation.h counters/validation_json.c counters/helper.c \
	counters/system.c counters/system.h
libvalidation_la_LIBADD = libevents.la
libcontrollers_la_SOURCES = counters/controllers.c counters/controllers.h
libcontrollers_la_LIBADD = libvalidation.la

KNOWN_FILES = counters/validate/known_kernels.c counters/validate/known_kernels.h
agent_PROGRAMS += mproof-validate mproof-kernels
mproof_validate_SOURCES = $(KNOWN_FILES) \
	counters/validate/check.c counters/validate/check.h \
	counters/validate/choose.c counters/validate/choose.h \
	counters/validate/main.c \
	counters/validate/names.c counters/validate/names.h \
	counters/validate/recipes.c counters/validate/recipes.h
mproof_validate_LDADD = libvalidation.la libroofs.la libcommon.la $(PAPI_LIBS) -ldl
mproof_kernels_SOURCES = $(KNOWN_FILES) counters/validate/kernels_main.c
mproof_kernels_LDADD = libroofs.la libcommon.la $(MPI_LIBS) -ldl
dist_agent_DATA = counters/recipes.txt

# Helpers in a build tree look for it beside themselves.
noinst_DATA = recipes.txt
recipes.txt: counters/recipes.txt
	$(AM_V_GEN)cp $(srcdir)/counters/recipes.txt $@
CLEANFILES += recipes.txt
