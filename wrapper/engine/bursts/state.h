/* What a thread keeps in order to run in bursts. bursts.h works on it. */
#pragma once

#include "wrapper/engine/bursts/boundaries.h"

struct bursts {
    /* Where the running interval began; NULL if it is counted for itself alone. */
    struct boundary *start;
    struct boundary *end;     /* of the last one, while its gate runs */
    int64_t began, mpi_ticks; /* the clock, and the thread's time in MPI, when it began */
    uint32_t phase_changes;   /* the engine's, when it began */
    int level;                /* of the schedule, until `level_until` */
    int64_t level_until, counted_at_level;
    struct extrapolation estimates;

    int64_t spun_ticks;      /* in this interval, as far as samples tell */
    int64_t unsampled_ticks; /* of native intervals that have ended, less what samples stood for */
    bool is_warm;
    bool stays_in_engine; /* it has no timer, or is ending */
    bool is_called_back;  /* it has entered the engine in order to stay there */
    int64_t warm_up_instructions;
    bool is_taken_back;         /* this interval began natively, and is counted since `began` */
    int64_t native_ticks;       /* that it had run by then */
    int64_t delay_ticks_before; /* the thread's whole delay when it began to be counted */
    int64_t last_signal_look;
    struct boundary_table boundaries;
    struct block_store store;
};
