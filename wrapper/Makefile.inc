libmproof_la_SOURCES += \
	wrapper/cfi.c wrapper/cfi.h \
	wrapper/counter_plan.h \
	wrapper/counters.c wrapper/counters.h \
	wrapper/node.c wrapper/node.h \
	wrapper/node_exit.c wrapper/node_exit.h \
	wrapper/node_launch.c wrapper/node_launch.h \
	wrapper/node_protocol.h \
	wrapper/node_socket.c wrapper/node_socket.h \
	wrapper/node_spawn.c wrapper/node_spawn.h \
	wrapper/objects.c wrapper/objects.h \
	wrapper/recording.c wrapper/recording.h \
	wrapper/sanitizer.c \
	wrapper/threads.c wrapper/threads.h \
	wrapper/unwind.c wrapper/unwind.h \
	wrapper/rank/automatic.c wrapper/rank/automatic.h \
	wrapper/rank/callpath.c wrapper/rank/callpath.h \
	wrapper/rank/lanes.c wrapper/rank/lanes.h \
	wrapper/rank/markers.c \
	wrapper/rank/messages.c wrapper/rank/messages.h \
	wrapper/rank/overlap.c wrapper/rank/overlap.h \
	wrapper/rank/pcontrol.c wrapper/rank/pcontrol.h \
	wrapper/rank/phases.c wrapper/rank/phases.h \
	wrapper/rank/polls.c wrapper/rank/polls.h \
	wrapper/rank/pools.c wrapper/rank/pools.h \
	wrapper/rank/python.c wrapper/rank/python.h \
	wrapper/rank/rank.c wrapper/rank/rank.h \
	wrapper/rank/shares.c wrapper/rank/shares.h \
	wrapper/rank/sites.c wrapper/rank/sites.h \
	wrapper/rank/sources.c wrapper/rank/sources.h \
	wrapper/rank/timeline.c wrapper/rank/timeline.h \
	wrapper/rank/visits.c wrapper/rank/visits.h

include_HEADERS += include/mproof.h include/mproof.f90
dist_pkgdata_DATA += include/mproof.py
