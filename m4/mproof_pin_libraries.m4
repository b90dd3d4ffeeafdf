# MPROOF_PIN_LIBRARIES(VARIABLE, libraries)
#
# Sets VARIABLE to linker flags that make a program load these libraries from where they are now,
# whatever LD_LIBRARY_PATH says. The C library's folder comes last, as it may hold other versions.
AC_DEFUN([MPROOF_PIN_LIBRARIES], [
mproof_files=$($CC $LDFLAGS -shared -nostdlib -Wl,--trace $2 -lc -o conftest.so 2>/dev/null |
  sed -n 's|^[[^/]]*\(/.*\.so[[.0-9]]*\))\{0,1\}$|\1|p' | xargs -r realpath)
rm -f conftest.so
mproof_system=$(echo "$mproof_files" | sed -n 's|/libc[[-.0-9]]*\.so\(\.[[0-9]]\)*$||p' | tail -n 1)
$1=-Wl,--disable-new-dtags
for mproof_folder in $(echo "$mproof_files" | sed 's|/[[^/]]*$||' | sort -u | grep -Fvx "$mproof_system") $mproof_system; do
  $1="$$1 -Wl,-rpath,$mproof_folder"
done
AC_SUBST([$1])
])
