if HAVE_CMOCKA
check_PROGRAMS += tests/common/test_settings
TESTS += tests/common/test_settings
tests_common_test_settings_SOURCES = tests/common/test_settings.c \
	common/settings.c common/status.c common/suggest.c
tests_common_test_settings_CFLAGS = $(UNIT_CFLAGS)
tests_common_test_settings_LDADD = $(CMOCKA_LIBS)
endif
