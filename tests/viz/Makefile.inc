VIZ_TESTS = tests/viz/test_export.py tests/viz/test_page.py tests/viz/test_terminal.py
TESTS += $(VIZ_TESTS)
EXTRA_DIST += $(VIZ_TESTS) tests/viz/browser.py tests/viz/jobs.py tests/viz/picture.py

if HAVE_CMOCKA
check_PROGRAMS += tests/viz/test_labels
TESTS += tests/viz/test_labels
tests_viz_test_labels_SOURCES = tests/viz/test_labels.c common/names.c viz_export/draw/labels.c
tests_viz_test_labels_CFLAGS = $(UNIT_CFLAGS)
tests_viz_test_labels_LDADD = libcommon.la $(CMOCKA_LIBS) -lm
endif
