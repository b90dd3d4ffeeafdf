/* The memory map of this process. The rules of files.h hold. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct mproof_map_entry {
    uintptr_t start, end;
    int protection; /* PROT_READ and its kin */
    bool is_shared;
    const char *path; /* a file's, a name such as "[vdso]", or empty; valid during the visit */
};

/* Calls `visit` for each mapping, lowest first, until that returns true. Returns whether it did. */
bool mproof_maps_each(bool (*visit)(const struct mproof_map_entry *entry, void *argument),
                      void *argument);
