/* Connects the node's ranks to its hardware counters, and shares the measured bytes out to them. */
#include "agent/agent.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>

#include "agent/publish.h"
#include "common/memory.h"

#define SHARED_SOCKET 0.1 /* above this foreign_share, too much traffic may be others' */
#define BY_TIME MPROOF_METRIC_COUNT

void mproof_hardware_prepare(struct mproof_node *node)
{
    mproof_validation_for_job(node->type.name, mproof_publish_rendezvous(), &node->validation);
    node->controllers = mproof_controllers_open(&node->validation, node->topology, &node->traffic);
    node->validation.ranks.has_controllers = node->controllers != NULL;
}

int mproof_hardware_observe(struct mproof_node *node)
{
    if (!node->controllers)
        return INT_MAX;
    pid_t *pids = mproof_allocate(node->members.count, sizeof(*pids));
    hwloc_bitmap_t cpus = mproof_placement_cpus(&node->members);
    struct mproof_job_state job = {.pids = pids, .cpus = cpus};
    for (size_t i = 0; i < node->members.count; i++) {
        const struct mproof_member *member = &node->members.rows[i];
        if (member->record->state == MPROOF_RECORD_RUNNING && !member->record->is_frozen &&
            !member->died_ticks)
            pids[job.running++] = member->pid;
        job.has_paused |= member->record->left_out.ticks != 0;
    }
    int wait_ms = mproof_controllers_observe(node->controllers, &job);
    hwloc_bitmap_free(cpus);
    free(pids);
    return wait_ms;
}

/* A basis is the metric in proportion to which bytes are shared out, or BY_TIME. */
static double weight(const double *counts, const struct mproof_times *times,
                     enum mproof_metric basis)
{
    return fmax(0, basis == BY_TIME ? times->seconds - fmax(0, times->mpi_seconds) : counts[basis]);
}

/* 0 if any rank does not know it. */
static double total_weight(const struct mproof_profile *part, enum mproof_metric basis)
{
    double sum = 0;
    for (const struct mproof_rank_row *rank = part->ranks.rows;
         rank < part->ranks.rows + part->ranks.count; rank++) {
        if (basis != BY_TIME && isnan(rank->counts[basis]))
            return 0;
        sum += weight(rank->counts, &rank->times, basis);
    }
    return sum;
}

static enum mproof_metric choose_basis(const struct mproof_profile *part, enum mproof_metric metric)
{
    bool is_hbm = metric == MPROOF_HBM_READ_BYTES || metric == MPROOF_HBM_WRITE_BYTES;
    const enum mproof_metric nearest[] = {metric, is_hbm ? MPROOF_HBM_READ_BYTES : metric,
                                          MPROOF_DRAM_READ_BYTES, MPROOF_L3_BYTES};
    for (size_t i = 0; i < sizeof(nearest) / sizeof(*nearest); i++)
        if (total_weight(part, nearest[i]) > 0)
            return nearest[i];
    return BY_TIME;
}

/*
 * Only the rows of ranks have times, and only the rows of the node have all metrics. Where the
 * basis is one of those, the ranks divide each phase's bytes by their time in it.
 */
static void share_to_phases(struct mproof_profile *part, enum mproof_metric metric,
                            enum mproof_metric basis, double factor)
{
    bool ranks_have_basis = basis < MPROOF_BASIC_METRIC_COUNT || basis == BY_TIME;
    enum mproof_metric rank_basis = ranks_have_basis ? basis : BY_TIME;
    struct phase {
        double weight, factor, bytes;
    } *phases = mproof_allocate(part->phases.count, sizeof(*phases));
    struct mproof_rank_phase_row *first = part->rank_phases.rows,
                                 *end = first + part->rank_phases.count;
    struct mproof_node_phase_row *sums = part->node_phases.rows,
                                 *sums_end = sums + part->node_phases.count;
    for (struct mproof_rank_phase_row *row = first; row < end; row++)
        phases[row->phase].weight += weight(row->counts, &row->times, rank_basis);
    for (struct mproof_node_phase_row *sum = sums; !ranks_have_basis && sum < sums_end; sum++)
        if (phases[sum->phase].weight > 0)
            phases[sum->phase].factor = factor * sum->counts[basis] / phases[sum->phase].weight;
    for (struct mproof_rank_phase_row *row = first; row < end; row++) {
        struct phase *phase = &phases[row->phase];
        double bytes = round((ranks_have_basis || isnan(factor) ? factor : phase->factor) *
                             weight(row->counts, &row->times, rank_basis));
        phase->bytes += bytes;
        if (metric < MPROOF_BASIC_METRIC_COUNT)
            row->counts[metric] = bytes;
    }
    for (struct mproof_node_phase_row *sum = sums; sum < sums_end; sum++)
        sum->counts[metric] = ranks_have_basis || metric < MPROOF_BASIC_METRIC_COUNT
                                  ? phases[sum->phase].bytes
                                  : round(factor * sum->counts[basis]);
    free(phases);
}

/*
 * Only the cache model tells threads and code apart. Where the ranks' shares follow per-core events
 * the factor is not the model's, so code keeps its modelled bytes.
 */
static void share_to_code(struct mproof_profile *part, enum mproof_metric metric,
                          enum mproof_metric basis, double factor)
{
    if (metric >= MPROOF_BASIC_METRIC_COUNT || basis >= MPROOF_BASIC_METRIC_COUNT)
        return;
    for (size_t i = 0; i < part->threads.count; i++)
        part->threads.rows[i].counts[metric] = round(factor * part->threads.rows[i].counts[basis]);
    bool is_modelled = part->ranks.rows->dram_source != MPROOF_SOURCE_CORE;
    for (size_t i = 0; is_modelled && i < part->code.count; i++)
        part->code.rows[i].counts[metric] = round(factor * part->code.rows[i].counts[basis]);
}

/* NaN bytes make the metric unknown everywhere. */
static void share_metric(struct mproof_profile *part, enum mproof_metric metric, double bytes)
{
    enum mproof_metric basis = choose_basis(part, metric);
    double factor = bytes / total_weight(part, basis);
    for (struct mproof_rank_row *rank = part->ranks.rows;
         rank < part->ranks.rows + part->ranks.count; rank++)
        rank->counts[metric] = round(factor * weight(rank->counts, &rank->times, basis));
    share_to_phases(part, metric, basis, factor);
    share_to_code(part, metric, basis, factor);
}

static double bytes_until(const struct mproof_node_traffic *traffic, double seconds)
{
    struct mproof_traffic_point before = {0, 0};
    for (size_t i = 0; i < traffic->point_count; before = traffic->points[i++]) {
        struct mproof_traffic_point after = traffic->points[i];
        if (seconds < after.seconds)
            return before.bytes + (after.bytes - before.bytes) * (seconds - before.seconds) /
                                      (after.seconds - before.seconds);
    }
    return before.bytes;
}

static void fill_series(const struct mproof_node_traffic *traffic, struct mproof_profile *part)
{
    double so_far = 0;
    for (size_t i = 0; i < part->series.count; i++) {
        struct mproof_series_row *row = &part->series.rows[i];
        double end = i + 1 < part->series.count ? row->start_seconds + row->seconds : INFINITY;
        row->dram_bytes = fmax(0, round(bytes_until(traffic, end)) - so_far);
        so_far += row->dram_bytes;
    }
}

/* False if the measurement is not to be used. */
static bool explain(const struct mproof_node_traffic *traffic, struct mproof_profile *part)
{
    const char *why_dropped = traffic->why_dropped;
    if (!why_dropped && traffic->foreign_share > SHARED_SOCKET)
        why_dropped = "the job did not have its sockets to itself";
    if (why_dropped) {
        char *text = mproof_format("the memory controllers were dropped for the next source: %s",
                                   why_dropped);
        mproof_part_warn(part, text, MPROOF_NO_ROW);
        free(text);
        return false;
    }
    if (!traffic->known)
        return false;
    if (choose_basis(part, MPROOF_DRAM_READ_BYTES) == BY_TIME)
        mproof_part_warn(
            part,
            "nodes' DRAM bytes are measured; ranks' and phases' shares of them are only "
            "estimates from their time outside MPI",
            MPROOF_NO_ROW);
    if (traffic->multiplexed)
        mproof_part_warn(part,
                         "nodes' DRAM bytes are estimates: the memory controllers' events were "
                         "multiplexed",
                         MPROOF_NO_ROW);
    if (traffic->undivided)
        mproof_part_warn(
            part,
            "these memory controllers do not tell reads from writes, so only their sum is known",
            MPROOF_NO_ROW);
    return true;
}

/*
 * Makes the part's bytes add up to the measured ones. What the ranks counted themselves, or else
 * their time outside MPI, decides each rank's and phase's share.
 */
static void share_traffic(const struct mproof_node_traffic *traffic, struct mproof_profile *part)
{
    /* A metric may be shared out in proportion to a later one, so the later one is changed last. */
    static const enum mproof_metric order[] = {MPROOF_HBM_WRITE_BYTES, MPROOF_HBM_READ_BYTES,
                                               MPROOF_DRAM_WRITE_BYTES, MPROOF_DRAM_READ_BYTES};
    if (!explain(traffic, part) || !(total_weight(part, BY_TIME) > 0))
        return;
    for (size_t i = 0; i < sizeof(order) / sizeof(*order); i++)
        share_metric(part, order[i],
                     traffic->known & MPROOF_METRIC_BIT(order[i])
                         ? fmax(0, (double)traffic->totals.of[order[i]])
                         : NAN);
    fill_series(traffic, part);
    part->nodes.rows->dram_multiplexed = traffic->multiplexed;
    for (size_t i = 0; i < part->ranks.count; i++) {
        part->ranks.rows[i].dram_source = MPROOF_SOURCE_UNCORE;
        part->ranks.rows[i].counts[MPROOF_DRAM_ERROR_BYTES] = NAN;
    }
}

void mproof_hardware_complete(const struct mproof_node *node, struct mproof_profile *part)
{
    for (int i = 0; i < MPROOF_EXTRA_COUNT; i++)
        part->extra_events[i] = mproof_profile_intern(part, node->validation.extra_names[i]);
    share_traffic(&node->traffic, part);
}
