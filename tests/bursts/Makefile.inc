TESTS += tests/bursts/test_jobs.py
EXTRA_DIST += tests/bursts/test_jobs.py tests/bursts/steps.c

if HAVE_CMOCKA
check_PROGRAMS += tests/bursts/test_extrapolation
TESTS += tests/bursts/test_extrapolation
tests_bursts_test_extrapolation_SOURCES = tests/bursts/test_extrapolation.c \
	wrapper/engine/bursts/block_counts.c wrapper/engine/bursts/extrapolation.c \
	wrapper/engine/bursts/budget.c wrapper/engine/bursts/schedule.c
tests_bursts_test_extrapolation_CFLAGS = $(UNIT_CFLAGS)
tests_bursts_test_extrapolation_LDADD = $(CMOCKA_LIBS) -lm
endif
