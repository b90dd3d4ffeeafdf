/* The top of the page: four answers, each with how it was obtained; and the warnings. */
#include <ctype.h>
#include <sys/param.h>

#include "viz_export/draw/markup.h"
#include "viz_export/page/sections.h"
#include "viz_export/summary.h"

enum {
    OPEN_WARNINGS = 2,
    MOST_WARNINGS = 50,
};

/* Writes a clause of the summary, if there is one, as a sentence. */
static void write_sentence(FILE *out, const char *clause)
{
    if (clause)
        mproof_markup(out, "%s. ", mproof_kept_text("%c%s", toupper(*clause), clause + 1));
}

static void write_speed(FILE *out, const struct mproof_dot *job, const struct mproof_summary *says)
{
    fputs("<article id=speed class=card><h2>How fast</h2>", out);
    if (isnan(job->gflops))
        mproof_markup(out, "<p class=answer>%s</p><p>", MPROOF_TIME(job->seconds));
    else
        mproof_markup(
            out, "<p class=answer>%s%s</p><p>", job->undercounted ? "≥ " : "",
            mproof_marked(mproof_scaled(job->gflops * 1e9, "FLOP/s"), mproof_rate_is_rough(job))
                .text);
    write_sentence(out, says->work);
    write_sentence(out, says->memory);
    fputs("</p><p class=how>", out);
    write_sentence(out, says->flops_method);
    write_sentence(out, says->slowdown);
    fputs("</p></article>\n", out);
}

static const char *how_roofs_were_found(const struct mproof_ceilings *roofs)
{
    static const char *const origins[] = {
        [MPROOF_ROOF_MEASURED] = "Roofs measured on the job's nodes.",
        [MPROOF_ROOF_DISTURBED] = "Roofs measured on a busy node; dashed ones may be low.",
        [MPROOF_ROOF_CUSTOM] = "Some roofs come from a file.",
    };
    uint32_t origin = MPROOF_ROOF_MEASURED;
    for (size_t i = 0; i < roofs->count; i++)
        origin = MAX(origin, roofs->rows[i].origin);
    return roofs->count ? origins[MIN(origin, MPROOF_ROOF_CUSTOM)] : "No roofs.";
}

static void write_bound(FILE *out, const struct mproof_job *job, const struct mproof_summary *says)
{
    fputs("<article id=bound class=card><h2>Bound by what</h2>", out);
    if (!job->dot.bound || !job->dot.limit)
        fputs("<p class=answer>Not known</p><p>", out);
    else if (job->limiter == MPROOF_LIMITED_BY_MPI)
        fputs("<p class=answer>Time in MPI</p><p>", out);
    else
        mproof_markup(out, "<p class=\"answer capital\">%s-bound%s</p><p>",
                      mproof_bound_word(&job->dot),
                      job->limiter == MPROOF_LIMITED_BY_CORE ? "?" : "");
    write_sentence(out, says->roof && says->limiter
                            ? mproof_kept_text("%s, %s", says->roof, says->limiter)
                            : says->roof);
    fputs("</p><p class=how>", out);
    write_sentence(out, says->dram_method);
    mproof_markup(out, "%s</p></article>\n", how_roofs_were_found(&job->roofs));
}

static void write_balance(FILE *out, const struct mproof_balance *balance,
                          const struct mproof_summary *says)
{
    fputs("<article id=balanced class=card><h2>How balanced</h2>", out);
    if (isnan(balance->mpi_seconds))
        fputs("<p class=answer>Not known</p><p>", out);
    else if (balance->ranks == 1)
        fputs("<p class=answer>One rank</p><p>", out);
    else
        mproof_markup(out, "<p class=answer>%s <small>load balance</small></p><p>",
                      mproof_percent(balance->load_balance).text);
    fputs("<b>", out);
    write_sentence(out, says->phase_balance);
    fputs("</b>", out);
    write_sentence(out, says->thread_balance);
    write_sentence(out, says->efficiency);
    fputs("</p><p class=how>From each rank's time outside MPI: the mean over the longest. ", out);
    if (says->overhead) /* it begins with the name mproof, which gets no capital */
        mproof_markup(out, "%s. ", says->overhead);
    fputs("</p></article>\n", out);
}

static void write_no_advice(FILE *out, const struct mproof_analysis *analysis)
{
    fputs("<p class=headline>Nothing stands out</p><p>", out);
    if (analysis->functions.count)
        mproof_markup(out, "Look at %s, which takes %s of the time.",
                      analysis->functions.rows->dot.name,
                      mproof_percent(analysis->functions.rows->dot.time_share).text);
    fputs("</p><p class=how>No finding has both clear evidence and much time at stake.</p>", out);
}

static void write_first_step(FILE *out, const struct mproof_analysis *analysis)
{
    const struct mproof_advice *advice = analysis->advice.rows;
    fputs("<article id=first class=card><h2>What to do first</h2>", out);
    if (analysis->advice.count == 0)
        write_no_advice(out, analysis);
    else
        mproof_markup(out,
                      "<p class=headline>%s</p><p>%s</p><p class=how>An estimated %s "
                      "(%s) is at stake: see the <a href=#findings>evidence</a>.</p>",
                      advice->title, advice->remedy, MPROOF_TIME(advice->seconds),
                      mproof_percent(advice->time_share).text);
    fputs("</article>\n", out);
}

void mproof_page_answers(FILE *out, const struct mproof_analysis *analysis)
{
    struct mproof_summary says = mproof_summarise(analysis);
    fputs("<section id=answers aria-label=Summary>\n", out);
    write_speed(out, &analysis->job.dot, &says);
    write_bound(out, &analysis->job, &says);
    write_balance(out, &analysis->job.balance, &says);
    write_first_step(out, analysis);
    fputs("</section>\n", out);
}

void mproof_page_warnings(FILE *out, const struct mproof_analysis *analysis)
{
    size_t count = analysis->warnings.count;
    if (count == 0)
        return;
    fprintf(out, "<details id=warnings%s><summary>%s%zu warning%s</summary><ul>\n",
            count <= OPEN_WARNINGS ? " open" : "",
            analysis->complete ? "" : "This profile is incomplete: ", count, mproof_plural(count));
    for (size_t i = 0; i < count && i < MOST_WARNINGS; i++)
        mproof_markup(out, "<li>%s</li>\n", analysis->warnings.rows[i]);
    if (count > MOST_WARNINGS)
        fputs("<li>mproof merge --json lists the rest.</li>\n", out);
    fputs("</ul></details>\n", out);
}
