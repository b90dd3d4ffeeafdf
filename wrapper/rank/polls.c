/* Chooses the polls to time, and estimates the others. */
#include "wrapper/rank/polls.h"

#include <sys/param.h>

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

void mproof_polls_note(struct mproof_polls *polls, const struct mproof_poll_costs *costs,
                       int64_t entered_ticks, int64_t left_ticks, int64_t pending_bytes)
{
    polls->ended_ticks = left_ticks;
    if (left_ticks - entered_ticks > SLOW_US * costs->ticks_per_us) {
        polls->rapid = 0;
        return;
    }
    add_sample(&polls->lengths, left_ticks - entered_ticks);
    if (polls->rapid < TIMED_AT_FIRST)
        polls->period = polls->lengths + polls->gaps;
    if (++polls->rapid < TIMED_AT_FIRST + TIMED_IN_A_ROW)
        return;
    polls->rapid = TIMED_AT_FIRST;
    bool is_rapid = (polls->lengths + polls->gaps) * RAPID_PER_US < costs->ticks_per_us * PARTS;
    if (is_rapid && pending_bytes < LARGE_BYTES && left_ticks >= polls->wary_until_ticks)
        polls->skips = FEWEST_SKIPS + (int)(mproof_hash_word(++polls->draws) % FEWEST_SKIPS);
}

/* How long the untimed polls should have taken at most, with the gaps before and after them. */
static int64_t usual_ticks(const struct mproof_polls *polls)
{
    return (polls->untimed + 1) * polls->period / PARTS;
}

static int64_t settle_untimed(struct mproof_polls *polls, const struct mproof_poll_costs *costs,
                              int64_t now_ticks)
{
    int64_t ticks = now_ticks - polls->ended_ticks, usual = usual_ticks(polls);
    int64_t gaps = polls->untimed + 1;
    polls->period = MIN(polls->period * 17 / 16, ticks * PARTS / gaps * 9 / 8);
    if (ticks > 2 * usual)
        polls->wary_until_ticks =
            WARINESS * (ticks - usual) +
            MAX(polls->wary_until_ticks, now_ticks - CREDIT_US * costs->ticks_per_us);
    ticks = MIN(ticks, usual);

    /* Without the clock between them, work and polls may overlap and so take less than their sum.
     */
    int64_t work = polls->gaps - costs->idle_gap * PARTS;
    int64_t poll = MAX(polls->lengths - costs->idle_gap * PARTS, PARTS);
    return work <= 0 ? ticks : ticks - MIN(work * gaps / PARTS, ticks * work / (work + poll));
}

static int64_t settle_gap(struct mproof_polls *polls, const struct mproof_poll_costs *costs,
                          int64_t ticks)
{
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
