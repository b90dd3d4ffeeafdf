/*
 * A phase of brief stretches gets the work that it had on average when it was read by itself. Other
 * phases, and other metrics, get a part in proportion to their time. The latest phase, whose
 * stretch may have been a long one, gets the rest.
 */
#include "wrapper/rank/apportion.h"

#include <stdbool.h>
#include <stddef.h>

enum {
    MOST_SAMPLES = 32 /* then the old ones count half */
};

/* These follow from the instructions alone, and so repeat when a stretch does. */
#define WORK_METRICS                                                               \
    (MPROOF_METRIC_BIT(MPROOF_FLOPS) | MPROOF_FLOP_MIX_METRICS |                   \
     MPROOF_METRIC_BIT(MPROOF_FLOPS_MASKED) | MPROOF_METRIC_BIT(MPROOF_L1_BYTES) | \
     MPROOF_METRIC_BIT(MPROOF_INSTRUCTIONS))

static bool is_brief(const struct mproof_share *share, int64_t brief_ticks)
{
    return share->ticks < share->stretches * brief_ticks;
}

static void learn(struct mproof_share *share, const struct mproof_counts *assigned,
                  const struct mproof_counts *total)
{
    int halve = share->samples >= MOST_SAMPLES && share->samples % 2 == 0;
    share->samples = (share->samples >> halve) + share->stretches;
    for (int metric = 0; metric < MPROOF_METRIC_COUNT; metric++)
        share->sampled.of[metric] =
            (share->sampled.of[metric] >> halve) + total->of[metric] - assigned->of[metric];
}

static void assign_estimate(struct mproof_unread *unread, const struct mproof_share *share,
                            struct mproof_counts *assigned, const struct mproof_counts *total,
                            bool by_samples)
{
    int64_t fraction = (int64_t)(((__int128)share->ticks << 32) / unread->ticks);
    for (int metric = 0; metric < MPROOF_METRIC_COUNT; metric++) {
        int64_t left = total->of[metric] - assigned->of[metric];
        if (!left)
            continue;
        int64_t amount = by_samples && WORK_METRICS & MPROOF_METRIC_BIT(metric)
                             ? share->sampled.of[metric] * share->stretches / share->samples
                             : (int64_t)((__int128)left * fraction >> 32);
        amount = left > 0 && amount > left ? left : amount;
        assigned->of[metric] += amount;
        share->counts->of[metric] += amount;
    }
    unread->ticks -= share->ticks;
}

void mproof_apportion_reading(struct mproof_unread *unread, struct mproof_counts *assigned,
                              const struct mproof_counts *total, int64_t brief_ticks)
{
    struct mproof_share *latest = unread->latest;
    int64_t flops_before = assigned->of[MPROOF_FLOPS];
    if (!unread->first->next && is_brief(latest, brief_ticks))
        learn(latest, assigned, total);
    for (struct mproof_share *share = unread->first; share; share = share->next) {
        if (share != latest)
            assign_estimate(unread, share, assigned, total,
                            share->samples && is_brief(share, brief_ticks));
        share->stretches = share->ticks = 0;
    }
    unread->estimated_flops += assigned->of[MPROOF_FLOPS] - flops_before;
    for (int metric = 0; metric < MPROOF_METRIC_COUNT; metric++)
        latest->counts->of[metric] += total->of[metric] - assigned->of[metric];
    *assigned = *total;
    unread->first = NULL;
    unread->ticks = 0;
}
