/* Where the time of the ranks, nodes, phases and job goes, and what they used. */
#include "merge/statistics/time_split.h"

#include <stdlib.h>
#include <string.h>

#include "merge/statistics/steps.h"

struct mproof_time_split mproof_split_of(double seconds, double mpi_seconds,
                                         const struct mproof_stored_split *stored, double ranks)
{
    double sum = 0, outside = mproof_at_least(seconds - mpi_seconds, 0);
    for (int kind = 0; kind < MPROOF_TIME_KINDS; kind++)
        sum += stored->of[kind] / ranks;
    double scale = (sum > outside ? outside / sum : 1) / ranks;
    const double *of = stored->of;
    return (struct mproof_time_split){
        .compute = mproof_at_least(outside - sum, 0),
        .mpi = mpi_seconds,
        .file_io = scale * of[MPROOF_TIME_FILE_IO],
        .kernel = scale * (of[MPROOF_TIME_SYSTEM_CALLS] + of[MPROOF_TIME_PAGE_FAULTS]),
        .blocked = scale * of[MPROOF_TIME_BLOCKED],
        .descheduled = scale * of[MPROOF_TIME_DESCHEDULED],
        .device = scale * of[MPROOF_TIME_DEVICE],
        .seconds = seconds,
        .page_faults = scale * of[MPROOF_TIME_PAGE_FAULTS],
    };
}

/* Sums over some ranks. */
struct total {
    double ranks, seconds, mpi_seconds;
    struct mproof_stored_split split;
};

static void add_times(struct total *total, const struct mproof_times *times)
{
    total->ranks++;
    total->seconds += times->seconds;
    total->mpi_seconds += mproof_at_most(times->mpi_seconds, times->seconds);
}

static void add_rank(struct total *total, const struct mproof_rank_row *rank)
{
    add_times(total, &rank->times);
    mproof_add_each(total->split.of, rank->split.of, MPROOF_TIME_KINDS);
}

static struct mproof_time_split mean_of(const struct total *total)
{
    return mproof_split_of(total->seconds / total->ranks, total->mpi_seconds / total->ranks,
                           &total->split, total->ranks);
}

static void add_usage(struct mproof_resources *sum, const struct mproof_resources *usage)
{
    sum->threads += usage->threads;
    sum->peak_memory_bytes += usage->peak_memory_bytes;
    sum->page_faults += usage->page_faults;
    sum->io_read_bytes += usage->io_read_bytes;
    sum->io_write_bytes += usage->io_write_bytes;
    sum->joules += usage->joules;
}

static void rate_energy(struct mproof_resources *usage, const struct mproof_dot *dot)
{
    usage->gflop_per_joule = mproof_ratio(dot->flops / 1e9, usage->joules);
}

static void analyse_rank(const struct mproof_analysis *analysis,
                         const struct mproof_rank_row *stored, struct mproof_rank *rank)
{
    struct total own = {0};
    add_rank(&own, stored);
    rank->time_split = mean_of(&own);
    rank->cpus = mproof_analysis_text(analysis, stored->cpu_list);
    rank->usage.peak_memory_bytes = stored->peak_memory_bytes;
    rank->usage.page_faults = stored->page_faults;
    rank->usage.io_read_bytes = stored->io_read_bytes;
    rank->usage.io_write_bytes = stored->io_write_bytes;
    rank->usage.joules = analysis->profile->nodes.rows[stored->node].joules *
                         fmax(stored->cores, 1) /
                         (double)analysis->workspace->node_totals[stored->node].rank_cores;
    rate_energy(&rank->usage, &rank->dot);
}

static void analyse_ranks_and_nodes(struct mproof_analysis *analysis)
{
    const struct mproof_profile *profile = analysis->profile;
    struct total job = {0}, *nodes = mproof_allocate(profile->nodes.count, sizeof(*nodes));
    for (size_t i = 0; i < profile->ranks.count; i++) {
        const struct mproof_rank_row *stored = &profile->ranks.rows[i];
        analyse_rank(analysis, stored, &analysis->ranks.rows[i]);
        add_rank(&nodes[stored->node], stored);
        add_rank(&job, stored);
        add_usage(&analysis->nodes.rows[stored->node].usage, &analysis->ranks.rows[i].usage);
    }
    for (size_t i = 0; i < profile->nodes.count; i++) {
        const struct mproof_node_row *stored = &profile->nodes.rows[i];
        struct mproof_node_summary *node = &analysis->nodes.rows[i];
        node->time_split = mean_of(&nodes[i]);
        node->cpus = stored->cpus ? (double)stored->cpus : NAN;
        node->memory_limit_bytes = stored->memory_limit_bytes;
        node->usage.peak_memory_bytes = stored->peak_memory_bytes; /* shared pages count once */
        node->usage.joules = stored->joules;
        node->memory_share = mproof_ratio(stored->peak_memory_bytes, stored->memory_limit_bytes);
        const struct mproof_node_summary *fullest = analysis->job.fullest_node;
        if (node->memory_share > (fullest ? fullest->memory_share : 0))
            analysis->job.fullest_node = node;
        rate_energy(&node->usage, &node->dot);
        add_usage(&analysis->job.usage, &node->usage);
    }
    analysis->job.time_split = mean_of(&job);
    rate_energy(&analysis->job.usage, &analysis->job.dot);
    free(nodes);
}

static void analyse_phases(struct mproof_analysis *analysis)
{
    const struct mproof_profile *profile = analysis->profile;
    struct total *totals = mproof_allocate(profile->phases.count, sizeof(*totals));
    bool *has_split = mproof_allocate(profile->phases.count, sizeof(*has_split));
    for (size_t i = 0; i < profile->rank_phases.count; i++)
        add_times(&totals[profile->rank_phases.rows[i].phase], &profile->rank_phases.rows[i].times);
    for (size_t i = 0; i < profile->node_phases.count; i++) {
        const struct mproof_node_phase_row *row = &profile->node_phases.rows[i];
        mproof_add_each(totals[row->phase].split.of, row->split.of, MPROOF_TIME_KINDS);
        has_split[row->phase] = true;
    }
    for (size_t phase = 0; phase < profile->phases.count; phase++) {
        for (int kind = 0; !has_split[phase] && kind < MPROOF_TIME_KINDS; kind++)
            totals[phase].split.of[kind] = NAN;
        uint32_t row = analysis->workspace->phase_rows[phase];
        if (row != MPROOF_NO_ROW)
            analysis->phases.rows[row].time_split = mean_of(&totals[phase]);
    }
    free(has_split);
    free(totals);
}

static struct mproof_time_routine describe_routine(const struct mproof_analysis *analysis,
                                                   const struct mproof_time_routine_row *row)
{
    static const char *const kinds[MPROOF_TIME_KINDS] = {
        [MPROOF_TIME_FILE_IO] = "file_io",         [MPROOF_TIME_SYSTEM_CALLS] = "kernel",
        [MPROOF_TIME_PAGE_FAULTS] = "page_faults", [MPROOF_TIME_BLOCKED] = "blocked",
        [MPROOF_TIME_DESCHEDULED] = "descheduled", [MPROOF_TIME_DEVICE] = "device",
    };
    const char *callee = mproof_analysis_text(analysis, row->callee);
    const char *place = mproof_describe_location(analysis, &row->where);
    return (struct mproof_time_routine){
        .kind = kinds[row->kind],
        .name = callee && place ? mproof_kept_text("%s < %s", callee, place)
                                : (callee ?: place ?: "unknown code"),
        .function = mproof_analysis_text(analysis, row->where.function),
        .callee = callee,
        .object = mproof_analysis_text(analysis, row->where.object),
        .file = mproof_analysis_text(analysis, row->where.file),
        .line = row->where.line ? (double)row->where.line : NAN,
        .kind_number = row->kind,
    };
}

static int longest_first(const void *a, const void *b)
{
    const struct mproof_time_routine *first = a, *second = b;
    return mproof_larger_first(first->seconds, second->seconds)
               ?: strcmp(first->name, second->name);
}

static void analyse_routines(struct mproof_analysis *analysis)
{
    const struct mproof_profile *profile = analysis->profile;
    struct mproof_keys keys = {0};
    for (size_t i = 0; i < profile->time_routines.count; i++) {
        const struct mproof_time_routine_row *row = &profile->time_routines.rows[i];
        uint32_t key[] = {row->kind, row->where.function, row->where.object, row->callee};
        uint32_t number = mproof_keys_number(&keys, key, sizeof(key));
        if (number == analysis->time_routines.count)
            MPROOF_APPEND(analysis->time_routines, describe_routine(analysis, row));
        struct mproof_time_routine *routine = &analysis->time_routines.rows[number];
        routine->seconds += row->seconds / (double)profile->ranks.count;
        routine->time_share = mproof_ratio(routine->seconds, analysis->job.time_split.seconds);
    }
    mproof_keys_clear(&keys);
    if (analysis->time_routines.count)
        qsort(analysis->time_routines.rows, analysis->time_routines.count,
              sizeof(*analysis->time_routines.rows), longest_first);
}

/* Time without a core stays in: another of the job's threads may be computing on it. */
static void rate_computing(struct mproof_job *job)
{
    double own_seconds = mproof_own_seconds(&job->dot),
           outside = mproof_mean_outside_mpi(&job->balance);
    job->computing_seconds = fmax((isnan(outside) ? own_seconds : outside) -
                                      mproof_seconds_not_computing(&job->time_split),
                                  0);
    job->computing_roof_share =
        job->dot.roof_share * mproof_ratio(own_seconds, job->computing_seconds);
    job->peak_share = mproof_ratio(job->dot.gflops, job->dot.top_gflops);
}

void mproof_analyse_time_split(struct mproof_analysis *analysis)
{
    analyse_ranks_and_nodes(analysis);
    rate_computing(&analysis->job);
    analyse_phases(analysis);
    analyse_routines(analysis);
}
