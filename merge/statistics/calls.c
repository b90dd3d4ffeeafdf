/* MPI functions and call sites, joined over nodes, and who sends to whom. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "merge/statistics/steps.h"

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
    };
    call.label = call.site ? mproof_kept_text("%s in %s", call.name, call.site) : call.name;
    return call;
}

static mproof_call_list join_calls(const struct mproof_analysis *analysis, bool by_site)
{
    const struct mproof_profile *profile = analysis->profile;
    double all_seconds = 0;
    for (size_t i = 0; i < profile->ranks.count; i++)
        all_seconds += profile->ranks.rows[i].times.seconds;

    struct mproof_keys keys = {0};
    mproof_call_list calls = {0};
    for (size_t i = 0; i < profile->calls.count; i++) {
        const struct mproof_call_row *row = &profile->calls.rows[i];
        struct mproof_location site = by_site ? row->site : (struct mproof_location){0};
        uint32_t key[] = {row->name, site.function, site.object, site.file, site.line};
        uint32_t number = mproof_keys_number(&keys, key, sizeof(key));
        if (number >= calls.count)
            MPROOF_APPEND(calls, describe_call(analysis, row->name, &site));
        struct mproof_call_summary *call = &calls.rows[number];
        call->calls += row->calls;
        call->bytes += row->bytes;
        call->seconds += row->seconds;
        call->wait_seconds += row->wait_seconds;
        call->time_share = mproof_ratio(call->seconds, all_seconds);
        mproof_add_each(call->sizes, row->sizes, MPROOF_SIZE_BINS);
    }
    mproof_keys_clear(&keys);
    if (calls.count)
        qsort(calls.rows, calls.count, sizeof(*calls.rows), compare_calls);
    return calls;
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
    analysis->mpi = join_calls(analysis, false);
    analysis->sites = join_calls(analysis, true);
    fill_matrix(analysis);
}
