TESTS += tests/devices/test_devices.py
EXTRA_DIST += tests/devices/test_devices.py tests/devices/drivers.c tests/devices/opencl.c \
	tests/devices/waits.c

if HAVE_CMOCKA
check_PROGRAMS += tests/devices/test_busy
TESTS += tests/devices/test_busy
tests_devices_test_busy_SOURCES = tests/devices/test_busy.c wrapper/devices/busy.c
tests_devices_test_busy_CFLAGS = $(UNIT_CFLAGS)
tests_devices_test_busy_LDADD = $(CMOCKA_LIBS)
endif
