/*
 * A thread's translated code. A block is a run of the application's instructions up to a branch.
 * A fragment is a copy of one block, or of a trace: a hot path through several. Control leaves a
 * fragment by exactly one exit, so one counter for each exit tells all that was executed.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "wrapper/engine/bursts/block_counts.h"
#include "wrapper/engine/traffic/traffic.h"
#include "wrapper/engine/work.h"

enum {
    TRACE_INSTRUCTIONS = 384,
    TRACE_BLOCKS = 48,
    MOST_EXITS = TRACE_BLOCKS + 3,
};

enum block_kind {
    BLOCK_UNKNOWN, /* not decoded yet, or its code has changed since */
    BLOCK_CODE,
    BLOCK_SYSCALL,
    BLOCK_GATE,
};

struct block {
    uintptr_t pc;
    uintptr_t target; /* of its last instruction, or a slot that holds it, or the usual one */
    struct fragment *fragment; /* the one to run */
    struct fragment *first;    /* the copy of the block alone, whose exits are its branch profile */
    struct exit *incoming;     /* the exits that jump straight to `fragment` */
    uint32_t row;              /* in the code record */
    uint32_t bytes;            /* that it loads and stores */
    uint32_t checksum;         /* of its code, if that is mutable */
    uint16_t length, instructions;
    uint8_t kind, flow, owner;
    uint8_t target_lead; /* by how much the usual target has been seen more than others */
    bool is_mutable : 1, flags_dead : 1, has_lookup_entry : 1, begins_path : 1, is_heavy : 1,
        spins : 1, through_slot : 1, replaces_another : 1;
};

enum exit_kind {
    EXIT_DIRECT,
    EXIT_INDIRECT,
    EXIT_LOOKUP,   /* from the table of indirect targets; like the rest below, it counts nothing */
    EXIT_REDIRECT, /* from a trace to its instrumented copy */
    EXIT_STALE,    /* the code is no longer what was copied */
};

/* What a flush needs comes first. */
struct exit {
    /* Its countdown has been loaded with `loaded` in all, so it has run `loaded` - counter times.
     */
    int64_t loaded, flushed;
    struct trace *trace; /* its fragment's */
    struct work work;    /* from the fragment's entry to here */
    uint8_t patience;   /* flushes for which it stays on the list of active exits without running */
    bool is_active : 1; /* it is on that list */
    bool is_instrumented : 1, is_changed : 1; /* as its fragment is */
    bool taken : 1; /* the last block that it has passed through branched */
    bool counts : 1, clobbers_flags : 1, is_linked : 1;
    uint8_t kind;
    uint8_t blocks; /* how many of the fragment's it has passed through */

    struct tally tally;
    int64_t extrapolated; /* runs that are not yet in the code record, in fixed point */
    int64_t *deviations;  /* of those; NULL unless it has FLOPs and the thread has bursts */

    uint32_t place;         /* on the list */
    int32_t runs_to_sample; /* after its countdown has ended, until the time is next sampled */
    uint32_t slot, link;    /* offsets in the code: where it begins, and its jump's displacement */
    struct fragment *fragment;
    uintptr_t target;
    struct exit *next_incoming;
    int64_t published, runs_at_sample;
};

/* Where the copy of an instruction begins, so that a fault in it can be told in the original. */
struct position {
    uint16_t offset;
    uint16_t original_offset;  /* in its block */
    uint16_t instruction : 11; /* how many come before it in the fragment */
    int16_t borrowed : 5;      /* the register whose value is in the spill slot, or -1 */
};

struct fragment {
    uint8_t *entry;
    struct trace *trace; /* NULL for a block alone */
    struct block **blocks;
    struct exit *exits;
    struct position *positions;
    struct fragment *watched;               /* a copy that notes all its addresses, or NULL */
    struct address_sample *address_samples; /* in a trace, one for each exit */
    struct fragment *next_changed;          /* since the code record was last brought up to date */
    uint32_t code_bytes;                    /* stubs that follow it belong to no fragment */
    uint16_t position_count;
    uint8_t block_count, exit_count;
    bool is_instrumented, is_watched, is_changed;
};

/* The block of the fragment's instruction with this number. */
static inline const struct block *mproof_fragment_block_of(const struct fragment *fragment,
                                                           int instruction)
{
    int i = 0;
    while (i + 1 < fragment->block_count && instruction >= fragment->blocks[i]->instructions)
        instruction -= fragment->blocks[i++]->instructions;
    return fragment->blocks[i];
}

/* A hot path has a plain copy, and an instrumented copy that also reports addresses to the cache
 * model. */
struct trace {
    struct fragment *plain, *instrumented;
    struct exit *redirect;
    struct trace *next;
    struct block *approach; /* from where it is to be watched once, or NULL */
    bool loops;
    bool is_modelled; /* it has run enough to be worth an instrumented copy */
    uint8_t watch_ticks, watch_stage;
    struct tally tallies[ESTIMATED_KINDS];
    struct trace_traffic traffic;
};
