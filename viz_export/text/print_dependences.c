/* The table of loop dependences that mproof merge prints. */
#include <string.h>

#include "common/memory.h"
#include "viz_export/scene/order.h"
#include "viz_export/text/print.h"

#define COLUMNS " %5s %-10s %7s %6s"
#define THREAD_COLUMNS " %7s %6s"
#define LEAST_SHARE 0.02 /* of the time, with inner loops and callees */

enum {
    COLUMNS_WIDTH = 32,
    THREAD_COLUMNS_WIDTH = 15,
};

static const char *times(double speedup)
{
    return isnan(speedup) ? "-"
           : speedup == 1 ? "1x"
                          : mproof_kept_text("~%.*fx", speedup < 10 ? 2 : 0, speedup);
}

/* The loops around a hot one come first only if threads could share them. */
static const size_t *order_by_interest(const mproof_code_list *loops)
{
    double *seconds = mproof_kept_array(loops->count + 1, double);
    for (size_t i = 0; i < loops->count; i++) {
        const struct mproof_code *loop = &loops->rows[i];
        bool is_free = loop->dependence && strcmp(loop->dependence, "carried") != 0;
        seconds[i] = is_free ? loop->total_seconds : loop->dot.seconds;
    }
    return mproof_order_rows(seconds, sizeof(*seconds), loops->count);
}

/* Without an idle core, a column of "1x" would seem to say that no loop can use threads. */
static bool threads_could_gain(const mproof_code_list *loops)
{
    for (size_t i = 0; i < loops->count; i++)
        if (loops->rows[i].thread_speedup > 1)
            return true;
    return false;
}

void mproof_print_dependences(const struct mproof_page *page,
                              const struct mproof_analysis *analysis)
{
    const size_t *order = order_by_interest(&analysis->loops);
    bool shows_all = page->most_rows == SIZE_MAX;
    bool has_threads = threads_could_gain(&analysis->loops);
    const char *last_columns = has_threads ? THREAD_COLUMNS "\n" : "\n";
    int name_width = page->width - COLUMNS_WIDTH - (has_threads ? THREAD_COLUMNS_WIDTH : 0);
    size_t shown = 0;
    for (size_t i = 0; i < analysis->loops.count && shown < page->most_rows; i++) {
        const struct mproof_code *loop = &analysis->loops.rows[order[i]];
        /* A loop that is hot in itself deserves the reason why nothing is known. */
        bool is_judged = loop->dependence && (shows_all || loop->total_share >= LEAST_SHARE);
        if (!is_judged && !(loop->is_watched && loop->dot.time_share >= LEAST_SHARE))
            continue;
        if (!shown++) {
            fprintf(page->out, "\n%-*s" COLUMNS, name_width, "Loop dependences", "total", "seen",
                    "vectors", "job");
            fprintf(page->out, last_columns, "threads", "job");
        }
        mproof_print_name(page, 2, loop->dot.name, name_width);
        fprintf(page->out, COLUMNS, mproof_percent(loop->total_share).text,
                loop->dependence ?: "unknown", times(loop->vector_speedup),
                times(loop->vector_job_speedup));
        fprintf(page->out, last_columns, times(loop->thread_speedup),
                times(loop->thread_job_speedup));
        mproof_print_paragraph(page, "", 6, loop->dependence_note);
    }
    if (shown)
        fprintf(page->out, "  (speed-ups of loop and job: with the widest vectors%s)\n",
                has_threads ? "; with the node's idle cores" : "");
}
