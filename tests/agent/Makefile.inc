noinst_PROGRAMS += tests/agent/generate
tests_agent_generate_SOURCES = tests/agent/generate.c tests/agent/synthetic.c tests/agent/synthetic.h
tests_agent_generate_LDADD = libstore.la libcommon.la

check_PROGRAMS += tests/agent/simulate_end
tests_agent_simulate_end_SOURCES = tests/agent/simulate_end.c tests/agent/synthetic.c \
	$(PUBLISH_FILES) agent/summary.c
tests_agent_simulate_end_LDADD = libstore.la libcommon.la

AGENT_TESTS = tests/agent/test_time_split.py \
	tests/agent/test_endings.py tests/agent/test_file.py tests/agent/test_job.py \
	tests/agent/test_nodes.py tests/agent/test_run.py tests/agent/test_symbols.py \
	tests/agent/test_launchers.py tests/agent/test_many_jobs.py tests/agent/test_many_nodes.py \
	tests/agent/test_unseen.py tests/agent/test_worlds.py
TESTS += $(AGENT_TESTS)
EXTRA_DIST += $(AGENT_TESTS) tests/agent/time_split.c \
	tests/agent/job.c tests/agent/jobs.py tests/agent/node.sh \
	tests/agent/compiled.py tests/agent/names.cpp tests/agent/perf_map.c \
	tests/agent/sites.cpp tests/agent/srun tests/agent/stopped_clock.c tests/agent/without_locks.c

if HAVE_CMOCKA
check_LTLIBRARIES += tests/agent/libchecked.la
tests_agent_libchecked_la_SOURCES = $(STORE_FILES) $(PART_FILES) common/record.c \
	tests/agent/fuzzing.h tests/agent/synthetic.c
tests_agent_libchecked_la_CFLAGS = $(UNIT_CFLAGS)
tests_agent_libchecked_la_LIBADD = $(libstore_la_LIBADD) $(PART_LIBS) $(HWLOC_LIBS) $(CMOCKA_LIBS)

check_PROGRAMS += tests/agent/test_part tests/agent/test_store
TESTS += tests/agent/test_part tests/agent/test_store
tests_agent_test_part_CFLAGS = $(UNIT_CFLAGS)
tests_agent_test_part_LDADD = tests/agent/libchecked.la libcommon.la
tests_agent_test_store_CFLAGS = $(UNIT_CFLAGS)
tests_agent_test_store_LDADD = tests/agent/libchecked.la libcommon.la -lutil

check_PROGRAMS += tests/agent/test_names
TESTS += tests/agent/test_names
tests_agent_test_names_SOURCES = tests/agent/test_names.c common/names.c
tests_agent_test_names_CFLAGS = $(UNIT_CFLAGS)
tests_agent_test_names_LDADD = tests/agent/libchecked.la libcommon.la

check_PROGRAMS += tests/agent/test_node_limits
TESTS += tests/agent/test_node_limits
tests_agent_test_node_limits_SOURCES = tests/agent/test_node_limits.c
tests_agent_test_node_limits_CFLAGS = $(UNIT_CFLAGS)
tests_agent_test_node_limits_LDADD = tests/agent/libchecked.la libcommon.la

check_PROGRAMS += tests/agent/test_schedule
TESTS += tests/agent/test_schedule
tests_agent_test_schedule_SOURCES = tests/agent/test_schedule.c agent/schedule.c
tests_agent_test_schedule_CFLAGS = $(UNIT_CFLAGS)
tests_agent_test_schedule_LDADD = $(CMOCKA_LIBS) -lm
endif
