/*
 * When the bursts are. They follow the wall clock, so that all ranks have them together; otherwise
 * every collective would wait for whichever rank happens to be in the engine.
 */
#pragma once

#include <stdint.h>

struct schedule {
    int level; /* sites of this level or above are counted now */
    int64_t until_ns;
};

/* `unix_ns` is the wall clock, and `elapsed_ns` how long the job has run. */
struct schedule mproof_schedule_at(int64_t unix_ns, int64_t elapsed_ns);
