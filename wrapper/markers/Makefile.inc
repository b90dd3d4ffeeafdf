libmproof_la_SOURCES += \
	wrapper/markers/caliper.c \
	wrapper/markers/kokkos.c \
	wrapper/markers/likwid.c \
	wrapper/markers/nvtx.c \
	wrapper/markers/petsc.c \
	wrapper/markers/stack.c wrapper/markers/stack.h
