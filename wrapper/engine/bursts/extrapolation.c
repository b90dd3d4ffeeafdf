/* Takes samples, and pays for the gaps between them. */
#include "wrapper/engine/bursts/extrapolation.h"

#include <stdlib.h>

#include "wrapper/engine/bursts/budget.h"
#include "wrapper/engine/work.h"

#define BIT(metric) MPROOF_METRIC_BIT(MPROOF_##metric)

enum {
    SAMPLE_SHARE = 512, /* a long stay in the engine is cut into samples of this part of the time */
    SHORTEST_SAMPLE_US = 2000,
    MOST_SIZED_KINDS = 96,
    SPIKE_TIMES = 8,
    SPIKES = UINT8_MAX, /* in place of a size class */
};

static const mproof_metric_set repeated_metrics =
    WORK_METRICS | BIT(FLOPS_MASKED) | BIT(L2_BYTES) | BIT(L3_BYTES) | BIT(DRAM_READ_BYTES) |
    BIT(DRAM_WRITE_BYTES) | BIT(DRAM_ERROR_BYTES) | BIT(UNSEEN_BYTES);

static struct kind *find_or_add(struct extrapolation *all, struct site *start,
                                const struct site *end, uint8_t size_class)
{
    struct kind **link = mproof_site_link_to(start, end, size_class);
    struct kind *kind = *link;
    if (kind) {
        *link = kind->next;
    } else if ((kind = mproof_block_store_take(all->store, sizeof(*kind)))) {
        kind->start = start;
        kind->end = end;
        kind->size_class = size_class;
        start->kind_count++;
    } else {
        return NULL;
    }
    kind->next = start->kinds;
    return start->kinds = kind;
}

struct kind *mproof_kind_find(struct extrapolation *all, struct site *start, const struct site *end,
                              int64_t message_bytes)
{
    uint8_t size_class = mproof_size_class(message_bytes);
    start->sizes_vary |= start->last_size_class && start->last_size_class != size_class;
    start->last_size_class = size_class;
    /* With sizes all over the place, each kind would have too few samples. */
    start->tells_sizes &= start->kind_count < MOST_SIZED_KINDS;
    return find_or_add(all, start, end, start->tells_sizes ? size_class : 0);
}

struct kind *mproof_kind_of_counted(struct extrapolation *all, struct kind *kind,
                                    const int64_t *work)
{
    struct site *site = kind->start;
    if (!kind->has_spikes ||
        work[MPROOF_INSTRUCTIONS] <= SPIKE_TIMES * mproof_kind_mean(kind, MPROOF_INSTRUCTIONS))
        return kind;
    site->hides_spikes = !kind->spikes && 8 * site->upkeep_ticks <= site->counted_ticks;
    if (site->hides_spikes)
        return kind;
    struct kind *spikes = find_or_add(all, site, kind->end, SPIKES);
    return spikes ? kind->spikes = spikes : kind;
}

struct kind *mproof_kind_of_native(const struct extrapolation *all, struct kind *kind,
                                   int64_t ran_ticks)
{
    struct kind *spikes = kind->spikes;
    if (!spikes || !spikes->samples || ran_ticks <= 2 * kind->usual_ticks + all->notable_ticks ||
        ran_ticks * (spikes->has_run_natively ? 2 : 4) < spikes->usual_ticks)
        return kind;
    /* It may have been a stall, and the likelier so the less its time fits. */
    int64_t misfit = MPROOF_MIN(llabs(ran_ticks - spikes->usual_ticks), spikes->usual_ticks / 2);
    mproof_site_add_error(kind->start,
                          mproof_square((int64_t)((__int128)mproof_kind_mean(spikes, MPROOF_FLOPS) *
                                                  misfit / (spikes->usual_ticks + 1))),
                          0);
    return spikes;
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
    for (mproof_metric_set rest = weight ? kind->metrics : 0; rest; rest &= rest - 1) {
        int metric = __builtin_ctzll(rest);
        int64_t mean = kind->means[metric];
        const int shift = __builtin_ctz(MEAN_ONE * WHOLE_INTERVAL);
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

static void close_sample(struct extrapolation *all, struct kind *kind)
{
    int64_t count = kind->open_intervals, last_count = kind->sample_intervals;
    int64_t old_flops = kind->means[MPROOF_FLOPS],
            old_instructions = kind->means[MPROOF_INSTRUCTIONS];
    int64_t old_dram_bytes =
        kind->means[MPROOF_DRAM_READ_BYTES] + kind->means[MPROOF_DRAM_WRITE_BYTES];
    __int128 variance =
        mproof_kind_knows_variance(kind) ? mproof_kind_gap_variance(kind, kind->gap) / 2 : 0;
    if (kind->lender)
        pay_means(all, kind->lender, -kind->borrowed_weight);
    pay_means(all, kind, -kind->moved * WHOLE_INTERVAL);
    for (mproof_metric_set rest = repeated_metrics; rest; rest &= rest - 1) {
        int metric = __builtin_ctzll(rest);
        kind->means[metric] = kind->open_sums[metric] * MEAN_ONE / count;
        kind->open_sums[metric] = 0;
        kind->metrics |= (mproof_metric_set)(kind->means[metric] != 0) << metric;
    }
    kind->paid_weight = 0;
    pay_means(all, kind, kind->moved * WHOLE_INTERVAL);

    if (kind->samples++) {
        int64_t step = kind->means[MPROOF_FLOPS] - old_flops;
        int64_t dram_step = kind->means[MPROOF_DRAM_READ_BYTES] +
                            kind->means[MPROOF_DRAM_WRITE_BYTES] - old_dram_bytes;
        kind->spread +=
            mproof_square(step) / MEAN_ONE * count / (count + last_count) * last_count / MEAN_ONE;
        variance = MPROOF_MAX(variance, mproof_square(step * kind->moved / MEAN_ONE));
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
    mproof_site_add_error(kind->start, variance, 0);
    kind->sample_intervals = count;
    kind->lender = NULL;
    kind->gap = kind->paid_gap = kind->moved = kind->open_intervals = kind->open_ticks = 0;
    kind->gap_was_unchanged = false;
    kind->doubted_gap = 0;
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
    if (seen_before && !mproof_kind_knows_variance(kind) &&
        (site->due <= site->intervals || due < site->due))
        site->due = due;
}

static void allow_native(struct site *site, int64_t intervals)
{
    site->native_left = site->due > site->intervals
                            ? MPROOF_MIN(intervals, site->due - site->intervals - 1)
                            : intervals;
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

/* Until a kind has run natively, its usual time is the least of a run of like intervals. */
static void await_native_time(struct kind *kind, const int64_t *work, int64_t ticks,
                              bool is_like_the_last)
{
    struct site *site = kind->start;
    int64_t instructions = work[MPROOF_INSTRUCTIONS];
    bool repeats_first = llabs(site->first_instructions - instructions) < instructions / 4;
    kind->usual_ticks = is_like_the_last ? MPROOF_MIN(kind->usual_ticks, ticks) : ticks;
    kind->untimed = (is_like_the_last ? kind->untimed : 0) + 1 + repeats_first;
    if (repeats_first)
        site->first_instructions = 0;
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
    kind->has_spikes |= stands_out && work[MPROOF_FLOPS] > 2 * mproof_kind_mean(kind, MPROOF_FLOPS);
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
    all->cost_ticks += delay;
    if (!kind->has_run_natively)
        await_native_time(kind, work, ticks, kind->counted && !stands_out);
    bool is_long = kind->open_ticks >
                   MPROOF_MAX(all->ticks / SAMPLE_SHARE, SHORTEST_SAMPLE_US * all->ticks_per_us);
    if (kind->open_intervals > kind->counted++ / FIRST_COUNTED || is_long) {
        close_sample(all, kind);
        mproof_site_assess(all, site);
    }
    /* Where work varies, a lone interval would be a poor sample for a long gap. */
    bool is_thin =
        kind->spread && kind->open_intervals && kind->open_intervals << ALWAYS_LEVEL < kind->gap;
    allow_native(site, is_thin ? 0 : mproof_site_next_gap(all, site));
    return delay;
}

void mproof_extrapolate_first(struct extrapolation *all, struct site *site, const int64_t *work,
                              int64_t ticks)
{
    site->intervals = 1;
    site->first_instructions = work[MPROOF_INSTRUCTIONS];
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
    mproof_site_add_error(
        kind->start, 0,
        mproof_site_flops_in(all, kind->start, weight ? MPROOF_MAX(ran_ticks, usual) : ran_ticks));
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

int64_t mproof_extrapolate_native(struct extrapolation *all, struct kind *kind, int64_t ticks,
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
        mproof_site_assess(all, site);
        return 0;
    }

    /* Off its core an interval may have been asleep, as is usual for it, or held up. */
    int64_t telling_ticks =
        ticks > kind->usual_ticks ? MPROOF_MAX(ran_ticks, kind->usual_ticks) : ticks;
    int64_t delay = 0;
    if (!kind->has_run_natively && 4 * ticks > kind->usual_ticks && ticks < kind->usual_ticks) {
        delay = kind->untimed * (kind->usual_ticks - ticks);
        kind->usual_ticks = ticks;
    }
    kind->has_run_natively = true;
    if (mproof_kind_is_unlike(all, kind, telling_ticks)) {
        int64_t flops = mproof_site_flops_in(all, site, llabs(telling_ticks - kind->usual_ticks));
        mproof_kind_doubt(all, kind, telling_ticks > kind->usual_ticks ? flops : -flops);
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
        mproof_site_assess(all, site);
    return delay;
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
    int64_t usual_flops = like ? mproof_kind_mean(like, MPROOF_FLOPS) : 0;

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
                     : like   ? MPROOF_MAX(mproof_kind_mean(like, metric) - work[metric], 0)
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
    mproof_kind_doubt(all, kind, mproof_site_flops_in(all, kind->start, interval->native_ticks));
    mproof_site_assess(all, kind->start);
    kind->start->native_left = 0;
}

bool mproof_site_is_outlasted(const struct extrapolation *all, const struct site *site,
                              int64_t ran_ticks)
{
    for (const struct kind *kind = site->kinds; kind; kind = kind->next)
        if (mproof_kind_knows_variance(kind) &&
            ran_ticks <= 2 * kind->usual_ticks + all->notable_ticks)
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
