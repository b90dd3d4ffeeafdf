if X86_64
# Decoding is shared with the agent, which finds functions and loops in what the engine recorded.
noinst_LTLIBRARIES += libdecode.la libengine.la
libdecode_la_SOURCES = \
	wrapper/engine/work.h \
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
	wrapper/engine/cache_model.c wrapper/engine/cache_model.h \
	wrapper/engine/code_account.c wrapper/engine/code_account.h \
	wrapper/engine/engine.h wrapper/engine/fragment.h \
	wrapper/engine/ledger.c wrapper/engine/ledger.h \
	wrapper/engine/mappings.c wrapper/engine/mappings.h \
	wrapper/engine/price.c wrapper/engine/price.h \
	wrapper/engine/roaming.c wrapper/engine/roaming.h \
	wrapper/engine/sampler.c wrapper/engine/sampler.h \
	wrapper/engine/system.c wrapper/engine/system.h \
	wrapper/engine/traffic.c wrapper/engine/traffic.h \
	wrapper/engine/window.c wrapper/engine/window.h \
	wrapper/engine/x86_64/adopt.c wrapper/engine/x86_64/adopt.h \
	wrapper/engine/x86_64/beat.c wrapper/engine/x86_64/beat.h \
	wrapper/engine/x86_64/cache.c wrapper/engine/x86_64/cache.h \
	wrapper/engine/x86_64/dispatch.c wrapper/engine/x86_64/dispatch.h \
	wrapper/engine/x86_64/emit.c wrapper/engine/x86_64/emit.h \
	wrapper/engine/x86_64/interruption.c wrapper/engine/x86_64/interruption.h \
	wrapper/engine/x86_64/lookout.c wrapper/engine/x86_64/lookout.h \
	wrapper/engine/x86_64/machine.h wrapper/engine/x86_64/switch.S \
	wrapper/engine/x86_64/observe.c wrapper/engine/x86_64/observe.h \
	wrapper/engine/x86_64/plan.c wrapper/engine/x86_64/plan.h \
	wrapper/engine/x86_64/probes.c wrapper/engine/x86_64/probes.h \
	wrapper/engine/x86_64/signals.c wrapper/engine/x86_64/signals.h \
	wrapper/engine/x86_64/source.c \
	wrapper/engine/x86_64/strangers.c wrapper/engine/x86_64/strangers.h \
	wrapper/engine/x86_64/stubs.c wrapper/engine/x86_64/stubs.h \
	wrapper/engine/x86_64/syscalls.c wrapper/engine/x86_64/syscalls.h \
	wrapper/engine/x86_64/thread.c wrapper/engine/x86_64/thread.h \
	wrapper/engine/x86_64/translate.c wrapper/engine/x86_64/translate.h
libmproof_la_LIBADD += libengine.la
else
libmproof_la_SOURCES += wrapper/engine/absent.c
endif
libmproof_la_SOURCES += wrapper/engine/gate.h
EXTRA_DIST += wrapper/engine/hidden.map
