libmproof_la_SOURCES += \
	wrapper/automatic.c wrapper/automatic.h \
	wrapper/callpath.c wrapper/callpath.h \
	wrapper/cfi.c wrapper/cfi.h \
	wrapper/counters.c wrapper/counters.h \
	wrapper/hash.h \
	wrapper/markers.c \
	wrapper/messages.c wrapper/messages.h \
	wrapper/node.c wrapper/node.h \
	wrapper/node_launch.c wrapper/node_launch.h \
	wrapper/node_protocol.h \
	wrapper/node_socket.c wrapper/node_socket.h \
	wrapper/node_spawn.c wrapper/node_spawn.h \
	wrapper/objects.c wrapper/objects.h \
	wrapper/pcontrol.c wrapper/pcontrol.h \
	wrapper/phases.c wrapper/phases.h \
	wrapper/python.c wrapper/python.h \
	wrapper/rank.c wrapper/rank.h \
	wrapper/recording.c wrapper/recording.h \
	wrapper/sanitizer.c \
	wrapper/sharing.c wrapper/sharing.h \
	wrapper/sites.c wrapper/sites.h \
	wrapper/timeline.c wrapper/timeline.h \
	wrapper/unwind.c wrapper/unwind.h

include_HEADERS += include/mproof.h include/mproof.f90
dist_pkgdata_DATA += include/mproof.py
