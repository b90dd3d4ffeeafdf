/* A part's sample of arrivals, thinned out so that a large job's profile stays small. */
#include "agent/part_arrivals.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "common/hash.h"
#include "common/memory.h"

enum {
    /* How many a profile holds: in all, and of each rank. */
    ARRIVALS_OF_A_JOB = 1 << 18,
    MOST_ARRIVALS = 2048,
    FEWEST_ARRIVALS = 32,
    /* A rank's own guess is worst for large transfers, so more of those are kept. */
    FAVOUR_OF_LARGE = 8,
};

static uint32_t highest_priority(const struct mproof_record_arrival *arrival)
{
    return arrival->is_large ? UINT32_MAX / FAVOUR_OF_LARGE : UINT32_MAX;
}

/* Lower ones are kept first. It follows from the number, so that all ranks keep the same. */
static uint32_t priority_of(const struct mproof_record_arrival *arrival)
{
    return mproof_hash_word(arrival->number) * highest_priority(arrival) >> 32;
}

static int by_value(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

/* The priority from which arrivals are left out. The first of a series has 0, and is kept. */
static uint32_t priority_limit(const struct mproof_record_arrival *arrivals, uint32_t count,
                               uint32_t world_size)
{
    uint32_t most = MAX(MIN(ARRIVALS_OF_A_JOB / world_size, MOST_ARRIVALS), FEWEST_ARRIVALS);
    if (count <= most)
        return UINT32_MAX;
    uint32_t *priorities = mproof_allocate(count, sizeof(*priorities));
    for (uint32_t i = 0; i < count; i++)
        priorities[i] = priority_of(&arrivals[i]);
    qsort(priorities, count, sizeof(*priorities), by_value);
    uint32_t limit = MAX(priorities[most], 1);
    free(priorities);
    return limit;
}

static double seconds_on_node(const struct mproof_part_builder *builder, int64_t ticks)
{
    return mproof_part_seconds(
        builder, mproof_add_difference(0, ticks, builder->members->record->origin.ticks));
}

void mproof_part_add_arrivals(struct mproof_part_builder *builder,
                              const struct mproof_part_rank *rank, uint32_t count,
                              const struct mproof_site_total *sites, uint32_t site_count)
{
    const struct mproof_record_arrival *arrivals = rank->record->arrivals;
    uint32_t limit = priority_limit(arrivals, count, builder->part->world_size);
    uint32_t last_phase = MPROOF_NO_PHASE, phase_row = MPROOF_NO_ROW;
    for (uint32_t i = 0; i < count; i++) {
        struct mproof_record_arrival arrival = arrivals[i];
        if (priority_of(&arrival) >= limit || arrival.site >= site_count)
            continue;
        if (arrival.phase != last_phase)
            phase_row = mproof_part_find_phase(builder, rank->record, last_phase = arrival.phase);
        double thinning = arrival.number ? fmax((double)highest_priority(&arrival) / limit, 1) : 1;
        *mproof_profile_add_arrival(builder->part) = (struct mproof_arrival_row){
            .rank = rank->row,
            .call = sites[arrival.site].call,
            .phase = phase_row,
            .operation = arrival.operation,
            .members = arrival.members,
            .parts = arrival.parts,
            .site = arrival.site,
            .is_large = arrival.is_large != 0,
            .is_ranks_time = arrival.is_ranks_time != 0,
            .stride = arrival.stride * thinning,
            .posted_seconds = seconds_on_node(builder, arrival.posted_ticks),
            .entered_seconds = seconds_on_node(builder, arrival.entered_ticks),
            .left_seconds = seconds_on_node(builder, arrival.left_ticks),
            .guessed_seconds = mproof_part_seconds(builder, arrival.transfer_ticks),
            .site_seconds = sites[arrival.site].seconds,
            .site_guessed_seconds = sites[arrival.site].transfer_seconds,
            .site_transfer_seconds = sites[arrival.site].transfer_seconds,
        };
    }
}
