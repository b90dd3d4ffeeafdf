/* Advice on how code uses a core and its memory: for loops where known, else phases or the job. */
#include <string.h>

#include "merge/advice/steps.h"

#define AT_THE_ROOF 0.6
#define LEAST_ARITHMETIC_SHARE 0.15 /* of the time; below it, something else holds the code up */
#define LEAST_WASTE 1.8 /* bytes of cache lines moved for each byte that the code asked for */
#define LEAST_WASTE_UNSEEN 2.6 /* the same where the pattern of the accesses is not known */
#define LEAST_TRIPS 8          /* of a loop that is worth vectorising */
#define GATHER_SECONDS 2e-9    /* what a gather costs over a plain load, at the least */

struct kernel {
    const struct mproof_dot *dot;
    const struct mproof_code *loop; /* NULL for a phase or the job */
    const char *words;              /* as in "Loop spmv at cg.c:41" */
    double seconds;                 /* for which its cores compute */
};

double mproof_arithmetic_seconds(const struct mproof_dot *dot, double seconds)
{
    return mproof_at_most(dot->flops / 1e9 / dot->peak_gflops, seconds);
}

double mproof_gain_by_widest_vectors(const struct mproof_dot *dot, double seconds)
{
    double now = mproof_arithmetic_seconds(dot, seconds);
    if (!(dot->top_gflops >= 1.5 * dot->peak_gflops) || !(now >= LEAST_ARITHMETIC_SHARE * seconds))
        return 0;
    double then = dot->flops / 1e9 / dot->top_gflops;
    for (int level = 0; level < MPROOF_LEVEL_COUNT; level++)
        then = fmax(then, mproof_seconds_at_roof(&dot->at[level]));
    return now - then;
}

static void offer(struct mproof_analysis *analysis, const struct kernel *kernel,
                  struct mproof_advice advice)
{
    advice.subject = kernel->dot->name;
    advice.title = mproof_kept_text("%s %s", kernel->words, advice.title);
    mproof_advice_offer(analysis, advice);
}

/* The outermost level whose wasted lines take a fair part of the time; L1 if there is none. */
static int find_wasteful_level(const struct kernel *kernel, double least_waste)
{
    const struct mproof_level_traffic *at = kernel->dot->at;
    int level = MPROOF_LEVEL_DRAM;
    for (; level > MPROOF_LEVEL_L1; level--) {
        double share = mproof_seconds_at_roof(&at[level]) / kernel->seconds;
        bool takes_time = share >= 0.1 || (isnan(share) && level == MPROOF_LEVEL_DRAM);
        if (takes_time && mproof_ratio(at[level].bytes, at[MPROOF_LEVEL_L1].bytes) >= least_waste)
            break;
    }
    return level;
}

/* Unit-stride code moves each line in once and perhaps out once: at most twice what it asks for. */
static bool advise_on_wasted_lines(struct mproof_analysis *analysis, const struct kernel *kernel)
{
    const struct mproof_dot *dot = kernel->dot;
    const struct mproof_code *loop = kernel->loop;
    bool pattern_known = loop && loop->access;
    int level = find_wasteful_level(kernel, pattern_known ? LEAST_WASTE : LEAST_WASTE_UNSEEN);
    if (level == MPROOF_LEVEL_L1 || (pattern_known && !strcmp(loop->access, "unit")))
        return false;

    /* Such code is bound by the latency of each line, so it is slower than bandwidth implies. */
    double asked = dot->at[MPROOF_LEVEL_L1].bytes, waste = dot->at[level].bytes / asked;
    double arithmetic_seconds = fmax(dot->flops / 1e9 / dot->peak_gflops, 0);
    double seconds = (kernel->seconds - arithmetic_seconds) * (1 - 1 / waste);
    if (!mproof_advice_matters(analysis, seconds))
        return false;

    const char *pattern =
        pattern_known ? mproof_kept_text("%s of its accesses are strided and %s irregular. ",
                                         mproof_percent(loop->strided_share).text,
                                         mproof_percent(loop->irregular_share).text)
                      : "";
    struct mproof_advice advice = {
        .kind = "strided_access",
        .title = "uses a small part of each cache line",
        .evidence = mproof_kept_text("%sIt asks for %s but moves %s of %s, %s times that.", pattern,
                                     mproof_scaled(asked, "B").text,
                                     mproof_scaled(dot->at[level].bytes, "B").text,
                                     mproof_level_names[level], mproof_rounded(waste).text),
        .remedy = "Store together what is used together: a structure of arrays, another "
                  "loop order, or indices sorted by address.",
        .seconds = seconds,
    };
    offer(analysis, kernel, advice);
    return true;
}

static bool advise_on_gathers(struct mproof_analysis *analysis, const struct kernel *kernel)
{
    const struct mproof_code *loop = kernel->loop;
    if (!loop)
        return false;
    double seconds =
        mproof_at_most(loop->gathers / loop->threads * GATHER_SECONDS, kernel->seconds);
    if (!(seconds >= 0.1 * kernel->seconds) || !mproof_advice_matters(analysis, seconds))
        return false;
    struct mproof_advice advice = {
        .kind = "gathers",
        .title = "loads its vectors lane by lane",
        .evidence =
            mproof_kept_text("It ran %s gathers or scatters in %s.",
                             mproof_scaled(loop->gathers, "").text, MPROOF_TIME(kernel->seconds)),
        .remedy = "Lay the data out in the order in which the loop reads it, so that plain "
                  "vector loads do.",
        .seconds = seconds,
    };
    offer(analysis, kernel, advice);
    return true;
}

static bool advise_on_memory_roof(struct mproof_analysis *analysis, const struct kernel *kernel)
{
    const struct mproof_level_traffic *dram = &kernel->dot->at[MPROOF_LEVEL_DRAM];
    double share = mproof_seconds_at_roof(dram) / kernel->seconds;
    if (!(share >= AT_THE_ROOF) || mproof_dram_uncertainty(kernel->dot) >= 1 ||
        kernel->dot->limit != mproof_level_names[MPROOF_LEVEL_DRAM])
        return false;
    struct mproof_advice advice = {
        .kind = "memory_bound",
        .title = "is memory-bound at the DRAM roof",
        .evidence = mproof_kept_text(
            "While it computes it moves %s GB/s, %s of the roof, at %s FLOP/B. Half the bytes "
            "would save the time shown.",
            mproof_rounded(share * dram->roof_gbytes_per_s).text, mproof_percent(share).text,
            mproof_rounded(dram->intensity).text),
        .remedy = "Faster arithmetic will not help. Move fewer bytes: fuse loops, block for "
                  "the cache, or store less precision.",
        .seconds = fmin(share, 1) * kernel->seconds / 2,
    };
    offer(analysis, kernel, advice);
    return true;
}

static bool could_be_vectorised(const struct mproof_code *loop)
{
    return !(loop->iterations < LEAST_TRIPS * loop->entries) && !(loop->irregular_share > 0.5);
}

/* Replaces the guesses in the advice by what the loop's iterations were seen to need. */
static void tell_dependence(const struct mproof_code *loop, struct mproof_advice *advice)
{
    advice->evidence = mproof_kept_text("%s %s", advice->evidence, loop->dependence_note);
    if (!loop->vector_hindrance) {
        advice->title = "cannot be vectorised as it is written";
        advice->remedy = "No flag will help, and omp simd would change its result. Make a loop "
                         "with independent iterations the innermost, or change the algorithm.";
        return;
    }
    advice->title = "is scalar, and can be vectorised";
    advice->remedy =
        mproof_kept_text("%s Build with -O3 -march=native -fopenmp-simd.", loop->vector_hindrance);
    if (loop->vector_speedup > 0)
        advice->evidence = mproof_kept_text("%s With vectors it would be about %.1f times as fast.",
                                            advice->evidence, loop->vector_speedup);
}

/* Every program has some scalar loops, so this one must be twice as large as other findings. */
static void advise_on_scalar_code(struct mproof_analysis *analysis, const struct kernel *kernel)
{
    const struct mproof_dot *dot = kernel->dot;
    const struct mproof_code *loop = kernel->loop;
    double seconds = loop && loop->vector_hindrance && loop->vector_speedup > 0
                         ? kernel->seconds * (1 - 1 / loop->vector_speedup)
                         : mproof_gain_by_widest_vectors(dot, kernel->seconds);
    if (!(dot->vector_share < MPROOF_MOSTLY_SCALAR) || (loop && !could_be_vectorised(loop)) ||
        !mproof_advice_matters(analysis, seconds / 2))
        return;
    struct mproof_advice advice = {
        .kind = "scalar",
        .title = "computes one number at a time",
        .evidence = mproof_kept_text("%s of its FLOPs are scalar. Its roof is %s GFLOP/s, but %s "
                                     "with vectors, and memory leaves room.",
                                     mproof_percent(1 - dot->vector_share).text,
                                     mproof_rounded(dot->peak_gflops).text,
                                     mproof_rounded(dot->top_gflops).text),
        .remedy = "Build with -O3 -march=native, and ask the compiler why the loop stays "
                  "scalar (-fopt-info-vec-missed); restrict or omp simd often helps.",
        .seconds = seconds,
    };
    if (loop && loop->dependence && !loop->has_inner_loops)
        tell_dependence(loop, &advice);
    offer(analysis, kernel, advice);
}

/* The first rule that holds names the root cause; the later ones would only describe its effect. */
static void advise(struct mproof_analysis *analysis, const char *kind, struct kernel kernel)
{
    if (!mproof_advice_matters(analysis, kernel.seconds))
        return;
    kernel.words = mproof_kept_text("%s %s", kind, kernel.dot->name);
    if (!advise_on_wasted_lines(analysis, &kernel) && !advise_on_memory_roof(analysis, &kernel) &&
        !advise_on_gathers(analysis, &kernel))
        advise_on_scalar_code(analysis, &kernel);
}

/* Those of the busiest rank, if it loses as much to I/O, sleep and the kernel as the mean one. */
static double computing_seconds(const struct mproof_balance *balance,
                                const struct mproof_time_split *split)
{
    return balance->useful_seconds.max - mproof_seconds_not_computing(split);
}

/*
 * Judges the phases that have no large phase inside them, and automatic phases only if the program
 * marks none.
 */
static void advise_on_phases(struct mproof_analysis *analysis)
{
    const struct mproof_phase *phases = analysis->phases.rows;
    for (size_t i = 0; i < analysis->phases.count; i++)
        if (phases[i].automatic == phases[0].automatic &&
            phases[i].self_seconds > 0.5 * mproof_own_seconds(&phases[i].dot))
            advise(analysis, "Phase",
                   (struct kernel){&phases[i].dot, .seconds = computing_seconds(
                                                       &phases[i].balance, &phases[i].time_split)});
}

void mproof_advise_on_kernels(struct mproof_analysis *analysis)
{
    for (size_t i = 0; i < analysis->loops.count; i++) {
        const struct mproof_code *loop = &analysis->loops.rows[i];
        if (!mproof_is_reference_blas(analysis, loop))
            advise(analysis, "Loop",
                   (struct kernel){&loop->dot, loop,
                                   .seconds = mproof_code_computing_seconds(analysis, loop)});
    }
    if (analysis->loops.count)
        return;
    size_t findings = analysis->advice.count;
    advise_on_phases(analysis);
    if (analysis->advice.count == findings)
        advise(analysis, "The",
               (struct kernel){&analysis->job.dot,
                               .seconds = computing_seconds(&analysis->job.balance,
                                                            &analysis->job.time_split)});
}
