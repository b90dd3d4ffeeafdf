/* How the time of some work changes when its roofs do. */
#pragma once

#include "roofs/roofs.h"

/* What work can wait for: each level of memory, then these. */
enum {
    MPROOF_RESOURCE_PEAK = MPROOF_LEVEL_COUNT,
    MPROOF_RESOURCES,
    MPROOF_NO_RESOURCE = MPROOF_RESOURCES, /* latencies, branches, integers, the system */
};

/* The seconds that the work would take at each roof; 0 where that is not known. */
struct mproof_demands {
    double before[MPROOF_RESOURCES], after[MPROOF_RESOURCES];
    double least_after[MPROOF_RESOURCES], most_after[MPROOF_RESOURCES];
    double more_cores, faster_core; /* factors */
};

/* The mean rank's computing time. Every member adds up over parts of a run. */
struct mproof_forecast {
    double before[MPROOF_RESOURCES + 1]; /* the measured time, by what it follows */
    double after[MPROOF_RESOURCES + 1];
    double low, high; /* of the sum of `after` */
};

struct mproof_forecast mproof_forecast(double seconds, const struct mproof_demands *demands);

static inline double mproof_forecast_sum(const double parts[MPROOF_RESOURCES + 1])
{
    double sum = 0;
    for (int part = 0; part <= MPROOF_RESOURCES; part++)
        sum += parts[part];
    return sum;
}
