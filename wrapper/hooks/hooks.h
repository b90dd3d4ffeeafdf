/*
 * Hooks stand in for functions of libraries that a program may or may not have. They are not
 * exported, because a program that asks whether cudaFree exists would then find it. When a library
 * that defines one is loaded, its entry in that library's symbol table is pointed at the hook.
 * Calls within a statically linked program are not seen.
 */
#pragma once

#include <stddef.h>

#include "wrapper/engine/gate.h"

/* A hook is a gate that is not exported. */
#define MPROOF_HOOK static __attribute__((section("mproof_gates"), noinline))

struct mproof_hook {
    const char *name;
    void *stand_in; /* NULL to only look the symbol up */
    void *real;     /* points to the pointer that gets the address of the first definition */
    bool is_found;
    struct mproof_hook *next_new, *next_doubted; /* for hooks.c */
};

/* For a variable `real_NAME` and, in the first, a function `hook_NAME`. */
#define MPROOF_HOOK_ROW(function)                                                \
    {                                                                            \
        .name = #function, .stand_in = hook_##function, .real = &real_##function \
    }
#define MPROOF_LOOK_UP_ROW(symbol)              \
    {                                           \
        .name = #symbol, .real = &real_##symbol \
    }

/* Each of these ends with a row that has no name. */
extern struct mproof_hook mproof_caliper_hooks[], mproof_likwid_hooks[], mproof_nvtx_hooks[],
    mproof_petsc_hooks[], mproof_wait_hooks[], mproof_opencl_command_hooks[],
    mproof_opencl_event_hooks[], mproof_opencl_kernel_hooks[], mproof_opencl_queue_hooks[];
