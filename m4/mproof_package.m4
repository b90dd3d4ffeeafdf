# MPROOF_PACKAGE(PREFIX, name, pkg-config modules, header, libraries, Debian package, [optional])
#
# Sets PREFIX_CFLAGS, PREFIX_LIBS and have_name from --with-name=DIR, else from the first module
# that pkg-config knows, else from the compiler's own search path.
AC_DEFUN([MPROOF_PACKAGE], [
AC_ARG_WITH([$2], [AS_HELP_STRING([--with-$2=DIR], [where $2 is installed])])
AC_MSG_CHECKING([for $2])
$1_CFLAGS=
$1_LIBS="$5"
AS_CASE([$with_$2],
  [""|yes|no], [
    for mproof_module in $3; do
      if $PKG_CONFIG --exists $mproof_module 2>/dev/null; then
        $1_CFLAGS=`$PKG_CONFIG --cflags $mproof_module`
        $1_LIBS=`$PKG_CONFIG --libs $mproof_module`
        break
      fi
    done],
  [$1_CFLAGS="-I$with_$2/include"
   $1_LIBS="-L$with_$2/lib -Wl,-rpath,$with_$2/lib $5"])
mproof_cppflags=$CPPFLAGS
mproof_libs=$LIBS
CPPFLAGS="$CPPFLAGS $$1_CFLAGS"
LIBS="$$1_LIBS $LIBS"
have_$2=no
AS_IF([test "$with_$2" != no], [AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <$4>]])], [have_$2=yes])])
CPPFLAGS=$mproof_cppflags
LIBS=$mproof_libs
AC_MSG_RESULT([$have_$2])
AS_IF([test "$have_$2" = yes],
  [AC_DEFINE([HAVE_$1], [1], [Define if $2 is available.])],
  [m4_ifval([$7], [$1_CFLAGS= $1_LIBS=],
    [AC_MSG_ERROR([$2 not found: install the package $6, or name its prefix with --with-$2=DIR])])])
AC_SUBST([$1_CFLAGS])
AC_SUBST([$1_LIBS])
])
