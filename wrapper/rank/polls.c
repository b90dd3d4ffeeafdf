/* Chooses the polls to time, and estimates the others. */
#include "wrapper/rank/polls.h"

#include <sys/param.h>
#include <sys/resource.h>

#include "common/hash.h"

enum {
    PARTS = 256,
    MEMORY = 8,       /* of the running means, in samples */
    RAPID_PER_US = 2, /* polls, with their gaps, from which the clock's cost matters */
    SLOW_US = 2,      /* a poll or gap that is not part of a rapid loop at all */
    TIMED_AT_FIRST = 24,
    TIMED_IN_A_ROW = 3,
    FEWEST_SKIPS = 128, /* up to twice that, at random, so as not to fall in step with a loop */
    LARGE_BYTES = 256 << 10,
    LONGEST_FIND_US = 4,
    OCCASIONAL_GAP = 4, /* times an idle one */
    OCCASIONAL_US = 10, /* at most; longer work stands out from the untimed polls */
    GAPS_PER_SAMPLE = FEWEST_SKIPS * 3 / 2 / (TIMED_IN_A_ROW - 1),
    LONGEST_WARY_US = 200000,
    USAGE_INTERVAL_US = 500,
    PREEMPTION_US = 100, /* at least */
    /*
     * If untimed polls take unusually long, the excess is taken to be work between them. To keep
     * that guess to a small part of the run, it costs so many times as long with all polls timed.
     */
    WARINESS = 16,
    CREDIT_US = 8000, /* of that, which is let off: interrupts cause such excesses too */
};

static void add_sample(int64_t *mean, int64_t ticks)
{
    *mean += (ticks * PARTS - *mean) / MEMORY;
}

static struct mproof_usage read_usage(int64_t now_ticks)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_THREAD, &usage);
    int64_t cpu_ns = mproof_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    return (struct mproof_usage){now_ticks, cpu_ns, usage.ru_nvcsw};
}

/* Whether a rapid loop has just stood still because it lost its core, and did not work or sleep. */
static bool was_preempted(const struct mproof_polls *polls, const struct mproof_poll_costs *costs,
                          int64_t excess_ticks)
{
    if (excess_ticks < PREEMPTION_US * costs->ticks_per_us || polls->rapid < TIMED_AT_FIRST)
        return false;
    int64_t polled_us = (polls->ended_ticks - polls->usage.ticks) / costs->ticks_per_us;
    if (polled_us / 2 > USAGE_INTERVAL_US)
        return false;
    struct mproof_usage now = read_usage(polls->ended_ticks + excess_ticks);
    return now.sleeps == polls->usage.sleeps &&
           (now.cpu_ns - polls->usage.cpu_ns) / 1000 < polled_us + PREEMPTION_US;
}

/* Of some time in the loop. Without the clock between them, work and polls may overlap. */
static int64_t share_of_work(const struct mproof_polls *polls,
                             const struct mproof_poll_costs *costs, int64_t ticks)
{
    int64_t work = MAX(polls->gaps - costs->idle_gap * PARTS, 0);
    int64_t poll = MAX(polls->lengths - costs->idle_gap * PARTS, PARTS);
    return (int64_t)((__int128)ticks * work / (work + poll));
}

void mproof_polls_note(struct mproof_polls *polls, const struct mproof_poll_costs *costs,
                       int64_t entered_ticks, int64_t left_ticks, int64_t pending_bytes)
{
    polls->ended_ticks = left_ticks;
    if (left_ticks - entered_ticks > SLOW_US * costs->ticks_per_us) {
        polls->rapid = 0;
        return;
    }
    polls->in_order =
        left_ticks >= polls->wary_until_ticks || polls->gaps > costs->idle_gap * PARTS;
    add_sample(&polls->lengths, left_ticks - entered_ticks);
    if (polls->rapid < TIMED_AT_FIRST)
        polls->period = polls->lengths + polls->gaps;
    if (++polls->rapid < TIMED_AT_FIRST + TIMED_IN_A_ROW)
        return;
    polls->rapid = TIMED_AT_FIRST;
    if (left_ticks - polls->usage.ticks > USAGE_INTERVAL_US * costs->ticks_per_us)
        polls->usage = read_usage(left_ticks);
    bool is_rapid = (polls->lengths + polls->gaps) * RAPID_PER_US < costs->ticks_per_us * PARTS;
    polls->is_sampling =
        is_rapid && pending_bytes < LARGE_BYTES && left_ticks >= polls->wary_until_ticks;
    if (polls->is_sampling)
        polls->skips = FEWEST_SKIPS + (int)(mproof_hash_word(++polls->draws) % FEWEST_SKIPS);
}

/* How long the untimed polls should have taken at most, with the gaps before and after them. */
static int64_t usual_ticks(const struct mproof_polls *polls)
{
    return (polls->untimed + 1) * polls->period / PARTS;
}

static void grow_wary(struct mproof_polls *polls, const struct mproof_poll_costs *costs,
                      int64_t doubtful_ticks)
{
    int64_t earliest = polls->ended_ticks - CREDIT_US * costs->ticks_per_us;
    polls->wary_until_ticks = MAX(polls->wary_until_ticks, earliest) + WARINESS * doubtful_ticks;
    polls->wary_until_ticks =
        MIN(polls->wary_until_ticks, polls->ended_ticks + LONGEST_WARY_US * costs->ticks_per_us);
}

static int64_t settle_untimed(struct mproof_polls *polls, const struct mproof_poll_costs *costs,
                              int64_t now_ticks)
{
    int64_t ticks = now_ticks - polls->ended_ticks, usual = usual_ticks(polls);
    int64_t gaps = polls->untimed + 1, excess = MAX(ticks - usual, 0);
    if (was_preempted(polls, costs, excess))
        return ticks - share_of_work(polls, costs, ticks);
    polls->period = MIN(polls->period * 17 / 16, ticks * PARTS / gaps * 9 / 8);
    if (excess > usual)
        grow_wary(polls, costs, excess);
    ticks -= excess;
    int64_t work = MAX(polls->gaps - costs->idle_gap * PARTS, 0) * gaps / PARTS;
    return work ? ticks - MIN(work, share_of_work(polls, costs, ticks)) : ticks;
}

static int64_t settle_gap(struct mproof_polls *polls, const struct mproof_poll_costs *costs,
                          int64_t ticks)
{
    if (was_preempted(polls, costs, ticks))
        return ticks - share_of_work(polls, costs, ticks);
    /* Work that an idle loop does now and then is too rare for a sample to measure. */
    if (polls->rapid >= TIMED_AT_FIRST && polls->gaps <= costs->idle_gap * PARTS &&
        ticks > OCCASIONAL_GAP * costs->idle_gap && ticks < OCCASIONAL_US * costs->ticks_per_us) {
        grow_wary(polls, costs, ticks * (polls->is_sampling ? GAPS_PER_SAMPLE : 1));
        return costs->idle_gap;
    }
    if (ticks > SLOW_US * costs->ticks_per_us) {
        polls->rapid = 0;
        return costs->idle_gap;
    }
    /* A clock may step by as much as a gap lasts, so only the mean says whether there is work. */
    add_sample(&polls->gaps, ticks);
    return polls->gaps <= costs->idle_gap * PARTS ? ticks : MIN(ticks, costs->idle_gap);
}

int64_t mproof_polls_settle(struct mproof_polls *polls, const struct mproof_poll_costs *costs,
                            int64_t now_ticks)
{
    int64_t idle_ticks = polls->untimed ? settle_untimed(polls, costs, now_ticks)
                                        : settle_gap(polls, costs, now_ticks - polls->ended_ticks);
    polls->ended_ticks = polls->skips = polls->untimed = 0;
    return MAX(idle_ticks, 0);
}

int64_t mproof_polls_guess_entry(const struct mproof_polls *polls,
                                 const struct mproof_poll_costs *costs, int64_t left_ticks)
{
    int64_t usual = polls->ended_ticks + usual_ticks(polls);
    return MAX(MIN(usual, MAX(left_ticks - polls->lengths / PARTS, polls->ended_ticks)),
               left_ticks - LONGEST_FIND_US * costs->ticks_per_us);
}
