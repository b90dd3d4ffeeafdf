/* What the seeded tests share. FUZZ_ROUNDS multiplies their length, and FUZZ_SEED varies them. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

#include "common/folders.h"

static inline long fuzz_setting(const char *name)
{
    const char *text = getenv(name);
    return text ? strtol(text, NULL, 10) : 1;
}

static inline long rounds(long quick)
{
    return quick * fuzz_setting("FUZZ_ROUNDS");
}

static inline uint32_t below(size_t limit)
{
    return (uint32_t)(drand48() * (double)limit);
}

/* Overwrites an aligned word of the range with a value of the kind that finds faults. */
static inline void scribble(void *start, size_t bytes)
{
    const uint64_t values[] = {
        0,
        1,
        below(16),
        below(70000),
        UINT64_MAX,
        INT32_MAX,
        INT64_MAX,
        (uint64_t)INT64_MIN,
        0x7ff8000000000000, /* NaN */
        0x7ff0000000000000, /* infinity */
        0xbff0000000000000, /* -1 */
        (uint64_t)mrand48() << 32 ^ (uint64_t)mrand48(),
    };
    size_t width = (size_t)1 << below(4);
    if (bytes >= width)
        memcpy((char *)start + below(bytes / width) * width,
               &values[below(sizeof(values) / sizeof(*values))], width);
}

static inline int enter_scratch_folder(void **state)
{
    static char folder[] = "/tmp/mproof-test-XXXXXX";
    srand48(fuzz_setting("FUZZ_SEED"));
    *state = mkdtemp(folder);
    return *state ? chdir(folder) : -1;
}

static inline int remove_scratch_folder(void **state)
{
    mproof_folder_remove(*state);
    return 0;
}
