/* Everything that limits how far the figures can be trusted. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "common/text.h"
#include "merge/roofline.h"
#include "merge/steps.h"

enum {
    MOST_RANGES = 12,
    MOST_CALLS_NAMED = 16,
    MOST_DOTS_NAMED = 3,
};

#define TRIFLING_BYTES 1e6 /* for a rank: less than a millisecond of traffic */
#define ROOF_TOLERANCE 1.1 /* roofs are measured too */

/* Ascending rank numbers as text: "0, 4-7 and 120 more". */
struct rank_list {
    uint64_t first[MOST_RANGES], last[MOST_RANGES];
    size_t ranges;
    uint64_t ranks, unlisted;
};

static void add_ranks(struct rank_list *list, uint64_t first, uint64_t end)
{
    if (first >= end)
        return;
    list->ranks += end - first;
    if (list->ranges && list->last[list->ranges - 1] + 1 == first) {
        list->last[list->ranges - 1] = end - 1;
    } else if (list->ranges < MOST_RANGES) {
        list->first[list->ranges] = first;
        list->last[list->ranges++] = end - 1;
    } else {
        list->unlisted += end - first;
    }
}

static void add_rank(struct rank_list *list, const struct mproof_rank_row *rank)
{
    add_ranks(list, rank->rank, (uint64_t)rank->rank + 1);
}

static const char *name_ranks(struct mproof_analysis *analysis, const struct rank_list *list)
{
    char text[32 * (MOST_RANGES + 2)];
    char *end = stpcpy(text, list->ranks == 1 ? "rank" : "ranks");
    for (size_t i = 0; i < list->ranges; i++) {
        end += sprintf(end, "%s %llu", i ? "," : "", (unsigned long long)list->first[i]);
        if (list->last[i] > list->first[i])
            end += sprintf(end, "-%llu", (unsigned long long)list->last[i]);
    }
    if (list->unlisted)
        sprintf(end, " and %llu more", (unsigned long long)list->unlisted);
    return mproof_workspace_format(analysis->workspace, "%s", text);
}

static void warn_of_missing_ranks(struct mproof_analysis *analysis)
{
    const struct mproof_profile *profile = analysis->profile;
    struct rank_list missing = {0};
    uint64_t next = 0;
    for (size_t i = 0; i < profile->ranks.count; i++) {
        add_ranks(&missing, next, profile->ranks.rows[i].rank);
        next = (uint64_t)profile->ranks.rows[i].rank + 1;
    }
    add_ranks(&missing, next, profile->world_size);
    if (missing.ranks)
        mproof_analysis_warn(analysis, "Missing: %s. The figures cover only %zu of the %u ranks.",
                             name_ranks(analysis, &missing), profile->ranks.count,
                             profile->world_size);
}

/* One line for each call that such ranks were in: that is what tells why a job hangs. */
static void warn_of_ending(struct mproof_analysis *analysis, enum mproof_ending ending,
                           const char *words)
{
    const struct mproof_profile *profile = analysis->profile;
    struct rank_list lists[MOST_CALLS_NAMED + 1] = {0};
    mproof_text calls[MOST_CALLS_NAMED];
    size_t call_count = 0;
    for (size_t i = 0; i < profile->ranks.count; i++) {
        const struct mproof_rank_row *rank = &profile->ranks.rows[i];
        if (rank->ending != ending)
            continue;
        size_t call = 0;
        while (call < call_count && calls[call] != rank->current_call)
            call++;
        if (call == call_count && call < MOST_CALLS_NAMED)
            calls[call_count++] = rank->current_call;
        add_rank(&lists[call], rank);
    }
    for (size_t call = 0; call <= MOST_CALLS_NAMED && lists[call].ranks; call++) {
        const char *name =
            call < call_count ? mproof_analysis_text(analysis, calls[call]) : "other calls";
        mproof_analysis_warn(analysis, "%s: %s, %s %s.", words, name_ranks(analysis, &lists[call]),
                             name ? "in" : "outside", name ? name : "MPI");
    }
}

static void pass_on_stored_warnings(struct mproof_analysis *analysis)
{
    const struct mproof_profile *profile = analysis->profile;
    for (size_t i = 0; i < profile->warnings.count; i++) {
        const struct mproof_warning_row *warning = &profile->warnings.rows[i];
        const char *text = mproof_analysis_name(analysis, warning->text);
        if (warning->ranks == 0 || warning->ranks >= profile->ranks.count)
            mproof_analysis_add_warning(analysis, text);
        else if (warning->ranks == 1)
            mproof_analysis_warn(analysis, "Rank %u: %s", warning->first_rank, text);
        else
            mproof_analysis_warn(analysis, "Rank %u and %u more: %s", warning->first_rank,
                                 warning->ranks - 1, text);
    }
}

void mproof_warn_of_endings(struct mproof_analysis *analysis)
{
    analysis->complete = mproof_profile_is_complete(analysis->profile);
    warn_of_missing_ranks(analysis);
    warn_of_ending(analysis, MPROOF_ENDED_EARLY, "Ended without MPI_Finalize");
    warn_of_ending(analysis, MPROOF_STILL_RUNNING, "Still running when last saved");
    pass_on_stored_warnings(analysis);
}

static void warn_of_counts(struct mproof_analysis *analysis)
{
    const struct mproof_profile *profile = analysis->profile;
    struct rank_list undercounted = {0}, uncounted = {0};
    for (size_t i = 0; i < profile->ranks.count; i++) {
        const struct mproof_rank_row *rank = &profile->ranks.rows[i];
        if (rank->undercounted)
            add_rank(&undercounted, rank);
        if (isnan(rank->counts[MPROOF_FLOPS]))
            add_rank(&uncounted, rank);
    }
    if (undercounted.ranks)
        mproof_analysis_warn(analysis,
                             "Some work was not counted on %s: FLOPs, bytes and rates that include "
                             "it are lower bounds.",
                             name_ranks(analysis, &undercounted));
    if (uncounted.ranks && uncounted.ranks < profile->ranks.count)
        mproof_analysis_warn(analysis,
                             "FLOPs were not counted on %s, so sums over them are unknown. Choose "
                             "the other nodes with --node to see theirs.",
                             name_ranks(analysis, &uncounted));
    double unseen_bytes = analysis->job.counts[MPROOF_UNSEEN_BYTES] / (double)profile->ranks.count;
    if (analysis->job.unseen_share > 0.1 && unseen_bytes > TRIFLING_BYTES)
        mproof_analysis_warn(analysis,
                             "The cache model never saw the code that made %s of the memory "
                             "accesses, so DRAM bytes are rough. Run longer, or with "
                             "MPROOF_MODEL=always.",
                             mproof_percent(analysis->job.unseen_share).text);
}

static bool has_origin(const struct mproof_ceilings *roofs, const char *name, uint32_t origin)
{
    for (size_t i = 0; i < roofs->count; i++)
        if (roofs->rows[i].origin == origin && name && !strcasecmp(roofs->rows[i].name, name))
            return true;
    return false;
}

/* Once for each type, and only of a roof that bounds much of its time. */
static void warn_if_disturbed(struct mproof_analysis *analysis, size_t type_row,
                              const struct mproof_dot *dot, bool *warned)
{
    const struct mproof_type *type = &analysis->types.rows[type_row];
    if (warned[type_row] || dot->time_share < 0.05 ||
        !has_origin(&type->roofs, dot->limit, MPROOF_ROOF_DISTURBED))
        return;
    warned[type_row] = true;
    mproof_analysis_warn(
        analysis,
        "The roof \"%s\" of node type %s was measured while other work ran, and may be too low. "
        "Save mproof roofs --json on an idle node, and give that to --roofs.",
        dot->limit, type->dot.name);
}

static void warn_of_roofs(struct mproof_analysis *analysis)
{
    bool *warned = mproof_workspace_array(analysis->workspace, analysis->types.count, bool);
    for (size_t i = 0; i < analysis->types.count; i++) {
        const struct mproof_type *type = &analysis->types.rows[i];
        if (!type->roofs.count && analysis->types.count > 1)
            mproof_analysis_warn(analysis, "Node type %s has no roofs. Give some with --roofs.",
                                 type->dot.name);
        warn_if_disturbed(analysis, i, &type->dot, warned);
    }
    for (size_t i = 0; i < analysis->type_phases.count; i++) {
        const struct mproof_type_phase *phase = &analysis->type_phases.rows[i];
        warn_if_disturbed(analysis, phase->type_row, &phase->dot, warned);
    }
}

static const char *likely_cause(const struct mproof_analysis *analysis,
                                const struct mproof_dot *dot)
{
    const struct mproof_ceilings *roofs = &analysis->job.roofs;
    bool at_dram = !strcmp(dot->limit, mproof_level_names[MPROOF_LEVEL_DRAM]);
    if (has_origin(roofs, dot->limit, MPROOF_ROOF_CUSTOM))
        return "that roof comes from a roofs file, and is too low for these cores";
    if (has_origin(roofs, dot->limit, MPROOF_ROOF_DISTURBED))
        return "that roof was measured while other work ran";
    if (at_dram && dot->dram_source == mproof_source_names[MPROOF_SOURCE_UNCORE])
        return "the memory controllers also counted other programs on the node";
    if (dot->time_estimated)
        return "its time is sampled, and got too few samples";
    if (!strcmp(dot->bound, "memory") && strcmp(dot->limit, "L1") != 0)
        return "the bytes are estimated, and the caches held more of its data than the estimate "
               "assumes";
    return "it ran on more cores or at a higher clock than the roof was measured with";
}

/* Allows for the error of modelled bytes, and ignores dots too short to be timed well. */
static void check_dot(struct mproof_analysis *analysis, const char *kind,
                      const struct mproof_dot *dot, size_t *found)
{
    if (!dot->bound || !dot->limit)
        return;
    double error = mproof_dram_uncertainty(dot);
    bool modelled = !strcmp(dot->bound, "memory") && error > 0;
    double tolerance = ROOF_TOLERANCE + (modelled ? error : 0);
    bool long_enough = dot->time_estimated ? dot->seconds >= 0.1 : dot->seconds >= 1e-3;
    if (!(dot->roof_share > tolerance) || dot->time_share < 0.01 || !long_enough ||
        ++*found > MOST_DOTS_NAMED)
        return;
    mproof_analysis_warn(analysis, "%s %s is above its roof, at %s of \"%s\". Most likely %s.",
                         kind, dot->name, mproof_percent(dot->roof_share).text, dot->limit,
                         likely_cause(analysis, dot));
}

static void warn_of_dots_above_roofs(struct mproof_analysis *analysis)
{
    size_t found = 0;
    check_dot(analysis, "The", &analysis->job.dot, &found);
    for (size_t i = 0; i < analysis->phases.count; i++)
        check_dot(analysis, "Phase", &analysis->phases.rows[i].dot, &found);
    for (size_t i = 0; analysis->nodes.count > 1 && i < analysis->nodes.count; i++)
        check_dot(analysis, "Node", &analysis->nodes.rows[i].dot, &found);
    for (size_t i = 0; i < analysis->functions.count; i++)
        check_dot(analysis, "Function", &analysis->functions.rows[i].dot, &found);
    for (size_t i = 0; i < analysis->loops.count; i++)
        check_dot(analysis, "Loop", &analysis->loops.rows[i].dot, &found);
    if (found > MOST_DOTS_NAMED)
        mproof_analysis_warn(analysis, "%zu more dots are above their roofs.",
                             found - MOST_DOTS_NAMED);
}

void mproof_warn_of_figures(struct mproof_analysis *analysis)
{
    warn_of_counts(analysis);
    warn_of_roofs(analysis);
    warn_of_dots_above_roofs(analysis);
}
