/* Advice on how the program was built and linked. One such fault slows many functions a little. */
#include <fnmatch.h>
#include <string.h>

#include "merge/advice/steps.h"

#define TUNED_SHARE_OF_PEAK 0.5 /* that a tuned BLAS reaches on matrices of a modest size */

/* A function, or the whole job where functions are not known. */
struct work {
    const struct mproof_dot *dot;
    const double *counts;
    double seconds; /* for which its cores compute */
    bool is_tuned;  /* it is in a library that chooses its kernels for the CPU as it starts */
};

/* What one fault costs in all the functions that have it. */
struct fault {
    double seconds; /* at stake */
    double computing_seconds, affected_flops;
    const struct mproof_dot *worst;
    double worst_seconds;
    bool is_worst_tuned;
};

static void add_to_fault(struct fault *fault, struct work work, double affected_flops,
                         double seconds)
{
    if (!(seconds > 0))
        return;
    fault->seconds += seconds;
    fault->computing_seconds += work.seconds;
    fault->affected_flops += affected_flops;
    if (seconds > fault->worst_seconds) {
        fault->worst = work.dot;
        fault->worst_seconds = seconds;
        fault->is_worst_tuned = work.is_tuned;
    }
}

/* Every BLAS may be called libblas.so.3, but its folder or the target of that link tells which. */
static const char *path_of(const struct mproof_analysis *analysis, const char *object)
{
    for (size_t i = 0; object && i < analysis->libraries.count; i++) {
        const struct mproof_library *library = &analysis->libraries.rows[i];
        if (library->path && !strcmp(library->dot.name, object))
            return library->path;
    }
    return object ?: "";
}

static bool is_in_tuned_blas(const struct mproof_analysis *analysis, const struct mproof_code *code)
{
    /* One pattern for these would take glibc's fnmatch longer than all the rest of an analysis. */
    static const char *const names[] = {"openblas", "mkl",  "/blis", "libblis", "armpl",
                                        "libsci",   "essl", "nvpl",  "atlas",   "flexiblas"};
    const char *path = path_of(analysis, code->object);
    for (size_t i = 0; i < sizeof(names) / sizeof(*names); i++)
        if (strcasestr(path, names[i]))
            return true;
    return false;
}

/*
 * A tuned BLAS computes in kernels with names of their own, and only passes through the routines
 * that the standard names. The reference BLAS does all its work in those.
 */
bool mproof_is_reference_blas(const struct mproof_analysis *analysis,
                              const struct mproof_code *code)
{
    const int flags = FNM_EXTMATCH | FNM_CASEFOLD;
    return code->function && code->dot.flops != 0 &&
           !fnmatch("[sdcz]@(gemm|symm|hemm|syrk|herk|syr2k|her2k|trmm|trsm|gemv|ger?([cu]))?(_)",
                    code->function, flags) &&
           !is_in_tuned_blas(analysis, code);
}

static void advise_on_blas(struct mproof_analysis *analysis)
{
    struct fault fault = {0};
    const char *library = NULL;
    for (size_t i = 0; i < analysis->functions.count; i++) {
        const struct mproof_code *code = &analysis->functions.rows[i];
        if (!mproof_is_reference_blas(analysis, code))
            continue;
        const struct mproof_dot *dot = &code->dot;
        /* Without counts or roofs: a tuned library is seldom less than five times as fast. */
        double tuned = dot->flops / 1e9 / (TUNED_SHARE_OF_PEAK * dot->top_gflops);
        tuned = fmax(isnan(tuned) ? dot->seconds / 5 : tuned,
                     mproof_seconds_at_roof(&dot->at[MPROOF_LEVEL_DRAM]));
        add_to_fault(&fault, (struct work){dot, .seconds = dot->seconds}, 0, dot->seconds - tuned);
        library = library ?: code->object;
    }
    if (!fault.worst)
        return;
    double peak_share = fault.worst->gflops / fault.worst->top_gflops;
    struct mproof_advice advice = {
        .kind = "slow_library",
        .subject = library ?: fault.worst->name,
        .title = "The BLAS is the slow reference one",
        .evidence = mproof_kept_text(
            "%s and its kin in %s compute for %s, in plain loops%s.", fault.worst->name,
            library ?: "the program", MPROOF_TIME(fault.computing_seconds),
            isnan(peak_share) ? ""
                              : mproof_kept_text(" at %s of the CPU's widest peak",
                                                 mproof_percent(peak_share).text)),
        .remedy = "Link a tuned BLAS and LAPACK, such as OpenBLAS, BLIS or MKL. ldd shows which "
                  "one the program finds.",
        .seconds = fault.seconds,
    };
    mproof_advice_offer(analysis, advice);
}

static uint32_t widest_vector_bits(const struct mproof_ceilings *roofs)
{
    uint32_t widest = 0;
    for (size_t i = 0; i < roofs->count; i++)
        if (roofs->rows[i].vector_bits != MPROOF_UNSTATED_WIDTH &&
            roofs->rows[i].vector_bits > widest)
            widest = roofs->rows[i].vector_bits;
    return widest;
}

/*
 * In code that is vectorised throughout, the loads, shuffles and comparisons widen too. They are
 * taken to be half of the time that no roof explains.
 */
static double gain_by_widening(struct work work, double flops)
{
    const struct mproof_dot *dot = work.dot;
    double gain = mproof_gain_by_widest_vectors(dot, work.seconds);
    double explained = mproof_arithmetic_seconds(dot, work.seconds);
    for (int level = 0; level < MPROOF_LEVEL_COUNT; level++)
        explained = fmax(explained, mproof_seconds_at_roof(&dot->at[level]));
    if (gain > 0 && flops > 0.9 * dot->flops)
        gain += fmax(work.seconds - explained, 0) / 2 * (1 - dot->peak_gflops / dot->top_gflops);
    return gain;
}

/*
 * Code that is one step short of the widest vectors gains little unless arithmetic is what limits
 * it, and is often built so on purpose. In a tuned library that step is the library's own choice.
 */
static void judge_width(struct fault *fault, struct work work, int width, uint32_t widest_bits)
{
    const struct mproof_dot *dot = work.dot;
    double flops = work.counts[mproof_flops_of_width(MPROOF_DOUBLE, width)] +
                   work.counts[mproof_flops_of_width(MPROOF_SINGLE, width)];
    double roof_share = mproof_arithmetic_seconds(dot, work.seconds) / work.seconds;
    if (flops > dot->flops / 2 &&
        (width == 1 || (roof_share >= MPROOF_NEAR_ROOF && !work.is_tuned)) &&
        mproof_vector_bits(width) < widest_bits)
        add_to_fault(fault, work, flops, gain_by_widening(work, flops));
}

static void offer_narrow_vectors(struct mproof_analysis *analysis, const struct fault *fault,
                                 uint32_t bits, uint32_t widest_bits)
{
    if (!fault->worst || !mproof_advice_matters(analysis, fault->seconds / 2))
        return;
    struct mproof_advice advice = {
        .kind = "narrow_vectors",
        .subject = fault->worst->name,
        .title =
            mproof_kept_text("The code uses %u-bit vectors, but the CPU has %u", bits, widest_bits),
        .evidence = mproof_kept_text(
            "%s of the job's FLOPs are in them, in code that computes for %s. The roof of %s is "
            "%s GFLOP/s, but %s with the widest vectors.",
            mproof_percent(fault->affected_flops / analysis->job.dot.flops).text,
            MPROOF_TIME(fault->computing_seconds), fault->worst->name,
            mproof_rounded(fault->worst->peak_gflops).text,
            mproof_rounded(fault->worst->top_gflops).text),
        .remedy = fault->is_worst_tuned
                      ? "The BLAS does not seem to know this CPU. Use a newer one, or name the "
                        "kernels to use, as with OPENBLAS_CORETYPE."
                      : "Use a build for this CPU: compile with -march=native (for 512 bits also "
                        "-mprefer-vector-width=512), or with the program's own option for SIMD.",
        .seconds = fault->seconds,
    };
    mproof_advice_offer(analysis, advice);
}

/* Masked lanes are counted for each thread, not for each function. */
static void advise_on_masks(struct mproof_analysis *analysis)
{
    const struct mproof_job *job = &analysis->job;
    double share = fmin(mproof_ratio(job->counts[MPROOF_FLOPS_MASKED], job->dot.flops), 1);
    if (!(job->counts[MPROOF_FLOPS_MASKED] > job->dot.flops / 2))
        return;
    struct work work = {&job->dot, .seconds = job->computing_seconds};
    for (size_t i = 0; i < analysis->functions.count; i++) {
        const struct mproof_dot *dot = &analysis->functions.rows[i].dot;
        if (dot->flops > job->dot.flops / 2)
            work = (struct work){dot, .seconds = dot->seconds};
    }
    struct mproof_advice advice = {
        .kind = "narrow_vectors",
        .subject = work.dot->name,
        .title = "Most vector lanes are masked off",
        .evidence = mproof_kept_text(
            "%s of the job's FLOPs are on lanes that are off, so its GFLOP/s flatter it.%s",
            mproof_percent(share).text,
            work.dot == &job->dot ? ""
                                  : mproof_kept_text(" Most FLOPs are in %s.", work.dot->name)),
        .remedy = "Pack the elements that take part together, or make the inner loop longer than "
                  "a vector.",
        .seconds = share * work.seconds,
    };
    mproof_advice_offer(analysis, advice);
}

static void advise_on_vectors(struct mproof_analysis *analysis)
{
    const struct mproof_job *job = &analysis->job;
    uint32_t widest_bits = widest_vector_bits(&job->roofs);
    struct fault narrow[MPROOF_WIDTHS] = {0};
    bool by_function = false;
    for (size_t i = 0; i <= analysis->functions.count; i++) {
        struct work work = {&job->dot, job->counts, job->computing_seconds, false};
        if (i < analysis->functions.count) {
            const struct mproof_code *code = &analysis->functions.rows[i];
            work = (struct work){&code->dot, code->counts,
                                 mproof_code_computing_seconds(analysis, code),
                                 is_in_tuned_blas(analysis, code)};
            by_function |= code->dot.flops > 0;
            if (mproof_is_reference_blas(analysis, code))
                continue;
        } else if (by_function) {
            break;
        }
        for (int width = 1; width < MPROOF_WIDEST; width++)
            judge_width(&narrow[width], work, width, widest_bits);
    }
    for (int width = 1; width < MPROOF_WIDEST; width++)
        offer_narrow_vectors(analysis, &narrow[width], mproof_vector_bits(width), widest_bits);
}

void mproof_advise_on_builds(struct mproof_analysis *analysis)
{
    advise_on_blas(analysis);
    advise_on_vectors(analysis);
    advise_on_masks(analysis);
}
