/* Joins the nodes' trees by name, and works out each rank's part in every row. */
#include "merge/tree/joined.h"

#include <stdlib.h>
#include <string.h>

#include "common/names.h"
#include "merge/tree/steps.h"

/* How a row's time is found from the stored time of its owner, the nearest caller that has any. */
struct portion {
    size_t owner;
    bool is_stored;
    double useful, mpi;         /* the row's shares of the owner's */
    double useful_sum, mpi_sum; /* of an owner: what those are shares of */
};

static void find_portions(const struct mproof_profile *profile, const uint32_t *rows, size_t count,
                          struct portion *portions)
{
    for (size_t i = 0; i < count; i++) {
        const struct mproof_tree_row *row = &profile->tree.rows[rows[i]];
        struct portion *portion = &portions[i];
        size_t caller = mproof_tree_caller(row, i);
        portion->owner = portion->is_stored || caller == i ? i : portions[caller].owner;
        portions[portion->owner].mpi_sum += portion->mpi = fmin(row->mpi_seconds, row->seconds);
        portions[portion->owner].useful_sum += portion->useful = row->seconds - portion->mpi;
    }
    for (struct portion *portion = portions; portion < portions + count; portion++) {
        const struct portion *owner = &portions[portion->owner];
        portion->useful = owner->useful_sum > 0 ? portion->useful / owner->useful_sum : 0;
        portion->mpi = owner->mpi_sum > 0 ? portion->mpi / owner->mpi_sum : 0;
    }
}

struct rank_rows {
    struct mproof_buckets ranks_of_node, rows_of_rank;
};

static void visit_node(const struct mproof_analysis *analysis, const struct rank_rows *sorted,
                       size_t node,
                       void (*visit)(uint32_t rank, struct rank_share *shares, void *argument),
                       void *argument)
{
    const struct mproof_profile *profile = analysis->profile;
    const struct mproof_buckets *of_node = &analysis->workspace->tree->of_node;
    const struct mproof_buckets *ranks = &sorted->ranks_of_node, *stored = &sorted->rows_of_rank;
    size_t count = of_node->starts[node + 1] - of_node->starts[node];
    struct portion *portions = mproof_allocate(count + 1, sizeof(*portions));
    struct rank_share *owned = mproof_allocate(2 * count + 1, sizeof(*owned)),
                      *shares = owned + count;
    const uint32_t *first = &ranks->items[ranks->starts[node]],
                   *end = &ranks->items[ranks->starts[node + 1]];
    for (const uint32_t *rank = first; rank < end; rank++)
        for (size_t i = stored->starts[*rank]; i < stored->starts[*rank + 1]; i++)
            if (profile->rank_tree.rows[stored->items[i]].row < count)
                portions[profile->rank_tree.rows[stored->items[i]].row].is_stored = true;
    find_portions(profile, &of_node->items[of_node->starts[node]], count, portions);

    for (const uint32_t *rank = first; count && rank < end; rank++) {
        memset(owned, 0, count * sizeof(*owned));
        for (size_t i = stored->starts[*rank]; i < stored->starts[*rank + 1]; i++) {
            const struct mproof_rank_tree_row *row = &profile->rank_tree.rows[stored->items[i]];
            double mpi = fmin(row->mpi_seconds, row->seconds), useful = row->seconds - mpi;
            if (row->row < count)
                owned[row->row] = (struct rank_share){
                    useful, mpi,
                    isnan(row->work_share)
                        ? fmax(mproof_ratio(useful, portions[row->row].useful_sum), 0)
                        : row->work_share};
        }
        for (size_t i = 0; i < count; i++) {
            const struct rank_share *owner = &owned[portions[i].owner];
            double mpi = owner->mpi_seconds * portions[i].mpi;
            shares[i] =
                (struct rank_share){owner->seconds * portions[i].useful + mpi, mpi, owner->work};
        }
        if (stored->starts[*rank] < stored->starts[*rank + 1])
            visit(*rank, shares, argument);
    }
    free(owned);
    free(portions);
}

void mproof_tree_each_rank(const struct mproof_analysis *analysis,
                           void (*visit)(uint32_t rank, struct rank_share *shares, void *argument),
                           void *argument)
{
    const struct mproof_profile *profile = analysis->profile;
    struct rank_rows sorted = {MPROOF_BUCKETS_BY(profile->ranks, node, profile->nodes.count),
                               MPROOF_BUCKETS_BY(profile->rank_tree, rank, profile->ranks.count)};
    for (size_t node = 0; node < profile->nodes.count; node++)
        visit_node(analysis, &sorted, node, visit, argument);
}

/* Those of the node whose ranks are being visited. */
struct extremes {
    const struct mproof_analysis *analysis;
    uint32_t node;
    size_t count;
    struct extreme {
        size_t caller;
        double ranks, seconds, busy_seconds;
        uint32_t rank;
        bool is_mpi;
    } * rows;
};

static void pass_on_extremes(struct extremes *extremes)
{
    if (!extremes->rows)
        return;
    struct mproof_joined_tree *tree = extremes->analysis->workspace->tree;
    const uint32_t *rows = &tree->of_node.items[tree->of_node.starts[extremes->node]];
    for (size_t i = 0; i < extremes->count; i++) {
        struct joined_call *call = &tree->calls.rows[tree->call_of_row[rows[i]]];
        call->ranks += extremes->rows[i].ranks;
        call->longest_seconds = fmax(call->longest_seconds, extremes->rows[i].seconds);
        if (extremes->rows[i].busy_seconds > call->longest_busy_seconds) {
            call->longest_busy_seconds = extremes->rows[i].busy_seconds;
            call->slowest_rank =
                extremes->analysis->profile->ranks.rows[extremes->rows[i].rank].rank;
        }
    }
    free(extremes->rows);
}

static void find_extremes(uint32_t rank, struct rank_share *shares, void *argument)
{
    struct extremes *extremes = argument;
    const struct mproof_profile *profile = extremes->analysis->profile;
    const struct mproof_buckets *of_node = &extremes->analysis->workspace->tree->of_node;
    uint32_t node = profile->ranks.rows[rank].node;
    if (!extremes->rows || node != extremes->node) {
        pass_on_extremes(extremes);
        extremes->node = node;
        extremes->count = of_node->starts[node + 1] - of_node->starts[node];
        extremes->rows = mproof_allocate(extremes->count, sizeof(*extremes->rows));
        for (size_t i = 0; i < extremes->count; i++) {
            const struct mproof_tree_row *row =
                &profile->tree.rows[of_node->items[of_node->starts[node] + i]];
            extremes->rows[i] = (struct extreme){mproof_tree_caller(row, i),
                                                 .is_mpi = row->kind == MPROOF_TREE_MPI};
        }
    }
    for (size_t i = extremes->count; i-- > 0;) {
        struct extreme *row = &extremes->rows[i];
        double seconds = shares[i].seconds;
        row->ranks += seconds > 0;
        row->seconds = fmax(row->seconds, seconds);
        double busy_seconds = row->is_mpi ? seconds : seconds - shares[i].mpi_seconds;
        if (busy_seconds > row->busy_seconds) {
            row->busy_seconds = busy_seconds;
            row->rank = rank;
        }
        shares[row->caller].seconds += seconds;
        shares[row->caller].mpi_seconds += shares[i].mpi_seconds;
    }
}

static void join_node(struct mproof_analysis *analysis, const uint32_t *rows, size_t count,
                      struct mproof_keys *calls, struct mproof_keys *routines)
{
    struct mproof_joined_tree *tree = analysis->workspace->tree;
    for (size_t i = 0; i < count; i++) {
        const struct mproof_tree_row *row = &analysis->profile->tree.rows[rows[i]];
        size_t outer = mproof_tree_caller(row, i);
        uint32_t key[] = {row->kind, row->name, row->library,
                          outer == i ? MPROOF_NO_ROW : tree->call_of_row[rows[outer]]};
        uint32_t number = tree->call_of_row[rows[i]] = mproof_keys_number(calls, key, sizeof(key));
        if (number == tree->calls.count) {
            struct joined_call call = {
                .caller = key[3],
                .program = outer == i ? number : tree->calls.rows[key[3]].program,
                .routine = mproof_keys_number(routines, key, 3 * sizeof(*key)),
                .kind = row->kind,
                .name = mproof_analysis_name(analysis, row->name),
                .library = mproof_analysis_text(analysis, row->library),
                .slowest_rank = NAN,
                .phase = MPROOF_NO_ROW};
            MPROOF_APPEND(tree->calls, call);
            mproof_name_introduce(call.name);
        }
        struct joined_call *call = &tree->calls.rows[number];
        call->entries += row->entries;
        call->self_seconds += row->seconds;
        call->mpi_seconds += fmin(row->mpi_seconds, row->seconds);
        call->thread_seconds += row->thread_seconds;
    }
}

static int longest_first(const void *a, const void *b, void *calls)
{
    const struct joined_call *first = (struct joined_call *)calls + *(const uint32_t *)a;
    const struct joined_call *second = (struct joined_call *)calls + *(const uint32_t *)b;
    return mproof_larger_first(first->seconds, second->seconds)
               ?: strcmp(first->name, second->name);
}

static void add_up_callees(struct mproof_joined_tree *tree)
{
    size_t count = tree->calls.count;
    uint32_t *callers = mproof_kept_array(count, uint32_t);
    for (size_t i = count; i-- > 0;) {
        struct joined_call *call = &tree->calls.rows[i];
        call->seconds += call->self_seconds;
        callers[i] = call->caller == MPROOF_NO_ROW ? count : call->caller;
        if (call->caller == MPROOF_NO_ROW)
            continue;
        struct joined_call *caller = &tree->calls.rows[call->caller];
        caller->seconds += call->seconds;
        caller->mpi_seconds += call->mpi_seconds;
        caller->thread_seconds += call->thread_seconds;
    }
    tree->callees = mproof_buckets_sort(callers, sizeof(*callers), count, count + 1, NULL);
    for (size_t i = 0; i <= count; i++)
        qsort_r(&tree->callees.items[tree->callees.starts[i]],
                tree->callees.starts[i + 1] - tree->callees.starts[i], sizeof(uint32_t),
                longest_first, tree->calls.rows);
}

/* A rank that shares its core gets fewer samples in a second, so that each stands for more. */
static double seconds_of_a_sample(const struct mproof_profile *profile)
{
    const double usual = 0.004;
    double seconds = 0, samples = 0;
    for (const struct mproof_tree_row *row = profile->tree.rows;
         row < profile->tree.rows + profile->tree.count; row++)
        if (row->samples > 0) {
            seconds += fmax(
                row->seconds - row->mpi_seconds - fmax(row->split.of[MPROOF_TIME_BLOCKED], 0), 0);
            samples += row->samples;
        }
    return (seconds + usual) / (samples + 1);
}

void mproof_join_call_trees(struct mproof_analysis *analysis)
{
    const struct mproof_profile *profile = analysis->profile;
    if (!profile->tree.count)
        return;
    struct mproof_joined_tree *tree = analysis->workspace->tree =
        mproof_kept_array(1, struct mproof_joined_tree);
    analysis->workspace->sample_seconds = seconds_of_a_sample(profile);
    tree->first_phase = profile->phases.count;
    tree->of_node = MPROOF_BUCKETS_BY(profile->tree, node, profile->nodes.count);
    tree->call_of_row = mproof_kept_array(profile->tree.count, uint32_t);
    struct mproof_keys calls = {0}, routines = {0};
    for (const size_t *start = tree->of_node.starts;
         start < tree->of_node.starts + profile->nodes.count; start++)
        join_node(analysis, &tree->of_node.items[*start], start[1] - *start, &calls, &routines);
    tree->routine_count = routines.count;
    mproof_keys_clear(&calls);
    mproof_keys_clear(&routines);
    add_up_callees(tree);
    struct extremes extremes = {.analysis = analysis};
    mproof_tree_each_rank(analysis, find_extremes, &extremes);
    pass_on_extremes(&extremes);
}

bool mproof_call_is_unnamed(const struct joined_call *call)
{
    return strstr(call->name, "+0x");
}

const char *mproof_call_label(const struct mproof_joined_tree *tree, const struct joined_call *call)
{
    const struct joined_call *caller = call;
    while (mproof_call_is_unnamed(caller) && caller->caller != MPROOF_NO_ROW)
        caller = &tree->calls.rows[caller->caller];
    return caller == call || caller->kind == MPROOF_TREE_PROGRAM ||
                   caller->kind == MPROOF_TREE_GROUP
               ? call->name
               : mproof_kept_text("%s in %s", call->name, caller->name);
}
