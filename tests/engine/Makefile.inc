ENGINE_TESTS = tests/engine/test_applications.py tests/engine/test_counts.py tests/engine/test_miss_curves.py \
	tests/engine/test_dependences.py \
	tests/engine/test_transparency.py
TESTS += $(ENGINE_TESTS)
EXTRA_DIST += $(ENGINE_TESTS) \
	tests/engine/applications.py tests/engine/bodies.py tests/engine/callgrind.py \
	tests/engine/code.c tests/engine/differential.c tests/engine/exceptions.cpp \
	tests/engine/dependences.c tests/engine/dependences.cpp \
	tests/engine/dependences.f90 tests/engine/dependences.h \
	tests/engine/generator.py tests/engine/guest.h tests/engine/guests.py tests/engine/kernels.c \
	tests/engine/laplace.py tests/engine/melt.in tests/engine/nests.cpp tests/engine/patterns.c \
	tests/engine/plugin.c tests/engine/signals.c tests/engine/threads.c

if HAVE_CMOCKA
check_PROGRAMS += tests/engine/test_cache_model
TESTS += tests/engine/test_cache_model
tests_engine_test_cache_model_SOURCES = tests/engine/test_cache_model.c wrapper/engine/traffic/cache_model.c
tests_engine_test_cache_model_CFLAGS = $(UNIT_CFLAGS)
tests_engine_test_cache_model_LDADD = $(CMOCKA_LIBS)

check_PROGRAMS += tests/engine/test_reuse_stack
TESTS += tests/engine/test_reuse_stack
tests_engine_test_reuse_stack_SOURCES = tests/engine/test_reuse_stack.c wrapper/engine/traffic/reuse_stack.c
tests_engine_test_reuse_stack_CFLAGS = $(UNIT_CFLAGS)
tests_engine_test_reuse_stack_LDADD = $(CMOCKA_LIBS)

check_PROGRAMS += tests/engine/test_traffic
TESTS += tests/engine/test_traffic
tests_engine_test_traffic_SOURCES = tests/engine/test_traffic.c \
	wrapper/engine/traffic/cache_model.c wrapper/engine/traffic/ratio.c \
	wrapper/engine/traffic/regions.c wrapper/engine/traffic/sharing.c \
	wrapper/engine/traffic/strata.c wrapper/engine/traffic/traffic.c \
	wrapper/engine/traffic/window.c
tests_engine_test_traffic_CFLAGS = $(UNIT_CFLAGS)
tests_engine_test_traffic_LDADD = $(CMOCKA_LIBS)

if X86_64
check_PROGRAMS += tests/engine/test_classify
TESTS += tests/engine/test_classify
tests_engine_test_classify_SOURCES = tests/engine/test_classify.c $(libdecode_la_SOURCES)
tests_engine_test_classify_CFLAGS = $(UNIT_CFLAGS)
tests_engine_test_classify_LDADD = $(CMOCKA_LIBS) $(ZYDIS_LIBS)

check_PROGRAMS += tests/engine/test_decode
TESTS += tests/engine/test_decode
tests_engine_test_decode_SOURCES = tests/engine/test_decode.c $(libdecode_la_SOURCES)
tests_engine_test_decode_CFLAGS = $(UNIT_CFLAGS)
tests_engine_test_decode_LDADD = $(CMOCKA_LIBS) $(ZYDIS_LIBS)
endif
endif
