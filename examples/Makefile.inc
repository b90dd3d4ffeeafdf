noinst_PROGRAMS += examples/cg examples/pitfalls examples/triad
EXAMPLE_CFLAGS = $(AM_CFLAGS) -fopenmp-simd
examples_cg_CFLAGS = $(EXAMPLE_CFLAGS)
examples_cg_LDADD = $(MPI_LIBS) -lm
examples_pitfalls_CFLAGS = $(EXAMPLE_CFLAGS) -pthread
examples_pitfalls_LDADD = $(MPI_LIBS)
examples_triad_CFLAGS = $(EXAMPLE_CFLAGS)
examples_triad_LDADD = $(MPI_LIBS)

examplesdir = $(docdir)/examples
dist_examples_DATA = examples/cg.c examples/pitfalls.c examples/triad.c
dist_examples_DATA += examples/read_profile.py
dist_examples_DATA += examples/hybrid.c
