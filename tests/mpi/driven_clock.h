/* Included ahead of every file of test_timing, so that the code under test reads a test's clock. */
#pragma once

#include <sys/resource.h>
#include <time.h>

int driven_clock_gettime(clockid_t clock, struct timespec *time);
int driven_getrusage(int who, struct rusage *usage);
#define clock_gettime driven_clock_gettime
#define getrusage driven_getrusage

#include "common/ticks.h"

int64_t driven_ticks(void);
#define mproof_ticks driven_ticks

/* No software engine runs these tests. */
#include "wrapper/engine/gate.h"
#undef MPROOF_GATE_FRAME
#define MPROOF_GATE_FRAME
