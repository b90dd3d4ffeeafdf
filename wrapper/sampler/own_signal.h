/*
 * The one signal that mproof sends to the application's threads. It is the C library's signal for
 * setuid, which a program can neither block nor handle through that library.
 */
#pragma once

#include <signal.h>
#include <stddef.h>
#include <stdint.h>
#include <ucontext.h>

#define MPROOF_SIGNAL 33

/* A signal's action as the kernel has it. */
struct action {
    const void *handler;
    uint64_t flags;
    const void *restorer;
    uint64_t mask;
};

/*
 * Has `serve` called, with all signals blocked, for each MPROOF_SIGNAL whose value points into a
 * range; others go to the C library. It stays so to the end, since a signal may be on its way.
 */
void mproof_own_signal_serve(const void *start, size_t bytes,
                             void (*serve)(const siginfo_t *info, ucontext_t *context));

/* Takes the signal back from the C library, which installs its handler with the first thread. */
void mproof_own_signal_keep(void);
