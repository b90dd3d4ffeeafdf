/* Chooses the polls to time, and splits the rest of a polling loop into work and waiting. */
#include "wrapper/rank/polls.h"

#include <sys/param.h>
#include <sys/resource.h>

#include "common/hash.h"

enum {
    PARTS = 256,      /* of a tick, in the running means */
    MEMORY = 8,       /* of the running means, in samples */
    RAPID_PER_US = 2, /* at this rate of polls, reading the clock for each costs too much */
    SLOW_US = 2,      /* a poll or gap that takes longer is not part of a rapid loop */
    TIMED_AT_FIRST = 24,
    TIMED_IN_A_ROW = 3,
    FEWEST_SKIPS = 128, /* up to twice that, at random, so as not to fall in step with a loop */
    GAPS_PER_SAMPLE = FEWEST_SKIPS * 3 / 2 / (TIMED_IN_A_ROW - 1),
    LARGE_BYTES = 256 << 10,
    LONGEST_FIND_US = 4, /* what an untimed poll that finds something is taken to last at most */

    /* Work that an otherwise idle loop does now and then lies between these two lengths. */
    OCCASIONAL_IDLE_GAPS = 4,
    OCCASIONAL_US = 10,

    /*
     * If untimed polls take unusually long, the excess is guessed to be work between them. To keep
     * such guesses to a small part of the run, all polls are then timed for this many times as
     * long. Interrupts cause excesses too, so the first TOLERATED_US of that are waived.
     */
    TIMED_PER_GUESSED = 16,
    TOLERATED_US = 8000,
    LONGEST_TIMING_US = 200000,

    USAGE_INTERVAL_US = 500,
    SHORTEST_PREEMPTION_US = 100,
    RECENT_US = 1000,
};

static void add_sample(int64_t *mean, int64_t ticks)
{
    *mean += (ticks * PARTS - *mean) / MEMORY;
}

static int64_t scale(int64_t value, int64_t numerator, int64_t denominator)
{
    return denominator > 0 ? (int64_t)((__int128)value * numerator / denominator) : 0;
}

/* The work in a mean gap, in PARTS. */
static int64_t mean_work(const struct mproof_polls *polls, const struct mproof_poll_costs *costs)
{
    return MAX(polls->gaps - costs->idle_gap * PARTS, 0);
}

static struct mproof_usage read_usage(int64_t now_ticks)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_THREAD, &usage);
    int64_t cpu_ns = mproof_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    return (struct mproof_usage){now_ticks, cpu_ns, usage.ru_nvcsw};
}

/*
 * For how much of the last `ticks` a rapid loop was without its core. The kernel tells that only
 * for the time since the usage was last read, and only if the thread has not slept of its own will.
 */
static int64_t measure_preemption(struct mproof_polls *polls, const struct mproof_poll_costs *costs,
                                  int64_t now_ticks, int64_t ticks)
{
    if (ticks < SHORTEST_PREEMPTION_US * costs->ticks_per_us)
        return 0;
    struct mproof_usage before = polls->usage;
    polls->usage.ticks = 0; /* so that this delay is not put down to a later one */
    if (polls->rapid < TIMED_AT_FIRST ||
        (now_ticks - ticks - before.ticks) / 2 > USAGE_INTERVAL_US * costs->ticks_per_us)
        return 0;
    polls->usage = read_usage(now_ticks);
    int64_t cpu_ticks = scale(polls->usage.cpu_ns - before.cpu_ns, costs->ticks_per_us, 1000);
    int64_t lost_ticks = now_ticks - before.ticks - cpu_ticks;
    return polls->usage.sleeps == before.sleeps ? MAX(MIN(lost_ticks, ticks), 0) : 0;
}

/*
 * Notes `ticks` on the core, of which `work_ticks` were work. Returns the work in
 * `preempted_ticks`, which are split as the loop's recent time on the core was.
 */
static int64_t split_preemption(struct mproof_polls *polls, const struct mproof_poll_costs *costs,
                                int64_t ticks, int64_t work_ticks, int64_t preempted_ticks)
{
    polls->recent_ticks += ticks;
    polls->recent_work_ticks += work_ticks;
    int64_t kept_ticks = RECENT_US * costs->ticks_per_us;
    if (!preempted_ticks && polls->recent_ticks < 2 * kept_ticks)
        return 0;
    int64_t lost_work = scale(preempted_ticks, polls->recent_work_ticks, polls->recent_ticks);
    kept_ticks = MIN(kept_ticks, polls->recent_ticks);
    polls->recent_work_ticks = scale(kept_ticks, polls->recent_work_ticks, polls->recent_ticks);
    polls->recent_ticks = kept_ticks;
    return lost_work;
}

void mproof_polls_plan(struct mproof_polls *polls, const struct mproof_poll_costs *costs,
                       int64_t entered_ticks, int64_t pending_bytes)
{
    bool may_sample = entered_ticks >= polls->time_all_until_ticks;
    polls->in_order = may_sample || mean_work(polls, costs);
    polls->review_ticks = entered_ticks + SLOW_US * costs->ticks_per_us;
    if (polls->rapid < TIMED_AT_FIRST)
        polls->period = (polls->lengths + polls->gaps) * 9 / 8;
    if (++polls->rapid < TIMED_AT_FIRST + TIMED_IN_A_ROW)
        return;
    polls->rapid = TIMED_AT_FIRST;
    polls->review_ticks =
        MIN(polls->review_ticks, polls->usage.ticks + USAGE_INTERVAL_US * costs->ticks_per_us);
    bool is_rapid = (polls->lengths + polls->gaps) * RAPID_PER_US < costs->ticks_per_us * PARTS;
    polls->is_sampling = may_sample && is_rapid && pending_bytes < LARGE_BYTES;
    if (polls->is_sampling)
        polls->skips = FEWEST_SKIPS + (int)(mproof_hash_word(++polls->draws) % FEWEST_SKIPS);
}

int64_t mproof_polls_review(struct mproof_polls *polls, const struct mproof_poll_costs *costs)
{
    int64_t ticks = polls->length_ticks;
    if (ticks <= SLOW_US * costs->ticks_per_us) {
        polls->usage = read_usage(polls->ended_ticks);
        return 0;
    }
    int64_t preempted = measure_preemption(polls, costs, polls->ended_ticks, ticks);
    polls->length_ticks = polls->rapid = polls->skips = 0;
    return split_preemption(polls, costs, ticks - preempted, 0, preempted);
}

/* How long the untimed polls should have taken at most, with the gaps before and after them. */
static int64_t usual_ticks(const struct mproof_polls *polls)
{
    return (polls->untimed + 1) * polls->period / PARTS;
}

static void time_all_polls(struct mproof_polls *polls, const struct mproof_poll_costs *costs,
                           int64_t guessed_ticks)
{
    int64_t earliest = polls->ended_ticks - TOLERATED_US * costs->ticks_per_us;
    polls->time_all_until_ticks =
        MIN(MAX(polls->time_all_until_ticks, earliest) + TIMED_PER_GUESSED * guessed_ticks,
            polls->ended_ticks + LONGEST_TIMING_US * costs->ticks_per_us);
}

static int64_t work_among_untimed(struct mproof_polls *polls, const struct mproof_poll_costs *costs,
                                  int64_t ticks)
{
    int64_t gaps = polls->untimed + 1, usual = usual_ticks(polls), excess = MAX(ticks - usual, 0);
    polls->period = MIN(polls->period * 17 / 16, ticks * PARTS / gaps * 9 / 8);
    if (excess > usual)
        time_all_polls(polls, costs, excess);
    int64_t work = mean_work(polls, costs);
    if (!work)
        return excess;
    /* With no clock between them, work and polls overlap. Both then shrink in proportion. */
    int64_t poll = MAX(polls->lengths - costs->idle_gap * PARTS, PARTS);
    return excess + MIN(work * gaps / PARTS, scale(ticks - excess, work, work + poll));
}

static int64_t work_in_gap(struct mproof_polls *polls, const struct mproof_poll_costs *costs,
                           int64_t ticks)
{
    if (polls->rapid >= TIMED_AT_FIRST && !mean_work(polls, costs) &&
        ticks > OCCASIONAL_IDLE_GAPS * costs->idle_gap &&
        ticks < OCCASIONAL_US * costs->ticks_per_us) {
        /* A sample sees too little of such work to measure it. */
        time_all_polls(polls, costs, ticks * (polls->is_sampling ? GAPS_PER_SAMPLE : 1));
    } else if (ticks > SLOW_US * costs->ticks_per_us) {
        polls->rapid = 0;
    } else {
        /* A clock may step by as much as a gap lasts, so only the mean says if there is work. */
        add_sample(&polls->gaps, ticks);
        if (!mean_work(polls, costs))
            return 0;
    }
    return MAX(ticks - costs->idle_gap, 0);
}

int64_t mproof_polls_settle(struct mproof_polls *polls, const struct mproof_poll_costs *costs,
                            int64_t now_ticks)
{
    if (polls->rapid)
        add_sample(&polls->lengths, polls->length_ticks);
    int64_t ticks = MAX(now_ticks - polls->ended_ticks, 0);
    int64_t unexplained = ticks - (polls->untimed ? usual_ticks(polls) : costs->idle_gap);
    int64_t preempted = measure_preemption(polls, costs, now_ticks, unexplained);
    int64_t on_core = ticks - preempted;
    int64_t work = polls->untimed ? work_among_untimed(polls, costs, on_core)
                                  : work_in_gap(polls, costs, on_core);
    work += split_preemption(polls, costs, on_core + polls->length_ticks, work, preempted);
    polls->ended_ticks = polls->length_ticks = polls->skips = polls->untimed = 0;
    return ticks - work;
}

int64_t mproof_polls_guess_entry(const struct mproof_polls *polls,
                                 const struct mproof_poll_costs *costs, int64_t left_ticks)
{
    int64_t usual = polls->ended_ticks + usual_ticks(polls);
    return MAX(MIN(usual, MAX(left_ticks - polls->lengths / PARTS, polls->ended_ticks)),
               left_ticks - LONGEST_FIND_US * costs->ticks_per_us);
}
