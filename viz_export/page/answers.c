/* The top of the page: four answers with their methods, the time split, and the warnings. */
#include <ctype.h>
#include <sys/param.h>

#include "viz_export/devices.h"
#include "viz_export/draw/markup.h"
#include "viz_export/page/sections.h"
#include "viz_export/summary.h"

enum {
    OPEN_WARNINGS = 2,
    MOST_WARNINGS = 50,
};

void mproof_page_sentence(FILE *out, const char *clause)
{
    if (clause)
        mproof_markup(out, "%s. ", mproof_kept_text("%c%s", toupper(*clause), clause + 1));
}

static void write_speed(FILE *out, const struct mproof_analysis *analysis,
                        const struct mproof_summary *says)
{
    const struct mproof_dot *job = &analysis->job.dot;
    fputs("<article id=speed class=card><h2>How fast</h2>", out);
    if (isnan(job->gflops))
        mproof_markup(out, "<p class=answer>%s</p><p>", MPROOF_TIME(job->seconds));
    else
        mproof_markup(
            out, "<p class=answer>%s%s</p><p>", job->undercounted ? "≥ " : "",
            mproof_marked(mproof_scaled(job->gflops * 1e9, "FLOP/s"), mproof_rate_is_rough(job))
                .text);
    mproof_page_sentence(out, says->work);
    mproof_page_sentence(out, says->peak);
    mproof_page_sentence(out, says->masks);
    mproof_page_sentence(out, mproof_summarise_devices(analysis).not_counted);
    fputs("</p><p class=how>", out);
    mproof_page_sentence(out, says->flops_method);
    mproof_page_sentence(out, says->slowdown);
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
    mproof_markup(out,
                  "<article id=bound class=card><h2>Bound by what</h2><p class=answer>%s</p><p>",
                  says->verdict);
    mproof_page_sentence(out, says->roof && says->limiter
                                  ? mproof_kept_text("%s; %s", says->roof, says->limiter)
                                  : says->roof);
    mproof_page_sentence(out, says->memory);
    fputs("</p><p class=how>", out);
    mproof_page_sentence(out, says->dram_method);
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
    mproof_page_sentence(out, says->phase_balance);
    fputs("</b>", out);
    mproof_page_sentence(out, says->thread_balance);
    mproof_page_sentence(out, says->efficiency);
    mproof_page_sentence(out, balance->load_balance < 0.95 ? says->imbalance : NULL);
    fputs("</p><p class=how>From each rank's time outside MPI: the mean over the longest. ", out);
    if (says->overhead) /* it begins with the name mproof, which gets no capital */
        mproof_markup(out, "%s. ", says->overhead);
    fputs("</p></article>\n", out);
}

static void write_no_advice(FILE *out, const struct mproof_analysis *analysis)
{
    fputs("<p class=headline>No clear finding</p><p>", out);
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
                      "<p class=headline>%s</p><p>%s</p><p class=how>%s the <a "
                      "href=#findings>evidence</a>.</p>",
                      advice->title, advice->remedy,
                      isnan(advice->seconds)
                          ? "See"
                          : mproof_kept_text("An estimated %s (%s) is at stake: see",
                                             MPROOF_TIME(advice->seconds),
                                             mproof_percent(advice->time_share).text));
    fputs("</article>\n", out);
}

static void write_time_split(FILE *out, const struct mproof_analysis *analysis,
                             const struct mproof_summary *says)
{
    struct mproof_split_part parts[MPROOF_SPLIT_PARTS];
    mproof_split_parts(&analysis->job.time_split, parts);
    if (!says->time)
        return;
    fputs("<article id=split class=card><h2>Where the time goes</h2><div class=split>", out);
    for (int i = 0; i < MPROOF_SPLIT_PARTS; i++)
        if (parts[i].share > 0)
            fprintf(out,
                    "<i style=background:#%06x;width:%.2f%% data-details=\"%s\n%s of the mean "
                    "rank\"></i>",
                    mproof_palette[mproof_split_colours[i]].light, 100 * parts[i].share,
                    parts[i].label, MPROOF_TIME(parts[i].seconds));
    fputs("</div><p class=legend>", out);
    for (int i = 0; i < MPROOF_SPLIT_PARTS; i++)
        if (parts[i].share >= MPROOF_LEAST_PART) {
            fprintf(out, "<span><i style=background:#%06x></i>",
                    mproof_palette[mproof_split_colours[i]].light);
            mproof_markup(out, "%s %s</span>", parts[i].label, mproof_percent(parts[i].share).text);
        }
    fputs("</p><p>", out);
    mproof_page_sentence(out, says->headline);
    mproof_page_sentence(out, mproof_summarise_devices(analysis).use);
    fputs("<small>", out);
    const char *const uses[][2] = {{"Threads", says->threads},
                                   {"Memory", says->footprint},
                                   {"I/O", says->io},
                                   {"Energy", says->energy}};
    for (size_t i = 0; i < sizeof(uses) / sizeof(*uses); i++)
        if (uses[i][1])
            mproof_markup(out, "%s: %s. ", uses[i][0], uses[i][1]);
    fputs("</small></p></article>\n", out);
}

void mproof_page_answers(FILE *out, const struct mproof_analysis *analysis)
{
    struct mproof_summary says = mproof_summarise(analysis);
    fputs("<section id=answers aria-label=Summary>\n", out);
    write_speed(out, analysis, &says);
    write_bound(out, &analysis->job, &says);
    write_balance(out, &analysis->job.balance, &says);
    write_first_step(out, analysis);
    write_time_split(out, analysis, &says);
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
