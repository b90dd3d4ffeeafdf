/* Libraries whose threads spin for a while when they have run out of work. */
#ifndef MPROOF_POOLS_H
#define MPROOF_POOLS_H

#include <stdbool.h>
#include <stdint.h>

void mproof_pools_start(void);

/* Whether that explains the CPU time which other threads have used since the caller last worked. */
bool mproof_pools_explain(int64_t cpu_ns, int64_t other_threads);

#endif
