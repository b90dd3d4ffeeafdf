/* The top of the page: four answers, each with how it was obtained; warnings; findings. */
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "common/text.h"
#include "viz_export/draw/markup.h"
#include "viz_export/page/sections.h"
#include "viz_export/text/print.h"

enum {
    OPEN_WARNINGS = 2,
    MOST_WARNINGS = 50,
};

static const char *how_counted(const char *source)
{
    static const char *const methods[MPROOF_SOURCE_COUNT] = {
        [MPROOF_SOURCE_PAPI] = "counted by the CPU, through PAPI",
        [MPROOF_SOURCE_SOFTWARE] = "counted one by one by the software engine",
        [MPROOF_SOURCE_UNCORE] = "measured at the memory controllers",
        [MPROOF_SOURCE_CORE] = "estimated from the cores' counters",
        [MPROOF_SOURCE_MODEL] = "estimated by a cache model",
        [MPROOF_SOURCE_MIXED] = "from different sources on different ranks",
    };
    for (int i = MPROOF_SOURCE_NONE + 1; source && i < MPROOF_SOURCE_COUNT; i++)
        if (!strcmp(source, mproof_source_names[i]))
            return methods[i];
    return "not counted";
}

static void write_speed(FILE *out, const struct mproof_dot *job)
{
    const struct mproof_level_traffic *dram = &job->at[MPROOF_LEVEL_DRAM];
    fputs("<article id=speed class=card><h2>How fast</h2>", out);
    if (isnan(job->gflops)) {
        mproof_markup(out, "<p class=answer>%s</p><p>The FLOP rate is not known.</p>",
                      MPROOF_TIME(job->seconds));
    } else {
        mproof_markup(out, "<p class=answer>%s%s</p><p>%s in %s", job->undercounted ? "≥ " : "",
                      mproof_scaled(job->gflops * 1e9, "FLOP/s").text,
                      mproof_scaled(job->flops, "FLOP").text, MPROOF_TIME(mproof_own_seconds(job)));
        if (isfinite(job->vector_share))
            mproof_markup(out, ", %s vectorised", mproof_percent(job->vector_share).text);
        if (isfinite(dram->gbytes_per_s))
            mproof_markup(out, "; DRAM %s%s", job->dram_estimated ? "~" : "",
                          mproof_scaled(dram->gbytes_per_s * 1e9, "B/s").text);
        fputs(".</p>", out);
    }
    mproof_markup(out, "<p class=how>FLOPs %s.", how_counted(job->flops_source));
    if (job->tool_seconds > 0.005 * job->seconds)
        mproof_markup(out, " Times and rates leave out the %s that counting took.",
                      MPROOF_TIME(job->tool_seconds));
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

static void write_bound(FILE *out, const struct mproof_job *whole)
{
    const struct mproof_dot *job = &whole->dot;
    const struct mproof_level_traffic *dram = &job->at[MPROOF_LEVEL_DRAM];
    fputs("<article id=bound class=card><h2>Bound by what</h2>", out);
    if (job->bound && job->limit) {
        bool far = whole->holdup == MPROOF_HELD_BY_CORE;
        if (whole->holdup == MPROOF_HELD_BY_MPI)
            mproof_markup(out, "<p class=answer>Time in MPI</p><p>It takes %s. ",
                          mproof_percent(1 - whole->balance.parallel_efficiency).text);
        else
            mproof_markup(out, "<p class=\"answer capital\">%s-bound%s</p><p>",
                          mproof_bound_word(job).text, far ? "?" : "");
        mproof_markup(out, "At %s%s of the %s roof", far ? "only " : "",
                      mproof_percent(job->roof_share).text, job->limit);
        if (far)
            fputs(", so look for " MPROOF_CORE_HOLDUPS, out);
        else if (dram->bytes == 0)
            fputs("; the data stays in the caches", out);
        else if (dram->intensity > 0)
            mproof_markup(out, ", with %s FLOP per DRAM byte",
                          mproof_marked(mproof_rounded(dram->intensity), job->dram_estimated).text);
        fputs(".</p>", out);
    } else {
        mproof_markup(out, "<p class=answer>Not known</p><p class=capital>%s</p>",
                      job->why_null ?: "");
    }
    mproof_markup(out, "<p class=how>DRAM bytes %s", how_counted(job->dram_source));
    if (mproof_dram_uncertainty(job) > 0)
        mproof_markup(out, " (±%s)", mproof_percent(mproof_dram_uncertainty(job)).text);
    mproof_markup(out, ". %s</p></article>\n", how_roofs_were_found(&whole->roofs));
}

static void write_balance(FILE *out, const struct mproof_job *job)
{
    const struct mproof_balance *balance = &job->balance;
    fputs("<article id=balanced class=card><h2>How balanced</h2>", out);
    if (isnan(balance->mpi_seconds)) {
        fputs("<p class=answer>Not known</p><p class=capital>" MPROOF_WHY_NO_BALANCE
              "</p></article>\n",
              out);
        return;
    }
    if (balance->ranks == 1) {
        fputs("<p class=answer>One rank</p><p>", out);
    } else {
        mproof_markup(out, "<p class=answer>%s <small>load balance</small></p><p>",
                      mproof_percent(balance->load_balance).text);
        if (job->imbalances_cancel)
            mproof_markup(out, "<b>Only %s phase by phase.</b> ",
                          mproof_percent(job->phase_load_balance).text);
    }
    if (balance->thread_balance < 0.95)
        mproof_markup(out, "Between threads %s. ", mproof_percent(balance->thread_balance).text);
    mproof_markup(out,
                  "Communication efficiency %s, parallel efficiency %s.</p>"
                  "<p class=how>From each rank's time outside MPI: the mean over the longest.</p>"
                  "</article>\n",
                  mproof_percent(balance->communication_efficiency).text,
                  mproof_percent(balance->parallel_efficiency).text);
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
    fputs("<section id=answers aria-label=Summary>\n", out);
    write_speed(out, &analysis->job.dot);
    write_bound(out, &analysis->job);
    write_balance(out, &analysis->job);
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

void mproof_page_findings(FILE *out, const struct mproof_analysis *analysis)
{
    if (analysis->advice.count == 0)
        return;
    fputs("<section id=findings><h2>Findings</h2><ol class=card>\n", out);
    for (size_t i = 0; i < analysis->advice.count; i++) {
        const struct mproof_advice *advice = &analysis->advice.rows[i];
        mproof_markup(out,
                      "<li><p class=stake><b>~%s</b> %s of the run</p><div><h3>%s</h3>"
                      "<p>%s</p><p class=remedy>%s</p></div></li>\n",
                      MPROOF_TIME(advice->seconds), mproof_percent(advice->time_share).text,
                      advice->title, advice->evidence, advice->remedy);
    }
    fputs("</ol></section>\n", out);
}
