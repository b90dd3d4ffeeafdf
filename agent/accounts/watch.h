/*
 * The agent follows each rank through /proc. That needs no counter and no privilege, runs no code
 * in the rank, and still works when the rank hangs. The kernel's accounts give exact totals; looks
 * at the main thread tell what it waits for while it sleeps.
 */
#pragma once

#include <hwloc.h>

#include "common/record.h"
#include "profile/profile.h"

struct mproof_member;
struct mproof_members;

/* Why a main thread is asleep. The first are kinds of time, with their numbers. */
enum mproof_sleep_cause {
    MPROOF_ASLEEP_IN_FILE_IO = MPROOF_TIME_FILE_IO,
    MPROOF_ASLEEP_IN_PAGE_FAULT = MPROOF_TIME_PAGE_FAULTS,
    MPROOF_ASLEEP_BLOCKED = MPROOF_TIME_BLOCKED,
    MPROOF_ASLEEP_IN_TIMED_CALL = MPROOF_TIME_KINDS, /* of MPI or of a device */
    MPROOF_ASLEEP_FOR_THREADS, /* while others of the rank run, so the rank is computing */
    MPROOF_SLEEP_CAUSES,
    MPROOF_AWAKE = MPROOF_SLEEP_CAUSES,
};

enum {
    MPROOF_SLEEP_DEPTH = 64,
    MPROOF_SLEEP_PLACES = 256,
};

struct mproof_sleep_frame {
    const char *path; /* of its object; lasts as long as the agent */
    uint64_t address; /* as in that file */
};

/* A call stack in which the main thread was found asleep outside MPI. */
struct mproof_sleep {
    enum mproof_sleep_cause cause;
    uint32_t phase; /* the innermost marked one of the record, or MPROOF_NO_PHASE */
    int depth;      /* 0 where the system does not let the agent see the stack */
    struct mproof_sleep_frame frames[MPROOF_SLEEP_DEPTH]; /* innermost first */
    _Atomic int64_t ticks;                                /* for which those looks stand */
};

/* What is known of one rank. All zeros is a rank that has not been seen yet. */
struct mproof_watch {
    /* Sums over the recorded time, which leaves out pauses. NaN if the kernel does not say. */
    double sums[MPROOF_ACCOUNTS];
    double repeated_faults; /* those that came while the rank's peak memory did not grow */
    double covered_ticks;   /* the time that the sums stand for; 0 if there are none */
    double peak_bytes, shared_bytes;

    int64_t asleep_ticks[MPROOF_SLEEP_CAUSES]; /* as the looks found it: use as shares */
    struct mproof_sleep *sleeps;               /* rows are only added, and never move */
    uint32_t sleep_count;

    uint32_t threads;    /* that work; 0 if not known */
    uint32_t cpus;       /* on which those may run */
    double queued_share; /* of the time, for the one of those that waited longest for a core */
    char cpu_list[48];   /* those CPUs, as in "0-3,8" */

    /* The rest is for the agent's main thread alone. */
    struct mproof_accounts last;
    int64_t last_recorded_ticks, looked_ticks, first_reading_ns, next_reading_ns;
    bool is_closed;
    struct mproof_thread_watch *thread_watch;
    struct Dwfl *unwinder;
    int64_t unwinder_expires_ns;
};

/* The same for the node. */
struct mproof_node_watch {
    uint32_t cpus;             /* on which the ranks' working threads may run; 0 if not known */
    double memory_limit_bytes; /* 0 if not known */
    double agent_ns;           /* the agent's own CPU time while ranks ran */
    double first_busy, first_stolen; /* see mproof_node_read_steal */
    struct mproof_energy *energy;
    double joules; /* 0 without that */

    bool has_begun;
    size_t next_member, limited_members, ended_members;
    double first_joules;
    int64_t due_ns, first_agent_ns, next_reading_ns;
};

/* At every tick, and after the last. Returns the milliseconds within which it wants the next. */
int mproof_watch_members(struct mproof_node_watch *node, struct mproof_members *members);

/* threads.c: finds the rank's working threads and their CPUs. */
void mproof_watch_threads(struct mproof_member *member, pid_t main_thread);
uint32_t mproof_watch_count_cpus(const struct mproof_members *members);

/* The letter of a thread's state, as ps shows it; 0 if it has ended. */
char mproof_watch_thread_state(pid_t process, pid_t thread);
bool mproof_watch_other_thread_runs(const struct mproof_member *member, pid_t main_thread);

/* sleeps.c: looks at the main thread once, and lets what it finds stand for `ticks`. */
enum mproof_sleep_cause mproof_watch_look(struct mproof_member *member, pid_t main_thread,
                                          int64_t ticks);

/* stacks.c: the stack of a sleeping thread, from its pc, sp and, unless that is 0, fp. */
int mproof_watch_unwind(struct mproof_member *member, const uint64_t registers[3],
                        struct mproof_sleep_frame frames[MPROOF_SLEEP_DEPTH]);
