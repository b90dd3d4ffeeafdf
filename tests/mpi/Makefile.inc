MPI_TESTS = tests/mpi/test_table.py tests/mpi/test_calls.py tests/mpi/test_children.py \
	tests/mpi/test_exports.py tests/mpi/test_hazards.py \
	tests/mpi/test_phases.py tests/mpi/test_programs.py tests/mpi/test_threads.py \
	tests/mpi/test_waiting.py
TESTS += $(MPI_TESTS)
EXTRA_DIST += $(MPI_TESTS) tests/mpi/families.py tests/mpi/scenario.h tests/mpi/barrier.c \
	tests/mpi/calls.c tests/mpi/calls.F90 tests/mpi/heat.py tests/mpi/host.c tests/mpi/jobs.c \
	tests/mpi/other_tool.c tests/mpi/phases.c tests/mpi/plugin.f90 tests/mpi/silicon.in \
	tests/mpi/children.c tests/mpi/handles.c tests/mpi/pool.py \
	tests/mpi/allocator.c tests/mpi/blas.py tests/mpi/melt.in tests/mpi/threads.c tests/mpi/throws.cpp \
	tests/mpi/idling.c tests/mpi/optional.c tests/mpi/waiting.c

# The same tests run under the other family of MPI, if pkg-config knows it. Only pmpi/ sees mpi.h,
# so that build shares all other objects.
check_DATA += other-mpi
.PHONY: other-mpi
other-mpi: stage
	$(AM_V_GEN)module=`grep -q ompi_communicator_t pmpi/mpi.i && echo mpich || echo ompi-c`; \
	flags=`$(PKG_CONFIG) --cflags $$module 2>/dev/null` || exit 0; \
	$(MAKE) -s tests/mpi/libmproof-other.so OTHER_CFLAGS="$$flags" && \
	cp tests/mpi/libmproof-other.so '$(STAGE)/lib/'

tests/mpi/libmproof-other.so: libmproof.la
	$(MKDIR_P) tests/mpi
	$(call generate_wrappers,$(OTHER_CFLAGS),tests/mpi)
	$(LIBTOOL) --quiet --tag=CC --mode=link $(CC) -I. $(OTHER_CFLAGS) -I$(srcdir) -include config.h \
		$(AM_CFLAGS) -fPIC -O1 -g -Wc,-shared $(LDFLAGS) $(srcdir)/pmpi/*.c tests/mpi/wrappers.c \
		$(foreach object,$(filter-out pmpi/%,$(libmproof_la_OBJECTS:.lo=.o)),\
			$(dir $(object)).libs/$(notdir $(object))) $(libmproof_la_LIBADD) -o $@
CLEANFILES += tests/mpi/libmproof-other.so tests/mpi/wrappers.c tests/mpi/mpi.i

if HAVE_CMOCKA
check_PROGRAMS += tests/mpi/test_unwind
TESTS += tests/mpi/test_unwind
tests_mpi_test_unwind_SOURCES = tests/mpi/test_unwind.c \
	wrapper/unwind/cfi.c wrapper/unwind/loaded.c wrapper/unwind/objects.c wrapper/unwind/pages.c \
	wrapper/recording.c wrapper/unwind/unwind.c \
	wrapper/process/files.c wrapper/process/maps.c
tests_mpi_test_unwind_CFLAGS = $(UNIT_CFLAGS)
tests_mpi_test_unwind_LDADD = $(CMOCKA_LIBS)

check_PROGRAMS += tests/mpi/test_record tests/mpi/test_timing
TESTS += tests/mpi/test_record tests/mpi/test_timing
tests_mpi_test_record_SOURCES = tests/mpi/test_record.c \
	wrapper/process/files.c wrapper/rank/children.c wrapper/recording.c
tests_mpi_test_record_CFLAGS = $(UNIT_CFLAGS)
tests_mpi_test_record_LDADD = $(CMOCKA_LIBS)

tests_mpi_test_timing_SOURCES = tests/mpi/test_timing.c \
	tests/mpi/driven_clock.h tests/mpi/driven_rank.c tests/mpi/driven_rank.h common/record.c \
	wrapper/rank/call_timing.c \
	wrapper/rank/mpi_state.c wrapper/rank/waiting.c wrapper/rank/pcontrol.c wrapper/rank/phases.c \
	wrapper/rank/polls.c wrapper/rank/sites.c wrapper/rank/timeline.c wrapper/recording.c
tests_mpi_test_timing_CFLAGS = $(UNIT_CFLAGS) -include $(srcdir)/tests/mpi/driven_clock.h
tests_mpi_test_timing_LDADD = $(CMOCKA_LIBS)
endif
