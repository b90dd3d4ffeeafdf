/* Runs known work under a set of events, and compares. */
#include "counters/validate/check.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/memory.h"
#include "common/text.h"
#include "counters/boxes.h"

static const double TOLERANCE[MPROOF_PURPOSE_COUNT] = {
    [MPROOF_FOR_FLOPS] = 0.02, [MPROOF_FOR_CORE_TRAFFIC] = 0.25, [MPROOF_FOR_MEMORY] = 0.15};

enum {
    MEMORY_ATTEMPTS = 3, /* the controllers also see whatever else the node does */
    IDLE_NS = 10000000,
    FIT_NS = 200000,
};

struct trial {
    const struct mproof_known_kernels *kernels;
    struct mproof_papi *papi;
    const struct mproof_recipe_set *set;
    enum mproof_purpose purpose;
    double counts[MPROOF_MOST_KNOWN_KERNELS][MPROOF_METRIC_COUNT];
    struct mproof_verdict verdict;
};

static struct mproof_event_target this_thread(void)
{
    return (struct mproof_event_target){getpid(), -1};
}

static bool has_met_other_users;

bool mproof_check_has_met_other_users(void)
{
    return has_met_other_users;
}

/* The kernel takes a group that would fit if nobody else counted. Its watchdog always does. */
static bool would_fit_alone(struct mproof_event_list list)
{
    if (*mproof_text_line("/proc/sys/kernel", "nmi_watchdog", "").text == '1' &&
        list.count < MPROOF_LIST_EVENTS)
        list.events[list.count++] = mproof_cycles_event;
    struct mproof_event_set group = {0};
    bool fits = mproof_event_set_add_group(&group, &list, this_thread());
    mproof_event_set_close(&group);
    return fits;
}

enum mproof_fit mproof_check_fit(const struct mproof_event_list *list)
{
    struct mproof_event_set event_set = {0};
    enum mproof_fit fit = MPROOF_FIT_REFUSED;
    if (mproof_event_set_add_list(&event_set, list, this_thread())) {
        mproof_event_set_start(&event_set);
        for (int64_t until_ns = mproof_clock_ns(CLOCK_THREAD_CPUTIME_ID) + FIT_NS;
             mproof_clock_ns(CLOCK_THREAD_CPUTIME_ID) < until_ns;)
            continue;
        fit = mproof_event_set_read(&event_set) ? MPROOF_FIT_WHOLE : MPROOF_FIT_MULTIPLEXED;
        for (size_t i = 0; i < event_set.count; i++)
            if (event_set.counters[i].last.running_ns <
                event_set.counters[i].last.enabled_ns / 10 * 9)
                fit = MPROOF_FIT_MULTIPLEXED;
    }
    mproof_event_set_close(&event_set);
    has_met_other_users |= fit == MPROOF_FIT_MULTIPLEXED && would_fit_alone(*list);
    return fit;
}

static bool applies(const struct trial *trial, const struct mproof_known_kernel *known)
{
    if (known->in_hbm && !mproof_event_list_counts(&trial->set->list, MPROOF_HBM_READ_BYTES))
        return false;
    return (known->flops > 0) == (trial->purpose == MPROOF_FOR_FLOPS);
}

/* Adds what one run of `known` counts, or with NULL a short sleep. Returns how long that took. */
static double add_run(struct mproof_event_set *event_set, const struct mproof_known_kernel *known,
                      double *counts)
{
    mproof_event_set_read(event_set);
    struct mproof_counts before = event_set->totals;
    int64_t began_ns = mproof_clock_ns(CLOCK_MONOTONIC);
    if (known)
        mproof_known_kernel_run(known);
    else
        nanosleep(&(struct timespec){.tv_nsec = IDLE_NS}, NULL);
    int64_t elapsed_ns = mproof_clock_ns(CLOCK_MONOTONIC) - began_ns;
    mproof_event_set_read(event_set);
    for (int metric = 0; metric < MPROOF_METRIC_COUNT; metric++)
        counts[metric] += (double)(event_set->totals.of[metric] - before.of[metric]);
    return (double)elapsed_ns;
}

/* A stream is spread evenly over the channels of its NUMA node; the rest see only background. */
static uint32_t count_live(const struct mproof_event_set *event_set, const int64_t *before,
                           enum mproof_metric reads)
{
    int64_t most = 0;
    for (size_t i = 0; i < event_set->count; i++)
        if (event_set->counters[i].adds & MPROOF_METRIC_BIT(reads))
            most = MAX(most, event_set->counters[i].count - before[i]);
    uint32_t live = 0;
    for (size_t i = 0; i < event_set->count; i++)
        if (event_set->counters[i].adds & MPROOF_METRIC_BIT(reads))
            live += event_set->counters[i].count - before[i] > most / 2;
    return live;
}

static void add_run_less_background(struct trial *trial, struct mproof_event_set *event_set,
                                    size_t row)
{
    const struct mproof_known_kernel *known = &trial->kernels->rows[row];
    double idle[MPROOF_METRIC_COUNT] = {0}, idle_ns = add_run(event_set, NULL, idle);
    int64_t *before = mproof_allocate(event_set->count, sizeof(*before));
    for (size_t i = 0; i < event_set->count; i++)
        before[i] = event_set->counters[i].count;
    double busy_ns = add_run(event_set, known, trial->counts[row]);
    for (int metric = 0; metric < MPROOF_METRIC_COUNT; metric++)
        trial->counts[row][metric] -= idle[metric] * busy_ns / idle_ns;

    /* Where HBM is a cache, it is what serves ordinary memory. */
    int kind =
        trial->counts[row][MPROOF_HBM_READ_BYTES] > trial->counts[row][MPROOF_DRAM_READ_BYTES];
    trial->verdict.live_channels[kind] = count_live(event_set, before, mproof_memory_reads[kind]);
    free(before);
}

static void measure(struct trial *trial, const struct mproof_event_list *events)
{
    struct mproof_event_set event_set = {0};
    bool on_boxes = trial->purpose == MPROOF_FOR_MEMORY;
    if (on_boxes ? mproof_event_set_add_boxes(&event_set, events)
                 : mproof_event_set_add_list(&event_set, events, this_thread())) {
        mproof_event_set_start(&event_set);
        for (size_t row = 0; row < trial->kernels->count; row++) {
            if (!applies(trial, &trial->kernels->rows[row]))
                continue;
            if (on_boxes)
                add_run_less_background(trial, &event_set, row);
            else
                add_run(&event_set, &trial->kernels->rows[row], trial->counts[row]);
        }
        if (!mproof_event_set_read_last(&event_set))
            snprintf(trial->verdict.failure, sizeof(trial->verdict.failure), "%s", event_set.fault);
    } else {
        trial->verdict.open_error = errno;
        snprintf(trial->verdict.failure, sizeof(trial->verdict.failure),
                 "an event could not be opened (%s)", strerror(errno));
    }
    mproof_event_set_close(&event_set);
}

/*
 * The arithmetic kernels are too short to multiplex, so if the events do not fit together the
 * kernels are run once for each event.
 */
static void measure_in_turns(struct trial *trial)
{
    const struct mproof_event_list *list = &trial->set->list;
    memset(trial->counts, 0, sizeof(trial->counts));
    if (trial->purpose == MPROOF_FOR_MEMORY || mproof_check_fit(list) != MPROOF_FIT_MULTIPLEXED) {
        measure(trial, list);
        return;
    }
    for (uint32_t i = 0; i < list->count && !*trial->verdict.failure; i++)
        measure(trial, &(struct mproof_event_list){1, {list->events[i]}});
}

/* The error is relative to `whole`, since a part such as the writes of a load may well be 0. */
static bool is_close(const struct trial *trial, double error, double whole)
{
    return fabs(error) <= TOLERANCE[trial->purpose] * whole;
}

static void list_check(struct trial *trial, const struct mproof_known_kernel *known,
                       const char *metric, double expected, double counted)
{
    json_array_append_new(trial->verdict.checks,
                          mproof_check_row(known->name, metric, expected, counted));
}

static void compare(struct trial *trial, const struct mproof_known_kernel *known,
                    const char *metric, double expected, double counted, double whole)
{
    struct mproof_verdict *verdict = &trial->verdict;
    list_check(trial, known, metric, expected, counted);
    if (!is_close(trial, counted - expected, whole) && !*verdict->failure)
        snprintf(verdict->failure, sizeof(verdict->failure),
                 "it counted %s %+.0f%% off on the known kernel \"%s\"", metric,
                 100 * (counted - expected) / whole, known->name);
}

/* Per-core events may get reads right and writes wrong, and their reads are then still of use. */
static void judge_writes(struct trial *trial, const struct mproof_known_kernel *known,
                         double writes)
{
    if (trial->purpose == MPROOF_FOR_MEMORY) {
        compare(trial, known, "bytes written", known->written_bytes, writes, known->read_bytes);
        return;
    }
    list_check(trial, known, "bytes written", known->written_bytes, writes);
    trial->verdict.misses_writes |=
        !is_close(trial, writes - known->written_bytes, known->read_bytes);
}

/* An L3 that is filled with what L2 evicts gets clean lines too, so each line may pass twice. */
static void judge_l3(struct trial *trial, const struct mproof_known_kernel *known, double bytes)
{
    double least = known->read_bytes + known->written_bytes, most = 2 * known->read_bytes;
    double expected = fmin(fmax(bytes, least), most);
    compare(trial, known, "L3 bytes", expected, bytes, expected);
}

static void judge(struct trial *trial, const struct mproof_known_kernel *known,
                  const double *counts)
{
    const struct mproof_event_list *list = &trial->set->list;
    double reads = counts[MPROOF_DRAM_READ_BYTES] + counts[MPROOF_HBM_READ_BYTES];
    double writes = counts[MPROOF_DRAM_WRITE_BYTES] + counts[MPROOF_HBM_WRITE_BYTES];
    double both = known->read_bytes + known->written_bytes;
    if (trial->purpose == MPROOF_FOR_FLOPS) {
        compare(trial, known, "FLOPs", known->flops, counts[MPROOF_FLOPS], known->flops);
        if (mproof_event_list_counts(list, MPROOF_FLOPS_DP))
            compare(trial, known, "DP FLOPs",
                    known->arithmetic.precision_bits == 64 ? known->flops : 0,
                    counts[MPROOF_FLOPS_DP], known->flops);
    } else if (trial->set->undivided) {
        compare(trial, known, "bytes", both, reads + writes, both);
    } else {
        if (mproof_event_list_counts(list, MPROOF_L3_BYTES))
            judge_l3(trial, known, counts[MPROOF_L3_BYTES]);
        if (mproof_event_list_counts(list, MPROOF_DRAM_READ_BYTES))
            compare(trial, known, "bytes read", known->read_bytes, reads, known->read_bytes);
        if (mproof_event_list_counts(list, MPROOF_DRAM_WRITE_BYTES))
            judge_writes(trial, known, writes);
    }
}

static void attempt(struct trial *trial)
{
    json_decref(trial->verdict.checks);
    trial->verdict = (struct mproof_verdict){.checks = json_array()};
    measure_in_turns(trial);
    if (*trial->verdict.failure)
        return;
    for (size_t row = 0; row < trial->kernels->count; row++)
        if (applies(trial, &trial->kernels->rows[row]))
            judge(trial, &trial->kernels->rows[row], trial->counts[row]);
    if (!json_array_size(trial->verdict.checks))
        snprintf(trial->verdict.failure, sizeof(trial->verdict.failure),
                 "there was too little free memory to check it");
}

struct mproof_verdict mproof_check_answers(const struct mproof_recipe_set *set,
                                           enum mproof_purpose purpose)
{
    struct trial trial = {.kernels = mproof_known_kernels(), .set = set, .purpose = purpose};
    int attempts = purpose == MPROOF_FOR_MEMORY ? MEMORY_ATTEMPTS : 1;
    do
        attempt(&trial);
    while (--attempts && *trial.verdict.failure && !trial.verdict.open_error);
    return trial.verdict;
}
