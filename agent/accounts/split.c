/*
 * The main thread's elapsed time is running, queued for a core, or asleep, and the kernel keeps the
 * first two exactly. What falls outside MPI, and what it is spent on, is judged from samples: the
 * rank's own for the running time, and the agent's looks for the sleep.
 */
#include "agent/accounts/split.h"

#include <math.h>
#include <stdlib.h>

#include "common/memory.h"

#define SAMPLE_SECONDS 0.01 /* the longest tick of a kernel */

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
    /* Which of the threads on a core has to wait, and which sleeps meanwhile, is chance. */
    const struct mproof_watch *watch = &builder->members[rank->row].watch;
    double of_main = totals_of(builder, rank).queued;
    double of_any = fmin(watch->queued_share, 1) * mproof_part_seconds(builder, rank->total.ticks);
    return watch->threads > watch->cpus && of_any > of_main ? of_any : of_main;
}

static double ticks_seen_asleep(const struct mproof_watch *watch)
{
    double ticks = 0;
    for (int cause = 0; cause < MPROOF_SLEEP_CAUSES; cause++)
        ticks += (double)watch->asleep_ticks[cause];
    return ticks;
}

/* The seconds of sleep outside MPI for each cause. Returns their sum. */
static double divide_sleep(const struct mproof_watch *watch, double asleep,
                           double seconds[MPROOF_SLEEP_CAUSES])
{
    double seen_ticks = ticks_seen_asleep(watch), outside = 0;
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
        struct mproof_timed_stack stack = {
            .sleep = sleep,
            .phase = sleep->phase,
            .seconds =
                seconds[sleep->cause] * fmin(1, (double)sleep->ticks / kept_ticks[sleep->cause]),
        };
        if ((int)sleep->cause < MPROOF_TIME_KINDS)
            stack.split.of[sleep->cause] = stack.seconds;
        visit(&stack, argument);
    }
}

/* A frame of the main thread, read once, since the rank may still be adding to it. */
struct sample {
    bool is_main, is_outside_mpi, does_io, is_system_call;
    bool is_tool; /* its time is in tool_seconds, which is a part of computing */
    uint16_t phase;
    double ns, kernel_ns;
};

struct samples {
    struct sample *rows;
    uint32_t count;
    double ns, outside_ns;
    double fault_share; /* of the kernel's ticks in samples outside system calls */
};

/*
 * A sample brings the kernel's ticks since the one before. Where samples are rarer than ticks, some
 * of those belong to system calls, so page faults get only what the calls' own samples leave over.
 */
static struct samples read_samples(struct mproof_part_builder *builder,
                                   const struct mproof_part_rank *rank)
{
    struct samples samples = {0};
    const struct mproof_sampled_frame *frames =
        mproof_frames_of(&builder->members[rank->row], &samples.count);
    samples.rows = mproof_allocate(samples.count + MPROOF_FIRST_FRAME, sizeof(*samples.rows));
    samples.rows[MPROOF_MAIN_THREAD_FRAME] =
        (struct sample){.is_main = true, .is_outside_mpi = true};
    mproof_learn_io_functions(builder, rank->record, frames, samples.count);
    double kernel_ns = 0, in_calls_ns = 0, beside_calls_ns = 0;
    for (uint32_t row = MPROOF_FIRST_FRAME; row < samples.count; row++) {
        const struct mproof_sampled_frame *frame = &frames[row];
        uint32_t caller = frame->caller;
        if (caller >= row || !samples.rows[caller].is_main)
            continue;
        struct sample *sample = &samples.rows[row];
        *sample = samples.rows[caller];
        sample->is_outside_mpi = frame->kind != MPROOF_FRAME_GATE && !frame->is_waiting;
        enum mproof_code_role role = frame->place.object || frame->kind == MPROOF_FRAME_PYTHON
                                         ? mproof_name_sampled(builder, rank->record, frame).role
                                         : MPROOF_CODE_OF_PROGRAM;
        sample->does_io |= role == MPROOF_CODE_FOR_IO;
        /* mproof calls the system, but also the program: it starts threads and parallel regions. */
        sample->is_tool =
            role == MPROOF_CODE_OF_TOOL || (sample->is_tool && role == MPROOF_CODE_OF_SYSTEM);
        sample->is_system_call = frame->is_after_syscall;
        sample->phase = frame->phase;
        sample->ns = fmax(0, (double)frame->figures[MPROOF_FRAME_CPU_NS]);
        sample->kernel_ns =
            fmax(0, fmin((double)frame->figures[MPROOF_FRAME_KERNEL_NS], sample->ns));
        samples.ns += sample->ns;
        samples.outside_ns += sample->is_outside_mpi ? sample->ns : 0;
        kernel_ns += sample->kernel_ns;
        in_calls_ns += sample->is_system_call ? sample->ns : 0;
        beside_calls_ns += sample->is_system_call ? 0 : sample->kernel_ns;
    }
    samples.fault_share = fmin(fmax((kernel_ns - in_calls_ns) / beside_calls_ns, 0), 1);
    return samples;
}

/* Shares out the `running` seconds, and with them those without a core, and adds to `split`. */
static void visit_samples(const struct samples *samples, double running,
                          struct mproof_stored_split *split,
                          void (*visit)(const struct mproof_timed_stack *stack, void *argument),
                          void *argument)
{
    for (uint32_t row = MPROOF_FIRST_FRAME; row < samples->count; row++) {
        const struct sample *sample = &samples->rows[row];
        if (!sample->is_outside_mpi || !sample->ns)
            continue;
        double share = sample->ns / samples->outside_ns, seconds = share * running;
        enum mproof_time_kind kind = sample->does_io          ? MPROOF_TIME_FILE_IO
                                     : sample->is_system_call ? MPROOF_TIME_SYSTEM_CALLS
                                                              : MPROOF_TIME_PAGE_FAULTS;
        struct mproof_timed_stack stack = {.row = row, .phase = sample->phase};
        double part = kind == MPROOF_TIME_PAGE_FAULTS
                          ? samples->fault_share * sample->kernel_ns / sample->ns
                          : 1;
        stack.split.of[kind] = sample->is_tool ? 0 : part * seconds;
        stack.split.of[MPROOF_TIME_DESCHEDULED] = share * split->of[MPROOF_TIME_DESCHEDULED];
        stack.seconds = seconds + stack.split.of[MPROOF_TIME_DESCHEDULED];
        split->of[kind] += stack.split.of[kind];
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
    struct samples samples = read_samples(builder, rank);
    struct mproof_stored_split split = {0};
    double device = split.of[MPROOF_TIME_DEVICE] =
        mproof_part_seconds(builder, rank->total.device_ticks);
    double outside =
        fmax(0, mproof_part_seconds(builder, rank->total.ticks - rank->total.mpi_ticks) - device);
    double sleeps[MPROOF_SLEEP_CAUSES], asleep = divide_sleep(watch, totals.asleep, sleeps);

    /* Without samples, a core is taken to be as hard to get outside MPI as inside. */
    bool is_sampled = samples.count && 1e-9 * samples.ns >= totals.running / 2 - 2 * SAMPLE_SECONDS;
    double running = is_sampled && samples.ns > 0 ? totals.running * samples.outside_ns / samples.ns
                                                  : fmax(0, outside - asleep) * totals.running /
                                                        (totals.running + totals.queued);
    double idle = fmax(0, outside - running), slept = asleep;
    /* Sleep between polls looks as if it were outside MPI, but has been counted as waiting in it.
     */
    if (asleep > idle)
        slept = fmax(0, idle - running * totals.queued / totals.running);
    for (int cause = 0; cause < MPROOF_SLEEP_CAUSES && asleep > 0; cause++)
        sleeps[cause] *= slept / asleep;
    for (int kind = 0; kind < MPROOF_TIME_KINDS; kind++)
        split.of[kind] += sleeps[kind];
    double descheduled = split.of[MPROOF_TIME_DESCHEDULED] = fmin(idle - slept, totals.queued);
    /* On a large node, a short run may end before the agent has caught a rank asleep. */
    double unseen = ticks_seen_asleep(watch) > 0 ? 0 : fmin(idle - descheduled, totals.asleep);
    split.of[MPROOF_TIME_BLOCKED] += unseen;

    if (!isnan(totals.running)) {
        visit_sleeps(watch, sleeps, visit, argument);
        visit_samples(&samples, fmax(0, outside - slept - descheduled - unseen), &split, visit,
                      argument);
    }
    free(samples.rows);
    if (!is_sampled)
        split.of[MPROOF_TIME_FILE_IO] = split.of[MPROOF_TIME_SYSTEM_CALLS] =
            split.of[MPROOF_TIME_PAGE_FAULTS] = NAN;
    if (isnan(totals.running))
        split.of[MPROOF_TIME_BLOCKED] = split.of[MPROOF_TIME_DESCHEDULED] = NAN;
    return split;
}
