/*
 * AddressSanitizer ends a program in which any library is loaded before its own, for fear that
 * this one replaces what it intercepts. The preload replaces only MPI's functions.
 */
const char *__asan_default_options(void);

__attribute__((visibility("default"))) const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}
