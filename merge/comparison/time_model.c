/*
 * The measured time is handed out to the resources, the most demanded first. Each gets as long as
 * its demand takes at the rate that real code attains, and that time follows its roof. What is left
 * over follows no roof, only the number of cores. A resource for which no time is left was hidden
 * behind the others, and counts again only if it becomes the bottleneck.
 *
 * The range comes from trying the other plausible answers to each question that one run leaves
 * open.
 */
#include "merge/comparison/time_model.h"

#include <math.h>

/* Roofs are the best of tuned kernels. Loops that are bound by one typically reach this much. */
#define USUALLY_ATTAINED 0.7
#define REPEATABILITY 1.1 /* the factor within which runs, and measured roofs, repeat */

struct assumptions {
    double attained;
    const double *after;
    double faster_core;
    double more_cores;   /* as far as they help the time that follows no roof */
    bool hides_slowdown; /* a resource that gets slower does so behind the rest of the work */
};

static int largest_left(const double *demands, unsigned taken)
{
    int largest = -1;
    for (int resource = 0; resource < MPROOF_RESOURCES; resource++)
        if (!(taken >> resource & 1) && (largest < 0 || demands[resource] > demands[largest]))
            largest = resource;
    return largest;
}

static struct mproof_forecast assume(double seconds, const struct mproof_demands *demands,
                                     struct assumptions that)
{
    struct mproof_forecast parts = {0};
    double left = seconds;
    unsigned taken = 0;
    for (int resource; (resource = largest_left(demands->before, taken)) >= 0;
         taken |= 1U << resource) {
        double before = demands->before[resource], after = that.after[resource];
        if (that.hides_slowdown)
            after = fmin(after, before / demands->more_cores);
        parts.before[resource] = fmin(before / that.attained, left);
        double exposed = before > 0 ? parts.before[resource] / before : (left > 0) / that.attained;
        parts.after[resource] = after * exposed;
        left -= parts.before[resource];
    }
    parts.before[MPROOF_NO_RESOURCE] = left;
    parts.after[MPROOF_NO_RESOURCE] = left / that.more_cores / that.faster_core;

    int bottleneck = largest_left(that.after, 0);
    double attained =
        fmax(that.attained, demands->before[largest_left(demands->before, 0)] / seconds);
    parts.after[bottleneck] +=
        fmax(that.after[bottleneck] / attained - mproof_forecast_sum(parts.after), 0);
    return parts;
}

struct mproof_forecast mproof_forecast(double seconds, const struct mproof_demands *demands)
{
    if (!(seconds > 0))
        return (struct mproof_forecast){0};
    struct mproof_forecast forecast = assume(
        seconds, demands,
        (struct assumptions){USUALLY_ATTAINED, demands->after, 1, demands->more_cores, false});
    forecast.low = forecast.high = mproof_forecast_sum(forecast.after);

    static const double attained[] = {USUALLY_ATTAINED / 2, USUALLY_ATTAINED, 1};
    /* Some of that time, such as setting up, may be spent by every rank, however many there are. */
    const double more_cores[] = {demands->more_cores, sqrt(demands->more_cores)};
    for (int choice = 0; choice < 3 * 16; choice++) {
        struct assumptions that = {
            attained[choice / 16], choice & 1 ? demands->most_after : demands->least_after,
            choice & 2 ? demands->faster_core : 1, more_cores[!!(choice & 4)], choice & 8};
        double other = mproof_forecast_sum(assume(seconds, demands, that).after);
        forecast.low = fmin(forecast.low, other);
        forecast.high = fmax(forecast.high, other);
    }
    forecast.low /= REPEATABILITY;
    forecast.high *= REPEATABILITY;
    return forecast;
}
