/* The whole run of the job, of each node type and of each node. */
#include <stdlib.h>
#include <sys/param.h>

#include "merge/statistics/group.h"
#include "merge/statistics/roofline.h"
#include "merge/statistics/steps.h"

static void add_rank(struct mproof_node_total *total, const struct mproof_rank_row *rank)
{
    struct mproof_origin origin = mproof_origin_of(rank);
    mproof_origin_add(&total->origin, total->ranks++, origin);
    total->rank_cores += MAX(rank->cores, 1);
    /* A source that never extrapolates need not say so, and must not hide another rank's error. */
    mproof_metric_set zero_if_unknown = origin.flops_estimated ? 0 : MPROOF_EXTRAPOLATION_METRICS;
    for (int metric = 0; metric < MPROOF_METRIC_COUNT; metric++)
        if (!isnan(rank->counts[metric]) || !(zero_if_unknown & MPROOF_METRIC_BIT(metric)))
            total->counts[metric] += rank->counts[metric];
}

static void total_nodes(struct mproof_analysis *analysis)
{
    const struct mproof_profile *profile = analysis->profile;
    struct mproof_node_total *totals =
        mproof_kept_array(profile->nodes.count, struct mproof_node_total);
    for (size_t i = 0; i < profile->ranks.count; i++)
        add_rank(&totals[profile->ranks.rows[i].node], &profile->ranks.rows[i]);
    for (size_t node = 0; node < profile->nodes.count; node++) {
        uint32_t cores = profile->nodes.rows[node].cores_used;
        totals[node].cores = cores ? cores : MIN(totals[node].rank_cores, UINT32_MAX);
    }
    analysis->workspace->node_totals = totals;
}

/* The caller frees the result. */
static struct mproof_participant *line_up_ranks(struct mproof_analysis *analysis)
{
    const struct mproof_profile *profile = analysis->profile;
    struct mproof_buckets nodes = MPROOF_BUCKETS_BY(profile->nodes, type, profile->types.count);
    struct mproof_buckets ranks = MPROOF_BUCKETS_BY(profile->ranks, node, profile->nodes.count);
    struct mproof_participant *members = mproof_allocate(profile->ranks.count, sizeof(*members));
    uint32_t *places = mproof_kept_array(profile->ranks.count, uint32_t);
    uint32_t place = 0;
    double longest_awake = mproof_longest_awake_seconds(profile);
    for (size_t i = 0; i < profile->nodes.count; i++) {
        uint32_t node = nodes.items[i];
        for (size_t j = ranks.starts[node]; j < ranks.starts[node + 1]; j++) {
            members[place] = mproof_participant_of_run(profile, ranks.items[j], longest_awake);
            places[ranks.items[j]] = place++;
        }
    }
    analysis->workspace->rank_places = places;
    return members;
}

/* Memory controllers measure a whole node; only the split over its ranks is an estimate. */
static void summarise_whole_nodes(const struct mproof_analysis *analysis,
                                  struct mproof_rank_group group, struct mproof_dot *dot,
                                  struct mproof_balance *balance)
{
    mproof_group_summarise(analysis, group, dot, balance);
    if (dot->dram_source != mproof_source_names[MPROOF_SOURCE_UNCORE])
        return;
    dot->dram_estimated = false;
    for (size_t i = 0; i < group.count; i++)
        dot->dram_estimated |=
            analysis->profile->nodes.rows[group.members[i].node].dram_multiplexed;
}

static void analyse_node(struct mproof_analysis *analysis, struct mproof_rank_group group)
{
    uint32_t row = group.members->node;
    const struct mproof_node_row *stored = &analysis->profile->nodes.rows[row];
    const struct mproof_node_total *total = &analysis->workspace->node_totals[row];
    struct mproof_type *type = &analysis->types.rows[stored->type];
    struct mproof_node_summary *node = &analysis->nodes.rows[row];
    *node = (struct mproof_node_summary){
        .dot.name = mproof_analysis_name(analysis, stored->name),
        .roofs = mproof_node_roofs_at(analysis, row, total->cores)->roofs,
        .type = type->dot.name,
        .type_row = stored->type,
        .cores = total->cores,
        .shared_cores =
            stored->shared_cores == MPROOF_UNKNOWN_NUMBER ? NAN : (double)stored->shared_cores,
        .relative_speed = NAN,
    };
    summarise_whole_nodes(analysis, group, &node->dot, &node->balance);

    type->nodes++;
    type->cores += node->cores;
    mproof_ceilings_add(&type->roofs, &node->roofs);
    mproof_counts_add(analysis->job.counts, total->counts, total->origin.dram_source);
}

static void analyse_type(struct mproof_analysis *analysis, struct mproof_rank_group group)
{
    const struct mproof_profile *profile = analysis->profile;
    uint32_t row = profile->nodes.rows[group.members->node].type;
    struct mproof_type *type = &analysis->types.rows[row];
    type->dot.name = mproof_analysis_name(analysis, profile->types.rows[row].name);
    type->cpu = mproof_analysis_text(analysis, profile->types.rows[row].cpu);
    summarise_whole_nodes(analysis, group, &type->dot, &type->balance);
    while (group.count)
        analyse_node(analysis, mproof_group_take_node(&group));

    analysis->job.nodes += type->nodes;
    analysis->job.cores += type->cores;
    mproof_ceilings_add(&analysis->job.roofs, &type->roofs);
}

static void describe_job(struct mproof_analysis *analysis)
{
    const struct mproof_profile *profile = analysis->profile;
    struct mproof_job *job = &analysis->job;
    job->id = mproof_analysis_text(analysis, profile->job);
    job->program = mproof_analysis_text(analysis, profile->program);
    job->command = mproof_analysis_text(analysis, profile->command);
    job->mpi_library = mproof_analysis_text(analysis, profile->mpi_library);
    job->dot.name = "job";
    job->world_size = profile->world_size;
    double l1_bytes = job->counts[MPROOF_L1_BYTES];
    job->watched_share = mproof_ratio(job->counts[MPROOF_WATCHED_BYTES], l1_bytes);
    job->counter_running_fraction = mproof_ratio(job->counts[MPROOF_COUNTER_RUNNING_NS],
                                                 job->counts[MPROOF_COUNTER_ENABLED_NS]);
    job->unseen_share = mproof_ratio(job->counts[MPROOF_UNSEEN_BYTES], l1_bytes);
}

void mproof_analyse_job(struct mproof_analysis *analysis)
{
    const struct mproof_profile *profile = analysis->profile;
    analysis->types.count = profile->types.count;
    analysis->types.rows = mproof_kept_array(profile->types.count, struct mproof_type);
    analysis->nodes.count = profile->nodes.count;
    analysis->nodes.rows = mproof_kept_array(profile->nodes.count, struct mproof_node_summary);

    total_nodes(analysis);
    const double **details = mproof_kept_array(profile->nodes.count, const double *);
    for (size_t node = 0; node < profile->nodes.count; node++)
        details[node] = analysis->workspace->node_totals[node].counts;
    struct mproof_participant *members = line_up_ranks(analysis);
    struct mproof_rank_group group = {members, profile->ranks.count, details};

    summarise_whole_nodes(analysis, group, &analysis->job.dot, &analysis->job.balance);
    while (group.count)
        analyse_type(analysis, mproof_group_take_type(profile, &group));
    free(members);
    describe_job(analysis);
}
