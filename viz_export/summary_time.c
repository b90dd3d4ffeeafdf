/* The sentences of the summary on where the time goes and on what the job used. */
#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#include "viz_export/summary.h"

#define PERCENT(share) mproof_percent(share).text
#define BYTES(bytes) mproof_scaled(bytes, "B").text

#define LEAST_SHOWN_SHARE 0.005
#define LEAST_LOSS_SHARE 0.1     /* for the headline to name it */
#define DECISIVE_LOSS_SHARE 0.25 /* for it to be the verdict too */
#define LEAST_SHOWN_BYTES 1e5

const char *mproof_time_kind_words(enum mproof_time_kind kind)
{
    static const char *const kinds[MPROOF_TIME_KINDS] = {
        [MPROOF_TIME_FILE_IO] = "file I/O",        [MPROOF_TIME_SYSTEM_CALLS] = "kernel",
        [MPROOF_TIME_PAGE_FAULTS] = "page faults", [MPROOF_TIME_BLOCKED] = "blocked",
        [MPROOF_TIME_DESCHEDULED] = "no core",     [MPROOF_TIME_DEVICE] = "device",
    };
    return kinds[kind];
}

void mproof_split_parts(const struct mproof_time_split *split,
                        struct mproof_split_part parts[MPROOF_SPLIT_PARTS])
{
    const struct mproof_split_part named[MPROOF_SPLIT_PARTS] = {
        {"computing", split->compute, 0}, {"MPI", split->mpi, 0},
        {"file I/O", split->file_io, 0},  {"kernel", split->kernel, 0},
        {"blocked", split->blocked, 0},   {"no core", split->descheduled, 0},
        {"device", split->device, 0},
    };
    for (int i = 0; i < MPROOF_SPLIT_PARTS; i++) {
        parts[i] = named[i];
        parts[i].share = mproof_ratio(parts[i].seconds, split->seconds);
    }
}

static const char *joined(const char *list, const char *separator, const char *item)
{
    return list && item ? mproof_kept_text("%s%s%s", list, separator, item) : (list ?: item);
}

static const char *describe_time(const struct mproof_time_split *split)
{
    struct mproof_split_part parts[MPROOF_SPLIT_PARTS];
    mproof_split_parts(split, parts);
    const char *list = NULL;
    for (int i = 0; i < MPROOF_SPLIT_PARTS; i++)
        if (parts[i].share >= LEAST_SHOWN_SHARE) {
            list = joined(list, ", ",
                          mproof_kept_text("%s %s", parts[i].label, PERCENT(parts[i].share)));
            double faults = split->page_faults / split->seconds;
            if (!strcmp(parts[i].label, "kernel") && faults >= LEAST_SHOWN_SHARE)
                list = mproof_kept_text("%s (page faults %s)", list, PERCENT(faults));
        }
    if (isnan(split->compute))
        list = joined(list, "; ",
                      isnan(split->mpi) ? "time in MPI is not known, so neither is computing"
                                        : "how the rest divides was not recorded");
    return list;
}

struct loss {
    double seconds;
    const char *verdict, *activity; /* the latter follows "the mean rank" */
};

static struct loss largest_loss(const struct mproof_job *job)
{
    const struct mproof_time_split *split = &job->time_split;
    bool in_faults = split->page_faults > split->kernel / 2;
    /* Threads that take turns on a core only seem idle. */
    bool has_cores = !(split->descheduled >= LEAST_LOSS_SHARE * split->seconds);
    const struct loss losses[] = {
        {split->mpi, "Time in MPI", "is in MPI"},
        {split->file_io, "File I/O", "is in file I/O"},
        {in_faults ? split->page_faults : split->kernel, in_faults ? "Page faults" : "The kernel",
         in_faults ? "is in page faults" : "is in the kernel"},
        {split->blocked, "Sleep", "is blocked or asleep"},
        {split->descheduled, "Shared cores", "waits for a core"},
        {split->device, "The device", "waits for its device"},
        {has_cores ? job->computing_seconds * job->idle_cpu_share : 0, "Idle threads",
         "has its threads idle"},
    };
    struct loss largest = {0};
    for (size_t i = 0; i < sizeof(losses) / sizeof(*losses); i++)
        if (losses[i].seconds > largest.seconds)
            largest = losses[i];
    return largest;
}

/* The title of the finding with most at stake, if that is `least_seconds` and of these kinds. */
static const char *largest_finding(const struct mproof_analysis *analysis, const char *kinds,
                                   double least_seconds, double *share)
{
    const struct mproof_advice *advice = analysis->advice.rows,
                               *end = advice + analysis->advice.count;
    while (advice < end && isnan(advice->seconds))
        advice++;
    if (advice == end || advice->seconds < least_seconds ||
        fnmatch(kinds, advice->kind, FNM_EXTMATCH))
        return NULL;
    *share = advice->time_share;
    return mproof_kept_text("%c%s", tolower(*advice->title), advice->title + 1);
}

/* What one rank loses, the others lose as waiting in MPI. */
static const char *explain_mpi(const struct mproof_analysis *analysis)
{
    const struct mproof_balance *balance = &analysis->job.balance;
    double waiting = mproof_ratio(balance->wait_seconds, balance->mpi_seconds), share;
    if (!(waiting >= 0 && balance->ranks > 1))
        return "";
    const char *cause =
        largest_finding(analysis, "@(file_io|page_faults|sleeping|shared_cores|slow_node)",
                        balance->mpi_seconds / 2, &share);
    return mproof_kept_text(", %s of that waiting for other ranks%s%s", PERCENT(waiting),
                            cause ? "; above all, " : "", cause ?: "");
}

static void find_headline(const struct mproof_analysis *analysis, struct mproof_summary *says)
{
    const struct mproof_time_split *split = &analysis->job.time_split;
    struct loss loss = largest_loss(&analysis->job);
    double share = mproof_ratio(loss.seconds, split->seconds);
    /* The split counts slow code as computing. */
    const char *slow_code =
        largest_finding(analysis, "@(narrow_vectors|slow_library|scalar|gathers|strided_access)",
                        fmax(loss.seconds, LEAST_LOSS_SHARE * split->seconds), &share);
    if (slow_code) {
        says->headline = mproof_kept_text("the largest loss, about %s of the time: %s",
                                          PERCENT(share), slow_code);
    } else if (share >= LEAST_LOSS_SHARE) {
        says->headline = mproof_kept_text("the largest loss: the mean rank %s for %s of the time%s",
                                          loss.activity, PERCENT(share),
                                          loss.seconds == split->mpi ? explain_mpi(analysis) : "");
        if (share >= DECISIVE_LOSS_SHARE)
            says->verdict = loss.verdict;
    } else if (split->compute > 0) {
        says->headline =
            mproof_kept_text("no large loss: the mean rank computes for %s of the time",
                             PERCENT(split->compute / split->seconds));
    }
}

static const char *describe_threads(const struct mproof_analysis *analysis)
{
    double threads = analysis->job.usage.threads;
    if (isnan(threads))
        return NULL;
    const struct mproof_rank *most = analysis->ranks.rows;
    for (size_t i = 0; i < analysis->ranks.count; i++)
        if (analysis->ranks.rows[i].usage.threads > most->usage.threads)
            most = &analysis->ranks.rows[i];
    const char *count = mproof_kept_text("%.0f at work", threads);
    if (!most->cpus)
        return count;
    return mproof_kept_text("%s; %s has %.0f, on CPU%s %s", count, most->dot.name,
                            most->usage.threads, strpbrk(most->cpus, ",-") ? "s" : "", most->cpus);
}

static const char *describe_footprint(const struct mproof_job *job)
{
    const struct mproof_node_summary *node = job->fullest_node;
    if (!node)
        return NULL;
    const char *peak =
        mproof_kept_text("peak %s%s, %s of the %s allowed", BYTES(node->usage.peak_memory_bytes),
                         job->nodes > 1 ? " on the fullest node" : "", PERCENT(node->memory_share),
                         BYTES(node->memory_limit_bytes));
    if (isnan(job->usage.page_faults))
        return peak;
    return mproof_kept_text("%s; %s page faults", peak,
                            mproof_scaled(job->usage.page_faults, "").text);
}

void mproof_summarise_time(const struct mproof_analysis *analysis, struct mproof_summary *says)
{
    const struct mproof_job *job = &analysis->job;
    const struct mproof_resources *usage = &job->usage;
    find_headline(analysis, says);
    says->time = describe_time(&job->time_split);
    says->threads = describe_threads(analysis);
    says->footprint = describe_footprint(job);
    if (usage->io_read_bytes + usage->io_write_bytes >= LEAST_SHOWN_BYTES)
        says->io = mproof_kept_text("%s read, %s written", BYTES(usage->io_read_bytes),
                                    BYTES(usage->io_write_bytes));
    if (usage->joules > 0)
        says->energy =
            joined(mproof_kept_text("%s, other work on the nodes included",
                                    mproof_scaled(usage->joules, "J").text),
                   "; ",
                   usage->gflop_per_joule > 0
                       ? mproof_kept_text("%s GFLOP/J", mproof_rounded(usage->gflop_per_joule).text)
                       : NULL);
}
