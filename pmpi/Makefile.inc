libmproof_la_SOURCES += \
	pmpi/arguments.h \
	pmpi/call.c \
	pmpi/entry.h \
	pmpi/library.c pmpi/library.h \
	pmpi/lifecycle.c pmpi/lifecycle.h \
	pmpi/payload.c pmpi/payload.h \
	pmpi/peers.c pmpi/peers.h \
	pmpi/requests.c pmpi/requests.h
nodist_libmproof_la_SOURCES = pmpi/wrappers.c
EXTRA_DIST += pmpi/calls.txt pmpi/generate.awk
CLEANFILES += pmpi/wrappers.c pmpi/mpi.i

pmpi/wrappers.c: $(srcdir)/pmpi/generate.awk $(srcdir)/pmpi/calls.txt config.h
	$(AM_V_GEN)$(MKDIR_P) pmpi && \
	echo '#include <mpi.h>' | $(CC) -E $(MPI_CFLAGS) $(CPPFLAGS) - >pmpi/mpi.i && \
	$(AWK) -f $(srcdir)/pmpi/generate.awk pmpi/mpi.i $(srcdir)/pmpi/calls.txt >$@.new && \
	mv $@.new $@
