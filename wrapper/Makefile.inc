libmproof_la_SOURCES += \
	wrapper/unwind/cfi.c wrapper/unwind/cfi.h \
	wrapper/counters.h \
	wrapper/node/link.c wrapper/node/link.h \
	wrapper/node/exit.c \
	wrapper/node/launch.c wrapper/node/launch.h \
	wrapper/node/launcher_process.c wrapper/node/launcher_process.h \
	wrapper/node/protocol.h \
	wrapper/node/socket.c wrapper/node/agent.h \
	wrapper/node/spawn.c \
	wrapper/unwind/loaded.c wrapper/unwind/objects.c wrapper/unwind/objects.h \
	wrapper/unwind/pages.c wrapper/unwind/pages.h \
	wrapper/recording.c wrapper/recording.h \
	wrapper/sanitizer.c \
	wrapper/unwind/unwind.c wrapper/unwind/unwind.h \
	wrapper/unwind/whole_stack.c wrapper/unwind/whole_stack.h \
	wrapper/papi/source.c \
	common/phase_parents.h \
	wrapper/rank/accounts.c wrapper/rank/accounts.h \
	wrapper/rank/activity.c wrapper/rank/activity.h \
	wrapper/rank/arrivals.c wrapper/rank/arrivals.h \
	wrapper/rank/call_timing.c wrapper/rank/call_timing.h \
	wrapper/rank/children.c \
	wrapper/rank/jit_names.c wrapper/rank/jit_names.h \
	wrapper/rank/markers.c \
	wrapper/rank/messages.c wrapper/rank/messages.h \
	wrapper/rank/mpi_state.c wrapper/rank/mpi_state.h \
	wrapper/rank/pcontrol.c \
	wrapper/rank/phases.c wrapper/rank/phases.h \
	wrapper/rank/polls.c wrapper/rank/polls.h \
	wrapper/rank/rank.c wrapper/rank/rank.h \
	wrapper/rank/samples.c wrapper/rank/samples.h \
	wrapper/rank/sites.c wrapper/rank/sites.h \
	wrapper/rank/sources.c wrapper/rank/sources.h \
	wrapper/rank/waiting.c wrapper/rank/waiting.h \
	wrapper/rank/timeline.c wrapper/rank/timeline.h
libmproof_la_LIBADD += libevents.la

include_HEADERS += include/mproof.h include/mproof.f90
dist_pkgdata_DATA += include/mproof.py
