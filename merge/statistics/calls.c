/* MPI functions and call sites, joined over nodes, and who sends to whom. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "merge/statistics/steps.h"
#include "merge/statistics/waits.h"

enum {
    MOST_BINS = 64
};

static int compare_calls(const void *a, const void *b)
{
    const struct mproof_call_summary *first = a, *second = b;
    int order = mproof_larger_first(first->seconds, second->seconds);
    return order ? order : strcmp(first->name, second->name);
}

static struct mproof_call_summary describe_call(const struct mproof_analysis *analysis,
                                                mproof_text name,
                                                const struct mproof_location *site)
{
    struct mproof_call_summary call = {
        .name = mproof_analysis_name(analysis, name),
        .site = mproof_describe_location(analysis, site),
        .function = mproof_analysis_text(analysis, site->function),
        .object = mproof_analysis_text(analysis, site->object),
        .file = mproof_analysis_text(analysis, site->file),
        .line = site->line ? (double)site->line : NAN,
        .awaited = {.rank = NAN, .seconds = NAN, .wait_share = NAN},
    };
    call.label = call.site ? mproof_kept_text("%s in %s", call.name, call.site) : call.name;
    return call;
}

static struct mproof_numbered_calls join_calls(const struct mproof_analysis *analysis, bool by_site)
{
    const struct mproof_profile *profile = analysis->profile;
    double all_seconds = 0;
    for (size_t i = 0; i < profile->ranks.count; i++)
        all_seconds += profile->ranks.rows[i].times.seconds;

    struct mproof_numbered_calls list = {.by_site = by_site};
    for (size_t i = 0; i < profile->calls.count; i++) {
        const struct mproof_call_row *row = &profile->calls.rows[i];
        struct mproof_location site = by_site ? row->site : (struct mproof_location){0};
        uint32_t number = mproof_number_call(&list, row);
        if (number >= list.calls.count)
            MPROOF_APPEND(list.calls, describe_call(analysis, row->name, &site));
        struct mproof_call_summary *call = &list.calls.rows[number];
        call->calls += row->calls;
        call->bytes += row->bytes;
        call->seconds += row->seconds;
        call->wait_seconds += row->wait_seconds;
        call->time_share = mproof_ratio(call->seconds, all_seconds);
        mproof_add_each(call->sizes, row->sizes, MPROOF_SIZE_BINS);
    }
    return list;
}

static mproof_call_list longest_first(struct mproof_numbered_calls list)
{
    mproof_keys_clear(&list.keys);
    if (list.calls.count)
        qsort(list.calls.rows, list.calls.count, sizeof(*list.calls.rows), compare_calls);
    return list.calls;
}

static void fill_matrix(struct mproof_analysis *analysis)
{
    const struct mproof_profile *profile = analysis->profile;
    struct mproof_matrix *matrix = &analysis->matrix;
    if (!profile->messages.count)
        return;
    size_t ranks = profile->world_size;
    matrix->ranks_per_bin = howmany(ranks, MOST_BINS);
    matrix->bins = howmany(ranks, matrix->ranks_per_bin);
    size_t cells = matrix->bins * matrix->bins;
    matrix->messages = mproof_kept_array(cells, double);
    matrix->bytes = mproof_kept_array(cells, double);
    for (size_t i = 0; i < profile->messages.count; i++) {
        const struct mproof_message_row *row = &profile->messages.rows[i];
        size_t cell =
            row->from / matrix->ranks_per_bin * matrix->bins + row->to / matrix->ranks_per_bin;
        matrix->messages[cell] += row->messages;
        matrix->bytes[cell] += row->bytes;
    }
}

void mproof_analyse_calls(struct mproof_analysis *analysis)
{
    struct mproof_numbered_calls functions = join_calls(analysis, false),
                                 sites = join_calls(analysis, true);
    mproof_analyse_waits(analysis, &functions, &sites);
    analysis->mpi = longest_first(functions);
    analysis->sites = longest_first(sites);
    fill_matrix(analysis);
}
