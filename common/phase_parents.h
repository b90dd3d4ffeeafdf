/* The rule for a phase that begins inside different phases, for the record and the profile. */
#pragma once

#include <stdint.h>

/*
 * A phase is listed under the first parent that it had. If it also begins in another, neither can
 * have its self time worked out, so both get `shares_inner`. `none` stands for the top level.
 */
#define MPROOF_MEET_PARENT(rows, phase, other_parent, none)        \
    do {                                                           \
        uint32_t parents[] = {(rows)[phase].parent, other_parent}; \
        for (int i = 0; parents[0] != parents[1] && i < 2; i++)    \
            if (parents[i] != (none))                              \
                (rows)[parents[i]].shares_inner = true;            \
    } while (0)
