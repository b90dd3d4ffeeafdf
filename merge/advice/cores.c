/* Advice on ranks and threads that wait for a core, and on who has it meanwhile. */
#include <stdlib.h>

#include "merge/advice/steps.h"

#define SETTLING_SECONDS 0.05 /* the scheduler may take this long to spread new threads */
#define CHECK_BINDING "(mpirun --report-bindings, srun --cpu-bind=verbose)"

/* What one node's ranks suffer. */
struct crowding {
    const struct mproof_rank_row *longest_queued; /* the rank that waited longest for a core */
    const struct mproof_rank_row *confined; /* the same, of those with more threads than CPUs */
    double threads;
};

static void keep_longer_queued(const struct mproof_rank_row **kept,
                               const struct mproof_rank_row *rank)
{
    if (!*kept || rank->queued_seconds > (*kept)->queued_seconds)
        *kept = rank;
}

static const char *describe_wait(const struct mproof_rank_row *rank)
{
    return mproof_kept_text("Rank %u waited for a core for %s of its %s.", rank->rank,
                            MPROOF_TIME(rank->queued_seconds), MPROOF_TIME(rank->times.seconds));
}

static struct mproof_advice ranks_share_a_core(const struct mproof_node_summary *node)
{
    return (struct mproof_advice){
        .title = "Ranks share a core",
        .evidence = mproof_kept_text("On %s, %.0f ranks ran on %.0f core%s, and %.0f of those had "
                                     "more than one rank confined to it.",
                                     node->dot.name, node->balance.ranks, node->cores,
                                     mproof_plural(node->cores), node->shared_cores),
        .remedy =
            "Give each rank a core of its own: check the launcher's binding " CHECK_BINDING ".",
        .seconds =
            fmax(1 - node->cores / node->balance.ranks, 0.5) * mproof_own_seconds(&node->dot),
    };
}

static struct mproof_advice threads_are_confined(const struct mproof_analysis *analysis,
                                                 const struct mproof_rank_row *rank)
{
    return (struct mproof_advice){
        .title = mproof_kept_text("%u threads share %u core%s", rank->threads, rank->cpus,
                                  mproof_plural(rank->cpus)),
        .evidence = mproof_kept_text("%s Its %u working threads may run only on CPU%s %s.",
                                     describe_wait(rank), rank->threads, mproof_plural(rank->cpus),
                                     mproof_analysis_name(analysis, rank->cpu_list)),
        .remedy = "Bind each rank to as many cores as it has threads (mpirun --map-by "
                  "slot:PE=THREADS, srun --cpus-per-task=THREADS) and check OMP_PLACES, or lower "
                  "OMP_NUM_THREADS.",
        /* The main thread also loses the time in which it waits for the others to get a turn. */
        .seconds = fmax(rank->queued_seconds, (rank->times.seconds - rank->times.mpi_seconds) *
                                                  (1 - (double)rank->cpus / rank->threads)),
    };
}

static struct mproof_advice too_many_threads(const struct mproof_node_summary *node,
                                             const struct crowding *crowding)
{
    return (struct mproof_advice){
        .title = mproof_kept_text("%.0f threads share %.0f core%s", crowding->threads, node->cpus,
                                  mproof_plural(node->cpus)),
        .evidence = mproof_kept_text("%s The job runs more threads on %s than it has CPUs there.",
                                     describe_wait(crowding->longest_queued), node->dot.name),
        .remedy = "Run no more threads than cores: lower OMP_NUM_THREADS, and a threaded library's "
                  "own setting, such as OPENBLAS_NUM_THREADS.",
        .seconds = crowding->longest_queued->queued_seconds,
    };
}

static struct mproof_advice others_use_the_cores(const struct mproof_node_summary *node,
                                                 const struct crowding *crowding,
                                                 double agent_seconds)
{
    return (struct mproof_advice){
        .title = "Other processes take the job's cores",
        .evidence = mproof_kept_text("%s The job has only %.0f working thread%s for its %.0f CPU%s "
                                     "on %s, so the time went to another job or to a CPU quota%s.",
                                     describe_wait(crowding->longest_queued), crowding->threads,
                                     mproof_plural(crowding->threads), node->cpus,
                                     mproof_plural(node->cpus), node->dot.name,
                                     crowding->longest_queued->cpus > 1
                                         ? ", unless the scheduler put unbound threads together"
                                         : ""),
        .remedy = "See with top what else runs there. Ask for the node or its cores alone (sbatch "
                  "--exclusive), and bind the ranks to them " CHECK_BINDING ".",
        .seconds = crowding->longest_queued->queued_seconds - agent_seconds,
    };
}

struct verdict {
    enum mproof_core_sharing sharing;
    struct mproof_advice advice;
};

static struct verdict judge_node(const struct mproof_analysis *analysis, size_t row,
                                 const struct crowding *crowding)
{
    const struct mproof_node_summary *node = &analysis->nodes.rows[row];
    if (node->shared_cores > 0)
        return (struct verdict){MPROOF_CORES_SHARED_WITHIN_JOB, ranks_share_a_core(node)};
    if (isnan(node->cpus))
        return (struct verdict){MPROOF_CORES_NOT_SHARED, {0}};
    const struct mproof_node_row *stored = &analysis->profile->nodes.rows[row];
    bool outnumber_cpus = crowding->threads > node->cpus;
    bool outnumber_cores = crowding->threads > analysis->profile->types.rows[stored->type].cores;
    const struct mproof_rank_row *rank = crowding->longest_queued;
    double excused = SETTLING_SECONDS;
    struct verdict verdict = {.sharing = MPROOF_CORES_SHARED_WITHIN_JOB};
    if (crowding->confined && !(outnumber_cpus && outnumber_cores)) {
        rank = crowding->confined;
        excused = 0; /* they have nowhere to spread to */
        verdict.advice = threads_are_confined(analysis, rank);
    } else if (outnumber_cpus) {
        verdict.advice = too_many_threads(node, crowding);
    } else {
        double agent_seconds = fmax(stored->agent_seconds, 0);
        excused += agent_seconds;
        verdict = (struct verdict){MPROOF_CORES_SHARED_WITH_OTHERS,
                                   others_use_the_cores(node, crowding, agent_seconds)};
    }
    /* Every node has daemons, so the wait must be twice as long as other findings. */
    if (!mproof_advice_matters(analysis, (rank->queued_seconds - excused) / 2))
        return (struct verdict){MPROOF_CORES_NOT_SHARED, {0}};
    return verdict;
}

enum mproof_core_sharing mproof_advise_on_cores(struct mproof_analysis *analysis)
{
    const struct mproof_profile *profile = analysis->profile;
    struct crowding *nodes = mproof_allocate(profile->nodes.count, sizeof(*nodes));
    for (size_t i = 0; i < profile->ranks.count; i++) {
        const struct mproof_rank_row *rank = &profile->ranks.rows[i];
        keep_longer_queued(&nodes[rank->node].longest_queued, rank);
        if (rank->cpus && rank->threads > rank->cpus)
            keep_longer_queued(&nodes[rank->node].confined, rank);
        nodes[rank->node].threads += rank->threads;
    }
    struct verdict worst = {0};
    double crowded_nodes = 0;
    for (size_t row = 0; row < profile->nodes.count; row++) {
        struct verdict verdict = judge_node(analysis, row, &nodes[row]);
        verdict.advice.subject = analysis->nodes.rows[row].dot.name;
        crowded_nodes += verdict.sharing != MPROOF_CORES_NOT_SHARED;
        if (verdict.advice.seconds > worst.advice.seconds)
            worst = verdict;
    }
    free(nodes);
    if (worst.sharing == MPROOF_CORES_NOT_SHARED)
        return worst.sharing;
    worst.advice.kind = "shared_cores";
    if (profile->nodes.count > 1)
        worst.advice.title = mproof_kept_text("%s on %.0f of %.0f nodes", worst.advice.title,
                                              crowded_nodes, analysis->job.nodes);
    mproof_advice_offer(analysis, worst.advice);
    return worst.sharing;
}
