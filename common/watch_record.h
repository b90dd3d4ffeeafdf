/*
 * Watches: short stretches in which the engine notes every block that a thread runs and every
 * address that it touches. The agent finds the dependences of loops in them.
 */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

enum {
    MPROOF_WATCHES = 255,
    MPROOF_WATCH_WORDS = 1 << 20,
};

struct mproof_watched_run {
    uint32_t end;       /* its words begin where those of the watch before end */
    uint32_t came_from; /* the row of the block that ran just before it */
    uint64_t stack_pointer;
};

/*
 * For each block the words hold its row in the code record, and then for each instruction the
 * addresses that mproof_watched_operands and mproof_watched_stack count.
 */
struct mproof_watch_record {
    _Atomic uint32_t count; /* of finished watches */
    struct mproof_watched_run watches[MPROOF_WATCHES];
    uint64_t words[MPROOF_WATCH_WORDS];
};
