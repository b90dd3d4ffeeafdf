/*
 * Hardware counters as a source of counts. They are read at phase boundaries, and between those by
 * a thread of their own. PAPI is never loaded here, since some builds of it crash or disturb the
 * process that starts them: mproof-validate has already turned its names into encodings.
 */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>

#include "common/clock.h"
#include "common/log.h"
#include "counters/event_set.h"
#include "wrapper/counters.h"
#include "wrapper/process/threads.h"

enum {
    REFRESH_NS = 50000000,   /* a killed rank loses at most this much */
    STALE_NS = 200000000,    /* counters that stand still for this long are stuck */
    COST_RATIO = 400,        /* optional readings take at most 1/400 of the run */
    REGROUP_READINGS = 1000, /* by then, reading events one by one has cost some milliseconds */
    ATTEMPTS = 5,            /* to open the events while no thread is born */
    STARTUP_NS = 100000000,  /* the running fraction of a shorter time says little */
};

static struct {
    pthread_mutex_t lock;
    const struct mproof_counter_plan *plan;
    struct mproof_event_set set; /* empty once stopped */
    struct mproof_record *record;
    mproof_metric_set offered, wanted;
    int open_error;
    bool said_multiplexed;
    int64_t started_ns, next_reading_ns, last_cost_ns, marked_readings;
    struct mproof_event_sample alive; /* the progress when its count last changed */
    int64_t alive_ns;
} source = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* The calling thread's errno and cancellation state. It must not be cancelled inside a read. */
struct caller {
    int error, cancel_state;
};

static struct caller lock(void)
{
    struct caller caller = {.error = errno};
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &caller.cancel_state);
    pthread_mutex_lock(&source.lock);
    return caller;
}

static void unlock(struct caller caller)
{
    pthread_mutex_unlock(&source.lock);
    pthread_setcancelstate(caller.cancel_state, NULL);
    errno = caller.error;
}

/* New threads inherit events. Older ones, such as a BLAS pool, each need their own. */
struct opening {
    struct mproof_event_set *set;
    bool as_group;
    pid_t last_thread;
    int error;
};

static void add_thread(pid_t thread, void *argument)
{
    struct opening *opening = argument;
    const struct mproof_counter_plan *plan = source.plan;
    struct mproof_event_target target = {thread, -1};
    opening->last_thread = thread;
    if (opening->error)
        return;
    bool added = opening->as_group ? mproof_event_set_add_group(opening->set, &plan->list, target)
                                   : mproof_event_set_add_list(opening->set, &plan->list, target);
    if (!added && errno != ESRCH)
        opening->error = errno;
}

static void remember(pid_t thread, void *last)
{
    *(pid_t *)last = thread;
}

/* The kernel lists threads in the order of their birth. 0 if it does not list them. */
static pid_t youngest_thread(void)
{
    pid_t last = 0;
    mproof_threads_each(remember, &last);
    return last;
}

/*
 * Fills an empty event set. False sets errno. It starts again if a thread is born meanwhile, since
 * there is no telling whether that thread has inherited the events.
 */
static bool add_threads(struct mproof_event_set *set, bool as_group)
{
    struct opening opening = {set, as_group, 0, 0};
    for (int attempt = 0; attempt < ATTEMPTS && !opening.error; attempt++) {
        pid_t youngest = youngest_thread();
        if (!mproof_threads_each(add_thread, &opening))
            opening.error = ENOENT;
        if (!opening.error && opening.last_thread == youngest && youngest_thread() == youngest)
            return true;
        mproof_log(COUNTERS, DEBUG, "threads changed or events failed (errno %d)", opening.error);
        mproof_event_set_close(set);
    }
    errno = opening.error ? opening.error : EAGAIN;
    return false;
}

/*
 * The events are opened before MPI makes its threads, which then inherit them. Each is opened by
 * itself, so that they can take turns if the application uses some of the counters too.
 */
static mproof_metric_set prepare(const struct mproof_node_facts *facts)
{
    const struct mproof_counter_plan *plan = &facts->counters;
    if (!plan->list.count)
        return 0;
    source.plan = plan;
    bool opened = add_threads(&source.set, false);
    source.open_error = opened ? 0 : errno;
    if (opened)
        source.offered = mproof_event_list_metrics(&plan->list) |
                         MPROOF_METRIC_BIT(MPROOF_TOOL_NS) |
                         MPROOF_METRIC_BIT(MPROOF_COUNTER_ENABLED_NS) |
                         MPROOF_METRIC_BIT(MPROOF_COUNTER_RUNNING_NS);
    return source.offered;
}

/*
 * A count that must keep rising: the instructions of all threads, or where those are not counted
 * the time for which the events were enabled.
 */
static struct mproof_event_sample progress(void)
{
    bool has_instructions = false;
    struct mproof_event_sample sum = {0};
    for (size_t i = 0; i < source.set.count; i++) {
        const struct mproof_counter *counter = &source.set.counters[i];
        sum.enabled_ns += counter->last.enabled_ns;
        if (counter->adds & MPROOF_METRIC_BIT(MPROOF_INSTRUCTIONS)) {
            has_instructions = true;
            sum.count += counter->last.count;
            sum.running_ns += counter->last.running_ns;
        }
    }
    sum.count = has_instructions ? sum.count : sum.enabled_ns;
    return sum;
}

/* The thread that reads is counted too, so there is progress even while the rank sleeps. */
static bool is_stale(int64_t now_ns)
{
    struct mproof_event_sample now = progress();
    if (now.enabled_ns != source.alive.enabled_ns)
        source.alive_ns = now_ns;
    source.alive.enabled_ns = now.enabled_ns;
    if (now.count != source.alive.count)
        source.alive = now;
    return now_ns - source.alive_ns >= STALE_NS ||
           now.running_ns - source.alive.running_ns >= STALE_NS;
}

static void drop(const char *fault)
{
    struct mproof_record_counters *counters = &source.record->counters;
    counters->known &= ~source.wanted | MPROOF_METRIC_BIT(MPROOF_TOOL_NS);
    if (counters->flops_source == MPROOF_SOURCE_PAPI)
        counters->flops_source = MPROOF_SOURCE_NONE;
    if (counters->dram_source == MPROOF_SOURCE_CORE)
        counters->dram_source = MPROOF_SOURCE_NONE;

    mproof_counters_note(
        source.record,
        "hardware counters were dropped during the run, so their figures are unknown: %s", fault);
    mproof_event_set_close(&source.set);
}

static void say_if_multiplexed(void)
{
    if (source.said_multiplexed || !mproof_event_set_is_multiplexed(&source.set))
        return;
    source.said_multiplexed = true;
    mproof_record_note(
        source.record,
        source.plan->multiplexed
            ? "hardware counts are estimates, rough for short phases: the CPU has too "
              "few counters, so the events were multiplexed"
            : "hardware counts are estimates, rough for short phases: something else "
              "used the counters too, so the events were multiplexed");
}

static void refresh(bool (*read)(struct mproof_event_set *), int64_t now_ns)
{
    if (!source.set.count)
        return;
    if (!read(&source.set)) {
        drop(source.set.fault);
    } else if (is_stale(now_ns)) {
        drop("the counts went stale");
    } else {
        MPROOF_ASSERT(source.record->counters.thread_count > 0);
        struct mproof_counts *row = &source.record->counters.threads[0].counts;
        mproof_metric_set left = source.wanted & ~MPROOF_METRIC_BIT(MPROOF_TOOL_NS);
        for (; left; left &= left - 1)
            row->of[__builtin_ctzll(left)] = source.set.totals.of[__builtin_ctzll(left)];
    }
}

static void *refresh_periodically(void *unused)
{
    for (bool running = true; running;) {
        nanosleep(&(struct timespec){.tv_nsec = REFRESH_NS}, NULL);
        struct caller caller = lock();
        int64_t now_ns = mproof_clock_ns(CLOCK_MONOTONIC);
        refresh(mproof_event_set_read, now_ns);
        if (now_ns - source.started_ns >= STARTUP_NS)
            say_if_multiplexed();
        running = source.set.count;
        unlock(caller);
    }
    return unused;
}

/* The thread blocks every signal, so that it gets none that is meant for the application. */
static bool start_refresh_thread(void)
{
    sigset_t all, before;
    pthread_t thread;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool started = pthread_create(&thread, NULL, refresh_periodically, NULL) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (started)
        pthread_detach(thread);
    return started;
}

static mproof_metric_set start(struct mproof_record *record, const struct mproof_node_facts *facts,
                               mproof_metric_set wanted)
{
    (void)facts;
    source.record = record;
    return source.wanted = wanted;
}

static void explain(struct mproof_record *record, const struct mproof_counter_plan *plan)
{
    for (int i = 0; i < MPROOF_PLAN_NOTES && *plan->notes[i]; i++)
        mproof_counters_note(record, "%s", plan->notes[i]);
    if (source.open_error)
        mproof_counters_note(record, "the hardware counters could not be opened: %s",
                             strerror(source.open_error));

    mproof_metric_set known = record->counters.known;
    mproof_metric_set writes = MPROOF_METRIC_BIT(MPROOF_DRAM_WRITE_BYTES);
    if (source.wanted & MPROOF_METRIC_BIT(MPROOF_DRAM_READ_BYTES) && *plan->core_misses)
        mproof_counters_note(
            record, "ranks' DRAM bytes are estimated from per-core events, which miss %s%s",
            plan->core_misses,
            known & ~source.wanted & writes ? "; writes come from the cache model"
            : known & writes || plan->has_controllers
                ? ""
                : "; so only reads are known, and no total or intensity");
    if (source.wanted & MPROOF_METRIC_BIT(MPROOF_L3_BYTES) && !plan->has_controllers &&
        !(known & MPROOF_METRIC_BIT(MPROOF_DRAM_READ_BYTES)))
        mproof_counters_note(record,
                             "the roofline is that of L3, and DRAM may bound the job lower: "
                             "this CPU's cores count all that passes beyond L2, but not "
                             "how much of it reaches DRAM; see mproof doctor");
    if (source.wanted & MPROOF_METRIC_BIT(MPROOF_FLOPS) && known & ~source.wanted &&
        source.wanted & MPROOF_TIMING_METRICS)
        mproof_counters_note(record,
                             "cycles and instructions include the software engine's bursts, "
                             "from which cache levels and functions are extrapolated; "
                             "MPROOF_COUNTERS=papi leaves it out");
    if (source.offered & ~known & MPROOF_EXTRA_METRICS)
        mproof_counters_note(record, "the events that were named are unknown, because they would "
                                     "count the software engine's own work; set "
                                     "MPROOF_COUNTERS=papi");
}

/* Reading begins only now, because a fault takes metrics out of those that the record knows. */
static void after_choice(struct mproof_record *record, const struct mproof_node_facts *facts)
{
    explain(record, &facts->counters);
    if (!source.wanted)
        return;
    struct caller caller = lock();
    source.started_ns = source.alive_ns = mproof_clock_ns(CLOCK_MONOTONIC);
    if (start_refresh_thread())
        mproof_event_set_start(&source.set);
    else
        drop("no thread could be started to read them");
    unlock(caller);
}

/*
 * Lone events cost a system call each at every reading. Where marked phases change often, one group
 * that is read in one call takes over. A group counts only while it has all its counters at once.
 */
static void regroup(void)
{
    struct mproof_event_set grouped = {0};
    if (!source.set.count || source.plan->multiplexed ||
        mproof_event_set_is_multiplexed(&source.set) || !add_threads(&grouped, true))
        return;
    /* A child has inherited only the old events, so closing those would lose its work. */
    if (mproof_counters_has_children()) {
        mproof_event_set_close(&grouped);
        return;
    }
    mproof_log(COUNTERS, INFO, "phases change often, so the events are reopened as a group");
    mproof_event_set_read(&source.set);
    grouped.totals = source.set.totals;
    grouped.fault = source.set.fault;
    mproof_event_set_close(&source.set);
    source.set = grouped;
    source.alive = (struct mproof_event_sample){0};
    mproof_event_set_start(&source.set);
}

static bool update(struct mproof_stretch next)
{
    int64_t now_ns = mproof_clock_ns(CLOCK_MONOTONIC);
    if (!next.marked && now_ns < source.next_reading_ns)
        return false;

    struct caller caller = lock();
    if (next.marked && ++source.marked_readings == REGROUP_READINGS)
        regroup();
    refresh(mproof_event_set_read, now_ns);
    /* The last reading delayed the stretch that ends now. The engine adds its own delays too. */
    source.record->counters.threads[0].counts.of[MPROOF_TOOL_NS] += source.last_cost_ns;
    int64_t cost_ns = source.last_cost_ns = mproof_clock_ns(CLOCK_MONOTONIC) - now_ns;
    mproof_log(COUNTERS, TRACE, "read %zu events in %ld ns", source.set.count, cost_ns);
    /* The limit keeps one reading that was preempted from hiding a long stretch. */
    int64_t pause_ns = cost_ns * COST_RATIO;
    source.next_reading_ns = now_ns + (pause_ns < REFRESH_NS ? pause_ns : REFRESH_NS);
    unlock(caller);
    return true;
}

static void stop(bool finalizing)
{
    (void)finalizing;
    struct caller caller = lock();
    if (source.record)
        refresh(mproof_event_set_read_last, mproof_clock_ns(CLOCK_MONOTONIC));
    say_if_multiplexed();
    mproof_event_set_close(&source.set);
    unlock(caller);
}

const struct mproof_counter_source mproof_papi_source = {
    .name = "papi",
    .flops_source = MPROOF_SOURCE_PAPI,
    .dram_source = MPROOF_SOURCE_CORE,
    .pools_threads = true,
    .prepare = prepare,
    .start = start,
    .after_choice = after_choice,
    .update = update,
    .stop = stop,
};
