/* When a node saves while its job runs. It reads no clock: the caller says what time it is. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Times are in seconds, and positive. All zeros but `world_size` is a new schedule. */
struct mproof_schedule {
    double world_size;
    double started, last_save;
    uint64_t saves;
    bool is_wanted_now;
    uint64_t mpi_clocks;
    double stuck_since; /* infinite once the job has been saved in that state */
};

struct mproof_schedule_input {
    double now;
    double save_cpu_seconds[2]; /* of the last save, and of the one before */
    bool is_saving, is_urgent;
    bool all_in_mpi;
    uint64_t mpi_clocks; /* a sum that changes whenever a rank enters or leaves MPI */
};

/* Call it regularly once a rank has left MPI_Init. After true, the caller must start a save. */
bool mproof_schedule_is_due(struct mproof_schedule *schedule, struct mproof_schedule_input input);
