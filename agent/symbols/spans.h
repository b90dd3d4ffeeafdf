/* Tables of address ranges, and the sources that fill one with functions. */
#pragma once

#include <elfutils/libdw.h>
#include <stdbool.h>
#include <stdio.h>

/* The code of a function or of a compilation unit. */
struct mproof_span {
    uint64_t start, size;
    const char *symbol;
    const char *name, *routine; /* see struct mproof_function; made when first asked for */
    union {
        uint64_t opener;    /* of an OpenMP region: an instruction that uses its address */
        int64_t map_offset; /* of generated code: where it stands in the perf map */
        Dwarf_Off unit;
    };
};

struct mproof_spans {
    struct mproof_span *rows;
    size_t count, capacity;
    bool is_sorted;
};

void mproof_spans_add(struct mproof_spans *spans, struct mproof_span span);
void mproof_spans_sort(struct mproof_spans *spans);

/* The last span that starts at or before the address, or NULL. Of aliases, the plainest. */
struct mproof_span *mproof_spans_before(const struct mproof_spans *spans, uint64_t address);

/* False if the file has no such table. */
bool mproof_spans_read_symbols(struct mproof_spans *functions, Elf *elf, const char *table);

/* Adds the stubs through which the file calls other objects. `functions` must be sorted. */
void mproof_spans_read_stubs(struct mproof_spans *functions, Elf *elf);

/* Adds the whole lines from `*offset` on, moves that past them, and sorts. */
void mproof_spans_read_perf_map(struct mproof_spans *functions, FILE *map, int64_t *offset);
