/* What the engine knows of the process's memory map. Any thread may call these. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum code_owner {
    OWNER_APPLICATION,
    OWNER_MPI,       /* or mproof: not the application's work */
    OWNER_THREADING, /* an OpenMP runtime: waiting */
};

struct code_mapping {
    uintptr_t start, end;
    uint8_t owner;
    bool is_mutable; /* it can change with no system call to tell us */
    bool is_shared, is_executable;
    bool has_pool; /* of threads, to which it hands out tasks */
    bool used;     /* code has been copied from it */
};

/* False where `pc` is not in readable, executable memory. It calls the C library. */
bool mproof_mappings_find_code(uintptr_t pc, struct code_mapping *out);

enum {
    UNMAPPED = -1
};

/*
 * The range has this protection now, or is UNMAPPED. True if code from it may have been translated.
 * What was code stays known, so that a JIT compiler's changes of protection cost no look at the
 * map.
 */
bool mproof_mappings_change(uintptr_t start, uintptr_t end, int protection);

/* Whether any of the range is, or was before a change of protection, known as code. */
bool mproof_mappings_had_code(uintptr_t start, uintptr_t end);

/* The bounds of the mapping that holds `address`, read afresh. It calls the C library. */
bool mproof_mappings_find(uintptr_t address, uintptr_t *start, uintptr_t *end);
