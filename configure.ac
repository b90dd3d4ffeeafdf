AC_INIT([mproof], [0.1.0])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
AC_CANONICAL_HOST
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AM_PROG_AS
AM_PROG_AR
AC_PROG_AWK
LT_INIT([disable-static])
PKG_PROG_PKG_CONFIG
AC_ARG_VAR([PKG_CONFIG_SYSROOT_DIR], [the root of the target's files in a cross-build])

AM_CONDITIONAL([CROSS_COMPILING], [test "$cross_compiling" = yes])
AM_CONDITIONAL([X86_64], [test "$host_cpu" = x86_64])
AM_CONDITIONAL([AARCH64], [test "$host_cpu" = aarch64])

AC_ARG_ENABLE([assertions],
              [AS_HELP_STRING([--enable-assertions], [for tests: a failed check ends the job])])
AS_IF([test "$enable_assertions" = yes],
      [AC_DEFINE([MPROOF_ASSERTIONS], [1], [Whether MPROOF_ASSERT checks its condition.])])

MPROOF_ASK_MPICC
MPROOF_PACKAGE([MPI], [mpi], [ompi-c mpich], [mpi.h], [-lmpi], [libopenmpi-dev])
MPROOF_PACKAGE([PAPI], [papi], [papi], [papi.h], [-lpapi], [libpapi-dev])
MPROOF_PACKAGE([HDF5], [hdf5], [hdf5 hdf5-serial hdf5-openmpi hdf5-mpich], [hdf5.h], [-lhdf5],
               [libhdf5-dev], [], [(with zlib) 1.10.5], [H5Dget_num_chunks(H5_HAVE_FILTER_DEFLATE, 0, 0);])
MPROOF_PACKAGE([ZLIB], [zlib], [zlib], [zlib.h], [-lz], [zlib1g-dev])
MPROOF_PACKAGE([HWLOC], [hwloc], [hwloc], [hwloc.h], [-lhwloc], [libhwloc-dev],
               [], [2.2], [hwloc_bitmap_singlify_per_core(0, 0, 0);])
MPROOF_PACKAGE([DW], [libdw], [libdw], [elfutils/libdwfl.h], [-ldw -lelf], [libdw-dev])
# Red Hat has its headers in /usr/include, and Debian in a folder below.
AS_IF([test -z "$IBERTY_CFLAGS$IBERTY_LIBS$with_libiberty"],
      [IBERTY_CFLAGS=-idirafter$PKG_CONFIG_SYSROOT_DIR/usr/include/libiberty IBERTY_LIBS=-liberty])
MPROOF_PACKAGE([IBERTY], [libiberty], [libiberty], [demangle.h], [-liberty], [libiberty-dev])
MPROOF_PACKAGE([JANSSON], [jansson], [jansson], [jansson.h], [-ljansson], [libjansson-dev],
               [], [2.13], [json_object_update_new(0, 0);])
AS_IF([test "$host_cpu" = x86_64],
      [MPROOF_PACKAGE([ZYDIS], [zydis], [zydis], [Zydis/Zydis.h], [-lZydis], [libzydis-dev],
                      [], [4.0], [ZydisDecoderDecodeFull(0, 0, 0, 0, 0);])])
MPROOF_PACKAGE([CAIRO], [cairo], [cairo], [cairo-pdf.h], [-lcairo], [libcairo2-dev], [optional],
               [], [cairo_surface_write_to_png(cairo_pdf_surface_create(0, 0, 0), 0);])
AM_CONDITIONAL([HAVE_CAIRO], [test "$have_cairo" = yes])
MPROOF_PACKAGE([CMOCKA], [cmocka], [cmocka], [cmocka.h], [-lcmocka], [libcmocka-dev], [optional])
MPROOF_REPORT_PACKAGES
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes])

# The agent inherits the application's environment, which may lead to another HDF5.
MPROOF_PIN_LIBRARIES([AGENT_LDFLAGS],
                     [$HDF5_LIBS $ZLIB_LIBS $HWLOC_LIBS $DW_LIBS $JANSSON_LIBS $PAPI_LIBS])

bin_to_lib=$(
  test "$prefix" = NONE && prefix=$ac_default_prefix
  test "$exec_prefix" = NONE && exec_prefix=$prefix
  eval "eval realpath -m -s --relative-to=\"$bindir\" \"$libdir\"")
AC_DEFINE_UNQUOTED([MPROOF_BIN_TO_LIB], ["$bin_to_lib"], [The library folder, seen from mproof.])

AC_ARG_VAR([PYTHON], [a Python with pytest and h5py, for the tests])
AC_PATH_PROG([PYTHON], [python3], [false], [/usr/bin:$PATH])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
