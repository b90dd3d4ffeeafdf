/* The tables of the time that is neither computing nor MPI. */
#include "viz_export/text/print.h"

#define LEAST_SHARE 0.02 /* of the job's time, for a row that the user did not ask for */

enum {
    PART_WIDTH = 10,
    ROUTINE_COLUMNS_WIDTH = 28,
};

struct table {
    const struct mproof_page *page;
    bool has_part[MPROOF_SPLIT_PARTS];
    int name_width;
};

static bool is_worth_a_row(const struct mproof_page *page, const struct mproof_time_split *split,
                           const struct mproof_job *job)
{
    double lost = mproof_seconds_not_computing(split) + split->descheduled;
    return page->most_rows == SIZE_MAX ? !isnan(split->compute)
                                       : lost >= LEAST_SHARE * job->time_split.seconds;
}

/* The heading, if there is no `split`. */
static void print_split(const struct table *table, const char *name,
                        const struct mproof_time_split *split)
{
    FILE *out = table->page->out;
    struct mproof_split_part parts[MPROOF_SPLIT_PARTS];
    mproof_split_parts(split ?: &(struct mproof_time_split){0}, parts);
    if (split)
        mproof_print_name(table->page, 2, name, table->name_width);
    else
        fprintf(out, "\n%-*s", table->name_width, name);
    for (int i = 0; i < MPROOF_SPLIT_PARTS; i++)
        if (table->has_part[i])
            fprintf(out, "%*s", PART_WIDTH,
                    split ? mproof_percent(parts[i].share).text : parts[i].label);
    fputc('\n', out);
}

static void print_splits(const struct mproof_page *page, const struct mproof_analysis *analysis)
{
    const struct mproof_job *job = &analysis->job;
    struct table table = {page, .name_width = page->width};
    struct mproof_split_part parts[MPROOF_SPLIT_PARTS];
    mproof_split_parts(&job->time_split, parts);
    for (int i = 0; i < MPROOF_SPLIT_PARTS; i++) {
        table.has_part[i] = parts[i].share >= 0.001;
        table.name_width -= table.has_part[i] * PART_WIDTH;
    }
    size_t shown = 0;
    for (size_t i = 0; i < analysis->phases.count && shown < page->most_rows; i++) {
        const struct mproof_phase *phase = &analysis->phases.rows[i];
        if (!is_worth_a_row(page, &phase->time_split, job))
            continue;
        if (!shown++)
            print_split(&table, "Split", NULL);
        print_split(&table, phase->dot.name, &phase->time_split);
    }
    for (size_t i = 0; page->most_rows == SIZE_MAX && i < analysis->ranks.count; i++) {
        const struct mproof_rank *rank = &analysis->ranks.rows[i];
        if (!is_worth_a_row(page, &rank->time_split, job))
            continue;
        if (!shown++)
            print_split(&table, "Split", NULL);
        print_split(&table, rank->dot.name, &rank->time_split);
    }
}

static void print_routines(const struct mproof_page *page, const struct mproof_analysis *analysis)
{
    int name_width = page->width - ROUTINE_COLUMNS_WIDTH;
    for (size_t i = 0; i < analysis->time_routines.count && i < page->most_rows; i++) {
        const struct mproof_time_routine *routine = &analysis->time_routines.rows[i];
        if (page->most_rows != SIZE_MAX && !(routine->time_share >= LEAST_SHARE))
            break;
        if (!i)
            fprintf(page->out, "\n%-*s %8s %5s %12s\n", name_width, "Neither computing nor MPI",
                    "time", "share", "in");
        mproof_print_name(page, 2, routine->name, name_width);
        fprintf(page->out, " %8s %5s %12s\n",
                mproof_marked(mproof_scaled(routine->seconds, "s"), true).text,
                mproof_percent(routine->time_share).text,
                mproof_time_kind_words(routine->kind_number));
    }
}

void mproof_print_time_split(const struct mproof_page *page, const struct mproof_analysis *analysis)
{
    print_splits(page, analysis);
    print_routines(page, analysis);
}
