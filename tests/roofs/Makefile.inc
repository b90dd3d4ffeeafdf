TESTS += tests/roofs/test_measure.py tests/roofs/test_jobs.py
EXTRA_DIST += tests/roofs/test_measure.py tests/roofs/test_jobs.py tests/roofs/run_kernels.c \
	tests/roofs/crowded_clock.c
TESTS += tests/roofs/test_aarch64.py
EXTRA_DIST += tests/roofs/test_aarch64.py tests/roofs/aarch64_kernels.c

if HAVE_CMOCKA
check_LTLIBRARIES += tests/roofs/libchecked.la
tests_roofs_libchecked_la_SOURCES = $(libroofs_la_SOURCES)
tests_roofs_libchecked_la_CFLAGS = $(UNIT_CFLAGS)
tests_roofs_libchecked_la_LIBADD = $(libroofs_la_LIBADD) libcommon.la $(CMOCKA_LIBS)

ROOFS_UNIT_TESTS = tests/roofs/test_curves tests/roofs/test_file tests/roofs/test_teams
check_PROGRAMS += $(ROOFS_UNIT_TESTS)
TESTS += $(ROOFS_UNIT_TESTS)
tests_roofs_test_curves_CFLAGS = $(UNIT_CFLAGS)
tests_roofs_test_curves_LDADD = tests/roofs/libchecked.la
tests_roofs_test_file_CFLAGS = $(UNIT_CFLAGS)
tests_roofs_test_file_LDADD = tests/roofs/libchecked.la
tests_roofs_test_teams_CFLAGS = $(UNIT_CFLAGS)
tests_roofs_test_teams_LDADD = tests/roofs/libchecked.la
endif
