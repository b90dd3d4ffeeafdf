/* What the tree tells about functions: the phases in which each runs, and who calls one unnamed. */
#include <stdlib.h>
#include <string.h>

#include "merge/tree/joined.h"
#include "merge/tree/steps.h"

/* Of a phase's time, for one of its hot functions. */
#define LEAST_SHARE 0.01

struct routine_sums {
    double seconds, instructions;
    const struct joined_call *longest;
};

/* One routine in one phase. */
struct use {
    const struct joined_call *call;
    double seconds, instructions;
};
typedef MPROOF_LIST(struct use) use_list;

static use_list sum_uses(const struct mproof_analysis *analysis, struct routine_sums *routines)
{
    const struct mproof_joined_tree *tree = analysis->workspace->tree;
    struct mproof_keys keys = {0};
    use_list uses = {0};
    uint32_t *use_of_call = mproof_kept_array(tree->calls.count, uint32_t);
    for (size_t i = 0; i < tree->calls.count; i++) {
        const struct joined_call *call = &tree->calls.rows[i],
                                 **longest = &routines[call->routine].longest;
        uint32_t key[] = {call->phase, call->routine};
        if ((use_of_call[i] = mproof_keys_number(&keys, key, sizeof(key))) == uses.count)
            MPROOF_APPEND(uses, ((struct use){call, 0, 0}));
        if (!*longest || call->seconds > (*longest)->seconds)
            *longest = call;
    }
    mproof_keys_clear(&keys);
    for (size_t i = 0; i < analysis->profile->tree.count; i++) {
        const struct mproof_tree_row *row = &analysis->profile->tree.rows[i];
        struct use *use = &uses.rows[use_of_call[tree->call_of_row[i]]];
        double seconds = row->seconds + row->thread_seconds,
               instructions = fmax(row->counts[MPROOF_INSTRUCTIONS], 0);
        use->seconds += seconds;
        use->instructions += instructions;
        routines[use->call->routine].seconds += seconds;
        routines[use->call->routine].instructions += instructions;
    }
    return uses;
}

static int by_phase_and_time(const void *a, const void *b)
{
    const struct use *first = a, *second = b;
    return (first->call->phase > second->call->phase) - (first->call->phase < second->call->phase)
               ?: mproof_larger_first(first->seconds, second->seconds)
               ?: strcmp(first->call->name, second->call->name);
}

static void list_functions(struct mproof_analysis *analysis, const struct use *uses, size_t count,
                           const struct routine_sums *routines)
{
    uint32_t row = uses->call->phase == MPROOF_NO_ROW
                       ? MPROOF_NO_ROW
                       : analysis->workspace->phase_rows[uses->call->phase];
    if (row == MPROOF_NO_ROW)
        return;
    struct mproof_phase *phase = &analysis->phases.rows[row];
    double seconds = 0;
    for (size_t i = 0; i < count; i++)
        seconds += uses[i].seconds;
    for (const struct use *use = uses; use < uses + count; use++) {
        const struct routine_sums *whole = &routines[use->call->routine];
        struct mproof_phase_function function = {
            .phase = phase->dot.name,
            .name = use->call->name,
            .library = use->call->library,
            .seconds = use->seconds / phase->balance.ranks,
            .phase_share = mproof_ratio(use->seconds, seconds),
            .function_share = whole->instructions > 0
                                  ? use->instructions / whole->instructions
                                  : fmax(mproof_ratio(use->seconds, whole->seconds), 0)};
        MPROOF_APPEND(phase->functions, function);
        if (function.phase_share >= LEAST_SHARE)
            MPROOF_APPEND(analysis->phase_functions, function);
    }
}

static uint32_t number_of(struct mproof_keys *keys, const char *name, const char *library)
{
    /* Equal texts of one analysis have one address. */
    const char *key[] = {name, library};
    return mproof_keys_number(keys, key, sizeof(key));
}

static void describe_code(struct mproof_analysis *analysis, mproof_code_list *list,
                          const struct routine_sums *routines)
{
    const struct mproof_joined_tree *tree = analysis->workspace->tree;
    struct mproof_keys keys = {0};
    struct found {
        const struct joined_call *call;
        const struct mproof_phase_function *use;
    } *found = mproof_allocate(tree->routine_count + list->count, sizeof(*found));
    for (size_t i = 0; i < tree->routine_count; i++)
        found[number_of(&keys, routines[i].longest->name, routines[i].longest->library)].call =
            routines[i].longest;
    for (const struct mproof_phase *phase = analysis->phases.rows;
         phase < analysis->phases.rows + analysis->phases.count; phase++)
        for (const struct mproof_phase_function *use = phase->functions.rows;
             use < phase->functions.rows + phase->functions.count; use++) {
            struct found *best = &found[number_of(&keys, use->name, use->library)];
            if (!best->use || use->function_share > best->use->function_share)
                best->use = use;
        }
    for (struct mproof_code *code = list->rows; code < list->rows + list->count; code++) {
        const struct found *own = &found[number_of(&keys, code->routine, code->object)];
        if (own->use && !code->phase)
            code->phase = own->use->phase;
        if (own->call && code->dot.name == code->function)
            code->dot.name = mproof_call_label(tree, own->call);
    }
    mproof_keys_clear(&keys);
    free(found);
}

void mproof_find_phase_functions(struct mproof_analysis *analysis)
{
    const struct mproof_joined_tree *tree = analysis->workspace->tree;
    if (!tree)
        return;
    struct routine_sums *routines = mproof_kept_array(tree->routine_count, struct routine_sums);
    use_list uses = sum_uses(analysis, routines);
    if (uses.rows)
        qsort(uses.rows, uses.count, sizeof(*uses.rows), by_phase_and_time);
    for (size_t first = 0, end = 0; first < uses.count; first = end) {
        while (end < uses.count && uses.rows[end].call->phase == uses.rows[first].call->phase)
            end++;
        list_functions(analysis, &uses.rows[first], end - first, routines);
    }
    free(uses.rows);
    describe_code(analysis, &analysis->functions, routines);
    describe_code(analysis, &analysis->loops, routines);
}
