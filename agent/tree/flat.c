/* Sums over the whole tree, before it is pruned: by library and by function. */
#include <math.h>
#include <stdlib.h>

#include "agent/tree/tree.h"
#include "common/memory.h"

enum {
    MOST_FUNCTIONS = 200
};

/* The real file tells which BLAS stands behind libblas.so.3. */
static mproof_text real_path(struct mproof_profile *part, mproof_text path)
{
    char *real = realpath(mproof_profile_text(part, path), NULL);
    path = real ? mproof_profile_intern(part, real) : path;
    free(real);
    return path;
}

void mproof_tree_store_libraries(struct call_tree *tree)
{
    struct mproof_profile *part = tree->builder->part;
    double *seconds = mproof_allocate(tree->routines.count, sizeof(*seconds));
    for (const struct visit *visit = tree->visits.rows;
         visit < tree->visits.rows + tree->visits.count; visit++)
        if (visit->routine != MPROOF_NO_ROW)
            seconds[visit->routine] += visit->seconds + visit->thread_seconds;
    struct mproof_keys names = {0};
    for (size_t i = 0; i < tree->routines.count; i++) {
        const struct routine *routine = &tree->routines.rows[i];
        if (seconds[i] <= 0 && !routine->counts)
            continue;
        uint32_t number = mproof_keys_number(&names, &routine->library, sizeof(routine->library));
        if (number == part->libraries.count) {
            mproof_text path = real_path(part, routine->path);
            struct mproof_library_row *row = mproof_profile_add_library(part);
            *row = (struct mproof_library_row){.name = routine->library, .path = path};
            for (int metric = 0; metric < MPROOF_METRIC_COUNT; metric++)
                row->counts[metric] =
                    part->code.count && (routine->object || routine->counts) ? 0 : NAN;
        }
        struct mproof_library_row *row = &part->libraries.rows[number];
        row->seconds += seconds[i];
        for (int metric = 0; routine->counts && metric < MPROOF_METRIC_COUNT; metric++)
            row->counts[metric] += routine->counts[metric];
    }
    mproof_keys_clear(&names);
    free(seconds);
}

struct function_time {
    struct mproof_code_row row;
    uint32_t routine, last_visit;
};

static int longest_first(const void *a, const void *b)
{
    const struct mproof_code_row *first = a, *second = b;
    double excess =
        second->self_seconds + second->total_seconds - first->self_seconds - first->total_seconds;
    return (excess > 0) - (excess < 0);
}

/* Each sample counts once for a function, however often recursion has it on the stack. */
static void add_visit(const struct call_tree *tree, uint32_t index, struct function_time *times,
                      struct mproof_rank_function *own)
{
    const struct visit *visit = &tree->visits.rows[index];
    double seconds = 1e-9 * visit->figures[MPROOF_FRAME_CPU_NS];
    if (visit->routine == MPROOF_NO_ROW || seconds <= 0)
        return;
    own[visit->routine].self_seconds += seconds;
    for (uint32_t routine = visit->routine, call = visit->call; call != MPROOF_NO_ROW;
         routine = tree->calls.rows[call].routine, call = tree->calls.rows[call].caller) {
        /* A worker's callers are the main thread's, whose time it does not lengthen. */
        if (times[routine].last_visit != index + 1 &&
            (visit->thread_seconds <= 0 || routine == visit->routine))
            own[routine].total_seconds += seconds;
        times[routine].last_visit = index + 1;
    }
    if (visit->thread_seconds > 0)
        own[visit->routine].threads = tree->builder->part->ranks.rows[visit->rank].cores;
}

void mproof_tree_store_functions(struct call_tree *tree)
{
    struct mproof_profile *part = tree->builder->part;
    size_t count = tree->routines.count;
    struct function_time *times = mproof_allocate(count, sizeof(*times));
    for (uint32_t rank = 0; rank < part->ranks.count; rank++) {
        struct mproof_rank_function *own = mproof_allocate(count, sizeof(*own));
        for (uint32_t i = 0; i < tree->visits.count; i++)
            if (tree->visits.rows[i].rank == rank)
                add_visit(tree, i, times, own);
        for (size_t i = 0; i < count; i++) {
            times[i].routine = i;
            times[i].row.self_seconds += own[i].self_seconds;
            times[i].row.total_seconds += own[i].total_seconds;
            times[i].row.threads += own[i].threads ?: 1;
            mproof_code_spread_add(&times[i].row.spread, part->ranks.rows[rank].rank, &own[i]);
        }
        free(own);
    }
    qsort(times, count, sizeof(*times), longest_first);
    for (size_t i = 0; i < count && part->code.count < MOST_FUNCTIONS; i++) {
        const struct routine *routine = &tree->routines.rows[times[i].routine];
        struct mproof_code_row *row = &times[i].row;
        if (!routine->object || row->total_seconds <= 0)
            continue;
        struct mproof_source_line source = mproof_symbols_line(routine->object, routine->start);
        row->where = (struct mproof_location){
            routine->name, routine->library, mproof_profile_intern(part, source.file), source.line};
        row->offset = routine->path ? routine->start : 0;
        row->phase = MPROOF_NO_ROW;
        row->entries = row->iterations = row->gathers = row->divides = row->square_roots = NAN;
        row->conversions = NAN;
        for (int metric = 0; metric < MPROOF_METRIC_COUNT; metric++)
            row->counts[metric] = NAN;
        *mproof_profile_add_code(part) = *row;
    }
    free(times);
}
