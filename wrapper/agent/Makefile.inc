PART_FILES = \
	wrapper/agent/elf_file.c wrapper/agent/elf_file.h \
	wrapper/agent/member.h \
	wrapper/agent/part.c wrapper/agent/part.h \
	wrapper/agent/part_builder.c wrapper/agent/part_builder.h \
	wrapper/agent/part_mpi.c wrapper/agent/part_phases.c \
	wrapper/agent/placement.c wrapper/agent/placement.h \
	wrapper/agent/series.c wrapper/agent/series.h \
	wrapper/agent/symbols.c wrapper/agent/symbols.h
PART_LIBS = $(DW_LIBS) $(IBERTY_LIBS)
if X86_64
PART_FILES += \
	wrapper/agent/code/gather.c wrapper/agent/code/gather.h \
	wrapper/agent/code/graph.c wrapper/agent/code/graph.h \
	wrapper/agent/code/loops.c wrapper/agent/code/rows.c \
	wrapper/agent/code/stacks.c wrapper/agent/code/stacks.h \
	wrapper/agent/code/x86_64/read_blocks.c
PART_LIBS += libdecode.la $(ZLIB_LIBS) -lm
endif

# Beside the library, which then finds it wherever the install is moved.
agentdir = $(pkglibdir)
agent_PROGRAMS = mproof-agent
mproof_agent_SOURCES = $(PART_FILES) \
	wrapper/agent/hardware.c wrapper/agent/hardware.h \
	wrapper/agent/lock.c wrapper/agent/lock.h \
	wrapper/agent/main.c \
	wrapper/agent/meeting.c wrapper/agent/meeting.h \
	wrapper/agent/member.c \
	wrapper/agent/output.c wrapper/agent/output.h \
	wrapper/agent/process.c wrapper/agent/process.h \
	wrapper/agent/publish.c wrapper/agent/publish.h \
	wrapper/agent/saver.c wrapper/agent/saver.h \
	wrapper/agent/server.c wrapper/agent/server.h \
	wrapper/agent/summary.c wrapper/agent/summary.h
mproof_agent_LDADD = libcontrollers.la libstore.la libroofs.la libcommon.la $(PART_LIBS) -lrt
mproof_agent_LDFLAGS = $(AGENT_LDFLAGS)
