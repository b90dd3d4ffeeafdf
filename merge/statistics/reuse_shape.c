/*
 * A window sees a reuse only if both uses lie in it. Of the first use of a line it knows just that
 * the distance is at least the data used since it opened. That is censored data, as in the study of
 * lifetimes, and the Kaplan-Meier estimator gives the distribution as far as windows have reached.
 * The rest is taken to be reused after one pass over all the data that the code works on.
 */
#include "merge/statistics/reuse_shape.h"

enum {
    LEAST_AT_RISK = 24 /* accesses that could have shown a distance, for it to count as reached */
};

/* Windows that fall anywhere in a pass see its length at most, and rarely more by accident. */
#define PASS_QUANTILE 0.9
#define FOOTPRINT_QUANTILE 0.99

void mproof_reuses_add(struct mproof_reuses *sum, const struct mproof_reuse_row *row)
{
    int bin = row->distance_bytes < 0x1p60 ? mproof_reuse_bin((uint64_t)row->distance_bytes) : -1;
    double accesses = 0;
    for (int kind = 0; kind < MPROOF_REUSE_KINDS; kind++)
        accesses += row->counts[kind];
    if (bin < 0 || !(accesses > 0 && row->l2_bytes > 0 && row->last_cache_bytes > 0))
        return;
    mproof_add_each(sum->counts[bin], row->counts, MPROOF_REUSE_KINDS);
    sum->accesses += accesses;
    sum->l2_bytes += (row->l2_bytes - sum->l2_bytes) * accesses / sum->accesses;
    sum->last_cache_bytes +=
        (row->last_cache_bytes - sum->last_cache_bytes) * accesses / sum->accesses;
}

static double across_windows(const struct mproof_reuses *reuses, int bin)
{
    return reuses->counts[bin][MPROOF_REUSE_ACROSS_WINDOWS];
}

/*
 * The data of one pass, or infinity if that is not known. Windows have seen only a part of it, and
 * how often they have met each line again tells how large that part is, as in capture and
 * recapture.
 */
static double bytes_of_a_pass(const struct mproof_reuses *reuses, double quantile, double new_lines)
{
    double recaptured = 0, passed = 0;
    for (int bin = 0; bin < MPROOF_SEEN_EARLIER; bin++)
        recaptured += across_windows(reuses, bin);
    if (recaptured < LEAST_AT_RISK)
        return INFINITY;
    int bin = 0;
    while ((passed += across_windows(reuses, bin)) < quantile * recaptured)
        bin++;
    double seen = (double)(mproof_reuse_bytes(bin) + mproof_reuse_bytes(bin + 1)) / 2;
    double captures = (recaptured + across_windows(reuses, MPROOF_SEEN_EARLIER) +
                       across_windows(reuses, MPROOF_NEVER_SEEN)) /
                      new_lines;
    /* With so many captures of each line seen, the part seen solves p = 1 - exp(-captures * p). */
    double part = 1;
    for (int step = 0; step < 100; step++)
        part = 1 - exp(-captures * part);
    return seen / part;
}

double mproof_reuse_footprint(const struct mproof_reuses *all)
{
    return bytes_of_a_pass(all, FOOTPRINT_QUANTILE, across_windows(all, MPROOF_NEVER_SEEN));
}

struct mproof_reuse_shape mproof_reuse_shape(const struct mproof_reuses *reuses, bool of_stores,
                                             double footprint)
{
    int exact = of_stores ? MPROOF_REUSE_STORES : MPROOF_REUSE_LOADS;
    int censored = of_stores ? MPROOF_REUSE_CENSORED_STORES : MPROOF_REUSE_CENSORED_LOADS;
    double at_risk = 0;
    for (int bin = 0; bin < MPROOF_REUSE_BINS; bin++)
        at_risk += reuses->counts[bin][exact] + reuses->counts[bin][censored];

    struct mproof_reuse_shape shape = {{at_risk}, {at_risk}, {at_risk}, {0}};
    double new_lines =
        across_windows(reuses, MPROOF_SEEN_EARLIER) + across_windows(reuses, MPROOF_NEVER_SEEN);
    int pass = mproof_reuse_bin(
        (uint64_t)fmin(fmin(bytes_of_a_pass(reuses, PASS_QUANTILE, new_lines), footprint), 0x1p60));
    for (int bin = 0; bin < MPROOF_REUSE_BINS; bin++) {
        bool is_reached = at_risk >= LEAST_AT_RISK;
        double hits = is_reached ? reuses->counts[bin][exact] : 0;
        double left = hits ? shape.most[bin] * (1 - hits / at_risk) : shape.most[bin];
        shape.most[bin + 1] = left;
        shape.variance[bin + 1] = /* by Greenwood's formula */
            shape.variance[bin] + (hits && hits < at_risk ? hits / at_risk / (at_risk - hits) : 0);
        at_risk -= reuses->counts[bin][exact] + reuses->counts[bin][censored];
        /* Windows have passed through a bin only if they have reached the next. */
        bool is_passed = at_risk >= LEAST_AT_RISK;
        shape.least[bin + 1] = is_passed ? left : 0;
        shape.beyond[bin + 1] = is_passed || bin < pass ? left : 0;
    }
    return shape;
}

double mproof_reuse_at(const double *by_bin, double cache_bytes)
{
    int bin = mproof_reuse_bin((uint64_t)fmin(cache_bytes, 0x1p60));
    if (bin < 0)
        return by_bin[0];
    double from = (double)mproof_reuse_bytes(bin), to = (double)mproof_reuse_bytes(bin + 1);
    return by_bin[bin] +
           (by_bin[bin + 1] - by_bin[bin]) * fmin((cache_bytes - from) / (to - from), 1);
}
