if HAVE_CMOCKA
check_PROGRAMS += tests/common/test_settings
TESTS += tests/common/test_settings
tests_common_test_settings_SOURCES = tests/common/test_settings.c \
	common/settings.c common/status.c common/suggest.c
tests_common_test_settings_CFLAGS = $(UNIT_CFLAGS)
tests_common_test_settings_LDADD = $(CMOCKA_LIBS)
endif

check_PROGRAMS += tests/common/log_writer
tests_common_log_writer_LDADD = libcommon.la
TESTS += tests/common/test_log.py tests/common/test_reload.py
EXTRA_DIST += tests/common/test_log.py tests/common/empty_job.c \
	tests/common/test_reload.py tests/common/plugin.c tests/common/reload.c
