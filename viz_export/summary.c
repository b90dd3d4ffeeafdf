/* Every sentence of the summary. The terminal and the page only choose and arrange them. */
#include "viz_export/summary.h"

#include <string.h>

#define PERCENT(share) mproof_percent(share).text

struct mproof_figure mproof_marked(struct mproof_figure figure, bool estimated)
{
    struct mproof_figure marked;
    bool known = strcmp(figure.text, "-") != 0;
    snprintf(marked.text, sizeof(marked.text), "%s%.30s", estimated && known ? "~" : "",
             figure.text);
    return marked;
}

const char *mproof_bound_word(const struct mproof_dot *dot)
{
    static const char *const caches[] = {"L1 cache", "L2 cache", "L3 cache"};
    for (int level = MPROOF_LEVEL_L1; level <= MPROOF_LEVEL_L3; level++)
        if (dot->limit == mproof_level_names[level])
            return caches[level];
    return dot->bound ?: "-";
}

bool mproof_flops_are_rough(const struct mproof_dot *dot)
{
    return dot->flops_estimated && dot->flops_error != 0 &&
           mproof_error_matters(mproof_flops_uncertainty(dot));
}

double mproof_intensity_uncertainty(const struct mproof_dot *dot)
{
    return mproof_dram_uncertainty(dot) + mproof_flops_uncertainty(dot);
}

struct mproof_figure mproof_marked_time(const struct mproof_dot *dot)
{
    return mproof_marked(mproof_scaled(mproof_own_seconds(dot), "s"), dot->time_estimated);
}

struct mproof_figure mproof_marked_gflops(const struct mproof_dot *dot)
{
    return mproof_marked(mproof_rounded(dot->gflops),
                         (dot->time_estimated && dot->flops) || mproof_rate_is_rough(dot));
}

struct mproof_figure mproof_marked_intensity(const struct mproof_dot *dot)
{
    return mproof_marked(mproof_rounded(dot->at[MPROOF_LEVEL_DRAM].intensity),
                         (dot->dram_estimated && dot->flops) || mproof_flops_are_rough(dot));
}

static const char *describe_run(const struct mproof_analysis *analysis)
{
    const struct mproof_job *job = &analysis->job;
    return mproof_kept_text("%s, %.0f rank%s on %.0f node%s, %.0f core%s%s",
                            MPROOF_TIME(job->dot.seconds), job->balance.ranks,
                            mproof_plural(job->balance.ranks), job->nodes,
                            mproof_plural(job->nodes), job->cores, mproof_plural(job->cores),
                            analysis->complete ? "" : ". INCOMPLETE: see the warnings below");
}

static const char *describe_speed(const struct mproof_dot *dot)
{
    const char *at_least = dot->undercounted ? "at least " : "";
    if (isnan(dot->gflops))
        return mproof_kept_text("unknown: %s", dot->why_null);
    if (!dot->bound)
        return mproof_kept_text("%s%s GFLOP/s; no bound, since %s", at_least,
                                mproof_marked_gflops(dot).text, dot->why_null ?: "nothing ran");
    if (dot->flops == 0)
        return mproof_kept_text("no FLOPs; %s of its roof: %s-bound (%s)", PERCENT(dot->roof_share),
                                dot->bound, dot->limit);
    return mproof_kept_text("%s%s GFLOP/s, %s of the %s that its roof allows: %s-bound (%s)",
                            at_least, mproof_marked_gflops(dot).text, PERCENT(dot->roof_share),
                            mproof_rounded(dot->bound_gflops).text, dot->bound, dot->limit);
}

static const char *describe_work(const struct mproof_dot *dot)
{
    if (isnan(dot->gflops))
        return "the FLOP rate is not known";
    const char *vectors = isfinite(dot->vector_share)
                              ? mproof_kept_text(", %s vectorised", PERCENT(dot->vector_share))
                              : "";
    return mproof_kept_text(
        "%s in %s%s",
        mproof_marked(mproof_scaled(dot->flops, "FLOP"), mproof_flops_are_rough(dot)).text,
        mproof_marked_time(dot).text, vectors);
}

static const char *describe_roof(const struct mproof_dot *dot)
{
    if (dot->bound && dot->limit)
        return mproof_kept_text("at %s of the %s roof", PERCENT(dot->roof_share), dot->limit);
    return dot->why_null;
}

/* The nearest roof says little about a job that is seldom computing, or far below it. */
static const char *describe_limiter(const struct mproof_job *job)
{
    if (job->dot.bound && job->limiter == MPROOF_LIMITED_BY_MPI)
        return mproof_kept_text(
            "but the mean rank is in MPI for %s of the time, and no roof limits that",
            PERCENT(1 - job->balance.parallel_efficiency));
    if (job->limiter == MPROOF_LIMITED_BY_CORE)
        return "but so far below every roof, look for latency, divisions, branches or integer work";
    return NULL;
}

static const char *describe_memory(const struct mproof_dot *dot)
{
    const struct mproof_level_traffic *dram = &dot->at[MPROOF_LEVEL_DRAM],
                                      *l1 = &dot->at[MPROOF_LEVEL_L1];
    bool estimated = dot->dram_estimated, rough = mproof_flops_are_rough(dot);
    if (isnan(dram->bytes) && !isnan(dot->dram_read_bytes))
        return mproof_kept_text(
            "%s read from DRAM; writes were not counted",
            mproof_marked(mproof_scaled(dot->dram_read_bytes, "B"), estimated).text);
    if (isnan(dram->bytes))
        return NULL;
    if (dram->bytes == 0 || dram->bytes < 1e-4 * l1->bytes)
        return mproof_kept_text(
            "the data stay in cache: %s of DRAM traffic; intensity %s FLOP per L1 byte",
            mproof_marked(mproof_scaled(dram->bytes, "B"), estimated).text,
            mproof_marked(mproof_rounded(l1->intensity), rough).text);
    double most = 1 + mproof_dram_uncertainty(dot);
    if (most >= 2)
        return mproof_kept_text("the model cannot tell DRAM traffic from none: up to %s GB/s; "
                                "intensity %s FLOP/B or more",
                                mproof_marked(mproof_rounded(dram->gbytes_per_s * most), true).text,
                                mproof_marked(mproof_rounded(dram->intensity / most), true).text);
    const char *roof = "";
    if (dram->roof_gbytes_per_s > 0)
        roof = mproof_kept_text(", %s of its roof (reads %s, writes %s)",
                                PERCENT(dram->gbytes_per_s / dram->roof_gbytes_per_s),
                                PERCENT(dot->dram_read_share), PERCENT(dot->dram_write_share));
    return mproof_kept_text(
        "%s GB/s of DRAM%s; intensity %s FLOP/B",
        mproof_marked(mproof_rounded(dram->gbytes_per_s), estimated || dot->rate_estimated).text,
        roof, mproof_marked(mproof_rounded(dram->intensity), estimated || rough).text);
}

static void describe_balance(const struct mproof_job *job, struct mproof_summary *says)
{
    const struct mproof_balance *balance = &job->balance;
    const struct mproof_spread *useful = &balance->useful_seconds;
    if (isnan(balance->mpi_seconds)) {
        says->efficiency = "efficiency unknown: " MPROOF_WHY_NO_BALANCE;
        return;
    }
    says->efficiency =
        mproof_kept_text("efficiency %s = load balance %s x communication efficiency %s",
                         PERCENT(balance->parallel_efficiency), PERCENT(balance->load_balance),
                         PERCENT(balance->communication_efficiency));
    if (balance->ranks > 1)
        says->imbalance =
            mproof_kept_text("imbalance %s: rank %.0f computes for %s, the mean rank for %s",
                             PERCENT(balance->imbalance_percent / 100), useful->max_rank,
                             MPROOF_TIME(useful->max), MPROOF_TIME(useful->mean));
    if (job->nodes > 1)
        says->node_balance =
            mproof_kept_text("load balance is %s between nodes and %s within them",
                             PERCENT(balance->between_nodes), PERCENT(balance->within_nodes));
    if (job->imbalances_cancel)
        says->phase_balance = mproof_kept_text(
            "phase by phase, load balance is only %s: imbalances cancel in the total",
            PERCENT(job->phase_load_balance));
    if (balance->thread_balance < 0.995)
        says->thread_balance = mproof_kept_text("balance between the threads of a rank is %s",
                                                PERCENT(balance->thread_balance));
}

static const char *method_of(const char *source)
{
    static const char *const methods[MPROOF_SOURCE_COUNT] = {
        [MPROOF_SOURCE_PAPI] = "counted by the CPU, through PAPI",
        [MPROOF_SOURCE_SOFTWARE] = "counted by the software engine",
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

/* What follows the name or the method of the source of FLOPs. */
static const char *remark_on_flops(const struct mproof_job *job)
{
    double error = mproof_flops_uncertainty(&job->dot);
    if (job->counter_running_fraction < 0.99)
        return " (multiplexed, so estimated)";
    if (mproof_flops_are_rough(&job->dot) && isfinite(error))
        return mproof_kept_text(" (extrapolated; +-%s)", PERCENT(error));
    return job->dot.flops_estimated ? " (extrapolated)" : "";
}

/* An error as large as the bytes is left to describe_memory. */
static const char *remark_on_bytes(const struct mproof_dot *dot)
{
    double error = mproof_dram_uncertainty(dot);
    if (dot->dram_estimated && mproof_error_matters(error) && error < 1)
        return mproof_kept_text(" (~ marks estimates; +-%s)", PERCENT(error));
    return dot->dram_source ? " (~ marks estimates)" : "";
}

static const char *describe_slowdown(const struct mproof_analysis *analysis)
{
    bool in_job = analysis->job.dot.rate_estimated, in_phase = false;
    for (size_t i = 0; i < analysis->phases.count; i++)
        in_phase |= analysis->phases.rows[i].dot.rate_estimated;
    if (!in_job && !in_phase)
        return NULL;
    return mproof_kept_text("%s ran mostly inside the software engine, whose cost makes times too "
                            "long and rates (~) too low",
                            in_job ? "the work" : "some phases");
}

struct mproof_summary mproof_summarise(const struct mproof_analysis *analysis)
{
    const struct mproof_job *job = &analysis->job;
    const struct mproof_dot *dot = &job->dot;
    const char *on_flops = remark_on_flops(job), *on_bytes = remark_on_bytes(dot);
    struct mproof_summary says = {
        .run = describe_run(analysis),
        .speed = describe_speed(dot),
        .work = describe_work(dot),
        .roof = describe_roof(dot),
        .limiter = describe_limiter(job),
        .memory = describe_memory(dot),
        .sources = mproof_kept_text("FLOPs: %s%s; DRAM bytes: %s%s", dot->flops_source ?: "none",
                                    on_flops, dot->dram_source ?: "none", on_bytes),
        .flops_method = mproof_kept_text("FLOPs %s%s", method_of(dot->flops_source), on_flops),
        .dram_method = mproof_kept_text("DRAM bytes %s%s", method_of(dot->dram_source), on_bytes),
        .slowdown = describe_slowdown(analysis),
    };
    describe_balance(job, &says);
    if (dot->tool_seconds >= 0.01 * dot->seconds)
        says.overhead = mproof_kept_text("mproof took %s of the run to translate code and model "
                                         "caches; other figures, except MPI times, leave that out",
                                         MPROOF_TIME(dot->tool_seconds));
    return says;
}
