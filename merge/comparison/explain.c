/*
 * Why one run is faster than another. Time is the mean rank's computing time over load balance and
 * communication efficiency, so the speed-up is a product of three factors. If computing time is
 * the largest, the cause is whichever change in work or roofs predicts it best.
 */

#include <string.h>

#include "common/text.h"
#include "merge/comparison/changes.h"

#define CLEAR_DIFFERENCE 0.05  /* as a logarithm */
#define LEAST_MEMORY_SHARE 0.1 /* of a bandwidth roof, for memory to be a suspect */

static bool is_clear(double ratio)
{
    return fabs(log(ratio)) >= CLEAR_DIFFERENCE;
}

static double share_of_level(const struct mproof_change *change, int level)
{
    const struct mproof_level_traffic *traffic = &change->dot.at[level];
    return traffic->bytes / 1e9 / traffic->roof_gbytes_per_s / change->useful_seconds;
}

/* What the level's changed bytes and roof add to the slower run's computing time, as a share. */
static double share_of_change(const struct mproof_change *slower,
                              const struct mproof_change *faster, int level)
{
    return share_of_level(slower, level) -
           share_of_level(faster, level) * faster->useful_seconds / slower->useful_seconds;
}

/*
 * The memory level most likely to explain the difference, or DRAM if that is not known. A level
 * scores the share of its roof that the slower run uses while it computes, plus the part of that
 * share which the faster run does not need.
 */
static int busiest_level(const struct mproof_change *first, const struct mproof_change *change,
                         double *share)
{
    const struct mproof_change *slower = change->speedup > 1 ? first : change;
    const struct mproof_change *faster = slower == first ? change : first;
    int busiest = MPROOF_LEVEL_DRAM;
    double most_weight = 0;
    *share = 0;
    for (int level = 0; level < MPROOF_LEVEL_COUNT; level++) {
        double its_share = share_of_level(slower, level);
        double weight = its_share + fmax(share_of_change(slower, faster, level), 0);
        if (weight > most_weight) {
            most_weight = weight;
            *share = its_share;
            busiest = level;
        }
    }
    return busiest;
}

static double work_ratio(const struct mproof_dot *first, const struct mproof_dot *dot)
{
    if (first->flops > 0 || dot->flops > 0)
        return mproof_ratio(dot->flops, first->flops);
    return mproof_ratio(dot->at[MPROOF_LEVEL_L1].bytes, first->at[MPROOF_LEVEL_L1].bytes);
}

struct suspect {
    bool possible;
    double speedup; /* that it predicts */
    const char *cause, *words;
    double ratio;
};

static void explain_computing(const struct mproof_change *first, struct mproof_change *change,
                              double speedup)
{
    double share;
    const char *level = mproof_level_names[busiest_level(first, change, &share)];
    bool needs_memory = share >= LEAST_MEMORY_SHARE || change->projected;
    bool new_mix = fabs(change->dot.vector_share - first->dot.vector_share) > 0.2 ||
                   fabs(change->dot.single_share - first->dot.single_share) > 0.2 ||
                   !is_clear(change->dot.top_gflops / first->dot.top_gflops);
    /* Other instructions do not speed up code whose nearest roof is a bandwidth. */
    const char *bound = (change->speedup > 1 ? first : change)->dot.bound;
    bool waits_for_memory = bound && !strcmp(bound, "memory");
    /* More cores raise the caches' roofs and the peak alike; then the nearest roof is the cause. */
    bool as_peak = !waits_for_memory && !is_clear(change->bandwidth_ratio / change->peak_ratio) &&
                   !isnan(change->peak_ratio);
    double work = isnan(change->work_ratio) ? 1 : change->work_ratio;
    double ranks = change->ranks / first->ranks;
    const struct suspect suspects[] = {
        {needs_memory && !as_peak && is_clear(change->bandwidth_ratio),
         change->bandwidth_ratio / change->traffic_ratio, "bandwidth",
         mproof_kept_text("the %s bandwidth", level), change->bandwidth_ratio},
        {is_clear(work), 1 / work, "work", "the work", work},
        {needs_memory && is_clear(change->traffic_ratio), 1 / change->traffic_ratio, "traffic",
         mproof_kept_text("the %s bytes", level), change->traffic_ratio},
        {is_clear(change->peak_ratio) && !(new_mix && waits_for_memory), change->peak_ratio / work,
         new_mix ? "vectors" : "peak",
         new_mix ? "the compute roof, from other instructions" : "the compute peak",
         change->peak_ratio},
        {is_clear(ranks) && isnan(change->peak_ratio), ranks / work, "ranks", "the ranks", ranks},
    };

    change->cause = "efficiency";
    change->explanation =
        mproof_kept_text("computing at %sx the speed, which neither roofs nor work explain",
                         mproof_rounded(speedup).text);
    double least_miss = INFINITY;
    for (size_t i = 0; i < sizeof(suspects) / sizeof(*suspects); i++) {
        const struct suspect *suspect = &suspects[i];
        bool explains_half = log(suspect->speedup) / log(speedup) >= 0.5;
        double miss = fabs(log(suspect->speedup / speedup));
        if (!suspect->possible || !explains_half || !(miss < least_miss - CLEAR_DIFFERENCE))
            continue;
        least_miss = miss;
        change->cause = suspect->cause;
        change->explanation =
            mproof_kept_text("%sx %s", mproof_rounded(suspect->ratio).text, suspect->words);
    }
}

/* The part of the whole difference that a factor makes. */
static double part_of(const struct mproof_change *change, double factor)
{
    double part = log(factor) / log(change->speedup);
    return isnan(part) ? -INFINITY : part;
}

/* The seconds that the change adds to the computing time of the busiest rank. */
static double added_seconds(const struct mproof_change *change)
{
    return mproof_own_seconds(&change->dot) * (1 - change->communication_efficiency);
}

static void find_cause(const struct mproof_change *first, struct mproof_change *change)
{
    double computing_speedup = mproof_ratio(first->useful_seconds, change->useful_seconds);
    double computing = part_of(change, computing_speedup);
    double balance = part_of(change, change->balance_ratio);
    double communication = part_of(change, change->communication_ratio);
    const char *balances =
        mproof_kept_text("load balance %s against %s", mproof_percent(change->load_balance).text,
                         mproof_percent(first->load_balance).text);
    if (balance > computing && balance >= communication) {
        change->cause = "balance";
        change->explanation = balances;
        return;
    }
    if (computing > communication) {
        explain_computing(first, change, computing_speedup);
    } else {
        change->cause = "communication";
        change->explanation =
            mproof_kept_text("waiting and transfers add %s against %s",
                             MPROOF_TIME(added_seconds(change)), MPROOF_TIME(added_seconds(first)));
    }
    if (balance > 0 && is_clear(change->balance_ratio))
        change->explanation = mproof_kept_text("%s; also %s", change->explanation, balances);
}

void mproof_explain_change(const struct mproof_change *first, struct mproof_change *change)
{
    double share;
    int level = busiest_level(first, change, &share);
    const struct mproof_level_traffic *before = &first->dot.at[level],
                                      *after = &change->dot.at[level];
    change->work_ratio = work_ratio(&first->dot, &change->dot);
    change->traffic_ratio = mproof_ratio(after->bytes, before->bytes);
    change->bandwidth_ratio = mproof_ratio(after->roof_gbytes_per_s, before->roof_gbytes_per_s);
    change->peak_ratio = mproof_ratio(change->dot.peak_gflops, first->dot.peak_gflops);
    change->balance_ratio = mproof_ratio(change->load_balance, first->load_balance);
    change->communication_ratio =
        mproof_ratio(change->communication_efficiency, first->communication_efficiency);
    if (!is_clear(change->speedup))
        return;
    if (isnan(first->useful_seconds + change->useful_seconds))
        change->explanation = "no cause can be named, as the time in MPI is unknown";
    else
        find_cause(first, change);
}
