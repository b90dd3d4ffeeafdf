if X86_64
# Decoding is shared with the agent, which finds functions and loops in what the engine recorded.
noinst_LTLIBRARIES += libdecode.la libengine.la
libdecode_la_SOURCES = \
	wrapper/engine/arch.h wrapper/engine/instruction.h wrapper/engine/work.h \
	wrapper/engine/x86_64/classify.c wrapper/engine/x86_64/classify.h \
	wrapper/engine/x86_64/decode.c wrapper/engine/x86_64/decode.h
libdecode_la_LIBADD = $(ZYDIS_LIBS)

# The engine leaves the vector registers alone, so it may not use them, nor have the compiler turn
# its loops into calls of the C library.
libengine_la_CFLAGS = $(AM_CFLAGS) -mgeneral-regs-only -ffreestanding \
	-fno-strict-aliasing
libengine_la_LIBADD = libdecode.la
libengine_la_SOURCES = \
	common/code_record.h \
	wrapper/engine/block_table.c wrapper/engine/block_table.h \
	wrapper/engine/code_account.c wrapper/engine/code_account.h \
	wrapper/engine/code_cache.c wrapper/engine/code_cache.h \
	wrapper/engine/dispatch.c wrapper/engine/dispatch.h \
	wrapper/engine/engine.h \
	wrapper/engine/fragment.h \
	wrapper/engine/interruption.c wrapper/engine/interruption.h \
	wrapper/engine/mappings.c wrapper/engine/mappings.h \
	wrapper/engine/periodic.c wrapper/engine/periodic.h \
	wrapper/engine/plan.c wrapper/engine/plan.h \
	wrapper/engine/probe.c wrapper/engine/probe.h \
	wrapper/engine/signals.c wrapper/engine/signals.h \
	wrapper/engine/source.c \
	wrapper/engine/spin_loops.c \
	wrapper/engine/syscalls.c wrapper/engine/syscalls.h \
	wrapper/engine/system.c wrapper/engine/system.h \
	wrapper/engine/takeover.c wrapper/engine/takeover.h \
	wrapper/engine/thread.c wrapper/engine/thread.h \
	wrapper/engine/thread_counters.c wrapper/engine/thread_counters.h \
	wrapper/engine/time_samples.c wrapper/engine/time_samples.h \
	wrapper/engine/untracked.c wrapper/engine/untracked.h \
	common/watch_record.h \
	wrapper/engine/watch.c wrapper/engine/watch.h \
	wrapper/engine/bursts/block_counts.c wrapper/engine/bursts/block_counts.h \
	wrapper/engine/bursts/boundaries.c wrapper/engine/bursts/boundaries.h \
	wrapper/engine/bursts/budget.c wrapper/engine/bursts/budget.h \
	wrapper/engine/bursts/bursts.c wrapper/engine/bursts/bursts.h \
	wrapper/engine/bursts/extrapolation.c wrapper/engine/bursts/extrapolation.h \
	wrapper/engine/bursts/interpose.c wrapper/engine/bursts/interpose.h \
	wrapper/engine/bursts/schedule.c wrapper/engine/bursts/schedule.h \
	wrapper/engine/bursts/state.h \
	wrapper/engine/bursts/tasks.c wrapper/engine/bursts/tasks.h \
	wrapper/engine/x86_64/emit.c wrapper/engine/x86_64/emit.h \
	wrapper/engine/x86_64/interpose.S \
	wrapper/engine/x86_64/liveness.c \
	wrapper/engine/x86_64/probes.c wrapper/engine/x86_64/probes.h \
	wrapper/engine/x86_64/registers.c wrapper/engine/x86_64/registers.h \
	wrapper/engine/x86_64/stubs.c wrapper/engine/x86_64/stubs.h \
	wrapper/engine/x86_64/switch.S \
	wrapper/engine/x86_64/translate.c
include wrapper/engine/traffic/Makefile.inc
libmproof_la_LIBADD += libengine.la
else
libmproof_la_SOURCES += wrapper/engine/absent.c
endif
libmproof_la_SOURCES += wrapper/engine/gate.h wrapper/engine/spin_loops.h
EXTRA_DIST += wrapper/engine/hidden.map
