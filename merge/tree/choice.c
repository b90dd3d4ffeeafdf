/*
 * Finds the routines into which the main loop divides. From each program down, a call is opened if
 * it only leads to that loop, or if it holds most of the run and divides in its turn. What an
 * opened call calls is a phase, and so is the time that it spends itself.
 */
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "common/suggest.h"
#include "merge/tree/joined.h"

/* Shares of the time of a program, or of a call. */
#define ALL_BUT_NOISE 0.95
#define NEARLY_ALL 0.85
#define MOST 0.6
#define A_STAGE 0.25 /* such as a minimisation before the dynamics */
#define A_PART 0.05
#define LEAST_PHASE 0.01

enum {
    DEEPEST = 512,
    LONG_NAME = 30,
};

#define EACH_CALLEE(callee, tree, call)                                   \
    for (size_t at = (tree)->callees.starts[(call) - (tree)->calls.rows]; \
         at < (tree)->callees.starts[(call) - (tree)->calls.rows + 1] &&  \
         ((callee) = &(tree)->calls.rows[(tree)->callees.items[at]]);     \
         at++)

static double share_of(const struct mproof_joined_tree *tree, const struct joined_call *call)
{
    return call->seconds / tree->calls.rows[call->program].seconds;
}

static bool is_in_library(const struct joined_call *call, const char *pattern)
{
    return call->library && !fnmatch(pattern, call->library, FNM_EXTMATCH);
}

/* NumPy's loops are to a Python program what instructions are to a compiled one. */
static bool is_routine(const struct joined_call *call)
{
    return call->kind == MPROOF_TREE_ROUTINE && !is_in_library(call, "_multiarray_umath*");
}

/* Its users know the routines that they call there, and not those behind them. */
static bool is_black_box(const struct joined_call *call)
{
    return is_in_library(call, "lib*@(blas|lapack|blis|mkl_|fftw|hdf5)*");
}

/*
 * Samples find it in one or two long runs on each rank. A stack that was read wrongly looks like a
 * break in all routines out to main, so the breaks of callers that run once do not count.
 */
static bool runs_once(const struct mproof_joined_tree *tree, const struct joined_call *call)
{
    const struct joined_call *calls = tree->calls.rows;
    for (int depth = 0; call->entries > 2.5 * call->ranks && call->caller != MPROOF_NO_ROW;
         depth++) {
        const struct joined_call *caller = &calls[call->caller];
        if (caller->kind == MPROOF_TREE_PROGRAM)
            return true;
        if (call->entries > caller->entries + 1.5 * call->ranks || depth == DEEPEST)
            return false;
        call = caller;
    }
    return true;
}

/* A kernel that other routines use too says nothing about which part of the program is running. */
static bool belongs_to(const struct mproof_joined_tree *tree, const struct joined_call *callee,
                       const struct joined_call *call)
{
    if (!is_routine(callee))
        return false;
    uint32_t inside = call - tree->calls.rows;
    double outside_seconds = 0;
    for (const struct joined_call *other = tree->calls.rows;
         other < tree->calls.rows + tree->calls.count; other++) {
        if (other->routine != callee->routine || other->program != callee->program)
            continue;
        uint32_t outer = other->caller;
        while (outer != MPROOF_NO_ROW && outer > inside)
            outer = tree->calls.rows[outer].caller;
        outside_seconds += outer == inside ? 0 : other->seconds;
    }
    return outside_seconds < 0.1 * callee->seconds;
}

/*
 * Whether most of its time goes to several parts, or to one that does so. They must be its own,
 * unless it is nearly the whole run, and so has no rival from which to be told.
 */
static bool divides(const struct mproof_joined_tree *tree, const struct joined_call *call,
                    bool has_rivals, int depth)
{
    const struct joined_call *callee;
    double seconds = 0, parts = 0;
    EACH_CALLEE(callee, tree, call)
    {
        if (share_of(tree, callee) < LEAST_PHASE || !is_routine(callee) ||
            (has_rivals && !belongs_to(tree, callee, call)))
            continue;
        if (callee->seconds > NEARLY_ALL * call->seconds && depth < DEEPEST &&
            !is_black_box(callee) && divides(tree, callee, has_rivals, depth + 1))
            return true;
        seconds += callee->seconds;
        parts += share_of(tree, callee) >= A_PART;
    }
    return parts >= 2 && seconds > call->seconds / 2;
}

/* Its time in routines that it runs again and again. */
static double looping_seconds(const struct mproof_joined_tree *tree, const struct joined_call *call,
                              int depth)
{
    const struct joined_call *callee;
    double seconds = 0;
    EACH_CALLEE(callee, tree, call)
    {
        if (share_of(tree, callee) >= LEAST_PHASE && depth < DEEPEST && is_routine(callee))
            seconds += runs_once(tree, callee) ? looping_seconds(tree, callee, depth + 1)
                                               : callee->seconds;
    }
    return seconds;
}

/* NULL if it calls no routine. */
static const struct joined_call *longest_routine(const struct mproof_joined_tree *tree,
                                                 const struct joined_call *call)
{
    const struct joined_call *callee;
    EACH_CALLEE(callee, tree, call)
    {
        if (is_routine(callee))
            return callee;
    }
    return NULL;
}

/* The nearest routine with a name that has this share of a call's time; NULL if there is none. */
static const struct joined_call *passes_on_to(const struct mproof_joined_tree *tree,
                                              const struct joined_call *call, double share)
{
    const struct joined_call *callee = longest_routine(tree, call);
    while (callee && mproof_call_is_unnamed(callee))
        callee = longest_routine(tree, callee);
    return callee && callee->seconds > share * call->seconds ? callee : NULL;
}

/* Whether the routine hands its large calls on to different others, as a generic solver does. */
static bool dispatches(const struct mproof_joined_tree *tree, const struct joined_call *call,
                       const struct joined_call *callee)
{
    for (const struct joined_call *other = tree->calls.rows;
         other < tree->calls.rows + tree->calls.count; other++) {
        const struct joined_call *others =
            other->routine == call->routine && share_of(tree, other) >= A_PART
                ? passes_on_to(tree, other, ALL_BUT_NOISE)
                : NULL;
        if (others && others->routine != callee->routine)
            return true;
    }
    return false;
}

/* Of two calls that take the same time the outer is the phase, unless its name says less. */
static bool hides_better_name(const struct mproof_joined_tree *tree, const struct joined_call *call)
{
    if (mproof_call_is_unnamed(call))
        return passes_on_to(tree, call, MOST);
    const struct joined_call *callee = passes_on_to(tree, call, ALL_BUT_NOISE);
    /* Layers that a program has grown around its routines have long names, or are decorators. */
    return callee &&
           (strstr(call->name, ".<locals>.") ||
            (strlen(call->name) > LONG_NAME && 3 * strlen(callee->name) < strlen(call->name) &&
             belongs_to(tree, callee, call)) ||
            dispatches(tree, call, callee));
}

static bool is_opened(const struct mproof_joined_tree *tree, const struct joined_call *call)
{
    if (call->caller == MPROOF_NO_ROW || call->kind == MPROOF_TREE_GROUP)
        return true;
    const struct joined_call *longest = longest_routine(tree, call);
    double share = share_of(tree, call);
    if (!is_routine(call) || is_black_box(call) || !longest ||
        (is_in_library(call, MPROOF_IMPORTS) && share < NEARLY_ALL))
        return false;
    if (hides_better_name(tree, call) ||
        (share >= MOST && divides(tree, call, share < NEARLY_ALL, 0)))
        return true;
    /* A parallel region is better known by the routine that opens it. */
    size_t length = strlen(call->name);
    bool opens_region = !strncmp(longest->name, call->name, length) &&
                        longest->name[length] == ' ' && !divides(tree, longest, true, 0);
    bool is_main = tree->calls.rows[call->caller].kind == MPROOF_TREE_PROGRAM && share >= A_STAGE;
    return runs_once(tree, call) && !opens_region &&
           (share >= NEARLY_ALL || is_main ||
            (share >= A_STAGE && looping_seconds(tree, call, 0) > call->seconds / 2));
}

bool *mproof_tree_choose_phases(const struct mproof_analysis *analysis)
{
    const struct mproof_joined_tree *tree = analysis->workspace->tree;
    const struct joined_call *calls = tree->calls.rows;
    size_t count = tree->calls.count;
    bool *begins = mproof_kept_array(count, bool), *opened = mproof_kept_array(count, bool);
    double *of_routine = mproof_kept_array(tree->routine_count, double);
    for (size_t i = 0; i < count; i++) {
        const struct joined_call *call = &calls[i];
        if (call->caller != MPROOF_NO_ROW && !opened[call->caller])
            continue;
        opened[i] = is_opened(tree, call);
        begins[i] = !opened[i] && (is_routine(call) || call->kind == MPROOF_TREE_MPI);
        /* What one rank does alone may be little of the mean, and yet keep all others waiting. */
        if (begins[i])
            of_routine[call->routine] +=
                call->longest_seconds < A_PART * calls[call->program].longest_seconds
                    ? share_of(tree, call)
                    : 1;
    }
    /* What is too small for a phase stays with its caller. */
    double *in_phases = mproof_kept_array(count, double);
    for (size_t i = count; i-- > 0;) {
        const struct joined_call *call = &calls[i];
        begins[i] = opened[i] ? share_of(tree, call) - in_phases[i] >= LEAST_PHASE &&
                                    call->kind != MPROOF_TREE_GROUP
                              : begins[i] && of_routine[call->routine] >= LEAST_PHASE;
        if (call->caller != MPROOF_NO_ROW)
            in_phases[call->caller] += begins[i] ? share_of(tree, call) : in_phases[i];
    }
    return begins;
}

const char *mproof_tree_match_phases(const struct mproof_analysis *analysis,
                                     const char *const *patterns, bool **begins)
{
    const struct mproof_joined_tree *tree = analysis->workspace->tree;
    *begins = mproof_kept_array(tree->calls.count, bool);
    for (; *patterns; patterns++) {
        struct mproof_suggestion meant = {.typed = *patterns, .length = strlen(*patterns)};
        bool found = false;
        for (size_t i = 0; i < tree->calls.count; i++) {
            const struct joined_call *call = &tree->calls.rows[i];
            if (call->caller == MPROOF_NO_ROW)
                continue;
            mproof_suggestion_offer(&meant, call->name);
            if (mproof_name_matches(*patterns, call->name))
                found = (*begins)[i] = true;
        }
        if (!found)
            return mproof_refuse_name("routine in the call tree", &meant);
    }
    return NULL;
}
