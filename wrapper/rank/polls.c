/* Chooses the polls to time, and splits the gaps between them into work and waiting. */
#include "wrapper/rank/polls.h"

#include <sys/param.h>
#include <sys/resource.h>

#include "wrapper/recording.h"

enum {
    BRIEF_NS = 2000,
    BARE_GAP_NS = 150, /* until there is a sample, a loop with longer gaps is taken to work */
    /* No sleep is shorter, because of the kernel's timer slack, and none takes this much CPU time.
     */
    SLEEP_NS = 40000,
    HANDLER_NS = 8000,  /* from a sample until its thread goes on */
    SAMPLE_NS = 300000, /* the most that all of a sample takes, with cold caches */
    /* After so many brief gaps in a row, so many polls go untimed. */
    STREAK = 8,
    SKIPS = 256,
};

static int64_t ticks_of(int64_t ns)
{
    return ns / 1000 * mproof_recording.ticks_per_us +
           ns % 1000 * mproof_recording.ticks_per_us / 1000;
}

/* The moment is taken before, since a thread is likely to lose its core in these very calls. */
static struct mproof_usage read_usage(int64_t now_ticks)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_THREAD, &usage);
    int64_t cpu_ns = mproof_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    return (struct mproof_usage){now_ticks, cpu_ns, usage.ru_nvcsw,
                                 usage.ru_inblock + usage.ru_oublock};
}

void mproof_polls_open(struct mproof_polls *polls, int64_t now_ticks, bool may_skip)
{
    polls->brief_ticks = ticks_of(BRIEF_NS);
    if (!polls->streak++)
        polls->streak_began_ticks = now_ticks;
    if (polls->streak > STREAK) {
        int64_t streak_ticks = now_ticks - polls->streak_began_ticks;
        polls->streak = 0;
        if (may_skip && streak_ticks < STREAK * polls->brief_ticks) {
            polls->skips = SKIPS;
            polls->brief_ticks = 2 * streak_ticks * SKIPS / STREAK;
        }
    }
    /* This takes two system calls, so it is done only often enough to place a sleep. */
    if (now_ticks - polls->usage.ticks > ticks_of(4 * SLEEP_NS))
        polls->usage = read_usage(now_ticks);
    polls->ended_ticks = now_ticks;
}

/* Work says something about brief gaps only if the thread soon polled again. */
enum mproof_gaps mproof_polls_seen(const struct mproof_polls *polls, int64_t now_ticks)
{
    int64_t earliest =
        MAX(polls->ended_ticks, now_ticks - polls->brief_ticks - ticks_of(HANDLER_NS));
    if (polls->seen_busy_ticks > MAX(earliest, polls->seen_idle_ticks))
        return MPROOF_GAPS_BUSY;
    if (polls->seen_idle_ticks <= polls->ended_ticks)
        return MPROOF_GAPS_UNSEEN;
    return polls->was_spinning ? MPROOF_GAPS_SPINNING : MPROOF_GAPS_IDLE;
}

int64_t mproof_polls_close(struct mproof_polls *polls, int64_t now_ticks, enum mproof_gaps seen,
                           bool may_sleep)
{
    /* Up to a sample that found it polling, the thread can hardly have done anything else. */
    int64_t idle = MAX(MIN(polls->seen_idle_ticks, now_ticks) - polls->ended_ticks, 0);
    int64_t gap = MAX(now_ticks - polls->ended_ticks, 0) - idle, sleep = ticks_of(SLEEP_NS);
    int64_t brief = MIN(gap, polls->brief_ticks), rest = gap - brief;
    if (polls->brief_ticks == ticks_of(BRIEF_NS) && gap < sleep)
        polls->gap_ticks = gap;
    bool is_busy = seen == MPROOF_GAPS_UNSEEN ? polls->gap_ticks > ticks_of(BARE_GAP_NS)
                                              : seen == MPROOF_GAPS_BUSY;
    bool is_sampled = polls->seen_busy_ticks > polls->ended_ticks;
    polls->ended_ticks = polls->skips = 0;
    if (rest)
        polls->streak = 0;
    int64_t waiting = idle + (is_busy ? 0 : brief);
    if (seen == MPROOF_GAPS_SPINNING && may_sleep && !is_sampled)
        return waiting + rest;
    if (rest < sleep)
        return waiting;

    struct mproof_usage before = polls->usage, now = polls->usage = read_usage(now_ticks);
    int64_t off_core = MIN(now.ticks - before.ticks - ticks_of(now.cpu_ns - before.cpu_ns), rest);
    bool has_run = rest - off_core >= (is_sampled ? ticks_of(SAMPLE_NS) : sleep);
    /* A thread that has lost its core would have gone on with what it was doing. */
    if (now.sleeps == before.sleeps)
        return has_run || is_busy ? waiting : waiting + rest;
    if (!may_sleep || now.blocks_moved != before.blocks_moved)
        return waiting;
    return waiting + (has_run ? MAX(off_core, 0) : rest);
}
