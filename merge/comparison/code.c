/* Lines up functions and libraries across runs, by name, to tell which routine changed. */
#include <stdlib.h>
#include <string.h>

#include "merge/comparison/steps.h"
#include "merge/statistics/roofline.h"
#include "merge/tree/sampling.h"
#include "profile/keys.h"

#define LEAST_TIME_SHARE 0.005 /* below it, a sampled time is mostly noise */

/* One name in one run. */
struct entry {
    const struct mproof_dot *dot; /* NULL if it did not run */
    double seconds;               /* its part of the job's time */
    double cores, load_balance;
};

typedef struct entry entry_at(const struct mproof_analysis *analysis, size_t row);

/* `dot` is NULL past the last. */
static struct entry function_at(const struct mproof_analysis *analysis, size_t row)
{
    if (row >= analysis->functions.count)
        return (struct entry){0};
    const struct mproof_code *code = &analysis->functions.rows[row];
    double seconds = code->dot.seconds;
    /* Its time is that of the slowest rank, unless chance alone has made that the slowest. */
    bool is_uneven = mproof_sampled_excess_is_real(analysis, seconds * code->load_balance, seconds,
                                                   code->threads, NAN);
    return (struct entry){&code->dot, seconds, fmin(code->threads, analysis->job.cores),
                          is_uneven ? code->load_balance : 1};
}

static struct entry library_at(const struct mproof_analysis *analysis, size_t row)
{
    if (row >= analysis->libraries.count)
        return (struct entry){0};
    const struct mproof_dot *dot = &analysis->libraries.rows[row].dot;
    return (struct entry){dot, dot->seconds, analysis->job.cores, 1};
}

struct name {
    struct entry *in_run;
    double most_change, most_share;
};

static int most_changed_first(const void *a, const void *b)
{
    return mproof_larger_first(((const struct name *)a)->most_change,
                               ((const struct name *)b)->most_change);
}

/* Code that a run lacks took no time in it, which is a change like any other. */
static void add_changes(const struct mproof_comparison *comparison, const struct entry *entries,
                        const bool *takes_part, mproof_change_list *list)
{
    size_t first = list->count;
    for (size_t run = 0; run < comparison->runs.count; run++) {
        if (!takes_part[run])
            continue;
        struct mproof_dot absent = mproof_dot_unknown();
        for (size_t other = 0; !absent.name; other++)
            absent.name = entries[other].dot ? entries[other].dot->name : NULL;
        absent.seconds = absent.tool_seconds = absent.time_share = 0;

        struct mproof_change change =
            mproof_change_of(comparison, run, entries[run].dot ?: &absent, NULL);
        if (entries[run].dot) {
            change.cores = entries[run].cores;
            change.balance.load_balance = entries[run].load_balance;
            change.balance.useful_seconds.mean *= entries[run].load_balance;
        }
        if (entries[0].dot && entries[run].dot)
            mproof_explain_change(run ? &list->rows[first] : &change, &change);
        else if (run && entries[0].dot != entries[run].dot)
            change.explanation = entries[0].dot ? "not in this run" : "not in the first run";
        /* The MPI library's time is not computing, whatever instructions it runs meanwhile. */
        if (change.cause && list == &comparison->libraries && !strcmp(change.dot.name, "MPI")) {
            change.cause = "communication";
            change.explanation = "waiting and transfers";
        }
        change.added_seconds = entries[run].seconds - entries[0].seconds;
        MPROOF_APPEND(*list, change);
    }
}

static void line_up(const struct mproof_comparison *comparison, entry_at *at,
                    mproof_change_list *list)
{
    size_t runs = comparison->runs.count, taking_part = 0;
    bool *takes_part = mproof_kept_array(runs, bool);
    MPROOF_LIST(struct name) names = {0};
    struct mproof_keys keys = {0};
    for (size_t run = 0; run < runs; run++) {
        const struct mproof_analysis *analysis = comparison->runs.rows[run].analysis;
        takes_part[run] = !comparison->runs.rows[run].projected && at(analysis, 0).dot;
        taking_part += takes_part[run];
        struct entry entry;
        for (size_t row = 0; takes_part[run] && (entry = at(analysis, row)).dot; row++) {
            size_t number = mproof_keys_number(&keys, entry.dot->name, strlen(entry.dot->name));
            if (number >= names.count)
                MPROOF_APPEND(names,
                              ((struct name){.in_run = mproof_kept_array(runs, struct entry)}));
            /* Of static functions with one name, the longest comes first and stands for it. */
            if (!names.rows[number].in_run[run].dot)
                names.rows[number].in_run[run] = entry;
            names.rows[number].most_share =
                fmax(names.rows[number].most_share, entry.dot->time_share);
        }
    }
    mproof_keys_clear(&keys);
    for (struct name *name = names.rows; name < names.rows + names.count; name++)
        for (size_t run = 1; run < runs; run++)
            name->most_change =
                fmax(name->most_change,
                     takes_part[run] * fabs(name->in_run[run].seconds - name->in_run[0].seconds));
    if (names.count)
        qsort(names.rows, names.count, sizeof(*names.rows), most_changed_first);
    for (size_t i = 0; takes_part[0] && taking_part > 1 && i < names.count; i++)
        if (names.rows[i].most_share >= LEAST_TIME_SHARE)
            add_changes(comparison, names.rows[i].in_run, takes_part, list);
    free(names.rows);
}

void mproof_compare_code(struct mproof_comparison *comparison)
{
    line_up(comparison, function_at, &comparison->functions);
    line_up(comparison, library_at, &comparison->libraries);
}
