MERGE_TESTS = \
	tests/merge/test_advice.py \
	tests/merge/test_command.py \
	tests/merge/test_compare.py tests/merge/test_projection.py \
	tests/merge/test_estimates.py \
	tests/merge/test_figures.py \
	tests/merge/test_jobs.py \
	tests/merge/test_odd_values.py tests/merge/test_losses.py tests/merge/test_loop_gains.py \
	tests/merge/test_waits.py
TESTS += $(MERGE_TESTS)
EXTRA_DIST += $(MERGE_TESTS) tests/merge/balance.c tests/merge/ideal.py tests/merge/made.py

if HAVE_CMOCKA
check_PROGRAMS += tests/merge/test_arithmetic
TESTS += tests/merge/test_arithmetic
tests_merge_test_arithmetic_SOURCES = tests/merge/test_arithmetic.c common/text.c viz_export/data/json.c \
	merge/arithmetic.c
tests_merge_test_arithmetic_CFLAGS = $(UNIT_CFLAGS)
tests_merge_test_arithmetic_LDADD = libviz.la libmerge.la libstore.la libroofs.la libcommon.la $(CMOCKA_LIBS)
endif
