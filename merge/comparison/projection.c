/* Projects a run onto other roofs: each phase keeps its share of its roof, and its time in MPI. */
#include <string.h>
#include <sys/param.h>

#include "merge/analysis.h"
#include "merge/comparison/compare.h"
#include "merge/statistics/roofline.h"

/* A job that filled its nodes fills the new ones too; any other keeps its number of cores. */
static uint32_t cores_on_target(const struct mproof_analysis *measured, size_t node,
                                uint32_t target_cores)
{
    const struct mproof_profile *profile = measured->profile;
    uint32_t used = (uint32_t)measured->nodes.rows[node].cores;
    uint32_t whole = profile->types.rows[profile->nodes.rows[node].type].cores;
    if (!target_cores)
        return used;
    return used >= whole ? target_cores : MIN(used, target_cores);
}

static bool bounds_the_same(const struct mproof_roof *a, const struct mproof_roof *b)
{
    if (a->kind == MPROOF_ROOF_BANDWIDTH || b->kind == MPROOF_ROOF_BANDWIDTH)
        return a->kind == b->kind && !strcasecmp(a->name, b->name);
    return a->precision_bits && a->precision_bits == b->precision_bits &&
           a->vector_bits == b->vector_bits && a->fused == b->fused;
}

static double peak_of_a_core(const struct mproof_roofs *curves)
{
    return mproof_node_roofs_of(curves, 1)->peaks[MPROOF_DOUBLE][MPROOF_WIDEST][true].gflops;
}

/*
 * Work must meet the same kinds of roof before and after, or scalar code would gain a vector peak.
 * So each roof of the type becomes its like in the target, or else grows as a core's peak does.
 */
static void move_roofs(const struct mproof_roofs *own, const struct mproof_roofs *target,
                       uint32_t type, struct mproof_profile *moved)
{
    double faster = peak_of_a_core(target) / peak_of_a_core(own);
    for (const struct mproof_roof *roof = own->rows; roof < own->rows + own->count; roof++) {
        bool is_first_point = roof == mproof_roofs_find(own, roof->name), has_like = false;
        for (size_t i = 0; i < target->count; i++) {
            if (!bounds_the_same(roof, &target->rows[i]))
                continue;
            has_like = true;
            if (is_first_point)
                *mproof_profile_add_roof(moved) = (struct mproof_roof_row){type, target->rows[i]};
        }
        if (has_like || !isfinite(faster))
            continue;
        struct mproof_roof_row *scaled = mproof_profile_add_roof(moved);
        *scaled = (struct mproof_roof_row){type, *roof};
        scaled->roof.rate *= faster;
    }
}

static const struct mproof_profile *move_to_target(const struct mproof_analysis *measured,
                                                   const struct mproof_roofs *target,
                                                   uint32_t target_cores)
{
    struct mproof_profile *moved = mproof_kept_array(1, struct mproof_profile);
    *moved = *measured->profile;
    moved->code.count = moved->series.count = moved->messages.count = 0;
    memset(&moved->roofs, 0, sizeof(moved->roofs));
    for (size_t type = 0; type < moved->types.count; type++)
        move_roofs(&measured->workspace->curves[type], target, type, moved);
    moved->nodes.rows = mproof_kept_array(moved->nodes.count, struct mproof_node_row);
    for (size_t i = 0; i < moved->nodes.count; i++) {
        moved->nodes.rows[i] = measured->profile->nodes.rows[i];
        moved->nodes.rows[i].cores_used = cores_on_target(measured, i, target_cores);
    }
    return moved;
}

/* The computing time inside a phase or the job that its inner phases account for. */
struct inner_time {
    double measured, projected;
};

/* Returns the mean rank's time. `dot` is the measured work and time, under the new roofs. */
static struct inner_time retime(const struct mproof_dot *measured, struct inner_time inner,
                                struct mproof_dot *dot, struct mproof_balance *balance)
{
    double mean = balance->useful_seconds.mean, most = balance->useful_seconds.max;
    bool did_nothing = dot->flops == 0 && !dot->bound;
    double slower = did_nothing ? 1 : mproof_ratio(dot->roof_share, measured->roof_share);
    double rest = fmax(mean - inner.measured, 0);
    if (inner.measured > 0)
        slower = (inner.projected + rest * slower) / (inner.measured + rest);

    *dot = mproof_dot_retimed(*dot, mproof_own_seconds(measured) + most * (slower - 1));
    dot->time_estimated = true;
    balance->useful_seconds.mean *= slower;
    balance->communication_efficiency = mproof_ratio(most * slower, dot->seconds);
    return (struct inner_time){mean, mean * slower};
}

/* Both analyses have the same phases, since they differ only in their roofs. */
static void retime_all(const struct mproof_analysis *measured, struct mproof_analysis *projected)
{
    struct mproof_phase *phases = projected->phases.rows;
    struct inner_time *at_depth = mproof_kept_array(projected->phases.count + 2, struct inner_time);
    for (size_t i = projected->phases.count; i-- > 0;) {
        struct inner_time *level = &at_depth[(size_t)phases[i].depth];
        struct inner_time time = retime(&measured->workspace->all_phases[i].dot, level[1],
                                        &phases[i].dot, &phases[i].balance);
        level[1] = (struct inner_time){0};
        if (phases[i].automatic == phases[0].automatic && !isnan(time.projected)) {
            level->measured += time.measured;
            level->projected += time.projected;
        }
    }
    retime(&measured->job.dot, at_depth[0], &projected->job.dot, &projected->job.balance);
    for (size_t i = 0; i < projected->phases.count; i++)
        phases[i].dot.time_share = mproof_ratio(phases[i].dot.seconds, projected->job.dot.seconds);
}

const struct mproof_analysis *mproof_project(const struct mproof_analysis *measured,
                                             const struct mproof_roofs_file *file)
{
    struct mproof_roofs *target = mproof_kept_array(1, struct mproof_roofs);
    mproof_roofs_file_apply(file, target);
    bool computes = false;
    for (size_t i = 0; i < target->count; i++)
        computes |= target->rows[i].kind == MPROOF_ROOF_COMPUTE;
    if (!computes || !mproof_roofs_find(target, mproof_level_names[MPROOF_LEVEL_DRAM]))
        return NULL;

    struct mproof_analysis *projected;
    mproof_analyse(move_to_target(measured, target, file->sections->cores),
                   &(struct mproof_selection){0}, &projected);
    retime_all(measured, projected);
    return projected;
}
