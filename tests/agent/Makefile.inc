noinst_PROGRAMS += tests/agent/generate
tests_agent_generate_SOURCES = tests/agent/generate.c tests/agent/synthetic.c tests/agent/synthetic.h
tests_agent_generate_LDADD = libstore.la libcommon.la
