/*
 * The main thread's elapsed time is running, queued for a core, or asleep, and the kernel keeps the
 * first two exactly. What falls outside MPI, and what it is spent on, is judged from samples: the
 * rank's own for the running time, and the agent's looks for the sleep.
 */
#include "agent/accounts/split.h"

#include <math.h>

#include "agent/accounts/node.h"

struct totals {
    double running, queued, asleep; /* they add up to the elapsed time */
};

/* What a hypervisor takes from a running thread is in neither account, and would pass for sleep. */
static struct totals totals_of(const struct mproof_part_builder *builder,
                               const struct mproof_part_rank *rank)
{
    const struct mproof_watch *watch = &builder->members[rank->row].watch;
    if (!(watch->covered_ticks > 0))
        return (struct totals){NAN, NAN, NAN};
    /* The last reading of a rank that still runs, or was killed, is a little old. */
    double scale = 1e-9 * (double)rank->total.ticks / watch->covered_ticks;
    double running = scale * watch->sums[MPROOF_ACCOUNT_RUN_NS];
    double queued = scale * watch->sums[MPROOF_ACCOUNT_QUEUED_NS];
    if (!(running >= 0 && queued >= 0))
        return (struct totals){NAN, NAN, NAN};
    double seconds = mproof_part_seconds(builder, rank->total.ticks);
    double rest = fmax(0, seconds - running - queued);
    double stolen = fmin(rest, running * builder->stolen_share);
    return (struct totals){running, fmin(queued + stolen, seconds), rest - stolen};
}

double mproof_split_queued_seconds(const struct mproof_part_builder *builder,
                                   const struct mproof_part_rank *rank)
{
    return totals_of(builder, rank).queued;
}

/* The seconds of sleep outside MPI for each cause. Returns their sum. */
static double divide_sleep(const struct mproof_watch *watch, double asleep,
                           double seconds[MPROOF_SLEEP_CAUSES])
{
    double seen_ticks = 0, outside = 0;
    for (int cause = 0; cause < MPROOF_SLEEP_CAUSES; cause++)
        seen_ticks += (double)watch->asleep_ticks[cause];
    for (int cause = 0; cause < MPROOF_SLEEP_CAUSES; cause++) {
        bool counts = seen_ticks > 0 && cause != MPROOF_ASLEEP_IN_TIMED_CALL;
        seconds[cause] = counts ? asleep * (double)watch->asleep_ticks[cause] / seen_ticks : 0;
        outside += seconds[cause];
    }
    return outside;
}

static void visit_sleeps(const struct mproof_watch *watch, const double *seconds,
                         void (*visit)(const struct mproof_timed_stack *stack, void *argument),
                         void *argument)
{
    double kept_ticks[MPROOF_SLEEP_CAUSES] = {0};
    for (uint32_t i = 0; i < watch->sleep_count; i++)
        kept_ticks[watch->sleeps[i].cause] += (double)watch->sleeps[i].ticks;
    for (const struct mproof_sleep *sleep = watch->sleeps;
         sleep < watch->sleeps + watch->sleep_count; sleep++) {
        struct mproof_stack_frame frames[MPROOF_SLEEP_DEPTH];
        for (int i = 0; i < sleep->depth; i++)
            frames[i] = (struct mproof_stack_frame){mproof_symbols_open(sleep->frames[i].path, 0),
                                                    sleep->frames[i].address};
        struct mproof_timed_stack stack = {
            .frames = frames,
            .depth = sleep->depth,
            .phase = sleep->phase,
            .seconds =
                seconds[sleep->cause] * fmin(1, (double)sleep->ticks / kept_ticks[sleep->cause]),
            .is_asleep = true,
        };
        if ((int)sleep->cause < MPROOF_TIME_KINDS)
            stack.split.of[sleep->cause] = stack.seconds;
        visit(&stack, argument);
    }
}

struct mproof_stored_split
mproof_split_rank(struct mproof_part_builder *builder, const struct mproof_part_rank *rank,
                  void (*visit)(const struct mproof_timed_stack *stack, void *argument),
                  void *argument)
{
    const struct mproof_watch *watch = &builder->members[rank->row].watch;
    struct totals totals = totals_of(builder, rank);
    struct mproof_stored_split split = {0};
    double device = split.of[MPROOF_TIME_DEVICE] =
        mproof_part_seconds(builder, rank->total.device_ticks);
    if (isnan(totals.running)) {
        for (int kind = 0; kind < MPROOF_TIME_DEVICE; kind++)
            split.of[kind] = NAN;
        return split;
    }
    double outside =
        fmax(0, mproof_part_seconds(builder, rank->total.ticks - rank->total.mpi_ticks) - device);
    double sleeps[MPROOF_SLEEP_CAUSES], asleep = divide_sleep(watch, totals.asleep, sleeps);
    double awake = fmax(0, outside - asleep);
    double running = awake * totals.running / fmax(totals.running + totals.queued, 1e-9);

    double scale = asleep > outside - running ? (outside - running) / asleep : 1;
    for (int cause = 0; cause < MPROOF_SLEEP_CAUSES; cause++)
        sleeps[cause] *= scale;
    for (int kind = 0; kind < MPROOF_TIME_KINDS; kind++)
        split.of[kind] += sleeps[kind];
    split.of[MPROOF_TIME_DESCHEDULED] =
        fmax(0, fmin(totals.queued, outside - running - scale * asleep));
    visit_sleeps(watch, sleeps, visit, argument);
    return split;
}
