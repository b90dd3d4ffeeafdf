# MPROOF_PACKAGE(PREFIX, name, pkg-config modules, header, libraries, Debian package,
#                [optional], [oldest version], [statement that needs that version])
#
# Sets PREFIX_CFLAGS, PREFIX_LIBS and have_name. The flags come from the first of: those two
# variables, --with-name=DIR, the first module that pkg-config knows, the compiler's own paths.
AC_DEFUN([MPROOF_PACKAGE], [
AC_ARG_WITH([$2], [AS_HELP_STRING([--with-$2=DIR], [where $2 is installed])])
AC_MSG_CHECKING([for $2[]m4_ifval([$8], [ $8 or later])])
AS_IF([test -z "$$1_CFLAGS$$1_LIBS"], [
  $1_LIBS="$5"
  AS_CASE([$with_$2],
    [""|yes|no], [_MPROOF_ASK_PKG_CONFIG([$1], [$3])],
    [_MPROOF_LOOK_IN_PREFIX([$1], [$2], [$4])])])

mproof_cppflags=$CPPFLAGS
mproof_libs=$LIBS
dnl The headers of a parallel HDF5 include mpi.h, and cmocka.h needs those of the C library first.
CPPFLAGS="$CPPFLAGS $$1_CFLAGS $MPI_CFLAGS"
LIBS="$$1_LIBS $LIBS"
have_$2=no
AS_IF([test "$with_$2" != no],
  [AC_LINK_IFELSE([AC_LANG_PROGRAM([[
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <$4>]], [[$9]])], [have_$2=yes])])
CPPFLAGS=$mproof_cppflags
LIBS=$mproof_libs
AC_MSG_RESULT([$have_$2])

AS_IF([test "$have_$2" = yes],
  [AC_DEFINE([HAVE_$1], [1], [Define if $2 is available.])
   _MPROOF_ADD_RUN_PATHS([$1])],
  [test -n "$7" && { test -z "$with_$2" || test "$with_$2" = no; }],
  [$1_CFLAGS= $1_LIBS=
   mproof_left_out="$mproof_left_out $2 (package $6)"],
  [mproof_missing="$mproof_missing
  $2[]m4_ifval([$8], [ $8 or later]): install the package $6, or give its prefix with --with-$2=DIR"])
AC_SUBST([$1_CFLAGS])
AC_SUBST([$1_LIBS])
])

AC_DEFUN([_MPROOF_ASK_PKG_CONFIG], [
for mproof_module in $2; do
  if test -n "$PKG_CONFIG" && $PKG_CONFIG --exists $mproof_module; then
    $1_CFLAGS=`$PKG_CONFIG --cflags $mproof_module`
    $1_LIBS=`$PKG_CONFIG --libs $mproof_module`
    break
  fi
done])

# Without the first check, a mistyped prefix would silently give the system's copy.
AC_DEFUN([_MPROOF_LOOK_IN_PREFIX], [
for mproof_folder in include include/$2 ""; do
  test -f "$with_$2/$mproof_folder/$3" && break
done
AS_IF([test -z "$mproof_folder"],
  [AC_MSG_ERROR([--with-$2=$with_$2: there is no include/$3 under that prefix])])
mproof_prefix=`cd "$with_$2" && pwd`
$1_CFLAGS="-I$mproof_prefix/$mproof_folder"
for mproof_folder in lib lib64; do
  test -d "$mproof_prefix/$mproof_folder" && $1_LIBS="-L$mproof_prefix/$mproof_folder $$1_LIBS"
done])

# The agent starts on nodes whose environment may be bare, so it must find its libraries by itself.
# This goes in LDFLAGS, since libtool passes on no run path through a convenience library.
AC_DEFUN([_MPROOF_ADD_RUN_PATHS], [
for mproof_word in $$1_LIBS; do
  AS_CASE([$mproof_word],
    [-L/usr/lib*|-L/lib*], [],
    [-L/*], [mproof_flag=-Wl,-rpath,${mproof_word@%:@-L}
             AS_CASE([" $LDFLAGS "], [*" $mproof_flag "*], [], [LDFLAGS="$LDFLAGS $mproof_flag"])])
done])

# Names every missing package at once.
AC_DEFUN([MPROOF_REPORT_PACKAGES], [
AS_IF([test -n "$mproof_missing"],
  [AC_MSG_ERROR([these are missing, or unusable for a reason given in config.log:$mproof_missing])])
AS_IF([test -n "$mproof_left_out"], [AC_MSG_NOTICE([building without:$mproof_left_out])])
])
