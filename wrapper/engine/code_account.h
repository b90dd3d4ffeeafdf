/* Writes the code record, from which the agent makes the table of functions and loops. */
#pragma once

#include "common/code_record.h"
#include "wrapper/engine/bursts/block_counts.h"
#include "wrapper/engine/fragment.h"
#include "wrapper/unwind/unwind.h"

/* Without room for the record, the rest does nothing. */
void mproof_code_start(void);

/*
 * A row for a block; 0 if there is no room. Looking for one to share is worth it only where many
 * may ask for the same code: the agent adds equal rows up. It calls the C library.
 */
uint32_t mproof_code_enter(uintptr_t pc, uint16_t length, uint32_t flops, bool shared);

void mproof_code_add(uint32_t row, enum mproof_block_sum sum, int64_t amount);

/* What a tally belongs to. A trace's and a probe's are each a row of them. */
enum tally_role {
    TALLY_OF_EXIT,
    TALLY_OF_TRACE,
    TALLY_OF_PROBE = TALLY_OF_TRACE + ESTIMATED_KINDS,
    TALLY_OF_WORK = TALLY_OF_PROBE + 1 + ESTIMATED_KINDS,
};

/* The instructions and the FLOPs that a thread has done under one frame of the stack record. */
struct work_tallies {
    struct tally tallies[2];
    _Atomic int64_t *figures;
};

static inline void mproof_code_note_change(struct fragment **changed, struct exit *exit)
{
    if (!exit->is_changed && !exit->fragment->is_changed) {
        exit->fragment->is_changed = true;
        exit->fragment->next_changed = *changed;
        *changed = exit->fragment;
    }
    exit->is_changed = true;
}

/* Adds an amount in fixed point to a tally. Returns its deviations, or NULL if it keeps none. */
int64_t *mproof_code_extrapolate(struct fragment **changed, struct tally *tally, int64_t amount);

/* The block was found running in this context. */
void mproof_code_vote(uint32_t row, uint32_t context);

/* Shares out what a fragment has done since the last time among its blocks. */
void mproof_code_publish(struct fragment *fragment);

struct stack_bounds {
    uintptr_t start, end;
    bool is_own;       /* the thread's, which stays mapped */
    int64_t next_look; /* fibers change stacks far more often than the map can be read */
};

/* Whether the stack pointer lies in the bounds, which it may look up anew in the C library. */
bool mproof_stack_holds(struct stack_bounds *bounds, uintptr_t sp);

/* The thread has run natively, and may have unmapped a fiber's stack unseen. */
static inline void mproof_stack_doubt(struct stack_bounds *bounds)
{
    if (!bounds->is_own)
        bounds->start = bounds->end = 0;
}
