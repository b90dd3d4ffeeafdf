/* Each period has one burst. A higher level's burst begins with the others, and lasts longer. */
#include "wrapper/engine/bursts/schedule.h"

#include "wrapper/engine/bursts/extrapolation.h"

enum {
    /* Powers of two, so that ranks whose periods differ for a moment still share every other. */
    SHORTEST_PERIOD_NS = 1 << 26,
    LONGEST_PERIOD_NS = 1 << 30,
    PERIODS = 32, /* in the run so far, so that a change goes unseen for about 2% of it */
};

struct schedule mproof_schedule_at(int64_t unix_ns, int64_t elapsed_ns)
{
    int64_t period = SHORTEST_PERIOD_NS;
    while (period < LONGEST_PERIOD_NS && 2 * period * PERIODS <= elapsed_ns)
        period *= 2;
    /* The bursts move about within their periods, to stay out of step with periodic programs. */
    int64_t start = unix_ns & -period;
    int64_t burst = start + (int64_t)(mproof_hash_word(start) % (SHORTEST_PERIOD_NS / 2));
    if (unix_ns < burst)
        return (struct schedule){ALWAYS_LEVEL, burst};
    for (int level = 0; level < ALWAYS_LEVEL; level++)
        if (unix_ns < burst + (period >> (ALWAYS_LEVEL - level)))
            return (struct schedule){level, burst + (period >> (ALWAYS_LEVEL - level))};
    return (struct schedule){ALWAYS_LEVEL, start + period};
}
