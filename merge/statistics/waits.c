/* Sums the sampled waits by call and by the rank that was waited for. */
#include "merge/statistics/waits.h"

#include <stdlib.h>

/* For how long the calls of one summary waited for one rank. */
struct wait {
    struct mproof_call_summary *call;
    uint32_t rank;
    double seconds;
};
typedef MPROOF_LIST(struct wait) wait_list;

static wait_list sum_waits(const struct mproof_analysis *analysis,
                           struct mproof_numbered_calls *list)
{
    struct mproof_keys pairs = {0};
    wait_list waits = {0};
    for (size_t i = 0; i < analysis->profile->arrivals.count; i++) {
        const struct mproof_arrival_row *row = &analysis->profile->arrivals.rows[i];
        if (!(row->awaited_seconds > 0))
            continue;
        /* Choosing nodes does not renumber the calls that arrivals refer to. */
        uint32_t pair[] = {mproof_number_call(list, &analysis->whole->calls.rows[row->call]),
                           row->awaited_rank};
        if (pair[0] >= list->calls.count)
            continue;
        uint32_t number = mproof_keys_number(&pairs, pair, sizeof(pair));
        if (number >= waits.count)
            MPROOF_APPEND(waits, ((struct wait){&list->calls.rows[pair[0]], pair[1], 0}));
        waits.rows[number].seconds += row->awaited_seconds;
    }
    mproof_keys_clear(&pairs);
    return waits;
}

struct candidate {
    const struct mproof_phase *phase;
    double seconds;
};

/* An inner phase says more, as long as it has most of the time. */
static void offer(struct candidate *best, const struct mproof_phase *phase, double seconds)
{
    double depth = best->phase ? best->phase->depth : phase->depth;
    double needed = phase->depth > depth ? 0.5 : phase->depth < depth ? 2 : 1;
    if (seconds > needed * best->seconds)
        *best = (struct candidate){phase, seconds};
}

/*
 * While the others wait for it, a rank does what it has more of than they have. If that explains
 * little of their waiting, the ranks take turns, and it is in whatever it does most.
 */
static void find_phases(const struct mproof_analysis *analysis, struct mproof_awaited *by_rank)
{
    size_t world_size = analysis->profile->world_size;
    double ranks = analysis->job.balance.ranks;
    struct {
        struct candidate excess, longest;
    } *best = mproof_allocate(world_size, sizeof(*best));
    for (size_t i = 0; i < analysis->rank_phase_count; i++) {
        struct mproof_rank_phase row = mproof_analysis_rank_phase(analysis, i);
        const struct mproof_phase *phase = &analysis->phases.rows[row.phase_row];
        double mean = phase->balance.useful_seconds.mean * phase->balance.ranks / ranks;
        offer(&best[(size_t)row.rank].excess, phase, row.useful_seconds - mean);
        offer(&best[(size_t)row.rank].longest, phase, row.useful_seconds);
    }
    for (size_t rank = 0; rank < world_size; rank++) {
        bool explains = best[rank].excess.seconds > 0.25 * by_rank[rank].seconds / ranks;
        const struct mproof_phase *phase =
            (explains ? best[rank].excess : best[rank].longest).phase;
        by_rank[rank].phase = phase ? phase->dot.name : NULL;
    }
    free(best);
}

static int compare_awaited(const void *a, const void *b)
{
    const struct mproof_awaited *first = a, *second = b;
    return mproof_larger_first(first->seconds, second->seconds)
               ?: mproof_larger_first(second->rank, first->rank);
}

/* Lists the ranks that were waited for. The caller frees the result, which has all by number. */
static struct mproof_awaited *list_awaited(struct mproof_analysis *analysis, wait_list waits)
{
    size_t ranks = analysis->profile->world_size;
    struct mproof_awaited *by_rank = mproof_allocate(ranks, sizeof(*by_rank));
    double *longest = mproof_allocate(ranks, sizeof(*longest));
    for (size_t i = 0; i < waits.count; i++) {
        const struct wait *wait = &waits.rows[i];
        by_rank[wait->rank].seconds += wait->seconds;
        if (wait->seconds > longest[wait->rank]) {
            longest[wait->rank] = wait->seconds;
            by_rank[wait->rank].call = wait->call->label;
        }
    }
    free(longest);
    for (size_t i = 0; i < analysis->ranks.count; i++)
        by_rank[(size_t)analysis->ranks.rows[i].rank].node = analysis->ranks.rows[i].node;
    find_phases(analysis, by_rank);
    const struct mproof_balance *job = &analysis->job.balance;
    for (size_t rank = 0; rank < ranks; rank++) {
        struct mproof_awaited *awaited = &by_rank[rank];
        awaited->rank = (double)rank;
        awaited->wait_share =
            mproof_at_most(mproof_ratio(awaited->seconds, job->wait_seconds * job->ranks), 1);
        if (awaited->seconds > 0)
            MPROOF_APPEND(analysis->waits, *awaited);
    }
    qsort(analysis->waits.rows, analysis->waits.count, sizeof(*by_rank), compare_awaited);
    return by_rank;
}

/* Frees `waits`. */
static void name_awaited(wait_list waits, const struct mproof_awaited *by_rank)
{
    for (size_t i = 0; i < waits.count; i++) {
        const struct wait *wait = &waits.rows[i];
        struct mproof_call_summary *call = wait->call;
        if (wait->seconds <= call->awaited.seconds)
            continue;
        call->awaited = by_rank[wait->rank];
        call->awaited.call = call->label;
        call->awaited.seconds = wait->seconds;
        call->awaited.wait_share =
            mproof_at_most(mproof_ratio(wait->seconds, call->wait_seconds), 1);
    }
    free(waits.rows);
}

void mproof_analyse_waits(struct mproof_analysis *analysis, struct mproof_numbered_calls *functions,
                          struct mproof_numbered_calls *sites)
{
    wait_list at_sites = sum_waits(analysis, sites);
    if (!at_sites.count)
        return;
    struct mproof_awaited *by_rank = list_awaited(analysis, at_sites);
    name_awaited(at_sites, by_rank);
    name_awaited(sum_waits(analysis, functions), by_rank);
    free(by_rank);
}
