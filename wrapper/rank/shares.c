/*
 * A phase of brief stretches gets the work that its samples lead one to expect. Other phases, and
 * other counts, go by time. The latest phase, whose stretch may have been a long one, gets the
 * rest.
 */
#include "wrapper/rank/shares.h"

#include <stdbool.h>
#include <stddef.h>

enum {
    MOST_SAMPLES = 32 /* then the old ones count half */
};

/* Those that follow from the instructions alone, and so repeat when a stretch does. */
static bool is_work(int metric)
{
    return metric <= MPROOF_L1_BYTES ||
           (metric >= MPROOF_FLOPS_DP && metric <= MPROOF_INSTRUCTIONS);
}

static bool is_brief(const struct mproof_share *share, int64_t brief_ticks)
{
    return share->ticks < share->stretches * brief_ticks;
}

static void learn(struct mproof_share *share, const struct mproof_counts *paid,
                  const struct mproof_counts *total)
{
    int halve = share->samples >= MOST_SAMPLES && share->samples % 2 == 0;
    share->samples = (share->samples >> halve) + share->stretches;
    for (int metric = 0; metric < MPROOF_METRIC_COUNT; metric++)
        share->sampled.of[metric] =
            (share->sampled.of[metric] >> halve) + total->of[metric] - paid->of[metric];
}

static void pay_estimate(struct mproof_unread *unread, const struct mproof_share *share,
                         struct mproof_counts *paid, const struct mproof_counts *total,
                         bool by_samples)
{
    int64_t fraction = (int64_t)(((__int128)share->ticks << 32) / unread->ticks);
    for (int metric = 0; metric < MPROOF_METRIC_COUNT; metric++) {
        int64_t left = total->of[metric] - paid->of[metric];
        if (!left)
            continue;
        int64_t due = by_samples && is_work(metric)
                          ? share->sampled.of[metric] * share->stretches / share->samples
                          : (int64_t)((__int128)left * fraction >> 32);
        due = left > 0 && due > left ? left : due;
        paid->of[metric] += due;
        share->counts->of[metric] += due;
    }
    unread->ticks -= share->ticks;
}

void mproof_shares_pay(struct mproof_unread *unread, struct mproof_counts *paid,
                       const struct mproof_counts *total, int64_t brief_ticks)
{
    struct mproof_share *latest = unread->latest;
    int64_t flops_before = paid->of[MPROOF_FLOPS];
    if (!unread->first->next && is_brief(latest, brief_ticks))
        learn(latest, paid, total);
    for (struct mproof_share *share = unread->first; share; share = share->next) {
        if (share != latest)
            pay_estimate(unread, share, paid, total,
                         share->samples && is_brief(share, brief_ticks));
        share->stretches = share->ticks = 0;
    }
    unread->estimated_flops += paid->of[MPROOF_FLOPS] - flops_before;
    for (int metric = 0; metric < MPROOF_METRIC_COUNT; metric++)
        latest->counts->of[metric] += total->of[metric] - paid->of[metric];
    *paid = *total;
    unread->first = NULL;
    unread->ticks = 0;
}
