/* Visits the ranks in turn, as often as a fixed share of one core allows. */
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "agent/accounts/node.h"
#include "agent/member.h"
#include "common/memory.h"

enum {
    /* The agent takes its time from a rank. A visit is followed by a rest this many times as long,
     */
    REST_AFTER_VISIT = 200,
    /* unless it found a rank asleep, whose core is then free. */
    REST_BESIDE_SLEEPER = 20,
    LONGEST_CREDIT_NS = 40000000, /* rests that were not used bound a run of visits to 0.2 ms */
    /* Readings serve a rank that is killed, which loses this part of its accounts at most. */
    READINGS_IN_RUN = 32,
    SHORTEST_READING_PERIOD_NS = 50000000,
    LONGEST_READING_PERIOD_NS = 500000000,
    NODE_READING_PERIOD_NS = 500000000, /* an energy counter takes a minute or more to wrap */
    QUICK_TICK_MS = 2,
    SLOW_TICK_MS = 100,
};

/* Adds what happened since the last reading, in the share of that time that was not paused. */
static void enter_reading(struct mproof_member *member, const struct mproof_accounts *now)
{
    struct mproof_watch *watch = &member->watch;
    struct mproof_reading total;
    mproof_record_read_total(member->record, now->ticks, &total);
    double passed = (double)now->ticks - (double)watch->last.ticks;
    double recorded = (double)total.ticks - (double)watch->last_recorded_ticks;
    double share = member->record->has_paused ? fmax(0, fmin(recorded / passed, 1)) : 1;

    double faults = watch->sums[MPROOF_ACCOUNT_PAGE_FAULTS];
    for (int i = 0; i < MPROOF_ACCOUNTS; i++)
        watch->sums[i] += now->of[i] < 0 || watch->last.of[i] < 0
                              ? NAN
                              : share * (double)(now->of[i] - watch->last.of[i]);
    /* Each page by which the peak grew needed a first touch. A huge page brings many at once. */
    double new_pages = ((double)now->peak_bytes - (double)watch->last.peak_bytes) / getpagesize();
    watch->repeated_faults +=
        fmax(0, watch->sums[MPROOF_ACCOUNT_PAGE_FAULTS] - faults - fmax(0, new_pages));
    watch->covered_ticks += share * passed;
    watch->peak_bytes = fmax(watch->peak_bytes, (double)now->peak_bytes);
    watch->shared_bytes = fmax(watch->shared_bytes, (double)now->shared_bytes);
    watch->last = *now;
    watch->last_recorded_ticks = total.ticks;
}

/* The main thread by the number that the agent sees; 0 if a PID namespace hides it. */
static pid_t main_thread_of(const struct mproof_member *member)
{
    static int readable = -1;
    if (readable < 0)
        readable = mproof_accounts_are_readable();
    const struct mproof_record *record = member->record;
    if (!readable || member->pid <= 0)
        return 0;
    if (record->main_thread == record->process)
        return member->pid;
    return record->process == member->pid ? record->main_thread : 0;
}

/* A rank that pauses needs many, since a reading is shared out by the time that was recorded. */
static int64_t reading_period_ns(struct mproof_member *member, int64_t now_ns)
{
    struct mproof_watch *watch = &member->watch;
    watch->first_reading_ns = watch->first_reading_ns ?: now_ns;
    int64_t wanted =
        member->record->has_paused ? 0 : (now_ns - watch->first_reading_ns) / READINGS_IN_RUN;
    return MIN(MAX(wanted, SHORTEST_READING_PERIOD_NS), LONGEST_READING_PERIOD_NS);
}

/* Returns whether the rank is asleep. */
static bool visit(struct mproof_member *member, int64_t now_ns)
{
    struct mproof_watch *watch = &member->watch;
    pid_t main_thread = main_thread_of(member);
    if (!main_thread)
        return false;
    int64_t now_ticks = mproof_ticks(), since = watch->looked_ticks;
    watch->looked_ticks = now_ticks;
    enum mproof_sleep_cause cause = MPROOF_AWAKE;
    if (!member->record->is_frozen)
        cause = mproof_watch_look(member, main_thread, mproof_add_difference(0, now_ticks, since));
    if (now_ns >= watch->next_reading_ns) {
        watch->next_reading_ns = now_ns + reading_period_ns(member, now_ns);
        struct mproof_accounts now =
            mproof_accounts_read(member->pid, main_thread, member->record->own_read_bytes);
        if (!watch->last.ticks)
            watch->last = now;
        /* A process that is just ending has given up its memory, and its accounts are closing. */
        else if (now.peak_bytes > 0 && member->record->state == MPROOF_RECORD_RUNNING)
            enter_reading(member, &now);
        mproof_watch_threads(member, main_thread);
    }
    return cause != MPROOF_AWAKE && cause != MPROOF_ASLEEP_FOR_THREADS;
}

/* Takes in the rank's own first and last readings. Returns whether it lies between them. */
static bool is_running(struct mproof_member *member)
{
    struct mproof_watch *watch = &member->watch;
    const struct mproof_record *record = member->record;
    if (watch->is_closed || !mproof_member_has_started(member))
        return false;
    if (!watch->looked_ticks) {
        watch->looked_ticks = record->started_ticks;
        watch->last = record->first_accounts;
    }
    if (record->state == MPROOF_RECORD_RUNNING && !member->died_ticks)
        return true;
    struct mproof_accounts last = record->last_accounts;
    if (last.ticks)
        enter_reading(member, &last);
    watch->is_closed = true;
    return false;
}

static double energy_so_far(struct mproof_node_watch *node)
{
    return node->energy ? mproof_energy_read(node->energy) : 0;
}

static void find_memory_limit(struct mproof_node_watch *node, const struct mproof_members *members)
{
    pid_t *processes = mproof_allocate(members->count, sizeof(*processes));
    for (size_t i = 0; i < members->count; i++)
        processes[i] = members->rows[i].pid;
    node->memory_limit_bytes = mproof_node_memory_limit("", processes, members->count);
    node->limited_members = members->count;
    free(processes);
}

/* The node's figures run from the last tick before any rank starts to the first after all end. */
static void watch_node(struct mproof_node_watch *node, const struct mproof_members *members,
                       int64_t now_ns)
{
    size_t started = 0, running = 0;
    for (size_t i = 0; i < members->count; i++) {
        running += is_running(&members->rows[i]);
        started += members->rows[i].watch.looked_ticks != 0;
    }
    if (members->count > node->limited_members)
        find_memory_limit(node, members);
    if (!node->has_begun) {
        node->energy = mproof_energy_open("");
        mproof_node_read_steal(&node->first_busy, &node->first_stolen);
    }
    if (!started || !node->has_begun) {
        node->has_begun = true;
        node->first_joules = energy_so_far(node);
        node->first_agent_ns = mproof_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    } else if (running ? now_ns >= node->next_reading_ns : node->ended_members < started) {
        node->next_reading_ns = now_ns + NODE_READING_PERIOD_NS;
        node->ended_members = started - running;
        node->joules = energy_so_far(node) - node->first_joules;
        node->agent_ns = (double)(mproof_clock_ns(CLOCK_PROCESS_CPUTIME_ID) - node->first_agent_ns);
        node->cpus = mproof_watch_count_cpus(members);
    }
}

int mproof_watch_members(struct mproof_node_watch *node, struct mproof_members *members)
{
    int64_t now_ns = mproof_clock_ns(CLOCK_MONOTONIC);
    watch_node(node, members, now_ns);
    bool saw_sleeper = false;
    if (node->due_ns < now_ns - LONGEST_CREDIT_NS)
        node->due_ns = now_ns - LONGEST_CREDIT_NS;
    for (size_t turns = members->count; turns && node->due_ns <= now_ns; turns--) {
        struct mproof_member *member = &members->rows[node->next_member++ % members->count];
        if (!is_running(member))
            continue;
        int64_t began_ns = mproof_clock_ns(CLOCK_THREAD_CPUTIME_ID);
        bool sleeps = visit(member, now_ns);
        node->due_ns += (mproof_clock_ns(CLOCK_THREAD_CPUTIME_ID) - began_ns) *
                        (sleeps ? REST_BESIDE_SLEEPER : REST_AFTER_VISIT);
        saw_sleeper |= sleeps;
    }
    /* Uneven ticks cannot fall into step with a program that sleeps at regular times. */
    return saw_sleeper ? QUICK_TICK_MS + (int)(now_ns / 1000 % 7) : SLOW_TICK_MS;
}
