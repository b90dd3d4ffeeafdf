/* What a hook remembers about a library's handles. Any thread may call these. They use the heap. */
#pragma once

#include <stdint.h>

#include "common/spin_lock.h"

/* All zeros is an empty table. A key is a handle and a number, such as an argument's index. */
struct mproof_handles {
    void *root;
    mproof_lock lock;
};

/* Returns the value that it replaces. The value 0 stands for none, and frees the entry. */
uintptr_t mproof_handles_put(struct mproof_handles *table, uintptr_t handle, uintptr_t number,
                             uintptr_t value);

uintptr_t mproof_handles_get(struct mproof_handles *table, uintptr_t handle, uintptr_t number);
