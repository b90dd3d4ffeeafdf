/* The head and the foot of what mproof merge prints. */
#include <math.h>
#include <string.h>

#include "viz_export/text/print.h"

enum {
    LABEL_WIDTH = 10
};

#define LINE(page, label, ...) mproof_print_paragraph(page, label, LABEL_WIDTH, __VA_ARGS__)

static void print_run(const struct mproof_page *page, const struct mproof_analysis *analysis)
{
    const struct mproof_job *job = &analysis->job;
    const char *command = job->command ? job->command : job->program;
    if (command)
        mproof_print_line(page, "Program   ", command);
    LINE(page, "Run", "%s, %.0f rank%s on %.0f node%s, %.0f core%s%s",
         MPROOF_TIME(job->dot.seconds), job->balance.ranks, mproof_plural(job->balance.ranks),
         job->nodes, mproof_plural(job->nodes), job->cores, mproof_plural(job->cores),
         analysis->complete ? "" : ". INCOMPLETE: see the warnings below");
}

static void print_speed(const struct mproof_page *page, const struct mproof_dot *dot)
{
    const char *at_least = dot->undercounted ? "at least " : "";
    if (isnan(dot->gflops))
        LINE(page, "Speed", "unknown: %s", dot->why_null);
    else if (!dot->bound)
        LINE(page, "Speed", "%s%s GFLOP/s; no bound, since %s", at_least,
             mproof_rounded(dot->gflops).text, dot->why_null ? dot->why_null : "nothing ran");
    else if (dot->flops == 0)
        LINE(page, "Speed", "no FLOPs; %s of its roof: %s-bound (%s)",
             mproof_percent(dot->roof_share).text, dot->bound, dot->limit);
    else
        LINE(page, "Speed", "%s%s GFLOP/s, %s of the %s that its roof allows: %s-bound (%s)",
             at_least, mproof_rounded(dot->gflops).text, mproof_percent(dot->roof_share).text,
             mproof_rounded(dot->bound_gflops).text, dot->bound, dot->limit);
}

/* The nearest roof says little about a job that is seldom computing, or far below it. */
static void print_holdup(const struct mproof_page *page, const struct mproof_job *job)
{
    if (job->dot.bound && job->holdup == MPROOF_HELD_BY_MPI)
        LINE(page, "", "but the mean rank is in MPI for %s of the time, and no roof limits that",
             mproof_percent(1 - job->balance.parallel_efficiency).text);
    if (job->holdup == MPROOF_HELD_BY_CORE)
        LINE(page, "", "but so far below every roof, look for " MPROOF_CORE_HOLDUPS);
}

static void print_memory(const struct mproof_page *page, const struct mproof_dot *dot)
{
    const struct mproof_level_traffic *dram = &dot->at[MPROOF_LEVEL_DRAM];
    char roof[128] = "";
    if (isnan(dram->bytes) && !isnan(dot->dram_read_bytes))
        LINE(page, "Memory", "%s read from DRAM; writes were not counted",
             mproof_marked(mproof_scaled(dot->dram_read_bytes, "B"), dot->dram_estimated).text);
    if (isnan(dram->bytes))
        return;
    if (dram->bytes == 0 || dram->bytes < 1e-4 * dot->at[MPROOF_LEVEL_L1].bytes) {
        LINE(page, "Memory",
             "the data stay in cache: %s of DRAM traffic; intensity %s FLOP per L1 byte",
             mproof_marked(mproof_scaled(dram->bytes, "B"), dot->dram_estimated).text,
             mproof_rounded(dot->at[MPROOF_LEVEL_L1].intensity).text);
        return;
    }
    double most = 1 + mproof_dram_uncertainty(dot);
    if (most >= 2) {
        LINE(page, "Memory",
             "the model cannot tell DRAM traffic from none: up to %s GB/s; intensity %s FLOP/B or "
             "more",
             mproof_marked(mproof_rounded(dram->gbytes_per_s * most), true).text,
             mproof_marked(mproof_rounded(dram->intensity / most), true).text);
        return;
    }
    if (dram->roof_gbytes_per_s > 0)
        snprintf(roof, sizeof(roof), ", %s of its roof (reads %s, writes %s)",
                 mproof_percent(dram->gbytes_per_s / dram->roof_gbytes_per_s).text,
                 mproof_percent(dot->dram_read_share).text,
                 mproof_percent(dot->dram_write_share).text);
    LINE(page, "Memory", "%s GB/s of DRAM%s; intensity %s FLOP/B",
         mproof_marked(mproof_rounded(dram->gbytes_per_s), dot->dram_estimated).text, roof,
         mproof_marked(mproof_rounded(dram->intensity), dot->dram_estimated).text);
}

static void print_balance(const struct mproof_page *page, const struct mproof_job *job)
{
    const struct mproof_balance *balance = &job->balance;
    if (isnan(balance->mpi_seconds)) {
        LINE(page, "Parallel", "efficiency unknown: " MPROOF_WHY_NO_BALANCE);
        return;
    }
    LINE(page, "Parallel", "efficiency %s = load balance %s x communication efficiency %s",
         mproof_percent(balance->parallel_efficiency).text,
         mproof_percent(balance->load_balance).text,
         mproof_percent(balance->communication_efficiency).text);
    if (balance->ranks > 1)
        LINE(page, "", "imbalance %s: rank %.0f computes for %s, the mean rank for %s",
             mproof_percent(balance->imbalance_percent / 100).text,
             balance->useful_seconds.max_rank, MPROOF_TIME(balance->useful_seconds.max),
             MPROOF_TIME(balance->useful_seconds.mean));
    if (job->nodes > 1)
        LINE(page, "", "load balance is %s between nodes and %s within them",
             mproof_percent(balance->between_nodes).text,
             mproof_percent(balance->within_nodes).text);
    if (job->imbalances_cancel)
        LINE(page, "", "phase by phase, load balance is only %s: imbalances cancel in the total",
             mproof_percent(job->phase_load_balance).text);
    if (balance->thread_balance < 0.995)
        LINE(page, "", "balance between the threads of a rank is %s",
             mproof_percent(balance->thread_balance).text);
}

static void print_sources(const struct mproof_page *page, const struct mproof_job *job)
{
    const struct mproof_dot *dot = &job->dot;
    double error = mproof_dram_uncertainty(dot);
    char estimate[64] = "";
    if (dot->dram_estimated && error >= 0.005 && error < 1)
        snprintf(estimate, sizeof(estimate), " (~ marks estimates; +-%s)",
                 mproof_percent(error).text);
    else if (dot->dram_source)
        strcpy(estimate, " (~ marks estimates)");
    LINE(page, "Sources", "FLOPs: %s%s; DRAM bytes: %s%s",
         dot->flops_source ? dot->flops_source : "none",
         job->counter_running_fraction < 0.99 ? " (multiplexed, so estimated)" : "",
         dot->dram_source ? dot->dram_source : "none", estimate);
    if (dot->tool_seconds >= 0.01 * dot->seconds)
        LINE(page, "", "mproof took %s of the run; other figures, except MPI times, leave that out",
             MPROOF_TIME(dot->tool_seconds));
}

void mproof_print_summary(const struct mproof_page *page, const struct mproof_analysis *analysis)
{
    print_run(page, analysis);
    print_speed(page, &analysis->job.dot);
    print_holdup(page, &analysis->job);
    print_memory(page, &analysis->job.dot);
    print_balance(page, &analysis->job);
    print_sources(page, &analysis->job);
}

void mproof_print_findings(const struct mproof_page *page, const struct mproof_analysis *analysis)
{
    if (analysis->advice.count)
        fputs("\nAdvice\n", page->out);
    for (size_t i = 0; i < analysis->advice.count; i++) {
        const struct mproof_advice *advice = &analysis->advice.rows[i];
        char number[32];
        snprintf(number, sizeof(number), "  %zu.", i + 1);
        mproof_print_paragraph(page, number, 5, "%s: %s at stake (%s)", advice->title,
                               MPROOF_TIME(advice->seconds),
                               mproof_percent(advice->time_share).text);
        bool repeated = false;
        for (size_t j = 0; j < i; j++)
            repeated |= !strcmp(analysis->advice.rows[j].remedy, advice->remedy);
        mproof_print_paragraph(page, "", 5, "%s %s", advice->evidence,
                               repeated ? "" : advice->remedy);
    }
    mproof_print_list(page, "Warnings", analysis->warnings.rows, analysis->warnings.count);
}
