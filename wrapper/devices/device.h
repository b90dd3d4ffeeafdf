/*
 * The interface through which the hooks of every device library report. Any thread may call it.
 * Nothing is recorded before MPI_Init, during a pause, or for calls that MPI itself makes.
 */
#pragma once

#include <stdbool.h>

#include "common/device_record.h"

/* Around a call in which the host waits for a device. The time split has the main thread's. */
bool mproof_device_wait_begin(enum mproof_device_api api);
void mproof_device_wait_end(bool began);

/* Whether work that is given to a device now should be reported. */
bool mproof_device_is_watched(enum mproof_device_api api);

void mproof_device_count_transfer(int64_t to_bytes, int64_t from_bytes);

/* A kernel, a transfer or anything else that occupies a device. */
struct mproof_device_command {
    struct mproof_record_kernel *kernel; /* NULL for anything but a kernel */
    int64_t read_bytes, write_bytes;     /* of a kernel; negative if not known */
    const void *device;                  /* any handle that stands for it */
    int64_t queued_ns, start_ns, end_ns; /* on the device's clock */
};

/* Counts a launch, and returns the kernel for its command. NULL if there is no room. */
struct mproof_record_kernel *mproof_device_count_launch(const char *name);

/* A device must be described before the first of its commands ends. */
bool mproof_device_is_described(const void *device);
void mproof_device_describe(const void *device, const char *name, bool is_host);

void mproof_device_count_ended(const struct mproof_device_command *command);

/* A back end that holds commands sets this. It reports those that have ended, without waiting. */
extern void (*_Atomic mproof_device_collect)(void);

/*
 * A hook passes on a call's integer and pointer arguments as words, without knowing them. Passing
 * more words than the function takes does no harm, and no function here takes more than these.
 */
#define MPROOF_WORDS                                                                          \
    uintptr_t w0, uintptr_t w1, uintptr_t w2, uintptr_t w3, uintptr_t w4, uintptr_t w5,       \
        uintptr_t w6, uintptr_t w7, uintptr_t w8, uintptr_t w9, uintptr_t w10, uintptr_t w11, \
        uintptr_t w12, uintptr_t w13
#define MPROOF_WORD_ARRAY \
    ((uintptr_t[]){w0, w1, w2, w3, w4, w5, w6, w7, w8, w9, w10, w11, w12, w13})
typedef uintptr_t mproof_word_function(MPROOF_WORDS);

static inline uintptr_t mproof_call_with(mproof_word_function *function, const uintptr_t *w)
{
    return function(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9], w[10], w[11], w[12],
                    w[13]);
}

/* Calls the function as a wait. */
uintptr_t mproof_device_wait_in(enum mproof_device_api api, mproof_word_function *function,
                                const uintptr_t *words);
