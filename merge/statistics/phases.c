/* Each phase, over all ranks and on each node type, arranged as a tree. */
#include <fnmatch.h>
#include <stdlib.h>
#include <sys/param.h>

#include "merge/statistics/group.h"
#include "merge/statistics/steps.h"
#include "merge/tree/steps.h"

/* By phase, and within each in the order that a group needs. */
static struct mproof_buckets sort_rank_phases(const struct mproof_analysis *analysis)
{
    const struct mproof_profile *profile = analysis->profile;
    size_t count = profile->rank_phases.count;
    struct keys {
        uint32_t place, phase;
    } *keys = mproof_allocate(count + 1, sizeof(*keys));
    for (size_t i = 0; i < count; i++) {
        const struct mproof_rank_phase_row *row = &profile->rank_phases.rows[i];
        keys[i] = (struct keys){analysis->workspace->rank_places[row->rank], row->phase};
    }
    struct mproof_buckets by_place =
        mproof_buckets_sort(&keys->place, sizeof(*keys), count, profile->ranks.count, NULL);
    struct mproof_buckets by_phase = mproof_buckets_sort(&keys->phase, sizeof(*keys), count,
                                                         profile->phases.count, by_place.items);
    free(keys);
    return by_phase;
}

/* `index` is the phase's row in the profile, until the phases have been put in order. */
static void analyse_on_types(struct mproof_analysis *analysis, struct mproof_rank_group rest,
                             const struct mproof_phase *phase, size_t index)
{
    for (size_t everyone = rest.count; rest.count;) {
        struct mproof_rank_group group = mproof_group_take_type(analysis->profile, &rest);
        size_t type = analysis->nodes.rows[group.members->node].type_row;
        struct mproof_type_phase row = {phase->dot, phase->balance,
                                        analysis->types.rows[type].dot.name, type, index};
        if (group.count < everyone)
            mproof_group_summarise(analysis, group, &row.dot, &row.balance);
        MPROOF_APPEND(analysis->type_phases, row);
    }
}

static void point_to_details(const struct mproof_profile *profile,
                             const struct mproof_buckets *node_phases, size_t phase, bool forget,
                             const double **details)
{
    for (size_t i = node_phases->starts[phase]; i < node_phases->starts[phase + 1]; i++) {
        const struct mproof_node_phase_row *row = &profile->node_phases.rows[node_phases->items[i]];
        details[row->node] = forget ? NULL : row->counts;
    }
}

/* In the profile's order. */
static struct mproof_phase *analyse_each(struct mproof_analysis *analysis)
{
    const struct mproof_profile *profile = analysis->profile;
    struct mproof_phase *phases = mproof_kept_array(profile->phases.count, struct mproof_phase);
    struct mproof_buckets rows = sort_rank_phases(analysis);
    struct mproof_buckets node_phases =
        MPROOF_BUCKETS_BY(profile->node_phases, phase, profile->phases.count);
    const double **details = mproof_kept_array(profile->nodes.count, const double *);
    struct mproof_participant *members = mproof_allocate(profile->ranks.count, sizeof(*members));

    for (size_t index = 0; index < profile->phases.count; index++) {
        struct mproof_phase *phase = &phases[index];
        size_t count = rows.starts[index + 1] - rows.starts[index];
        if (!count)
            continue;
        if (analysis->workspace->progress)
            analysis->workspace->progress("analysing", rows.starts[index],
                                          profile->rank_phases.count);
        for (size_t i = 0; i < count; i++) {
            const struct mproof_rank_phase_row *row =
                &profile->rank_phases.rows[rows.items[rows.starts[index] + i]];
            members[i] = mproof_participant_of(profile, row->rank, &row->times, row->counts);
            phase->calls += row->calls;
        }
        phase->dot.name = mproof_analysis_name(analysis, profile->phases.rows[index].name);
        phase->automatic = profile->phases.rows[index].automatic;
        struct mproof_rank_group group = {members, count, details};
        point_to_details(profile, &node_phases, index, false, details);
        mproof_group_summarise(analysis, group, &phase->dot, &phase->balance);
        mproof_finish_routine_phase(analysis, index, phase);
        analyse_on_types(analysis, group, phase, index);
        point_to_details(profile, &node_phases, index, true, details);
    }
    free(members);
    return phases;
}

static int compare_phases(const void *a, const void *b, void *phases)
{
    const struct mproof_phase *first = (struct mproof_phase *)phases + *(const uint32_t *)a;
    const struct mproof_phase *second = (struct mproof_phase *)phases + *(const uint32_t *)b;
    if (first->automatic != second->automatic)
        return first->automatic - second->automatic;
    int order = first->is_routine
                    ? mproof_larger_first(first->dot.time_share, second->dot.time_share)
                    : mproof_larger_first(mproof_own_seconds(&first->dot),
                                          mproof_own_seconds(&second->dot));
    return order ? order : (first > second) - (first < second);
}

/*
 * The longest rank differs from phase to phase, so the parent loses the share that the inner phase
 * has of all its ranks' time. One that takes more than is left must also have run elsewhere.
 */
static void take_from_parent(struct mproof_phase *parent, const struct mproof_phase *inner)
{
    double whole = mproof_own_seconds(&parent->dot);
    if (inner->balance.rank_seconds > 0)
        parent->self_seconds -=
            whole * mproof_ratio(inner->balance.rank_seconds, parent->balance.rank_seconds);
    parent->self_seconds =
        parent->self_seconds < -0.01 * whole ? NAN : mproof_at_least(parent->self_seconds, 0);
}

/* Lists the phases depth first, without recursion, since nesting has no limit in a file. */
static void list_as_tree(struct mproof_analysis *analysis, struct mproof_phase *phases)
{
    size_t job = analysis->profile->phases.count; /* stands for the parent of outermost phases */
    uint32_t *parents = mproof_kept_array(job, uint32_t);
    for (size_t i = 0; i < job; i++)
        parents[i] = MIN(analysis->profile->phases.rows[i].parent, job);
    uint32_t *listed = analysis->workspace->phase_rows;
    struct mproof_buckets children =
        mproof_buckets_sort(parents, sizeof(*parents), job, job + 1, NULL);
    uint32_t *pending = mproof_kept_array(job + 1, uint32_t);
    size_t pending_count = 0;
    pending[pending_count++] = job;
    while (pending_count) {
        uint32_t index = pending[--pending_count];
        uint32_t *first = &children.items[children.starts[index]];
        size_t count = children.starts[index + 1] - children.starts[index];
        qsort_r(first, count, sizeof(*first), compare_phases, phases);
        while (count)
            pending[pending_count++] = first[--count];
        if (index == job)
            continue;

        struct mproof_phase *phase = &phases[index];
        listed[index] = MPROOF_NO_ROW;
        if (!phase->balance.ranks)
            continue;
        if (parents[index] != job && listed[parents[index]] != MPROOF_NO_ROW) {
            struct mproof_phase *parent = &analysis->phases.rows[listed[parents[index]]];
            phase->parent = parent->dot.name;
            phase->depth = parent->depth + 1;
            take_from_parent(parent, phase);
        }
        phase->self_seconds = analysis->profile->phases.rows[index].shares_inner
                                  ? NAN
                                  : mproof_own_seconds(&phase->dot);
        listed[index] = analysis->phases.count;
        analysis->phases.rows[analysis->phases.count++] = *phase;
    }
}

/*
 * A rank waits in a collective for as long as the slowest has worked longer since the last one. So
 * this shows imbalances that cancel within a routine, as when it is called for two kinds of work.
 */
static double mean_wait_in_collectives(const struct mproof_analysis *analysis)
{
    const struct mproof_profile *profile = analysis->profile;
    double seconds = 0;
    for (const struct mproof_call_row *call = profile->calls.rows;
         call < profile->calls.rows + profile->calls.count; call++)
        if (call->wait_seconds > 0 &&
            !fnmatch("MPI_@(Barrier|All*|Reduce_scatter*|Win_fence)",
                     mproof_profile_text(profile, call->name), FNM_EXTMATCH))
            seconds += call->wait_seconds;
    return seconds / (double)profile->ranks.count;
}

/*
 * What balancing each phase on its own would save. Marked and automatic phases cover the same
 * time, so the larger of their sums counts, and no more can be saved than ranks spend in MPI.
 */
static void balance_by_phase(struct mproof_analysis *analysis)
{
    double(*gains)[2] = mproof_allocate(analysis->phases.count + 2, sizeof(*gains));
    for (size_t i = analysis->phases.count; i-- > 0;) {
        const struct mproof_phase *phase = &analysis->phases.rows[i];
        double *inside = gains[(size_t)phase->depth + 1];
        gains[(size_t)phase->depth][phase->automatic] +=
            fmax(phase->balance.gain_seconds, fmax(inside[0], inside[1]));
        inside[0] = inside[1] = 0;
    }
    struct mproof_job *job = &analysis->job;
    double mean = job->balance.useful_seconds.mean;
    if (analysis->phases.count && analysis->phases.rows->is_routine)
        gains[0][1] = fmax(gains[0][1], mean_wait_in_collectives(analysis));
    double gain = fmin(fmax(gains[0][0], gains[0][1]), mproof_own_seconds(&job->dot) - mean);
    job->phase_gain_seconds = mproof_at_least(job->balance.gain_seconds, gain);
    job->phase_load_balance = mproof_ratio(mean, mean + job->phase_gain_seconds);
    job->imbalances_cancel = job->phase_load_balance < job->balance.load_balance - 0.05;
    free(gains);
}

void mproof_analyse_phases(struct mproof_analysis *analysis)
{
    struct mproof_workspace *workspace = analysis->workspace;
    size_t count = analysis->profile->phases.count;
    analysis->phases.rows = mproof_kept_array(count, struct mproof_phase);
    workspace->all_phases = analysis->phases.rows;
    workspace->phase_rows = mproof_kept_array(count, uint32_t);
    analysis->rank_phase_count = analysis->profile->rank_phases.count;

    list_as_tree(analysis, analyse_each(analysis));
    struct mproof_type_phase *on_types = analysis->type_phases.rows;
    for (size_t i = 0; i < analysis->type_phases.count; i++)
        on_types[i].phase_row = workspace->phase_rows[on_types[i].phase_row];
    balance_by_phase(analysis);
}

struct mproof_rank_phase mproof_analysis_rank_phase(const struct mproof_analysis *analysis,
                                                    size_t index)
{
    const struct mproof_workspace *workspace = analysis->workspace;
    const struct mproof_profile *profile = analysis->profile;
    if (workspace->listed_rank_phases)
        index = workspace->listed_rank_phases[index];
    const struct mproof_rank_phase_row *row = &profile->rank_phases.rows[index];
    struct mproof_participant member =
        mproof_participant_of(profile, row->rank, &row->times, row->counts);
    size_t phase_row = workspace->phase_rows[row->phase];
    return (struct mproof_rank_phase){
        .rank_row = row->rank,
        .phase_row = phase_row,
        .rank = profile->ranks.rows[row->rank].rank,
        .phase = analysis->phases.rows[phase_row].dot.name,
        .calls = row->calls,
        .seconds = member.seconds,
        .useful_seconds = member.useful_seconds,
        .mpi_seconds = member.mpi_seconds,
        .wait_seconds = member.wait_seconds,
        .transfer_seconds = member.mpi_seconds - member.wait_seconds,
        .tool_seconds = member.tool_seconds,
        .flops = row->counts[MPROOF_FLOPS],
        .l1_bytes = row->counts[MPROOF_L1_BYTES],
        .dram_bytes = member.dram_bytes,
    };
}
