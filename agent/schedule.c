/* Saves come soon at first, so that a short job that is killed with its agent leaves something. */
#include "agent/schedule.h"

#include <math.h>

#define FIRST_SAVE_SECONDS 0.25
#define SAVE_INTERVAL_SECONDS 4.0
#define SAVED_RANKS_PER_SECOND 2000.0 /* of the whole job, to spare its file system */
#define SAVE_CPU_SHARE 0.0025         /* of a core */
#define SLIGHT_CPU_SECONDS 0.005      /* of each save do not count towards that */
#define RECURRING_SHARE 0.5           /* of the first save, in which all libraries are new */
#define HUNG_SECONDS 1.0

static double next_save(const struct mproof_schedule *schedule, struct mproof_schedule_input input)
{
    if (!schedule->saves)
        return schedule->started + FIRST_SAVE_SECONDS;
    /* A save that meets a new library reads its symbols once, so the cheaper of two counts. */
    double cost = schedule->saves > 1 ? fmin(input.save_cpu_seconds[0], input.save_cpu_seconds[1])
                                      : input.save_cpu_seconds[0] * RECURRING_SHARE;
    double wanted = fmin(schedule->last_save - schedule->started, SAVE_INTERVAL_SECONDS);
    return schedule->last_save + fmax(wanted, (cost - SLIGHT_CPU_SECONDS) / SAVE_CPU_SHARE) +
           schedule->world_size / SAVED_RANKS_PER_SECOND;
}

bool mproof_schedule_is_due(struct mproof_schedule *schedule, struct mproof_schedule_input input)
{
    double now = input.now, size_seconds = schedule->world_size / SAVED_RANKS_PER_SECOND;
    if (!schedule->started)
        schedule->started = schedule->stuck_since = now;
    if (input.mpi_clocks != schedule->mpi_clocks || !input.all_in_mpi)
        schedule->stuck_since = now;
    schedule->mpi_clocks = input.mpi_clocks;
    /* While all ranks are stuck in MPI, a save delays none of them, however much it costs. */
    bool has_just_hung = now >= schedule->stuck_since + HUNG_SECONDS + size_seconds;
    if (has_just_hung)
        schedule->stuck_since = INFINITY;
    schedule->is_wanted_now |= has_just_hung || input.is_urgent;
    if (input.is_saving || (!schedule->is_wanted_now && now < next_save(schedule, input)))
        return false;
    schedule->is_wanted_now = false;
    schedule->last_save = now;
    schedule->saves++;
    return true;
}
