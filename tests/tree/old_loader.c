/*
 * Finds objects as on a glibc without _dl_find_object, from a handler that interrupts the loader's
 * lock again and again. Prints where that differs from dladdr.
 */
#include <dlfcn.h>
#undef DLFO_STRUCT_HAS_EH_DBASE

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>

#include "wrapper/unwind/loaded.c" // NOLINT(bugprone-suspicious-include)
#include "wrapper/unwind/pages.c"  // NOLINT(bugprone-suspicious-include)

static volatile sig_atomic_t signals;

static void find_in_handler(int number)
{
    (void)number;
    struct mproof_loaded_object object;
    signals += mproof_objects_find((uintptr_t)dladdr, &object);
}

static int stop_at_once(struct dl_phdr_info *info, size_t size, void *unused)
{
    return info || size || unused;
}

int main(void)
{
    const void *places[] = {main,
                            dladdr,
                            dlsym(dlopen("libm.so.6", RTLD_NOW), "exp"),
                            (void *)getauxval(AT_SYSINFO_EHDR),
                            malloc(1),
                            malloc(1 << 20),
                            &places,
                            NULL};
    for (size_t i = 0; i < sizeof(places) / sizeof(*places); i++) {
        struct mproof_loaded_object object;
        Dl_info expected;
        bool is_found = mproof_objects_find((uintptr_t)places[i], &object);
        if (is_found != !!dladdr(places[i], &expected) ||
            (is_found && object.first_page != expected.dli_fbase))
            printf("place %zu differs\n", i);
    }
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = find_in_handler}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
    while (signals < 300)
        dl_iterate_phdr(stop_at_once, NULL);
    return 0;
}
