/* Advice on time that is neither computing nor MPI, and on memory. */
#include <fnmatch.h>
#include <string.h>

#include "merge/advice/steps.h"

#define SLOWEST_FORMATTING_BYTES_PER_S 1e6
#define TIGHT_MEMORY_SHARE 0.85 /* the system, MPI's buffers and mproof need the rest */

typedef double loss_of_rank(const struct mproof_rank *rank, const struct mproof_rank_row *stored);

/* What the job would save without a loss: that of the ranks which the others wait for. */
static double at_stake(const struct mproof_analysis *analysis, loss_of_rank *loss)
{
    double mean = 0, busiest = 0, busiest_without = 0;
    for (size_t i = 0; i < analysis->ranks.count; i++) {
        const struct mproof_rank *rank = &analysis->ranks.rows[i];
        double lost = fmax(loss(rank, &analysis->profile->ranks.rows[i]), 0);
        mean += lost / (double)analysis->ranks.count;
        busiest = fmax(busiest, rank->useful_seconds);
        busiest_without = fmax(busiest_without, rank->useful_seconds - lost);
    }
    return fmax(mean, busiest - busiest_without);
}

/* Every program reads its input and touches its memory once, so these must be twice as large. */
static void offer(struct mproof_analysis *analysis, enum mproof_time_kind kind,
                  struct mproof_advice advice)
{
    if (!mproof_advice_matters(analysis, advice.seconds / 2))
        return;
    advice.subject = analysis->job.dot.name;
    for (size_t i = 0; i < analysis->time_routines.count; i++) {
        const struct mproof_time_routine *routine = &analysis->time_routines.rows[i];
        if (routine->kind_number != kind)
            continue;
        advice.subject = routine->function ?: routine->name;
        advice.evidence = mproof_kept_text("%s The largest part, %s, is in %s.", advice.evidence,
                                           MPROOF_TIME(routine->seconds), routine->name);
        break;
    }
    mproof_advice_offer(analysis, advice);
}

static double lost_in_files(const struct mproof_rank *rank, const struct mproof_rank_row *stored)
{
    (void)stored;
    return rank->time_split.file_io;
}

/* One rank may write what others have formatted. But if none does, the text is not for a file. */
static double formatting_for_no_file(const struct mproof_analysis *analysis)
{
    const struct mproof_job *job = &analysis->job;
    double seconds = 0;
    for (size_t i = 0; i < analysis->time_routines.count; i++) {
        const struct mproof_time_routine *routine = &analysis->time_routines.rows[i];
        if (routine->kind_number == MPROOF_TIME_FILE_IO && routine->callee &&
            !fnmatch("*@(s?(n)printf|sscanf|strtod|stringstream)*", routine->callee, FNM_EXTMATCH))
            seconds += routine->seconds;
    }
    double bytes = (job->usage.io_read_bytes + job->usage.io_write_bytes) / job->balance.ranks;
    return bytes < SLOWEST_FORMATTING_BYTES_PER_S * seconds ? seconds : 0;
}

static void advise_on_files(struct mproof_analysis *analysis)
{
    const struct mproof_resources *usage = &analysis->job.usage;
    /* mproof's delay falls mostly on code that runs once, as reading does, and is in this time. */
    if (formatting_for_no_file(analysis) > analysis->job.time_split.file_io / 2 ||
        at_stake(analysis, lost_in_files) < analysis->job.dot.tool_seconds)
        return;
    bool reads = usage->io_read_bytes > usage->io_write_bytes;
    struct mproof_advice advice = {
        .kind = "file_io",
        .title = reads ? "Reading files takes long" : "Writing output takes long",
        .evidence = mproof_kept_text("The mean rank spends %s in file I/O, formatting included; "
                                     "the job writes %s and reads %s.",
                                     MPROOF_TIME(analysis->job.time_split.file_io),
                                     mproof_scaled(usage->io_write_bytes, "B").text,
                                     mproof_scaled(usage->io_read_bytes, "B").text),
        .remedy = reads ? "Read each file once, in large pieces and in a binary format."
                        : "Write less often, in large pieces and in a binary format, and do not "
                          "flush or sync at every step.",
        .seconds = at_stake(analysis, lost_in_files),
    };
    offer(analysis, MPROOF_TIME_FILE_IO, advice);
}

/* The first touch of the memory that a program needs cannot be avoided. */
static double lost_in_faults(const struct mproof_rank *rank, const struct mproof_rank_row *stored)
{
    return rank->time_split.page_faults *
           mproof_ratio(stored->repeated_page_faults, stored->page_faults);
}

/* A fault interrupts a store, so samples charge it to the code that made that. */
double mproof_code_computing_seconds(const struct mproof_analysis *analysis,
                                     const struct mproof_code *code)
{
    if (!code->function)
        return code->dot.seconds;
    double in_faults = 0, in_function = 0;
    for (size_t i = 0; i < analysis->time_routines.count; i++) {
        const struct mproof_time_routine *routine = &analysis->time_routines.rows[i];
        const char *name = routine->callee ?: routine->function;
        if (routine->kind_number == MPROOF_TIME_PAGE_FAULTS && name &&
            !strcmp(name, code->function))
            in_faults += routine->seconds;
    }
    for (size_t i = 0; in_faults > 0 && i < analysis->functions.count; i++) {
        const struct mproof_code *function = &analysis->functions.rows[i];
        if (function->function && !strcmp(function->function, code->function))
            in_function += function->dot.seconds;
    }
    return code->dot.seconds * (in_function > 0 ? fmax(1 - in_faults / in_function, 0) : 1);
}

static void advise_on_faults(struct mproof_analysis *analysis)
{
    const struct mproof_job *job = &analysis->job;
    struct mproof_advice advice = {
        .kind = "page_faults",
        .title = "Fresh pages are faulted in again and again",
        .evidence = mproof_kept_text(
            "The job takes %s page faults, though it never holds more than %s. They cost the mean "
            "rank %s.",
            mproof_scaled(job->usage.page_faults, "").text,
            mproof_scaled(job->usage.peak_memory_bytes, "B").text,
            MPROOF_TIME(job->time_split.page_faults)),
        .remedy = "Allocate large arrays once and reuse them. Without changing the code, make "
                  "malloc keep them: MALLOC_MMAP_MAX_=0 MALLOC_TRIM_THRESHOLD_=-1.",
        .seconds = at_stake(analysis, lost_in_faults),
    };
    offer(analysis, MPROOF_TIME_PAGE_FAULTS, advice);
}

/* A main thread that sleeps while others work costs nothing, and idle sleep is imbalance. */
static double lost_asleep(const struct mproof_rank *rank, const struct mproof_rank_row *stored)
{
    (void)stored;
    return mproof_at_most(rank->time_split.blocked - rank->idle_seconds,
                          rank->dot.seconds - rank->busiest_thread_seconds);
}

static void advise_on_sleep(struct mproof_analysis *analysis)
{
    struct mproof_advice advice = {
        .kind = "sleeping",
        .title = "Ranks sleep outside MPI",
        .evidence =
            mproof_kept_text("The mean rank is blocked or asleep for %s, with its core idle.",
                             MPROOF_TIME(analysis->job.time_split.blocked)),
        .remedy = "Shorten or remove the sleep, or do other work until what it waits for is there.",
        .seconds = at_stake(analysis, lost_asleep),
    };
    offer(analysis, MPROOF_TIME_BLOCKED, advice);
}

static void advise_on_memory(struct mproof_analysis *analysis)
{
    const struct mproof_node_summary *node = analysis->job.fullest_node;
    if (!node || node->memory_share < TIGHT_MEMORY_SHARE)
        return;
    struct mproof_advice advice = {
        .kind = "memory_use",
        .subject = node->dot.name,
        .title = mproof_kept_text("Memory is nearly full on %s", node->dot.name),
        .evidence =
            mproof_kept_text("Its ranks peak at %s, %s of the %s that they may use. A little "
                             "more, and the job will swap or be killed.",
                             mproof_scaled(node->usage.peak_memory_bytes, "B").text,
                             mproof_percent(node->memory_share).text,
                             mproof_scaled(node->memory_limit_bytes, "B").text),
        .remedy = "Ask for more memory, or spread the ranks over more nodes.",
        .seconds = NAN,
    };
    mproof_advice_offer(analysis, advice);
}

void mproof_advise_on_time(struct mproof_analysis *analysis)
{
    advise_on_files(analysis);
    advise_on_faults(analysis);
    advise_on_sleep(analysis);
    advise_on_memory(analysis);
}
