/* The tables that mproof jobs prints. */
#include <string.h>
#include <sys/param.h>
#include <time.h>

#include "viz_export/jobs.h"

#define USAGE_COLUMNS " %8s %6s %5s %8s"

/* The columns of text in a job's row, whose widths follow what they hold. */
enum text_column {
    USER,
    PROGRAM,
    NODE_TYPE,
    FINDING,
    TEXT_COLUMNS
};

enum {
    FIXED_WIDTH = 46, /* of the date, the figures and the gaps */
    WIDEST_TEXT = 40,
};

static const char *const headings[TEXT_COLUMNS] = {"user", "program", "node type", "finding"};

static const char *cell(const struct mproof_job_row *job, enum text_column column)
{
    const char *texts[TEXT_COLUMNS] = {job->user, job->program, job->node_type, job->finding};
    return texts[column] ? texts[column] : "-";
}

/* Where the page is too narrow, the widest column gives way. */
static void choose_widths(const struct mproof_job_row *jobs, size_t count, int room, int *widths)
{
    for (int column = 0; column < TEXT_COLUMNS; column++) {
        widths[column] = (int)strlen(headings[column]);
        for (size_t i = 0; i < count; i++)
            widths[column] =
                MAX(widths[column], MIN(mproof_text_width(cell(&jobs[i], column)), WIDEST_TEXT));
        room -= widths[column];
    }
    for (; room < 0; room++) {
        int *widest = widths;
        for (int column = 1; column < FINDING; column++)
            widest = widths[column] > *widest ? &widths[column] : widest;
        --*widest;
    }
}

static void print_usage(FILE *out, const struct mproof_usage *usage, bool is_partial)
{
    char hours[40];
    snprintf(hours, sizeof(hours), "%s%s", is_partial ? ">" : "",
             mproof_rounded(usage->core_hours).text);
    fprintf(out, USAGE_COLUMNS, hours, mproof_percent(usage->parallel_efficiency).text,
            mproof_marked(mproof_percent(usage->roof_share), usage->roof_share_estimated).text,
            mproof_rounded(usage->core_hours_at_stake).text);
}

static void print_usage_heading(FILE *out)
{
    fprintf(out, USAGE_COLUMNS, "core-h", "effic.", "roof", "at stake");
}

/* The heading, if `job` is NULL. */
static void print_job(FILE *out, const struct mproof_job_row *job, const int *widths)
{
    char date[16] = "-";
    if (job && job->date)
        strftime(date, sizeof(date), "%F",
                 localtime_r(&(time_t){(time_t)job->started_seconds}, &(struct tm){0}));
    fprintf(out, "%-10s", job ? date : "date");
    for (int column = 0; column < FINDING; column++) {
        fputc(' ', out);
        mproof_text_fit(out, job ? cell(job, column) : headings[column], widths[column]);
    }
    if (job)
        print_usage(out, &job->usage, !job->complete);
    else
        print_usage_heading(out);
    fprintf(out, "  %s", job ? cell(job, FINDING) : headings[FINDING]);
    /* The path is never cut, since it is what the reader gives to mproof merge next. */
    fprintf(out, "%*s%s\n",
            widths[FINDING] + 2 - mproof_text_width(job ? cell(job, FINDING) : headings[FINDING]),
            "", job ? job->path : "profile");
}

static void print_program(FILE *out, const char *name, const struct mproof_program_row *row,
                          int width)
{
    mproof_text_fit(out, name ? name : "-", width);
    fprintf(out, " %7.0f", row->jobs);
    print_usage(out, &row->usage, false);
    fputc('\n', out);
}

static void print_programs(const struct mproof_page *page, const struct mproof_job_list *list)
{
    size_t shown = MIN(list->programs.count, page->most_rows);
    int width = (int)strlen("all programs");
    for (size_t i = 0; i < shown; i++)
        if (list->programs.rows[i].program)
            width = MAX(width, MIN(mproof_text_width(list->programs.rows[i].program), WIDEST_TEXT));
    fprintf(page->out, "\n%-*s %7s", width, "program", "jobs");
    print_usage_heading(page->out);
    fputc('\n', page->out);
    for (size_t i = 0; i < shown; i++)
        print_program(page->out, list->programs.rows[i].program, &list->programs.rows[i], width);
    print_program(page->out, "all programs", &list->total, width);
}

void mproof_print_jobs(const struct mproof_page *page, const struct mproof_job_list *list)
{
    size_t shown = MIN(list->jobs.count, page->most_rows);
    int widths[TEXT_COLUMNS];
    choose_widths(list->jobs.rows, shown, page->width - FIXED_WIDTH, widths);
    print_job(page->out, NULL, widths);
    bool any_partial = false;
    for (size_t i = 0; i < shown; i++) {
        print_job(page->out, &list->jobs.rows[i], widths);
        any_partial |= !list->jobs.rows[i].complete;
    }
    if (shown < list->jobs.count)
        fprintf(page->out, "and %zu more\n", list->jobs.count - shown);
    print_programs(page, list);
    fputc('\n', page->out);
    mproof_print_paragraph(
        page, "", 0,
        mproof_kept_text("At stake are the core-hours that acting on a job's first finding could "
                         "save.%s%s",
                         list->total.usage.roof_share_estimated ? " ~ marks an estimate." : "",
                         any_partial ? " > marks a job whose profile is incomplete." : ""));
}
