noinst_LTLIBRARIES += libcommon.la liblog.la

# The engine logs without saving the application's vector registers.
liblog_la_SOURCES = common/log.c common/log.h
liblog_la_CFLAGS = $(AM_CFLAGS) -ffreestanding
if X86_64
liblog_la_CFLAGS += -mgeneral-regs-only
endif

libcommon_la_LIBADD = liblog.la
libcommon_la_SOURCES = \
	common/accounts.c common/accounts.h \
	common/clock.h \
	common/eh_frame.h \
	common/folders.c common/folders.h \
	common/hash.h \
	common/installed.c common/installed.h \
	common/machine.h common/aarch64/machine.h common/x86_64/machine.h \
	common/memory.c common/memory.h \
	common/metrics.c common/metrics.h \
	common/names.c common/names.h \
	common/record.c common/record.h common/reuse_record.h \
	common/ticks.h \
	common/settings.c common/settings.h \
	common/spin_lock.h \
	common/status.c common/status.h \
	common/suggest.c common/suggest.h \
	common/text.c common/text.h
