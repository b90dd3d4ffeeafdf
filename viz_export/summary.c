/* Every sentence of the summary. The terminal and the page only choose and arrange them. */
#include "viz_export/summary.h"

#include <ctype.h>
#include <string.h>

#define PERCENT(share) mproof_percent(share).text

/* Data stay in cache if less than this share of the bytes that the code asks for can reach DRAM. */
#define CACHED_SHARE 0.001
#define UNCERTAIN_CACHED_SHARE 0.02 /* the same, where it may as well be none */
#define LEAST_NAMED_SHARE 0.05      /* of the run, for a remark on a phase */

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

/* Whether the cache model's error is so large that the DRAM traffic could be none. */
static bool traffic_is_only_bounded(const struct mproof_dot *dot)
{
    return dot->dram_error_bytes > 0 && dot->dram_error_bytes >= dot->at[MPROOF_LEVEL_DRAM].bytes;
}

static double most_dram_bytes(const struct mproof_dot *dot)
{
    return dot->at[MPROOF_LEVEL_DRAM].bytes + fmax(dot->dram_error_bytes, 0);
}

bool mproof_stays_in_cache(const struct mproof_dot *dot)
{
    double share = traffic_is_only_bounded(dot) ? UNCERTAIN_CACHED_SHARE : CACHED_SHARE;
    return most_dram_bytes(dot) < share * dot->at[MPROOF_LEVEL_L1].bytes ||
           (most_dram_bytes(dot) == 0 && dot->flops > 0);
}

double mproof_intensity_uncertainty(const struct mproof_dot *dot)
{
    if (mproof_stays_in_cache(dot) || traffic_is_only_bounded(dot))
        return NAN;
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
    struct mproof_figure figure = {"cached"};
    if (mproof_stays_in_cache(dot))
        return figure;
    if (traffic_is_only_bounded(dot) && dot->flops > 0) {
        snprintf(figure.text, sizeof(figure.text), ">%.30s",
                 mproof_rounded(dot->flops / most_dram_bytes(dot)).text);
        return figure;
    }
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

static const char *describe_peak(const struct mproof_job *job)
{
    if (!(job->peak_share > 0))
        return NULL;
    return mproof_kept_text("%s of the CPU's widest peak of %s", PERCENT(job->peak_share),
                            mproof_scaled(job->dot.top_gflops * 1e9, "FLOP/s").text);
}

static const char *describe_speed(const struct mproof_job *job)
{
    const struct mproof_dot *dot = &job->dot;
    if (isnan(dot->gflops))
        return mproof_kept_text("unknown: %s", dot->why_null);
    const char *rate = mproof_kept_text("%s%s GFLOP/s", dot->undercounted ? "at least " : "",
                                        mproof_marked_gflops(dot).text);
    const char *peak = describe_peak(job);
    if (!dot->bound)
        return mproof_kept_text("%s%s%s; no bound, since %s", rate, peak ? ", " : "", peak ?: "",
                                dot->why_null ?: "nothing ran");
    if (dot->flops == 0)
        return mproof_kept_text("no FLOPs; %s of the %s roof", PERCENT(dot->roof_share),
                                dot->limit);
    return mproof_kept_text("%s: %s of the %s that its roof allows%s%s", rate,
                            PERCENT(dot->roof_share), mproof_rounded(dot->bound_gflops).text,
                            peak ? ", " : "", peak ?: "");
}

static const char *describe_masks(const struct mproof_job *job)
{
    double share = mproof_ratio(job->counts[MPROOF_FLOPS_MASKED], job->dot.flops);
    if (!(share >= 0.05))
        return NULL;
    return mproof_kept_text("%s of the FLOPs are on vector lanes that are masked off; the others "
                            "come to %s GFLOP/s",
                            PERCENT(share),
                            mproof_rounded(job->dot.gflops * fmax(1 - share, 0)).text);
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

/* A roof bounds only the time that is spent computing, and only if the work comes near it. */
static void describe_roof(const struct mproof_job *job, struct mproof_summary *says)
{
    const struct mproof_dot *dot = &job->dot;
    double share = job->computing_roof_share;
    says->verdict = "Not known";
    if (!dot->bound || !dot->limit || isnan(share))
        return;
    /* Sampled losses leave the computing time a little uncertain; dots above a roof get a warning.
     */
    const char *place = mproof_kept_text(
        "at %s of the %s roof", PERCENT(fmin(share, fmax(1, dot->roof_share))), dot->limit);
    if (share >= MPROOF_NEAR_ROOF) {
        const char *word = mproof_bound_word(dot);
        says->verdict = mproof_kept_text("%c%s-bound", toupper(*word), word + 1);
        says->roof = mproof_kept_text("while it computes it is %s-bound, %s", word, place);
        return;
    }
    says->roof = mproof_kept_text("while it computes it is %s, the nearest", place);
    /* Without DRAM bytes, the roof that was not drawn may be the one that limits. */
    if (isnan(dot->at[MPROOF_LEVEL_DRAM].bytes))
        return;
    says->verdict = "Below its roofs";
    if (share < MPROOF_NEAR_ROOF / 2 && job->computing_seconds > job->time_split.seconds / 2)
        says->limiter =
            "so far below every roof, look for latency, divisions, branches or integer work";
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
    const struct mproof_level_traffic *l3 = &dot->at[MPROOF_LEVEL_L3];
    if (isnan(dram->bytes) && l3->bytes > 0)
        return mproof_kept_text(
            "%s GB/s of L3; intensity %s FLOP per L3 byte; DRAM was not counted",
            mproof_marked(mproof_rounded(l3->gbytes_per_s), true).text,
            mproof_marked(mproof_rounded(l3->intensity), true).text);
    if (isnan(dram->bytes))
        return NULL;
    bool is_bound = traffic_is_only_bounded(dot);
    if (mproof_stays_in_cache(dot) || most_dram_bytes(dot) == 0)
        return mproof_kept_text(
            "the data stay in cache: %s %s%s reach DRAM; intensity %s FLOP per L1 byte",
            is_bound ? "at most" : "only",
            mproof_marked(mproof_scaled(is_bound ? most_dram_bytes(dot) : dram->bytes, "B"),
                          estimated)
                .text,
            l1->bytes > 0 ? mproof_kept_text(" of the %s loaded and stored",
                                             mproof_scaled(l1->bytes, "B").text)
                          : "",
            mproof_marked(mproof_rounded(l1->intensity), rough).text);
    if (is_bound) {
        double most = most_dram_bytes(dot);
        return mproof_kept_text(
            "%s GB/s of DRAM, but very rough: anything up to %s; intensity %s FLOP/B or more",
            mproof_marked(mproof_rounded(dram->gbytes_per_s), true).text,
            mproof_marked(mproof_rounded(mproof_ratio(most / 1e9, mproof_own_seconds(dot))), true)
                .text,
            mproof_marked(mproof_rounded(dot->flops / most), true).text);
    }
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
            mproof_kept_text("imbalance %s: rank %.0f is busy for %s, the mean rank for %s",
                             PERCENT(balance->imbalance_percent / 100), useful->max_rank,
                             MPROOF_TIME(useful->max), MPROOF_TIME(useful->mean));
    if (balance->ranks > 1 && balance->communication_efficiency < 0.95 &&
        balance->transfer_efficiency > 0)
        says->communication = mproof_kept_text(
            "communication efficiency = serialisation %s x transfer %s",
            PERCENT(balance->serialisation_efficiency), PERCENT(balance->transfer_efficiency));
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

static const char *describe_awaited(const struct mproof_analysis *analysis)
{
    const struct mproof_awaited *first = analysis->waits.rows;
    if (!analysis->waits.count ||
        !(analysis->job.balance.wait_seconds >= 0.05 * analysis->job.dot.seconds))
        return NULL;
    double placed = 0; /* the sample does not show whom every call waited for */
    for (size_t i = 0; i < analysis->waits.count; i++)
        placed += analysis->waits.rows[i].wait_share;
    return mproof_kept_text(
        "%s %s of the waiting is for rank %.0f%s", placed < 0.9 ? "at least" : "about",
        PERCENT(first->wait_share), first->rank,
        first->phase ? mproof_kept_text(", which is meanwhile in %s", first->phase) : "");
}

static const char *method_of(const char *source)
{
    static const char *const methods[MPROOF_SOURCE_COUNT] = {
        [MPROOF_SOURCE_PAPI] = "counted by the CPU's counters",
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
    if (dot->dram_estimated && mproof_error_matters(error) && error < 1 &&
        !mproof_stays_in_cache(dot))
        return mproof_kept_text(" (~ marks estimates; +-%s)", PERCENT(error));
    return dot->dram_source ? " (~ marks estimates)" : "";
}

static const char *describe_slowdown(const struct mproof_analysis *analysis)
{
    const char *slowed = analysis->job.dot.rate_estimated ? "the work" : NULL;
    const struct mproof_dot *largest = NULL;
    size_t count = 0;
    for (size_t i = 0; i < analysis->phases.count; i++) {
        const struct mproof_dot *dot = &analysis->phases.rows[i].dot;
        if (!dot->rate_estimated || !(dot->time_share >= LEAST_NAMED_SHARE))
            continue;
        count++;
        if (!largest || dot->time_share > largest->time_share)
            largest = dot;
    }
    if (!slowed && largest)
        slowed = mproof_kept_text("phase %s%s", largest->name,
                                  count > 1 ? mproof_kept_text(" and %zu more", count - 1) : "");
    return slowed ? mproof_kept_text("part of %s ran inside the software engine, whose cost makes "
                                     "times too long and rates (~) too low",
                                     slowed)
                  : NULL;
}

struct mproof_summary mproof_summarise(const struct mproof_analysis *analysis)
{
    const struct mproof_job *job = &analysis->job;
    const struct mproof_dot *dot = &job->dot;
    const char *on_flops = remark_on_flops(job), *on_bytes = remark_on_bytes(dot);
    struct mproof_summary says = {
        .run = describe_run(analysis),
        .speed = describe_speed(job),
        .peak = describe_peak(job),
        .masks = describe_masks(job),
        .work = describe_work(dot),
        .memory = describe_memory(dot),
        .sources = mproof_kept_text("FLOPs: %s%s; DRAM bytes: %s%s", dot->flops_source ?: "none",
                                    on_flops, dot->dram_source ?: "none", on_bytes),
        .flops_method = mproof_kept_text("FLOPs %s%s", method_of(dot->flops_source), on_flops),
        .dram_method = mproof_kept_text("DRAM bytes %s%s", method_of(dot->dram_source), on_bytes),
        .awaited = describe_awaited(analysis),
        .slowdown = describe_slowdown(analysis),
    };
    describe_roof(job, &says);
    mproof_summarise_time(analysis, &says);
    describe_balance(job, &says);
    if (analysis->advice.count)
        says.limiter = NULL; /* a guess must not compete with a finding */
    else
        says.no_advice = "nothing found: no finding has both clear evidence and much time at stake";
    if (dot->tool_seconds >= 0.01 * dot->seconds)
        says.overhead = mproof_kept_text(
            "mproof took %s of the run to translate code and model "
            "caches; other figures, except the time split and MPI times, leave that out",
            MPROOF_TIME(dot->tool_seconds));
    return says;
}
