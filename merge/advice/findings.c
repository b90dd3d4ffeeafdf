/* The list of findings, ordered by the time at stake. */
#include "merge/advice/steps.h"

#include <string.h>

enum {
    MOST_FINDINGS = 6,
    MOST_OF_A_KIND = 3,
};

#define LEAST_SHARE 0.05
#define LEAST_SECONDS 0.02 /* a few time slices of the scheduler */

bool mproof_advice_matters(const struct mproof_analysis *analysis, double seconds)
{
    return seconds >= LEAST_SECONDS && seconds >= LEAST_SHARE * analysis->job.dot.seconds;
}

void mproof_advice_offer(struct mproof_analysis *analysis, struct mproof_advice advice)
{
    bool is_risk = !strcmp(advice.kind, "memory_use");
    if (!is_risk && !mproof_advice_matters(analysis, advice.seconds))
        return;
    advice.time_share = advice.seconds / analysis->job.dot.seconds; /* as in the time split */

    MPROOF_APPEND(analysis->advice, advice);
    struct mproof_advice *rows = analysis->advice.rows;
    size_t place = analysis->advice.count - 1;
    for (; place && (is_risk || rows[place - 1].seconds < advice.seconds); place--)
        rows[place] = rows[place - 1];
    rows[place] = advice;

    size_t kept = 0, of_its_kind = 0;
    for (size_t i = 0; i < analysis->advice.count && kept < MOST_FINDINGS; i++)
        if (strcmp(rows[i].kind, advice.kind) != 0 || ++of_its_kind <= MOST_OF_A_KIND)
            rows[kept++] = rows[i];
    analysis->advice.count = kept;
}
