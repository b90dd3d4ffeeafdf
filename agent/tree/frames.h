/* A rank's stack record. It is the rank's memory, so no index or text in it is to be trusted. */
#pragma once

#include "agent/part_builder.h"
#include "common/stack_record.h"

static inline const struct mproof_stack_record *mproof_stacks_of(const struct mproof_member *member)
{
    const struct mproof_mapping *region = &member->regions[MPROOF_REGION_STACKS];
    return region->bytes == sizeof(struct mproof_stack_record) ? region->start : NULL;
}

/* A rank that was not sampled has none. */
static inline const struct mproof_sampled_frame *
mproof_frames_of(const struct mproof_member *member, uint32_t *count)
{
    const struct mproof_stack_record *stacks = mproof_stacks_of(member);
    *count = stacks ? mproof_at_most(stacks->frame_count, MPROOF_STACK_FRAMES) : 0;
    return stacks ? stacks->frames : NULL;
}

/* What the threads of one rank spent in one function. */
struct mproof_rank_function {
    double self_seconds, total_seconds;
    uint32_t threads; /* 0 stands for 1 */
};

static inline void mproof_code_spread_add(struct mproof_code_spread *spread, uint32_t rank,
                                          const struct mproof_rank_function *own)
{
    uint32_t threads = own->threads ?: 1;
    spread->busy_threads += own->self_seconds > 0 ? threads : 0;
    if (own->self_seconds / threads > spread->longest_seconds) {
        spread->longest_seconds = own->self_seconds / threads;
        spread->slowest_rank = rank;
    }
    if (own->total_seconds / threads > spread->longest_total_seconds)
        spread->longest_total_seconds = own->total_seconds / threads;
}
