/* Standard errors of sampled times. */
#include "merge/tree/sampling.h"

/* A rate with a larger relative standard error would put its dot anywhere. */
#define LARGEST_ERROR 0.2

static double standard_error(const struct mproof_analysis *analysis, double seconds, double runs)
{
    double period = analysis->workspace->sample_seconds;
    return period * sqrt(fmin(seconds / period, runs + 1));
}

/* The largest of n normal values lies less than sqrt(2 ln n) deviations above their mean. */
bool mproof_sampled_excess_is_real(const struct mproof_analysis *analysis, double mean_seconds,
                                   double longest_seconds, double ranks, double runs_of_a_rank)
{
    double error = standard_error(analysis, (mean_seconds + longest_seconds) / 2, runs_of_a_rank);
    return longest_seconds - mean_seconds > (sqrt(2 * log(fmax(ranks, 1))) + 0.5) * error;
}

void mproof_dot_judge_samples(const struct mproof_analysis *analysis, struct mproof_dot *dot,
                              double seconds, double runs)
{
    dot->time_estimated = true;
    /* The whole run's time is exact, so what takes most of it is known well from few samples. */
    double error = standard_error(analysis, seconds, runs) * sqrt(fmax(1 - dot->time_share, 0));
    if (!(analysis->workspace->sample_seconds > 0) ||
        (seconds > 0 && error <= LARGEST_ERROR * seconds))
        return;
    struct mproof_dot timed = *dot;
    *dot = mproof_dot_retimed(timed, NAN);
    dot->seconds = timed.seconds;
    dot->tool_seconds = timed.tool_seconds;
    if (!isnan(dot->flops))
        dot->why_null = "its time rests on too few samples for a rate";
}
