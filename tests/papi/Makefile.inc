PAPI_TESTS = tests/papi/test_arm.py tests/papi/test_validation.py \
	tests/papi/test_beside_engine.py tests/papi/test_cpus.py tests/papi/test_doctor.py \
	tests/papi/test_faults.py tests/papi/test_job.py tests/papi/test_site.py
TESTS += $(PAPI_TESTS)
EXTRA_DIST += $(PAPI_TESTS) tests/papi/job.c tests/papi/machines.py

# With -rpath, libtool makes a shared library although it is never installed.
check_LTLIBRARIES += tests/papi/double.la
tests_papi_double_la_SOURCES = tests/papi/double.h tests/papi/double_audit.c \
	tests/papi/double_events.c tests/papi/double_events.h
tests_papi_double_la_LDFLAGS = -module -avoid-version -rpath /nowhere

check_PROGRAMS += tests/papi/mproof-validate tests/papi/own_papi
tests_papi_own_papi_LDADD = $(PAPI_LIBS) $(MPI_LIBS)
tests_papi_mproof_validate_SOURCES = $(mproof_validate_SOURCES) tests/papi/validate_on_double.c
tests_papi_mproof_validate_LDADD = $(mproof_validate_LDADD)
tests_papi_mproof_validate_LDFLAGS = \
	-Wl,--wrap=mproof_flop_kernel,--wrap=mproof_team_member_map,--wrap=mproof_known_kernel_run

if HAVE_CMOCKA
check_PROGRAMS += tests/papi/test_event_set tests/papi/test_recipes
TESTS += tests/papi/test_event_set tests/papi/test_recipes
tests_papi_test_event_set_SOURCES = tests/papi/test_event_set.c counters/event_set.c
tests_papi_test_event_set_CFLAGS = $(UNIT_CFLAGS)
tests_papi_test_event_set_LDADD = $(CMOCKA_LIBS)
tests_papi_test_recipes_SOURCES = tests/papi/test_recipes.c counters/validate/recipes.c
tests_papi_test_recipes_CFLAGS = $(UNIT_CFLAGS)
tests_papi_test_recipes_LDADD = libcommon.la $(CMOCKA_LIBS)
endif
