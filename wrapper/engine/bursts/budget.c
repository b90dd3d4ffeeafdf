/* Weighs each site's error against the cost of counting it. */
#include "wrapper/engine/bursts/budget.h"

#include <stdlib.h>

enum {
    /* The standard deviation that all sites together may reach, as one part in so many FLOPs. */
    BUDGET_PARTS = 285,
    /* The stated error is 2.5 of them: the variance is itself a guess from a few samples. */
    ERROR_DEVIATIONS_TWICE = 5,
    RECENT_SHARE = 16, /* recent errors are halved as the intervals grow by this part */
    /* A site that counting slows to half is held back once all counting has cost this part... */
    DEAR_SHARE = 12,
    FREE_COST_US = 25000, /* ...of the time, and so much more */
    DEAREST_LEVEL = ALWAYS_LEVEL - 4,
    UNEVEN_LEVEL = ALWAYS_LEVEL - 2, /* from which it pays to learn more kinds */
    LEAST_SHARE = 200,               /* of the budget, for any site */

    /* Unless the site is young, a gap has this part of all its intervals, or so many... */
    GAP_SHARE = 32,
    SHORTEST_GAP = 32,
    COST_SHARE = 256, /* ...or enough that the sample after it adds only this part to its time */
    TRIFLING_SHARE = 512, /* of the thread's FLOPs and time, which any gap may hold */
};

static __int128 variance_of_one(const struct kind *kind)
{
    return mproof_kind_knows_variance(kind)
               ? kind->spread / (kind->samples - 1)
               : mproof_square(mproof_kind_mean(kind, MPROOF_FLOPS) / 2);
}

__int128 mproof_kind_gap_variance(const struct kind *kind, int64_t gap)
{
    return gap && kind->samples ? variance_of_one(kind) * gap * (gap + kind->sample_intervals) /
                                      kind->sample_intervals
                                : 0;
}

static bool is_uneven(const struct kind *kind)
{
    return kind->has_spikes ||
           (mproof_kind_knows_variance(kind) &&
            variance_of_one(kind) > mproof_square(mproof_kind_mean(kind, MPROOF_FLOPS) / 4));
}

/*
 * Each site's share of the variance that is allowed goes by its share of the FLOPs or of the time,
 * so that the errors of all add up to the budget, and no site is counted much for a trifle.
 */
static int64_t stake_of(const struct extrapolation *all, const struct site *site)
{
    return MPROOF_MAX(site->flops,
                      (int64_t)((__int128)all->flops * site->ticks / (all->ticks + 1)));
}

static int64_t share_of(const struct extrapolation *all, const struct site *site)
{
    return MPROOF_MAX(stake_of(all, site), all->flops / LEAST_SHARE);
}

static __int128 budget_of(const struct extrapolation *all, const struct site *site)
{
    return (__int128)share_of(all, site) * all->flops / BUDGET_PARTS / BUDGET_PARTS;
}

void mproof_site_add_error(struct site *site, __int128 variance, int64_t bias)
{
    site->variance += variance;
    site->recent_variance += variance;
    site->bias += bias;
    site->recent_bias += bias;
}

/*
 * Counting short intervals, or much cold code, can take half as long again as running them, or far
 * more. Once that adds up, such a site keeps a wider error instead, which is stated. The dearer it
 * is, the less accuracy the time buys, and the sooner that happens.
 */
static bool is_too_dear(const struct extrapolation *all, const struct site *site)
{
    int64_t cost = site->delay_ticks + site->upkeep_ticks;
    int64_t allowed = all->ticks / DEAR_SHARE + FREE_COST_US * all->ticks_per_us;
    return !site->hides_spikes && (__int128)cost * all->cost_ticks >
                                      (__int128)(site->counted_ticks - site->delay_ticks) * allowed;
}

/* With `coming`, the variance of gaps that are open or about to be. */
static void set_level(const struct extrapolation *all, struct site *site, __int128 coming)
{
    /* The budget grows with the square of the FLOPs, so a quarter of it is that of late. */
    __int128 budget = budget_of(all, site) * 4 / RECENT_SHARE;
    if (site->intervals > site->fades_at) {
        site->fades_at = site->intervals + site->intervals / RECENT_SHARE;
        site->recent_variance = MPROOF_MIN(site->recent_variance, 2 * budget) / 2;
        site->recent_bias /= 2;
    }
    __int128 used =
        (site->recent_variance + mproof_square(site->recent_bias) + coming) * (ALWAYS_LEVEL + 1);
    for (site->level = 0; site->level < ALWAYS_LEVEL && used > budget * (site->level + 1);)
        site->level++;
    site->tells_sizes |= site->sizes_vary && site->level >= UNEVEN_LEVEL;
    if (is_too_dear(all, site))
        site->level = MPROOF_MIN(site->level, DEAREST_LEVEL);
}

void mproof_site_assess(struct extrapolation *all, struct site *site)
{
    __int128 variance = site->variance, next = 0;
    for (const struct kind *kind = site->kinds; kind; kind = kind->next)
        if (kind->gap && !kind->open_intervals)
            variance += mproof_kind_gap_variance(kind, 2 * kind->gap - 1);
        else if (mproof_kind_knows_variance(kind) && 2 * kind->last_seen > site->intervals)
            next += mproof_kind_gap_variance(kind, 1);

    int64_t allowed = site->stated_error - llabs(site->bias);
    if (allowed < 0 || variance > mproof_square(2 * allowed / ERROR_DEVIATIONS_TWICE)) {
        int64_t growth =
            MPROOF_MAX(mproof_square_root(variance) * ERROR_DEVIATIONS_TWICE / 2 - allowed, 0);
        all->counts[MPROOF_FLOPS_ERROR] += growth;
        site->stated_error += growth;
    }
    set_level(all, site, variance - site->variance + next);
}

/*
 * One number in each run of 2^bits, the same on all ranks. It is found by halving at random, so a
 * rank with longer runs picks some of the same numbers, and no period is in step with them.
 */
static int64_t chosen_number(int64_t within, int bits)
{
    int64_t number = within >> bits;
    while (bits--)
        number = 2 * number + (mproof_hash_word(mproof_hash_add(number, bits)) >> 31);
    return number;
}

/* Bursts seldom meet long or rare intervals, so these are sampled by their number as well. */
int64_t mproof_site_next_gap(const struct extrapolation *all, const struct site *site)
{
    int64_t count = site->intervals;
    int64_t affordable = COST_SHARE * (site->delay_ticks + site->upkeep_ticks) /
                         MPROOF_MAX(site->counted_ticks - site->delay_ticks, 1);
    int64_t gap = MPROOF_MAX(MPROOF_MAX(count / GAP_SHARE, SHORTEST_GAP), affordable);
    gap = MPROOF_MIN(gap,
                     is_too_dear(all, site) ? FIRST_COUNTED * (count - 1) : count / FIRST_COUNTED);
    int64_t trifle = (int64_t)MPROOF_MIN(
        (__int128)count * all->flops / TRIFLING_SHARE / (stake_of(all, site) + 1),
        (__int128)count * all->ticks / TRIFLING_SHARE / (site->ticks + 1));
    gap = MPROOF_MAX(gap, MPROOF_MIN(trifle, FIRST_COUNTED * (count - 1)));
    if (gap < 2)
        return gap;
    int bits = 63 - __builtin_clzll(gap / 2);
    int64_t earliest = count + (INT64_C(3) << bits) / 2, next = chosen_number(earliest, bits);
    return (next >= earliest ? next : chosen_number(earliest + (INT64_C(1) << bits), bits)) - count;
}

int64_t mproof_site_flops_in(const struct extrapolation *all, const struct site *site,
                             int64_t ticks)
{
    return (int64_t)MPROOF_MAX((__int128)site->peak_flops_per_us * ticks / all->ticks_per_us,
                               (__int128)all->flops * ticks / (all->ticks + 1));
}

/*
 * Where work has always been even, the cause is more likely the machine. Its
 * stalls do not all point one way, and are as long at a small site as at a large one, so they weigh
 * on the level only as much as on the whole thread's budget.
 */
void mproof_kind_doubt(const struct extrapolation *all, struct kind *kind, int64_t flops)
{
    struct site *site = kind->start;
    __int128 variance = mproof_square(flops / 2);
    mproof_site_add_error(site, variance, is_uneven(kind) ? flops : 0);
    if (!is_uneven(kind) && all->flops > share_of(all, site))
        site->recent_variance -= variance / all->flops * (all->flops - share_of(all, site));
    /* In a large job some rank always stalls, and the others would wait for it to be counted. */
    bool recurs = kind->doubted_gap && kind->gap <= kind->doubted_gap;
    if ((is_uneven(kind) || recurs) && !is_too_dear(all, site))
        site->native_left = 0;
    kind->doubted_gap = kind->gap + 1;
}
