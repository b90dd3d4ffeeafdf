/*
 * Marks phases of a program for mproof, from C or C++:
 *
 *     mproof_phase_begin("solve");
 *     ...
 *     mproof_phase_end("solve");
 *
 * Phases nest, and any thread may mark them. There is nothing to link, and without the preloaded
 * libmproof.so the calls do nothing.
 */
#ifndef MPROOF_H
#define MPROOF_H

#include <dlfcn.h>

typedef void (*mproof_marker_)(const char *);

static __inline__ void mproof_ignore_(const char *name)
{
    (void)name;
}

/* A weak symbol would be simpler, but the linker drops it from a program built with -fno-pie. */
static __inline__ void mproof_mark_(mproof_marker_ *cache, const char *symbol, const char *name)
{
    mproof_marker_ marker = __atomic_load_n(cache, __ATOMIC_RELAXED);
    if (!marker) {
        void *found = dlsym(0, symbol); /* RTLD_DEFAULT, which needs _GNU_SOURCE */
        marker = mproof_ignore_;
        if (found)
            __builtin_memcpy(&marker, &found, sizeof marker);
        else
            dlerror();
        __atomic_store_n(cache, marker, __ATOMIC_RELAXED);
    }
    marker(name);
}

static __inline__ void mproof_phase_begin(const char *name)
{
    static mproof_marker_ cache;
    mproof_mark_(&cache, "mproof_phase_begin", name);
}

static __inline__ void mproof_phase_end(const char *name)
{
    static mproof_marker_ cache;
    mproof_mark_(&cache, "mproof_phase_end", name);
}

#endif
