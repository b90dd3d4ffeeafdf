libmproof_la_SOURCES += \
	pmpi/arguments.h \
	pmpi/call.c pmpi/call.h \
	pmpi/entry.h \
	pmpi/exports.c pmpi/exports.h \
	pmpi/header.h \
	pmpi/library.c pmpi/library.h \
	pmpi/lifecycle.c \
	pmpi/operations.c pmpi/operations.h \
	pmpi/payload.c pmpi/payload.h \
	pmpi/peers.c pmpi/peers.h \
	pmpi/requests.c pmpi/requests.h
nodist_libmproof_la_SOURCES = pmpi/wrappers.c
EXTRA_DIST += pmpi/calls.txt pmpi/generate.awk
CLEANFILES += pmpi/wrappers.c pmpi/mpi.i

# $(call generate_wrappers,FLAGS THAT FIND mpi.h,FOLDER)
generate_wrappers = $(CC) -E $(1) $(CPPFLAGS) $(srcdir)/pmpi/header.h -o $(2)/mpi.i && \
	$(AWK) -f $(srcdir)/pmpi/generate.awk $(2)/mpi.i $(srcdir)/pmpi/calls.txt >$(2)/wrappers.new && \
	mv $(2)/wrappers.new $(2)/wrappers.c

pmpi/wrappers.c: $(srcdir)/pmpi/generate.awk $(srcdir)/pmpi/calls.txt $(srcdir)/pmpi/header.h config.h
	$(AM_V_GEN)$(MKDIR_P) pmpi && $(call generate_wrappers,$(MPI_CFLAGS),pmpi)
