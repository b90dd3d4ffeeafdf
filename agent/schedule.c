/* Saves come soon at first, so that a short job that is killed with its agent leaves something. */
#include "agent/schedule.h"

#include <math.h>

#define FIRST_SAVE_SECONDS 0.25
#define SAVE_INTERVAL_SECONDS 4.0
#define SAVED_RANKS_PER_SECOND 2000.0 /* of the whole job, to spare its file system */
#define SAVE_CPU_SHARE 0.005
#define HUNG_SECONDS 1.0

bool mproof_schedule_is_due(struct mproof_schedule *schedule, struct mproof_schedule_input input)
{
    double now = input.now, size_seconds = schedule->world_size / SAVED_RANKS_PER_SECOND;
    if (!schedule->started) {
        schedule->started = schedule->stuck_since = now;
        schedule->next_save = now + FIRST_SAVE_SECONDS;
    }
    if (input.mpi_clocks != schedule->mpi_clocks || !input.all_in_mpi)
        schedule->stuck_since = now;
    schedule->mpi_clocks = input.mpi_clocks;
    /* While all ranks are stuck in MPI, a save delays none of them, however much it costs. */
    bool has_just_hung = now >= schedule->stuck_since + HUNG_SECONDS + size_seconds;
    if (has_just_hung)
        schedule->stuck_since = INFINITY;
    if (has_just_hung || input.is_urgent)
        schedule->next_save = now;
    if (now < schedule->next_save || input.is_saving)
        return false;
    double wanted = fmin(now - schedule->started, SAVE_INTERVAL_SECONDS);
    schedule->next_save =
        now + fmax(wanted, input.save_cpu_seconds / SAVE_CPU_SHARE) + size_seconds;
    return true;
}
