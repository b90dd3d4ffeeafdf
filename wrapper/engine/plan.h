/* What goes into a fragment: its blocks, their instructions, and what is live at each. */
#pragma once

#include "wrapper/engine/fragment.h"
#include "wrapper/engine/thread.h"

struct step {
    struct instruction instruction;
    uint16_t live_regs, live_flags; /* before it */
    uint8_t block;
    bool ends_block;
};

struct plan {
    struct block *blocks[TRACE_BLOCKS];
    struct step steps[TRACE_INSTRUCTIONS];
    int block_count, step_count;
    bool loops; /* back to its first block */
};

/* Reads no memory beyond executable mappings. */
bool mproof_decode_in(const struct code_mapping *mapping, uintptr_t pc, struct instruction *out);

/* Decodes the block, and plans a copy of it alone. False if its first instruction cannot be copied.
 */
bool mproof_plan_block(struct block *block, struct plan *plan);

/* Whether the block's code is still what was decoded. */
bool mproof_block_is_current(const struct block *block);

/* The indirect branch that ends the block has been seen to go there. */
void mproof_block_note_target(struct block *block, uintptr_t target);

/* Plans the hot path from a block that has run. */
void mproof_plan_trace(struct thread *thread, struct block *head, struct plan *plan);

/* Plans the same path as a fragment's again. */
void mproof_plan_again(struct thread *thread, const struct fragment *fragment, struct plan *plan);

/* The work of an instruction as it is counted: none in MPI or in a threading runtime. */
struct work mproof_step_work(const struct plan *plan, const struct step *step);
