/*
 * Why one run is faster than another. The speed-up is a product of factors: the amount of work, the
 * roof that it runs under, how near it comes to that roof, the share of the time that it runs at
 * all, load balance and communication efficiency. The cause is the largest of those that point the
 * way of the change.
 */
#include <stdlib.h>
#include <string.h>

#include "common/text.h"
#include "merge/comparison/steps.h"
#include "merge/comparison/time_model.h"
#include "merge/statistics/group.h"

#define LEAST_MEMORY_SHARE 0.1 /* of a bandwidth roof, for memory to be a suspect */
#define LEAST_MENTIONED 0.15   /* of the largest factor, as logarithms */

struct factor {
    double speedup; /* that it gives */
    const char *cause, *words;
};

/* One account of the computing time: how much there is to do, and how fast that can go. */
struct account {
    bool is_possible;
    struct factor amount, roof;
};

static double computing_seconds(const struct mproof_change *change)
{
    return change->balance.useful_seconds.mean;
}

static double share_of_level(const struct mproof_change *change, int level)
{
    const struct mproof_level_traffic *traffic = &change->dot.at[level];
    return traffic->bytes / 1e9 / traffic->roof_gbytes_per_s / computing_seconds(change);
}

/* What the level's changed bytes and roof add to the slower run's computing time, as a share. */
static double share_of_change(const struct mproof_change *slower,
                              const struct mproof_change *faster, int level)
{
    return share_of_level(slower, level) -
           share_of_level(faster, level) * computing_seconds(faster) / computing_seconds(slower);
}

/*
 * The memory level most likely to explain the difference, or DRAM if that is not known. A level
 * scores the share of its roof that the slower run uses while it computes, plus the part of that
 * share which the faster run does not need.
 */
static int busiest_level(const struct mproof_change *slower, const struct mproof_change *faster)
{
    int busiest = MPROOF_LEVEL_DRAM;
    double most_weight = 0;
    for (int level = 0; level < MPROOF_LEVEL_COUNT; level++) {
        double weight =
            share_of_level(slower, level) + fmax(share_of_change(slower, faster, level), 0);
        if (weight > most_weight) {
            most_weight = weight;
            busiest = level;
        }
    }
    return busiest;
}

double mproof_work_ratio(const struct mproof_dot *first, const struct mproof_dot *dot,
                         const char **unit)
{
    double before = first->at[MPROOF_LEVEL_L1].bytes, after = dot->at[MPROOF_LEVEL_L1].bytes;
    bool by_flops = mproof_measures_work(first->flops, first->seconds) ||
                    mproof_measures_work(dot->flops, dot->seconds) || isnan(before + after);
    *unit = by_flops ? "FLOPs" : "loads and stores";
    return by_flops ? mproof_ratio(dot->flops, first->flops) : mproof_ratio(after, before);
}

const char *mproof_times(double ratio)
{
    return mproof_kept_text(ratio < 999 ? "%.3gx" : "%.0fx", ratio);
}

/* A ratio that is unknown, or from or to nothing, explains nothing. */
static struct factor times(double ratio, bool slows, const char *cause, const char *what)
{
    if (!(ratio > 0) || isinf(ratio))
        return (struct factor){1, cause, what};
    return (struct factor){slows ? 1 / ratio : ratio, cause,
                           mproof_kept_text("%s the %s", mproof_times(ratio), what)};
}

static double miss_of(const struct account *account, double speedup)
{
    return fabs(log(account->amount.speedup * account->roof.speedup / speedup));
}

/* Of the accounts that fit the code, the one that leaves least unexplained; of equals, the first.
 */
static struct account choose_account(const struct mproof_change *first,
                                     const struct mproof_change *change, int level, double speedup)
{
    const struct mproof_change *slower = speedup > 1 ? first : change;
    const char *name = mproof_level_names[level], *unit;
    struct factor none = {.speedup = 1};
    double work_ratio = mproof_work_ratio(&first->dot, &change->dot, &unit);
    struct factor work = times(work_ratio, true, "work", unit);
    struct factor traffic =
        mproof_is_clear(change->traffic_ratio * work.speedup)
            ? times(change->traffic_ratio, true, "traffic", mproof_kept_text("%s bytes", name))
            : work;
    struct factor bandwidth =
        times(change->bandwidth_ratio, false, "bandwidth", mproof_kept_text("%s bandwidth", name));
    struct factor cores = times(change->cores / first->cores, false,
                                isnan(change->peak_ratio) ? "ranks" : "peak", "cores");

    bool new_mix = fabs(change->dot.vector_share - first->dot.vector_share) > 0.2 ||
                   fabs(change->dot.single_share - first->dot.single_share) > 0.2 ||
                   !mproof_is_clear(change->dot.top_gflops / first->dot.top_gflops);
    struct factor peak =
        new_mix && !change->projected
            ? times(change->peak_ratio, false, "vectors", "compute roof, from other instructions")
            : times(change->peak_ratio, false, "peak", "compute peak");
    if (change->projected) {
        int resource = change->outlook.resource;
        return resource < MPROOF_LEVEL_COUNT
                   ? (struct account){true, traffic, bandwidth}
                   : (struct account){true, none, resource == MPROOF_RESOURCE_PEAK ? peak : cores};
    }

    bool needs_memory = share_of_level(slower, level) >= LEAST_MEMORY_SHARE;
    /* Other instructions do not speed up code whose nearest roof is a bandwidth. */
    bool waits_for_memory = slower->dot.bound && !strcmp(slower->dot.bound, "memory");
    const struct account accounts[] = {
        {true, work, none},
        {needs_memory, traffic, none},
        {needs_memory && waits_for_memory, traffic, bandwidth},
        {true, work, cores},
        {!(new_mix && waits_for_memory), work, peak},
        {needs_memory, traffic, bandwidth},
    };
    const struct account *best = accounts;
    for (const struct account *other = best; other < *(&accounts + 1); other++)
        if (other->is_possible && miss_of(other, speedup) < miss_of(best, speedup) - 0.05)
            best = other;
    return *best;
}

/* Time in which nothing is computed, and the whole that it is a part of. */
struct loss {
    double seconds, whole;
};

/* Its share is what counts, and may grow while its seconds shrink. Then they would mislead. */
static const char *describe_loss(const char *where, struct loss before, struct loss after)
{
    double growth = (after.seconds - before.seconds) / fmax(after.seconds, before.seconds);
    double old_share = before.seconds / before.whole, share = after.seconds / after.whole;
    bool by_seconds = growth * (share - old_share) > 0 && mproof_is_clear(1 + growth);
    const char *amount = by_seconds
                             ? MPROOF_TIME(after.seconds)
                             : mproof_kept_text("%s of the time", mproof_percent(share).text);
    return mproof_kept_text("%s %s against %s", amount, where,
                            by_seconds ? MPROOF_TIME(before.seconds)
                                       : mproof_percent(old_share).text);
}

/* What MPI adds to the computing time of the busiest rank. */
static struct loss loss_to_mpi(const struct mproof_change *change)
{
    double seconds = mproof_own_seconds(&change->dot);
    return (struct loss){seconds * (1 - change->balance.communication_efficiency), seconds};
}

static int strongest_first(const void *a, const void *b, void *speedup)
{
    double way = log(*(double *)speedup);
    return mproof_larger_first(log(((const struct factor *)a)->speedup) * way,
                               log(((const struct factor *)b)->speedup) * way);
}

static void put_into_words(struct mproof_change *change, struct factor *factors, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!(factors[i].speedup > 0) || isinf(factors[i].speedup))
            factors[i].speedup = 1;
    qsort_r(factors, count, sizeof(*factors), strongest_first, &change->speedup);
    double largest = log(factors->speedup);
    if (!(largest * log(change->speedup) > 0))
        return;
    change->cause = factors->cause;
    change->explanation = factors->words;
    bool has_opposed = false;
    for (const struct factor *factor = factors + 1; factor < factors + count; factor++) {
        double part = log(factor->speedup) / largest;
        if (!mproof_is_clear(factor->speedup) || fabs(part) < LEAST_MENTIONED)
            continue;
        change->explanation =
            mproof_kept_text("%s%s%s", change->explanation,
                             part < 0 && !has_opposed ? "; despite " : ", and ", factor->words);
        has_opposed |= part < 0;
    }
}

/* The kinds of time outside MPI in which the program's own code does not run. */
#define STALL(member, words)                                       \
    {                                                              \
#member, words, offsetof(struct mproof_time_split, member) \
    }
static const struct stall {
    const char *cause, *words;
    size_t offset;
} stalls[] = {STALL(file_io, "in file I/O"), STALL(kernel, "in the kernel"),
              STALL(blocked, "blocked"), STALL(descheduled, "waiting for a core"),
              STALL(device, "in a device's calls")};

static double seconds_of(const struct mproof_change *change, const struct stall *stall)
{
    return *(const double *)((const char *)&change->time_split + stall->offset);
}

/* The change in the share of the time outside MPI that is computing, named after its largest part.
 */
static struct factor find_stall(const struct mproof_change *first,
                                const struct mproof_change *change)
{
    double before = 1, after = 1, growth[sizeof(stalls) / sizeof(*stalls)] = {0};
    for (size_t i = 0; i < sizeof(stalls) / sizeof(*stalls); i++) {
        double old = seconds_of(first, &stalls[i]) / computing_seconds(first);
        double new = seconds_of(change, &stalls[i]) / computing_seconds(change);
        if (isfinite(old + new)) {
            before -= old;
            after -= new;
            growth[i] = new - old;
        }
    }
    size_t most = 0;
    for (size_t i = 1; i < sizeof(stalls) / sizeof(*stalls); i++)
        most = (growth[i] - growth[most]) * (before - after) > 0 ? i : most;
    /* The kernel's accounts are too coarse to tell a share of less than this. */
    const double least_share = 0.01;
    return (struct factor){
        fmax(after, least_share) / fmax(before, least_share), stalls[most].cause,
        describe_loss(stalls[most].words,
                      (struct loss){seconds_of(first, &stalls[most]), computing_seconds(first)},
                      (struct loss){seconds_of(change, &stalls[most]), computing_seconds(change)})};
}

static const char *describe_efficiency(const struct mproof_change *change,
                                       const struct account *account, double speedup)
{
    if (mproof_is_clear(account->amount.speedup) || mproof_is_clear(account->roof.speedup))
        return mproof_kept_text("%s the efficiency in computing", mproof_times(speedup));
    return mproof_kept_text("computing at %s the speed, %s", mproof_times(speedup),
                            isnan(change->work_ratio) ? "with the work unknown"
                                                      : "which neither roofs nor work explain");
}

static void find_cause(const struct mproof_change *first, struct mproof_change *change, int level)
{
    struct factor stall =
        change->projected ? (struct factor){.speedup = 1} : find_stall(first, change);
    double computing =
        mproof_ratio(computing_seconds(first), computing_seconds(change)) / stall.speedup;
    struct account account = choose_account(first, change, level, computing);
    double rest = computing / account.amount.speedup / account.roof.speedup;
    struct factor factors[] = {
        account.amount,
        account.roof,
        {change->communication_ratio, "communication",
         describe_loss("in waiting and transfers", loss_to_mpi(first), loss_to_mpi(change))},
        {rest, "efficiency", describe_efficiency(change, &account, rest)},
        stall,
        {change->balance_ratio, "balance",
         mproof_kept_text("load balance %s against %s",
                          mproof_percent(change->balance.load_balance).text,
                          mproof_percent(first->balance.load_balance).text)},
    };
    /* In a projection nothing else is free to change. */
    put_into_words(change, factors, change->projected ? 3 : sizeof(factors) / sizeof(*factors));
}

void mproof_explain_change(const struct mproof_change *first, struct mproof_change *change)
{
    double before = mproof_own_seconds(&first->dot), after = mproof_own_seconds(&change->dot);
    change->speedup = mproof_ratio(before, after);
    change->added_seconds = after - before;

    int level = computing_seconds(first) > computing_seconds(change) ? busiest_level(first, change)
                                                                     : busiest_level(change, first);
    if (change->projected && change->outlook.resource < MPROOF_LEVEL_COUNT)
        level = change->outlook.resource;
    const struct mproof_level_traffic *old = &first->dot.at[level], *new = &change->dot.at[level];
    change->work_ratio = mproof_work_ratio(&first->dot, &change->dot, &(const char *){0});
    change->traffic_ratio = mproof_ratio(new->bytes, old->bytes);
    change->bandwidth_ratio = mproof_ratio(new->roof_gbytes_per_s, old->roof_gbytes_per_s);
    change->peak_ratio = mproof_ratio(change->dot.peak_gflops, first->dot.peak_gflops);
    change->balance_ratio = mproof_ratio(change->balance.load_balance, first->balance.load_balance);
    change->communication_ratio = mproof_ratio(change->balance.communication_efficiency,
                                               first->balance.communication_efficiency);
    if (!mproof_is_clear(change->speedup))
        return;
    if (isnan(computing_seconds(first) + computing_seconds(change)))
        change->explanation = "no cause can be named, as the time in MPI is unknown";
    else
        find_cause(first, change, level);
    /* Data that comes to fit a cache, or stops fitting, has no ratio of bytes to show. */
    if (!change->cause && change->projected && new->bytes != old->bytes) {
        change->cause = "traffic";
        change->explanation =
            mproof_kept_text("%s of %s traffic against %s", mproof_scaled(new->bytes, "B").text,
                             mproof_level_names[level], mproof_scaled(old->bytes, "B").text);
    }
}
