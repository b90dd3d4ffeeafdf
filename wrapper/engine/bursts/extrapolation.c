/* Takes samples, pays for gaps, and keeps each site's error within its budget. */
#include "wrapper/engine/bursts/extrapolation.h"

#include <stdlib.h>

#include "wrapper/engine/work.h"

#define BIT(metric) MPROOF_METRIC_BIT(MPROOF_##metric)

enum {
    MEAN_ONE = 256,
    /* The standard deviation that all sites together may reach, as one part in so many FLOPs. */
    BUDGET_PARTS = 285,
    /* The stated error is 2.5 of them: the variance is itself a guess from a few samples. */
    ERROR_DEVIATIONS_TWICE = 5,
    RECENT_SHARE = 16,  /* recent errors are halved as the intervals grow by this part */
    SAMPLE_SHARE = 512, /* a long stay in the engine is cut into samples of this part of the time */
    SHORTEST_SAMPLE_US = 2000,
    UPKEEP_SHARE = 32, /* of the time may go into taking the counts of intervals */
    FREE_UPKEEP_US = 50000,
    LEAST_SHARE = 200, /* of the budget, for any site */

    /* Unless the site is young, a gap has this part of all its intervals, or so many... */
    GAP_SHARE = 32,
    SHORTEST_GAP = 32,
    COST_SHARE = 256, /* ...or enough that the sample after it adds only this part to its time */
    TRIFLING_SHARE = 512, /* of the thread's FLOPs and time, which any gap may hold */
};

static const mproof_metric_set repeated_metrics =
    WORK_METRICS | BIT(FLOPS_MASKED) | BIT(L2_BYTES) | BIT(L3_BYTES) | BIT(DRAM_READ_BYTES) |
    BIT(DRAM_WRITE_BYTES) | BIT(DRAM_ERROR_BYTES) | BIT(UNSEEN_BYTES);

static __int128 square(int64_t value)
{
    return (__int128)value * value;
}

static int64_t mean_of(const struct kind *kind, int metric)
{
    return kind->means[metric] / MEAN_ONE;
}

struct kind *mproof_kind_find(struct extrapolation *all, struct site *start, const struct site *end)
{
    struct kind **link = &start->kinds;
    while (*link && (*link)->end != end)
        link = &(*link)->next;
    struct kind *kind = *link;
    if (kind) {
        *link = kind->next;
    } else if ((kind = mproof_block_store_take(all->store, sizeof(*kind)))) {
        kind->start = start;
        kind->end = end;
    } else {
        return NULL;
    }
    kind->next = start->kinds;
    return start->kinds = kind;
}

static void add_estimate(struct extrapolation *all, struct site *site, int metric, int64_t amount)
{
    all->counts[metric] += amount;
    all->native_dram_bytes += metric == MPROOF_DRAM_READ_BYTES ? amount : 0;
    if (metric != MPROOF_FLOPS)
        return;
    all->counts[MPROOF_FLOPS_EXTRAPOLATED] += amount;
    all->flops += amount;
    site->flops += amount;
}

/* As the difference of two running totals, so that fractions of a count are not lost. */
static void pay_means(struct extrapolation *all, struct kind *kind, int64_t weight)
{
    __int128 before = kind->paid_weight, after = kind->paid_weight += weight;
    for (mproof_metric_set rest = weight ? repeated_metrics : 0; rest; rest &= rest - 1) {
        int metric = __builtin_ctzll(rest);
        int64_t mean = kind->means[metric];
        const int shift = __builtin_ctz(MEAN_ONE * WHOLE_INTERVAL);
        if (mean)
            add_estimate(all, kind->start, metric,
                         (int64_t)((mean * after >> shift) - (mean * before >> shift)));
    }
}

static void pay(struct extrapolation *all, struct kind *kind, int64_t weight)
{
    pay_means(all, kind, weight);
    mproof_block_counts_owe(all->store, &kind->blocks, weight);
}

static void add_interval(struct extrapolation *all, struct kind *kind, int64_t count, int64_t ticks)
{
    kind->last_seen = kind->start->intervals += count;
    kind->start->ticks += ticks;
    all->ticks += ticks;
    all->notable_ticks =
        MPROOF_MAX(all->ticks / NOTABLE_SHARE, SHORTEST_NOTABLE_US * all->ticks_per_us);
}

void mproof_extrapolation_pay(struct extrapolation *all)
{
    for (struct kind *kind = all->unpaid; kind; kind = kind->next_unpaid) {
        pay(all, kind, (kind->gap - kind->paid_gap) * WHOLE_INTERVAL);
        add_interval(all, kind, kind->gap - kind->paid_gap, kind->unpaid_ticks);
        all->native_ticks += kind->unpaid_ticks;
        kind->paid_gap = kind->gap;
        kind->unpaid_ticks = 0;
        kind->is_unpaid = false;
    }
    all->unpaid = NULL;
}

static bool knows_variance(const struct kind *kind)
{
    return kind->samples > 1;
}

static __int128 variance_of_one(const struct kind *kind)
{
    return knows_variance(kind) ? kind->spread / (kind->samples - 1)
                                : square(mean_of(kind, MPROOF_FLOPS) / 2);
}

/* Of taking so many intervals to be like the last sample. */
static __int128 variance_of_gap(const struct kind *kind, int64_t gap)
{
    return gap && kind->samples ? variance_of_one(kind) * gap * (gap + kind->sample_intervals) /
                                      kind->sample_intervals
                                : 0;
}

static bool is_uneven(const struct kind *kind)
{
    return kind->has_spikes || (knows_variance(kind) &&
                                variance_of_one(kind) > square(mean_of(kind, MPROOF_FLOPS) / 4));
}

/*
 * Each site's share of the variance that is allowed goes by its share of the FLOPs or of the time,
 * so that the errors of all add up to the budget, and no site is counted much for a trifle.
 */
static int64_t stake_of(const struct extrapolation *all, const struct site *site)
{
    return MPROOF_MAX(site->flops, (int64_t)((__int128)all->flops * site->ticks / (all->ticks + 1)));
}

static int64_t share_of(const struct extrapolation *all, const struct site *site)
{
    return MPROOF_MAX(stake_of(all, site), all->flops / LEAST_SHARE);
}

static __int128 budget_of(const struct extrapolation *all, const struct site *site)
{
    return (__int128)share_of(all, site) * all->flops / BUDGET_PARTS / BUDGET_PARTS;
}

static void add_error(struct site *site, __int128 variance, int64_t bias)
{
    site->variance += variance;
    site->recent_variance += variance;
    site->bias += bias;
    site->recent_bias += bias;
}

/*
 * Taking an interval's counts costs time for each block that ran, which can exceed its own
 * time. Once that adds up, such a site keeps a wider error instead, which is stated.
 */
static bool is_too_dear(const struct extrapolation *all, const struct site *site)
{
    return site->upkeep_ticks > site->counted_ticks &&
           all->upkeep_ticks > all->ticks / UPKEEP_SHARE + FREE_UPKEEP_US * all->ticks_per_us;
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
        (site->recent_variance + square(site->recent_bias) + coming) * (ALWAYS_LEVEL + 1);
    for (site->level = 0; site->level < ALWAYS_LEVEL && used > budget * (site->level + 1);)
        site->level++;
    if (is_too_dear(all, site))
        site->level = NO_BURSTS_LEVEL;
}

/* States the error that open gaps can reach before the next look, and sets the level to match. */
static void assess(struct extrapolation *all, struct site *site)
{
    __int128 variance = site->variance, next = 0;
    for (const struct kind *kind = site->kinds; kind; kind = kind->next)
        if (kind->gap && !kind->open_intervals)
            variance += variance_of_gap(kind, 2 * kind->gap - 1);
        else if (knows_variance(kind) && 2 * kind->last_seen > site->intervals)
            next += variance_of_gap(kind, 1);

    int64_t allowed = site->stated_error - llabs(site->bias);
    if (allowed < 0 || variance > square(2 * allowed / ERROR_DEVIATIONS_TWICE)) {
        int64_t growth =
            MPROOF_MAX(mproof_square_root(variance) * ERROR_DEVIATIONS_TWICE / 2 - allowed, 0);
        all->counts[MPROOF_FLOPS_ERROR] += growth;
        site->stated_error += growth;
    }
    set_level(all, site, variance - site->variance + next);
}

static void close_sample(struct extrapolation *all, struct kind *kind)
{
    int64_t count = kind->open_intervals, last_count = kind->sample_intervals;
    int64_t old_flops = kind->means[MPROOF_FLOPS],
            old_instructions = kind->means[MPROOF_INSTRUCTIONS];
    int64_t old_dram_bytes =
        kind->means[MPROOF_DRAM_READ_BYTES] + kind->means[MPROOF_DRAM_WRITE_BYTES];
    __int128 variance = knows_variance(kind) ? variance_of_gap(kind, kind->gap) / 2 : 0;
    if (kind->lender)
        pay_means(all, kind->lender, -kind->borrowed_weight);
    pay_means(all, kind, -kind->moved * WHOLE_INTERVAL);
    for (mproof_metric_set rest = repeated_metrics; rest; rest &= rest - 1) {
        int metric = __builtin_ctzll(rest);
        kind->means[metric] = kind->open_sums[metric] * MEAN_ONE / count;
        kind->open_sums[metric] = 0;
    }
    kind->paid_weight = 0;
    pay_means(all, kind, kind->moved * WHOLE_INTERVAL);

    if (kind->samples++) {
        int64_t step = kind->means[MPROOF_FLOPS] - old_flops;
        int64_t dram_step = kind->means[MPROOF_DRAM_READ_BYTES] +
                            kind->means[MPROOF_DRAM_WRITE_BYTES] - old_dram_bytes;
        kind->spread +=
            square(step) / MEAN_ONE * count / (count + last_count) * last_count / MEAN_ONE;
        variance = MPROOF_MAX(variance, square(step * kind->moved / MEAN_ONE));
        int64_t dram_error =
            mproof_add_errors(kind->dram_error, llabs(dram_step) / MEAN_ONE * 2 * kind->moved);
        all->counts[MPROOF_DRAM_ERROR_BYTES] += dram_error - kind->dram_error;
        kind->dram_error = dram_error;
    }
    /* No native interval has shown what the change does to the time. */
    if (!kind->moved && old_instructions && kind->has_run_natively)
        kind->usual_ticks = (int64_t)((__int128)kind->usual_ticks *
                                      kind->means[MPROOF_INSTRUCTIONS] / old_instructions);
    /* Time is not all instructions, and the engine is never much faster than native code. */
    kind->usual_ticks = MPROOF_MIN(kind->usual_ticks, kind->open_ticks / count * 5 / 4);
    add_error(kind->start, variance, 0);
    kind->sample_intervals = count;
    kind->lender = NULL;
    kind->gap = kind->paid_gap = kind->moved = kind->open_intervals = kind->open_ticks = 0;
    kind->gap_was_unchanged = false;
}

static void open_sample(struct extrapolation *all, struct kind *kind)
{
    kind->moved = !kind->samples ? kind->gap : kind->gap_was_unchanged ? 0 : kind->gap / 2;
    if (kind->lender)
        mproof_block_counts_owe(all->store, &kind->lender->blocks, -kind->borrowed_weight);
    mproof_block_counts_renew(all->store, &kind->blocks, kind->gap, kind->moved);
}

/* Whether its time would have given this interval away, had it run natively. */
static bool would_stand_out(const struct extrapolation *all, const struct kind *kind,
                            const int64_t *work)
{
    int64_t usual = kind->means[MPROOF_INSTRUCTIONS];
    return usual && mproof_kind_is_unlike(all, kind,
                                          (int64_t)((__int128)kind->usual_ticks *
                                                    work[MPROOF_INSTRUCTIONS] * MEAN_ONE / usual));
}

/* Output, statistics and the like come every so many steps, which bursts would seldom meet. */
static void add_one_interval(struct extrapolation *all, struct kind *kind, int64_t ticks)
{
    struct site *site = kind->start;
    int64_t seen_before = kind->last_seen;
    add_interval(all, kind, 1, ticks);
    int64_t due = 2 * site->intervals - seen_before;
    if (seen_before && !knows_variance(kind) && (site->due <= site->intervals || due < site->due))
        site->due = due;
}

static void allow_native(struct site *site, int64_t intervals)
{
    site->native_left = site->due > site->intervals
                            ? MPROOF_MIN(intervals, site->due - site->intervals - 1)
                            : intervals;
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
static int64_t gap_by_number(const struct extrapolation *all, const struct site *site)
{
    int64_t count = site->intervals;
    int64_t affordable = COST_SHARE * (site->delay_ticks + site->upkeep_ticks) /
                         MPROOF_MAX(site->counted_ticks - site->delay_ticks, 1);
    int64_t gap = MPROOF_MAX(MPROOF_MAX(count / GAP_SHARE, SHORTEST_GAP), affordable);
    gap = MPROOF_MIN(gap, count / FIRST_COUNTED);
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

static void add_counted_flops(struct extrapolation *all, struct site *site, const int64_t *work,
                              int64_t ticks)
{
    site->peak_flops_per_us =
        MPROOF_MAX(site->peak_flops_per_us, work[MPROOF_FLOPS] / (ticks / all->ticks_per_us + 1));
    site->counted_ticks += ticks;
    site->flops += work[MPROOF_FLOPS];
    all->flops += work[MPROOF_FLOPS];
}

int64_t mproof_extrapolate_counted(struct extrapolation *all, struct kind *kind,
                                   const int64_t *work, int64_t ticks)
{
    struct site *site = kind->start;
    mproof_extrapolation_pay(all);
    bool stands_out = would_stand_out(all, kind, work);
    if (kind->open_intervals && stands_out && kind->moved)
        close_sample(all, kind);
    kind->gap_was_unchanged |= stands_out;
    kind->has_spikes |= stands_out && work[MPROOF_FLOPS] > 2 * mean_of(kind, MPROOF_FLOPS);
    if (!kind->open_intervals)
        open_sample(all, kind);
    for (mproof_metric_set rest = repeated_metrics; rest; rest &= rest - 1)
        kind->open_sums[__builtin_ctzll(rest)] += work[__builtin_ctzll(rest)];
    kind->open_ticks += ticks;
    kind->blocks.intervals = ++kind->open_intervals;
    add_one_interval(all, kind, ticks);
    add_counted_flops(all, site, work, ticks);

    int64_t delay = kind->has_run_natively && !stands_out
                        ? MPROOF_MIN(ticks, 4 * kind->usual_ticks) - kind->usual_ticks
                        : 0;
    site->delay_ticks += delay;
    if (!kind->has_run_natively)
        kind->usual_ticks =
            kind->counted && !stands_out ? MPROOF_MIN(kind->usual_ticks, ticks) : ticks;
    bool is_long = kind->open_ticks >
                   MPROOF_MAX(all->ticks / SAMPLE_SHARE, SHORTEST_SAMPLE_US * all->ticks_per_us);
    if (kind->open_intervals > kind->counted++ / FIRST_COUNTED || is_long) {
        close_sample(all, kind);
        assess(all, site);
    }
    /* Where work varies, a lone interval would be a poor sample for a long gap. */
    bool is_brief = kind->spread && kind->open_intervals &&
                    kind->open_intervals << ALWAYS_LEVEL < kind->gap && site->level >= 0;
    allow_native(site, is_brief ? 0 : gap_by_number(all, site));
    return delay;
}

void mproof_extrapolate_first(struct extrapolation *all, struct site *site, const int64_t *work,
                              int64_t ticks)
{
    site->intervals = 1;
    all->ticks += ticks;
    all->flops += work[MPROOF_FLOPS];
}

/* Of those from the same site that have a sample, the one whose time is nearest; or NULL. */
static struct kind *nearest_in_time(const struct site *site, int64_t ticks)
{
    struct kind *nearest = NULL;
    int64_t least_ratio = INT64_MAX;
    for (struct kind *kind = site->kinds; kind; kind = kind->next) {
        int64_t ratio =
            16 * MPROOF_MAX(ticks, kind->usual_ticks) / (MPROOF_MIN(ticks, kind->usual_ticks) + 1);
        if (kind->samples && ratio < least_ratio) {
            nearest = kind;
            least_ratio = ratio;
        }
    }
    return nearest;
}

/* The FLOPs that may lie in so much time, at the faster of the site's and the thread's rates. */
static int64_t flops_in(const struct extrapolation *all, const struct site *site, int64_t ticks)
{
    return (int64_t)MPROOF_MAX((__int128)site->peak_flops_per_us * ticks / all->ticks_per_us,
                               (__int128)all->flops * ticks / (all->ticks + 1));
}

/*
 * An interval did not go as foreseen, so the next is counted. `flops` is what may be missing, or
 * if negative too much. Where work has always been even, the cause is more likely the machine. Its
 * stalls do not all point one way, and are as long at a small site as at a large one, so they weigh
 * on the level only as much as on the whole thread's budget.
 */
static void doubt(const struct extrapolation *all, struct kind *kind, int64_t flops)
{
    struct site *site = kind->start;
    __int128 variance = square(flops / 2);
    add_error(site, variance, is_uneven(kind) ? flops : 0);
    if (!is_uneven(kind) && all->flops > share_of(all, site))
        site->recent_variance -= variance / all->flops * (all->flops - share_of(all, site));
    if (site->level != NO_BURSTS_LEVEL)
        site->native_left = 0;
}

/* The last round of a loop ends at a new site. It is like the others, or does next to nothing. */
static void borrow(struct extrapolation *all, struct kind *kind, int64_t ran_ticks)
{
    struct kind *lender = kind->lender ? kind->lender : nearest_in_time(kind->start, ran_ticks);
    int64_t usual = lender ? lender->usual_ticks + 1 : 0;
    int64_t weight = 2 * ran_ticks < usual ? 0 : WHOLE_INTERVAL;
    if (!kind->lender)
        kind->borrowed_weight = 0;
    if ((kind->lender = lender)) {
        pay(all, lender, weight);
        kind->borrowed_weight += weight;
    }
    add_error(kind->start, 0,
              flops_in(all, kind->start, weight ? MPROOF_MAX(ran_ticks, usual) : ran_ticks));
    kind->paid_gap = ++kind->gap;
}

/* Two long intervals of like length may be a spike that recurs, so the third is counted. */
static void expect_again(struct extrapolation *all, struct kind *kind, int64_t ticks)
{
    struct site *site = kind->start;
    mproof_extrapolation_pay(all);
    int64_t now = site->intervals + 1;
    if (2 * ticks < kind->last_long_ticks && site->due <= now &&
        now < kind->last_long + now / FIRST_COUNTED)
        return;
    if (site->due <= now && ticks < 2 * kind->last_long_ticks)
        site->due = 2 * now - kind->last_long;
    kind->last_long = now;
    kind->last_long_ticks = ticks;
}

void mproof_extrapolate_native(struct extrapolation *all, struct kind *kind, int64_t ticks,
                               int64_t ran_ticks)
{
    struct site *site = kind->start;
    bool looks_again = kind->open_intervals || !(kind->gap & (kind->gap + 1));
    if (kind->open_intervals)
        close_sample(all, kind);
    site->native_left--;
    if (!kind->samples) {
        mproof_extrapolation_pay(all);
        borrow(all, kind, ran_ticks);
        add_one_interval(all, kind, ticks);
        allow_native(site, site->native_left);
        all->native_ticks += ticks;
        assess(all, site);
        return;
    }

    /* Off its core an interval may have been asleep, as is usual for it, or held up. */
    int64_t telling_ticks =
        ticks > kind->usual_ticks ? MPROOF_MAX(ran_ticks, kind->usual_ticks) : ticks;
    if (!kind->has_run_natively && 4 * ticks > kind->usual_ticks)
        kind->usual_ticks = MPROOF_MIN(kind->usual_ticks, ticks);
    kind->has_run_natively = true;
    if (mproof_kind_is_unlike(all, kind, telling_ticks)) {
        int64_t flops = flops_in(all, site, llabs(telling_ticks - kind->usual_ticks));
        doubt(all, kind, telling_ticks > kind->usual_ticks ? flops : -flops);
        looks_again = true;
        if (telling_ticks > kind->usual_ticks)
            expect_again(all, kind, telling_ticks);
    }
    mproof_kind_add_native(kind, ticks, telling_ticks);
    if (!kind->is_unpaid) {
        kind->is_unpaid = true;
        kind->next_unpaid = all->unpaid;
        all->unpaid = kind;
    }
    if (looks_again)
        assess(all, site);
}

void mproof_extrapolate_partly_counted(struct extrapolation *all, struct kind *kind,
                                       const struct partly_counted *interval)
{
    const int64_t *work = interval->work;
    int64_t ticks = interval->native_ticks + interval->counted_ticks;
    mproof_extrapolation_pay(all);
    if (kind->open_intervals)
        close_sample(all, kind);
    struct kind *like = kind->samples ? kind : nearest_in_time(kind->start, ticks);
    int64_t usual_flops = like ? mean_of(like, MPROOF_FLOPS) : 0;

    /* More than a whole interval's work proves that it was long. Else it may only have been slow.
     */
    bool was_long =
        work[MPROOF_FLOPS] > usual_flops || (like && like != kind && ticks > 2 * like->usual_ticks);
    int64_t weight = 0;
    kind->has_spikes |= like == kind && work[MPROOF_FLOPS] > 2 * usual_flops;
    add_counted_flops(all, kind->start, work, interval->counted_ticks);
    if (was_long)
        weight = WHOLE_INTERVAL * interval->native_ticks / (interval->counted_ticks + 1);
    for (mproof_metric_set rest = repeated_metrics; rest; rest &= rest - 1) {
        int metric = __builtin_ctzll(rest);
        add_estimate(all, kind->start, metric,
                     was_long ? (int64_t)((__int128)work[metric] * weight / WHOLE_INTERVAL)
                     : like   ? MPROOF_MAX(mean_of(like, metric) - work[metric], 0)
                              : 0);
    }
    mproof_block_counts_owe(all->store, interval->blocks, weight);
    if (like && !was_long)
        mproof_block_counts_owe(all->store, &like->blocks,
                                WHOLE_INTERVAL -
                                    (int64_t)((__int128)work[MPROOF_FLOPS] * WHOLE_INTERVAL /
                                              MPROOF_MAX(usual_flops, 1)));

    kind->gap_was_unchanged = true;
    all->native_ticks += interval->native_ticks;
    add_one_interval(all, kind, ticks);
    doubt(all, kind, flops_in(all, kind->start, interval->native_ticks));
    assess(all, kind->start);
}

bool mproof_site_is_outlasted(const struct extrapolation *all, const struct site *site,
                              int64_t ran_ticks)
{
    for (const struct kind *kind = site->kinds; kind; kind = kind->next)
        if (knows_variance(kind) && ran_ticks <= 2 * kind->usual_ticks + all->notable_ticks)
            return false;
    return ran_ticks > all->notable_ticks;
}

void mproof_extrapolation_advance(struct extrapolation *all, const struct site *start,
                                  int64_t ran_ticks)
{
    struct kind *kind = all->advanced ? all->advanced : start->kinds;
    if (!kind)
        return;
    int64_t weight =
        WHOLE_INTERVAL * MPROOF_MIN(ran_ticks, kind->usual_ticks) / (kind->usual_ticks + 1);
    pay_means(all, kind, weight - all->advanced_weight);
    all->advanced = weight ? kind : NULL;
    all->advanced_weight = weight;
}
