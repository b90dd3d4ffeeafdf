PART_FILES = \
	agent/accounts/energy.c agent/accounts/node.c agent/accounts/node.h \
	agent/accounts/sleeps.c agent/accounts/stacks.c agent/accounts/threads.c \
	agent/accounts/watch.c agent/accounts/watch.h \
	agent/accounts/part.c agent/accounts/routines.c agent/accounts/split.c agent/accounts/split.h \
	agent/member.h \
	agent/part.c agent/part.h \
	agent/part_builder.h \
	agent/part_devices.c \
	agent/part_arrivals.c agent/part_arrivals.h agent/part_mpi.c agent/part_phases.c \
	agent/part_reuses.c \
	agent/placement.c \
	agent/series.c agent/series.h \
	agent/symbols.c agent/symbols.h \
	agent/symbols/elf_file.c agent/symbols/elf_file.h \
	agent/symbols/inlined.c agent/symbols/inlined.h agent/symbols/perf_map.c \
	agent/symbols/process_files.c agent/symbols/process_files.h \
	agent/symbols/spans.c agent/symbols/spans.h \
	agent/symbols/spelling.c agent/symbols/spelling.h \
	agent/symbols/stubs.c \
	agent/symbols/x86_64/references.c agent/symbols/x86_64/references.h \
	agent/tree/counts.c agent/tree/entries.c agent/tree/flat.c agent/tree/main_thread.c \
	agent/tree/limits.h \
	agent/tree/other_threads.c agent/tree/part.c agent/tree/prune.c agent/tree/ranks.c \
	agent/tree/routines.c agent/tree/tree.h agent/tree/walk.c \
	agent/tree/frames.h
PART_LIBS = $(DW_LIBS) $(IBERTY_LIBS)
if X86_64
PART_FILES += \
	agent/code/gather.c agent/code/gather.h \
	agent/code/graph.c agent/code/graph.h \
	agent/code/dependence/dataflow.h \
	agent/code/dependence/execution.h \
	agent/code/dependence/follow.c \
	agent/code/dependence/links.c \
	agent/code/dependence/segments.c \
	agent/code/dependence/walks.c \
	agent/code/dependence/watches.c \
	agent/code/dependence/x86_64/dataflow.c \
	agent/code/loops.c agent/code/rows.c \
	agent/code/stacks.c
PART_LIBS += libdecode.la $(ZLIB_LIBS) -lm
else
PART_FILES += agent/code/absent.c
endif

PUBLISH_FILES = \
	agent/collect.c agent/collect.h \
	agent/groups.c agent/groups.h \
	agent/publish.c agent/publish.h \
	agent/rendezvous.c agent/rendezvous.h

# Beside the library, which then finds it wherever the install is moved.
agentdir = $(pkglibdir)
agent_PROGRAMS = mproof-agent
mproof_agent_SOURCES = $(PART_FILES) \
	agent/agent.h \
	agent/hardware.c \
	agent/main.c \
	agent/member.c \
	agent/process.c \
	$(PUBLISH_FILES) \
	agent/saver.c \
	agent/schedule.c agent/schedule.h \
	agent/server.c \
	agent/summary.c
mproof_agent_LDADD = libcontrollers.la libstore.la libroofs.la libcommon.la $(PART_LIBS) -lrt
mproof_agent_LDFLAGS = $(AGENT_LDFLAGS)
