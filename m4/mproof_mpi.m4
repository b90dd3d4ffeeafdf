# MPROOF_ASK_MPICC
#
# Takes MPI_CFLAGS and MPI_LIBS from the compiler wrapper, unless they are set. Where several MPIs
# are installed, that gives the one whose mpirun the user runs.
AC_DEFUN([MPROOF_ASK_MPICC], [
AC_ARG_VAR([MPICC], [the compiler wrapper of the MPI to build for])
AS_CASE([$with_mpi],
  [""|yes|no], [test "$cross_compiling" = yes || MPICC=${MPICC:-mpicc}],
  [MPICC=${MPICC:-$with_mpi/bin/mpicc}])
AS_IF([test -n "$MPICC" && test -z "$MPI_CFLAGS$MPI_LIBS"], [
  for mproof_word in `$MPICC -show 2>/dev/null`; do
    AS_CASE([$mproof_word],
      [-I*], [MPI_CFLAGS="$MPI_CFLAGS $mproof_word"],
      [-L*|-l*|-pthread], [MPI_LIBS="$MPI_LIBS $mproof_word"])
  done])
])
