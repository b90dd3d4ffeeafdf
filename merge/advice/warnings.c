/* Warnings about ranks that are missing, ended early, were not fully counted or have no names. */
#include <math.h>
#include <string.h>

#include "merge/advice/steps.h"

enum {
    MOST_RANGES = 12,
    MOST_CALLS_NAMED = 16,
};

#define NEGLIGIBLE_BYTES 1e6 /* for a rank: less than a millisecond of traffic */

/* Ascending rank numbers as text: "0, 4-7 and 120 more". */
struct rank_list {
    size_t first[MOST_RANGES], last[MOST_RANGES];
    size_t ranges;
    size_t ranks, unlisted;
};

static void add_ranks(struct rank_list *list, size_t first, size_t end)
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

static const char *name_ranks(const struct rank_list *list)
{
    const char *text = list->ranks == 1 ? "rank" : "ranks";
    for (size_t i = 0; i < list->ranges; i++)
        text = mproof_kept_text(list->last[i] > list->first[i] ? "%s%s %zu-%zu" : "%s%s %zu", text,
                                i ? "," : "", list->first[i], list->last[i]);
    return list->unlisted ? mproof_kept_text("%s and %zu more", text, list->unlisted) : text;
}

static void warn_of_missing_ranks(struct mproof_analysis *analysis)
{
    const struct mproof_profile *profile = analysis->profile;
    struct rank_list missing = {0};
    size_t next = 0;
    for (size_t i = 0; i < profile->ranks.count; i++) {
        add_ranks(&missing, next, profile->ranks.rows[i].rank);
        next = (size_t)profile->ranks.rows[i].rank + 1;
    }
    add_ranks(&missing, next, profile->world_size);
    if (missing.ranks)
        MPROOF_WARN(analysis, "Missing: %s. The figures cover only %zu of the %u ranks.",
                    name_ranks(&missing), profile->ranks.count, profile->world_size);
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
        add_ranks(&lists[call], rank->rank, rank->rank + 1);
    }
    for (size_t call = 0; call <= MOST_CALLS_NAMED && lists[call].ranks; call++) {
        const char *name =
            call < call_count ? mproof_analysis_text(analysis, calls[call]) : "other calls";
        MPROOF_WARN(analysis, "%s: %s, %s %s.", words, name_ranks(&lists[call]),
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
            MPROOF_APPEND(analysis->warnings, text);
        else if (warning->ranks == 1)
            MPROOF_WARN(analysis, "Rank %u: %s", warning->first_rank, text);
        else
            MPROOF_WARN(analysis, "Rank %u and %u more: %s", warning->first_rank,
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

void mproof_warn_of_counts(struct mproof_analysis *analysis)
{
    const struct mproof_profile *profile = analysis->profile;
    struct rank_list undercounted = {0}, uncounted = {0};
    for (size_t i = 0; i < profile->ranks.count; i++) {
        const struct mproof_rank_row *rank = &profile->ranks.rows[i];
        if (rank->undercounted)
            add_ranks(&undercounted, rank->rank, rank->rank + 1);
        if (isnan(rank->counts[MPROOF_FLOPS]))
            add_ranks(&uncounted, rank->rank, rank->rank + 1);
    }
    if (undercounted.ranks)
        MPROOF_WARN(analysis,
                    "Some work was not counted on %s: FLOPs, bytes and rates that include "
                    "it are lower bounds.",
                    name_ranks(&undercounted));
    if (uncounted.ranks && uncounted.ranks < profile->ranks.count)
        MPROOF_WARN(analysis,
                    "FLOPs were not counted on %s, so sums over them are unknown. Choose "
                    "the other nodes with --node to see theirs.",
                    name_ranks(&uncounted));
    double unseen_bytes = analysis->job.counts[MPROOF_UNSEEN_BYTES] / (double)profile->ranks.count;
    if (analysis->job.unseen_share > 0.1 && unseen_bytes > NEGLIGIBLE_BYTES)
        MPROOF_WARN(analysis,
                    "The cache model never saw the code that made %s of the memory "
                    "accesses, so DRAM bytes are rough. Run longer, or with "
                    "MPROOF_MODEL=always.",
                    mproof_percent(analysis->job.unseen_share).text);
}

void mproof_warn_of_missing_names(struct mproof_analysis *analysis)
{
    double share = 0;
    for (size_t i = 0; i < analysis->phases.count; i++) {
        const struct mproof_phase *phase = &analysis->phases.rows[i];
        share += phase->automatic && strstr(phase->dot.name, "+0x") ? phase->dot.time_share : 0;
    }
    if (share > 0.5)
        MPROOF_WARN(analysis,
                    "The program is stripped, so its routines are named by their offsets. For "
                    "names, run a build with symbols, or install its debug symbols and run again.");
}
