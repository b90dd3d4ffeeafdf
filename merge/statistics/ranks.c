/* Each rank, and the balance between its threads. */
#include <sys/param.h>

#include "merge/statistics/group.h"
#include "merge/statistics/roofline.h"
#include "merge/statistics/steps.h"

/*
 * A rank gets its cores' part of each of the node's roofs, or the part of the node's work that it
 * did if that is more, but never more than its cores could reach with the node to themselves.
 */
static double part_of_roof(double alone, double whole_node, double core_share, double work_share)
{
    return mproof_at_most(whole_node * fmax(core_share, work_share), alone);
}

static struct mproof_limits limits_of_rank(const struct mproof_analysis *analysis,
                                           const struct mproof_rank_row *rank, double seconds)
{
    const struct mproof_node_total *total = &analysis->workspace->node_totals[rank->node];
    uint32_t own_cores = MAX(rank->cores, 1);
    double core_share = own_cores / (double)total->rank_cores;
    uint32_t cores = MIN(MAX(own_cores, ceil(total->cores * core_share - 1e-9)), total->cores);
    const struct mproof_node_roofs *node = mproof_node_roofs_at(analysis, rank->node, total->cores);
    struct mproof_limits limits =
        mproof_limits_for(mproof_node_roofs_at(analysis, rank->node, cores), rank->counts, seconds);

    for (int level = 0; level < MPROOF_LEVEL_COUNT; level++) {
        double work_share =
            mproof_ratio(mproof_bytes_at(rank->counts, level, rank->dram_source),
                         mproof_bytes_at(total->counts, level, total->origin.dram_source));
        limits.gbytes_per_s[level] = part_of_roof(
            limits.gbytes_per_s[level], node->gbytes_per_s[level], core_share, work_share);
    }
    double work_share = mproof_ratio(rank->counts[MPROOF_FLOPS], total->counts[MPROOF_FLOPS]);
    double compute_part = part_of_roof(1, (double)total->cores / cores, core_share, work_share);
    limits.peak_gflops *= compute_part;
    limits.top_gflops *= compute_part;
    return limits;
}

static void analyse_rank(const struct mproof_analysis *analysis, uint32_t row,
                         double longest_awake_seconds, struct mproof_rank *rank)
{
    static const char *const endings[] = {
        [MPROOF_ENDED_FINALIZED] = "finalized",
        [MPROOF_ENDED_EARLY] = "early",
        [MPROOF_STILL_RUNNING] = "running",
    };
    const struct mproof_rank_row *stored = &analysis->profile->ranks.rows[row];
    struct mproof_participant member =
        mproof_participant_of_run(analysis->profile, row, longest_awake_seconds);
    *rank = (struct mproof_rank){
        .dot.name = mproof_kept_text("rank %u", stored->rank),
        .rank = stored->rank,
        .node = analysis->nodes.rows[stored->node].dot.name,
        .node_row = stored->node,
        .useful_seconds = member.useful_seconds,
        .idle_seconds = member.idle_seconds,
        .mpi_seconds = member.mpi_seconds,
        .wait_seconds = member.wait_seconds,
        .ending = endings[stored->ending],
        .current_call = mproof_analysis_text(analysis, stored->current_call),
    };

    /* Time spent waiting for a rank that mproof delayed also counts as mproof's. */
    double tool_seconds = mproof_at_most(fmax(member.tool_seconds, analysis->job.dot.tool_seconds),
                                         member.seconds - fmax(member.useful_seconds, 0));
    struct mproof_limits limits = limits_of_rank(analysis, stored, member.seconds - tool_seconds);
    struct mproof_work work = {0};
    mproof_work_add(&work, stored->counts, stored->counts[MPROOF_THREAD_BUSY_NS], &limits,
                    mproof_origin_of(stored));
    mproof_work_place(analysis, &work, member.seconds, tool_seconds, &rank->dot);
    if (isnan(rank->mpi_seconds) && !rank->dot.why_null)
        rank->dot.why_null = MPROOF_WHY_NO_BALANCE;
}

struct thread_load {
    double threads, mean_seconds, most_seconds;
};

/* A worker either works, or stands by for work for much of the run. Helpers do neither. */
static struct thread_load load_of_threads(const struct mproof_profile *profile,
                                          const struct mproof_buckets *threads, uint32_t rank)
{
    double seconds = profile->ranks.rows[rank].times.seconds;
    struct thread_load load = {0};
    for (size_t i = threads->starts[rank]; i < threads->starts[rank + 1]; i++) {
        const struct mproof_thread_row *thread = &profile->threads.rows[threads->items[i]];
        if (!(thread->busy_seconds >= MPROOF_IDLE_THREAD_SHARE * seconds ||
              thread->wait_seconds >= seconds / 4))
            continue;
        load.threads++;
        load.mean_seconds += (thread->busy_seconds - load.mean_seconds) / load.threads;
        load.most_seconds = fmax(load.most_seconds, thread->busy_seconds);
    }
    return load;
}

/* Where threads outnumber the CPUs, one that stands by leaves no CPU idle. */
static double mean_seconds_of_cpus(struct thread_load load, double cpus)
{
    return cpus > 0 && load.threads > cpus
               ? fmin(load.mean_seconds * load.threads / cpus, load.most_seconds)
               : load.mean_seconds;
}

void mproof_analyse_ranks(struct mproof_analysis *analysis)
{
    const struct mproof_profile *profile = analysis->profile;
    analysis->ranks.count = profile->ranks.count;
    analysis->ranks.rows = mproof_kept_array(profile->ranks.count, struct mproof_rank);
    struct mproof_buckets threads = MPROOF_BUCKETS_BY(profile->threads, rank, profile->ranks.count);
    double mean_seconds = 0, cpu_seconds = 0, most_seconds = 0;
    double longest_awake = mproof_longest_awake_seconds(profile);
    for (uint32_t row = 0; row < profile->ranks.count; row++) {
        struct mproof_rank *rank = &analysis->ranks.rows[row];
        analyse_rank(analysis, row, longest_awake, rank);
        struct thread_load load = load_of_threads(profile, &threads, row);
        /* The agent misses brief threads, and a counter source those that it does not count. */
        double workers = fmax(load.threads, profile->ranks.rows[row].threads);
        rank->usage.threads = workers > 0 ? workers : NAN;
        rank->thread_balance = mproof_ratio(load.mean_seconds, load.most_seconds);
        rank->busiest_thread_seconds = load.most_seconds;
        mean_seconds += load.mean_seconds;
        cpu_seconds += mean_seconds_of_cpus(load, profile->ranks.rows[row].cpus);
        most_seconds += load.most_seconds;
    }
    analysis->job.balance.thread_balance = mproof_ratio(mean_seconds, most_seconds);
    analysis->job.idle_cpu_share = 1 - mproof_ratio(cpu_seconds, most_seconds);
}
