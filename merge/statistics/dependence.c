/* Puts a loop's verdict into words. */
#include "merge/statistics/dependence.h"

#include "merge/statistics/loop_gains.h"
#include "merge/statistics/steps.h"

static const struct {
    const char *word, *reason;
} verdicts[MPROOF_DEPENDENCE_KINDS] = {
    [MPROOF_DEPENDENCE_UNWATCHED] = {NULL, "It was not watched."},
    [MPROOF_DEPENDENCE_FEW_ITERATIONS] = {NULL, "Too few of its iterations were watched."},
    [MPROOF_DEPENDENCE_SCATTERED] = {NULL, "It stores to scattered places, and too few of them "
                                           "were watched to tell whether any two meet."},
    [MPROOF_DEPENDENCE_UNPLACED] = {NULL, "Its arrays lie close together, and it was not watched "
                                          "from its start to tell whether they overlap."},
    [MPROOF_DEPENDENCE_NONE] = {"none", NULL},
    [MPROOF_DEPENDENCE_REDUCTION] = {"reduction", NULL},
    [MPROOF_DEPENDENCE_UNSEEN_PATH] = {NULL, "Some iterations take a path that was not watched."},
    [MPROOF_DEPENDENCE_MAY_OVERLAP] = {NULL, "What it stores may overlap what it uses in "
                                             "iterations that were not watched."},
    [MPROOF_DEPENDENCE_RESET] =
        {NULL,
         "Some iterations set a constant for later ones, which may only restore it after a call."},
    [MPROOF_DEPENDENCE_DROPPED_LANES] = {NULL, "Its vectors load what other iterations store, but "
                                               "perhaps into lanes that it does not use."},
    [MPROOF_DEPENDENCE_OPAQUE] = {NULL, "It runs code that cannot be followed, such as x87 or "
                                        "string instructions."},
    [MPROOF_DEPENDENCE_STORE_AFTER_LOAD] = {"carried", NULL},
    [MPROOF_DEPENDENCE_STORE_AFTER_STORE] = {"carried", NULL},
    [MPROOF_DEPENDENCE_LOAD_AFTER_STORE] = {"carried", NULL},
    [MPROOF_DEPENDENCE_REGISTER] = {"carried", NULL},
};

static const char *place(const struct mproof_analysis *analysis,
                         const struct mproof_dependence_end *end)
{
    if (end->line)
        return mproof_describe_location(
            analysis, &(struct mproof_location){.file = end->file, .line = end->line});
    return end->offset ? mproof_kept_text("0x%llx", (unsigned long long)end->offset) : NULL;
}

static const char *at(const char *place)
{
    return place ? mproof_kept_text(" at %s", place) : "";
}

static const char *describe(const struct mproof_dependence *found, const struct mproof_code *loop)
{
    const char *store = at(loop->dependence_store), *load = at(loop->dependence_load);
    const char *gap =
        mproof_kept_text("%.0f iteration%s", found->distance, found->distance == 1 ? "" : "s");
    switch (found->kind) {
    case MPROOF_DEPENDENCE_NONE:
        return mproof_kept_text("No dependence was seen in %.0f iterations.",
                                loop->watched_iterations);
    case MPROOF_DEPENDENCE_REDUCTION:
        return mproof_kept_text("No dependence but a reduction%s was seen in %.0f iterations.",
                                store, loop->watched_iterations);
    case MPROOF_DEPENDENCE_STORE_AFTER_LOAD:
        return mproof_kept_text("What is loaded%s is overwritten%s, %s later.", load, store, gap);
    case MPROOF_DEPENDENCE_STORE_AFTER_STORE:
        return mproof_kept_text("What is stored%s is overwritten%s, %s later.", store, load, gap);
    case MPROOF_DEPENDENCE_LOAD_AFTER_STORE:
        return mproof_kept_text("What is stored%s is loaded%s, %s later.", store, load, gap);
    case MPROOF_DEPENDENCE_REGISTER:
        return mproof_kept_text("What is computed%s is used%s, %s later.", store, load, gap);
    default:
        return verdicts[found->kind].reason;
    }
}

/*
 * How many iterations could run in the lanes of one vector. Where some hand a value on, that is
 * known only of straight code that walks its arrays in order.
 */
static double independent_iterations(const struct mproof_dependence *found,
                                     const struct mproof_code *loop)
{
    const uint32_t unsteady =
        MPROOF_LOOP_CALLS | MPROOF_LOOP_BRANCHES | MPROOF_LOOP_STORES_BY_INDEX;
    if (found->kind < MPROOF_DEPENDENCE_STORE_AFTER_LOAD)
        return INFINITY;
    if (found->features & unsteady || loop->irregular_share > 0)
        return 1;
    return found->kind == MPROOF_DEPENDENCE_STORE_AFTER_LOAD   ? INFINITY
           : found->kind == MPROOF_DEPENDENCE_LOAD_AFTER_STORE ? exp2(floor(log2(found->distance)))
                                                               : 1;
}

/* What most likely keeps a compiler from vectorising a loop that could be. */
static const char *hindrance(const struct mproof_dependence *found, const struct mproof_code *loop)
{
    if (found->kind == MPROOF_DEPENDENCE_STORE_AFTER_LOAD)
        return "It overwrites what earlier iterations have used: store to a second array.";
    if (found->kind == MPROOF_DEPENDENCE_LOAD_AFTER_STORE)
        return mproof_kept_text("The compiler may not know that distance: if it is never shorter, "
                                "say so with omp simd safelen(%.0f).",
                                found->distance);
    if (found->features & MPROOF_LOOP_CALLS)
        return "It calls a function: inline that, or use a vector version (omp declare simd, or "
               "-ffast-math for the C library's).";
    if (found->features & MPROOF_LOOP_STORES_BY_INDEX)
        return "The compiler cannot know that its indices differ: if they always do, say so with "
               "omp simd.";
    if (found->features & MPROOF_LOOP_REDUCES_FLOATS)
        return "The compiler may not reorder floating-point operations: allow it with omp simd "
               "reduction.";
    if (loop->square_roots > 0)
        return "A square root may set errno: use -fno-math-errno.";
    if (found->features & MPROOF_LOOP_BRANCHES)
        return "It branches, so it needs masked instructions: use omp simd and -fno-trapping-math.";
    if (found->features & MPROOF_LOOP_STORES)
        return "The compiler may fear that its arrays overlap: if they never do, say so with "
               "restrict or omp simd.";
    return "Nothing in it should hinder the compiler.";
}

void mproof_analyse_dependence(const struct mproof_analysis *analysis, const uint32_t *rows,
                               size_t count, struct mproof_code *code)
{
    const struct mproof_code_row *all = analysis->profile->code.rows, *row = &all[rows[0]];
    double iterations = 0;
    for (size_t i = 0; i < count; i++) {
        const struct mproof_dependence *each = &all[rows[i]].dependence;
        iterations += fmax(each->iterations, 0);
        if (each->kind > row->dependence.kind ||
            (each->kind == row->dependence.kind && each->distance < row->dependence.distance))
            row = &all[rows[i]];
    }
    const struct mproof_dependence *found = &row->dependence;
    bool is_carried = found->kind >= MPROOF_DEPENDENCE_STORE_AFTER_LOAD;
    code->dependence_distance = is_carried ? found->distance : NAN;
    code->watched_iterations = row->depth ? iterations : NAN;
    code->vector_speedup = code->thread_speedup = code->threads_per_rank = NAN;
    code->dependence = verdicts[found->kind].word;
    code->is_watched = found->kind != MPROOF_DEPENDENCE_UNWATCHED;
    code->has_inner_loops = found->features & MPROOF_LOOP_HAS_INNER_LOOPS;
    if (code->dependence) {
        code->dependence_store = place(analysis, &found->store);
        code->dependence_load = place(analysis, &found->load);
        double lanes = independent_iterations(found, code);
        if (!code->has_inner_loops) {
            if (lanes >= 2 && code->dot.vector_share < MPROOF_MOSTLY_SCALAR)
                code->vector_hindrance = hindrance(found, code);
            code->vector_speedup =
                lanes >= 2 ? mproof_vector_speedup(analysis, row, code, lanes) : 1;
        }
        code->thread_speedup =
            is_carried ? 1 : mproof_thread_speedup(analysis, row, &code->threads_per_rank);
    }
    code->dependence_note = row->depth ? describe(found, code) : NULL;
    code->vector_job_speedup = mproof_job_speedup(code, code->vector_speedup);
    code->thread_job_speedup = mproof_job_speedup(code, code->thread_speedup);
}
