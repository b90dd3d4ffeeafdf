/* Decides what to measure, how often to repeat it, and whether to believe the result. */
#include "roofs/measure.h"

#include <math.h>
#include <stdio.h>

#include "common/clock.h"
#include "common/memory.h"
#include "roofs/trials.h"

enum {
    MOST_ROOFS = 32,
    MOST_KERNELS = 8,
    USUAL_ROUNDS = 6,
    MOST_ROUNDS = 48,
    ENOUGH_UNDISTURBED = 3,
    TIME_LIMIT_NS = 1200000000, /* for one team */
};
static const double widest_believable_spread = 0.3;

/* The trials of one kernel. */
struct kernel_trials {
    struct mproof_trial trial;
    double best;
    size_t undisturbed;
    double rates[MOST_ROUNDS]; /* of the undisturbed trials */
};

/* A roof is the best that any of its kernels reached. */
struct roof_search {
    struct mproof_roof roof;
    size_t kernel_count;
    struct kernel_trials kernels[MOST_KERNELS];
};

struct plan {
    struct mproof_team_member *members;
    uint32_t size;
    const struct mproof_roofs *known;
    const struct mproof_roofs_file *file;
    size_t count;
    struct roof_search searches[MOST_ROOFS];
};

static struct mproof_roof *point_of(const struct mproof_roofs *roofs,
                                    const struct mproof_roof *like)
{
    for (struct mproof_roof *row = roofs->rows; row && row < roofs->rows + roofs->count; row++)
        if (row->cores == like->cores && !strcmp(row->name, like->name))
            return row;
    return NULL;
}

void mproof_roofs_improve(struct mproof_roofs *roofs, const struct mproof_roof *point)
{
    struct mproof_roof *earlier = point_of(roofs, point);
    if (!earlier)
        mproof_roofs_add(roofs, point);
    else if (point->origin != MPROOF_ROOF_DISTURBED ||
             (earlier->origin == MPROOF_ROOF_DISTURBED && earlier->rate < point->rate))
        *earlier = *point;
}

void mproof_roofs_fill_dips(struct mproof_roofs *roofs)
{
    for (size_t i = 0; i < roofs->count; i++)
        for (size_t j = 0; j < roofs->count; j++) {
            struct mproof_roof *point = &roofs->rows[i], *other = &roofs->rows[j];
            if (!strcmp(point->name, other->name))
                point->rate =
                    fmax(point->rate, other->rate * fmin(1, (double)point->cores / other->cores));
        }
}

static bool is_wanted(const struct mproof_roofs *known, const struct mproof_roof *roof)
{
    const struct mproof_roof *earlier = point_of(known, roof);
    if (earlier)
        return earlier->origin == MPROOF_ROOF_DISTURBED;
    for (size_t i = 0; i < known->count; i++)
        if (known->rows[i].cores > roof->cores && !strcmp(known->rows[i].name, roof->name))
            return false; /* interpolated from a larger team */
    return true;
}

static struct roof_search *enter(struct plan *plan, const char *name, struct mproof_roof roof)
{
    snprintf(roof.name, sizeof(roof.name), "%s", name);
    if (!is_wanted(plan->known, &roof) ||
        mproof_roofs_file_settles(plan->file, plan->known->type, name) || plan->count == MOST_ROOFS)
        return NULL;
    plan->searches[plan->count].roof = roof;
    return &plan->searches[plan->count++];
}

static void plan_bandwidth(struct plan *plan, enum mproof_level level)
{
    for (uint32_t i = 0; i < plan->size; i++)
        if (!plan->members[i].bytes[level])
            return;
    struct mproof_roof roof = {.kind = MPROOF_ROOF_BANDWIDTH, .cores = plan->size};
    struct roof_search *search = enter(plan, mproof_level_names[level], roof);
    for (size_t k = 0; search && k < MOST_KERNELS && mproof_stream_kernel(k); k++)
        search->kernels[search->kernel_count++].trial =
            (struct mproof_trial){.stream = mproof_stream_kernel(k), .level = level};
}

static void plan_arithmetic(struct plan *plan)
{
    const struct mproof_flop_kernel *kernel;
    for (size_t k = 0; (kernel = mproof_flop_kernel(k)); k++) {
        struct mproof_roof roof = {.kind = MPROOF_ROOF_COMPUTE,
                                   .precision_bits = kernel->precision_bits,
                                   .vector_bits = kernel->vector_bits,
                                   .fused = kernel->fused,
                                   .cores = plan->size};
        struct roof_search *search = enter(plan, kernel->name, roof);
        if (search)
            search->kernels[search->kernel_count++].trial.arithmetic = kernel;
    }
}

static int descending(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a < b) - (a > b);
}

static void judge(struct roof_search *search)
{
    struct kernel_trials *fastest = search->kernels;
    bool all_had_a_chance = true;
    for (size_t k = 0; k < search->kernel_count; k++) {
        all_had_a_chance &= search->kernels[k].undisturbed > 0;
        if (search->kernels[k].best > fastest->best)
            fastest = &search->kernels[k];
    }
    qsort(fastest->rates, fastest->undisturbed, sizeof(double), descending);

    struct mproof_roof *roof = &search->roof;
    roof->rate = fastest->best;
    roof->spread =
        fastest->undisturbed ? 1 - fastest->rates[fastest->undisturbed / 2] / fastest->best : 1;
    bool believable = all_had_a_chance && fastest->undisturbed >= ENOUGH_UNDISTURBED &&
                      roof->spread <= widest_believable_spread;
    roof->origin = believable ? MPROOF_ROOF_MEASURED : MPROOF_ROOF_DISTURBED;
}

/*
 * A kernel well below its roof's best is dropped. After the usual rounds, only the roofs that still
 * count as disturbed are tried again.
 */
static bool deserves_round(const struct roof_search *search, const struct kernel_trials *series,
                           int round)
{
    bool too_slow = series->undisturbed >= 2 && series->best < 0.8 * search->roof.rate;
    return !too_slow && (round < USUAL_ROUNDS || search->roof.origin == MPROOF_ROOF_DISTURBED);
}

/* Each round tries every kernel once, so that a passing disturbance cannot spoil all of one's. */
static bool run_round(struct mproof_bench *bench, struct plan *plan, int round)
{
    struct kernel_trials *chosen[MOST_ROOFS * MOST_KERNELS];
    struct mproof_trial trials[MOST_ROOFS * MOST_KERNELS];
    size_t count = 0;
    for (struct roof_search *search = plan->searches; search < plan->searches + plan->count;
         search++)
        for (size_t k = 0; k < search->kernel_count; k++)
            if (deserves_round(search, &search->kernels[k], round)) {
                chosen[count] = &search->kernels[k];
                trials[count++] = search->kernels[k].trial;
            }
    if (!count)
        return false;

    mproof_bench_run(bench, trials, count);
    for (size_t i = 0; i < count; i++) {
        if (trials[i].rate > chosen[i]->best)
            chosen[i]->best = trials[i].rate;
        if (trials[i].undisturbed)
            chosen[i]->rates[chosen[i]->undisturbed++] = trials[i].rate;
    }
    for (size_t i = 0; i < plan->count; i++)
        judge(&plan->searches[i]);
    return true;
}

bool mproof_roofs_measure_team(hwloc_topology_t topology, hwloc_const_cpuset_t candidates,
                               uint32_t size, enum mproof_level first,
                               const struct mproof_roofs_file *file, struct mproof_roofs *roofs)
{
    struct plan *plan = mproof_allocate(1, sizeof(*plan));
    plan->members = mproof_team_plan(topology, candidates, size, mproof_memory_headroom_bytes(""));
    plan->size = size;
    plan->known = roofs;
    plan->file = file;
    for (int level = first; level < MPROOF_LEVEL_COUNT; level++)
        plan_bandwidth(plan, level);
    if (first == MPROOF_LEVEL_L1)
        plan_arithmetic(plan);

    int64_t deadline_ns = mproof_clock_ns(CLOCK_MONOTONIC) + TIME_LIMIT_NS;
    struct mproof_bench *bench = mproof_bench_new(topology, plan->members, size);
    for (int round = 0; round < MOST_ROUNDS && run_round(bench, plan, round); round++)
        if (round >= ENOUGH_UNDISTURBED && mproof_clock_ns(CLOCK_MONOTONIC) > deadline_ns)
            break;
    mproof_bench_free(bench);

    bool changed = false;
    for (size_t i = 0; i < plan->count; i++)
        if (plan->searches[i].roof.rate > 0) {
            mproof_roofs_improve(roofs, &plan->searches[i].roof);
            changed = true;
        }
    free(plan->members);
    free(plan);
    return changed;
}

/* 1, 2, 3, 4, 6, 8, 12 ... all: close enough to follow the knee where a shared level saturates. */
static uint32_t next_team_size(uint32_t size, uint32_t all)
{
    bool power_of_two = !(size & (size - 1));
    uint32_t next = size == 1 ? 2 : power_of_two ? size / 2 * 3 : size / 3 * 4;
    return size < all && next > all ? all : next;
}

bool mproof_roofs_complete(hwloc_topology_t topology, hwloc_const_cpuset_t candidates,
                           const struct mproof_roofs_file *file, struct mproof_roofs *roofs)
{
    uint32_t all = hwloc_bitmap_weight(candidates);
    bool changed = false;
    for (uint32_t size = 1; size <= all; size = next_team_size(size, all)) {
        /* What each core has to itself changes only with the clock, so a few sizes are enough. */
        bool per_core_too = size == 1 || size == 8 || size == 32 || size == all;
        enum mproof_level first = per_core_too ? MPROOF_LEVEL_L1 : MPROOF_LEVEL_L3;
        changed |= mproof_roofs_measure_team(topology, candidates, size, first, file, roofs);
    }
    mproof_roofs_fill_dips(roofs);
    return changed;
}
