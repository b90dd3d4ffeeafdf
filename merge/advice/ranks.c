/* Advice on how ranks, threads and nodes work together. */
#include <string.h>

#include "merge/advice/steps.h"

#define LEAST_IMBALANCE_PERCENT 10

/* Returns whether slow nodes explain any time. */
static bool advise_on_slow_nodes(struct mproof_analysis *analysis)
{
    const struct mproof_node_summary *slowest = NULL;
    double slow_nodes = 0, longest_of_others = 0;
    for (size_t i = 0; i < analysis->nodes.count; i++) {
        const struct mproof_node_summary *node = &analysis->nodes.rows[i];
        double seconds = node->balance.useful_seconds.max;
        slow_nodes += node->slow;
        if (!node->slow)
            longest_of_others = fmax(longest_of_others, seconds);
        else if (!slowest || seconds > slowest->balance.useful_seconds.max)
            slowest = node;
    }
    if (!slowest)
        return false;
    double longest = slowest->balance.useful_seconds.max;
    double seconds = longest - fmax(longest_of_others, longest * slowest->relative_speed);
    const char *others =
        slow_nodes > 1 ? mproof_kept_text(", and so are %.0f more", slow_nodes - 1) : "";
    struct mproof_advice advice = {
        .kind = "slow_node",
        .subject = slowest->dot.name,
        .title = mproof_kept_text("Node %s is slow%s", slowest->dot.name, others),
        .evidence = mproof_kept_text("It has as much work as the other nodes of its type, but does "
                                     "it at %s of their speed.",
                                     mproof_percent(slowest->relative_speed).text),
        .remedy = "Leave it out of the next run, and look there for other processes, a low "
                  "clock or missing memory channels.",
        .seconds = seconds,
    };
    mproof_advice_offer(analysis, advice);
    return seconds > 0;
}

static const char *explain_cause(struct mproof_analysis *analysis, const char *cause)
{
    if (!cause)
        return "";
    if (!strcmp(cause, "work"))
        return " It has more work than the others.";
    if (!strcmp(cause, "both"))
        return " It has more work, and also does it more slowly.";
    return analysis->types.count > 1 ? " It has no more work, but does it more slowly; the nodes "
                                       "are of different types."
                                     : " It has no more work, but does it more slowly.";
}

static bool is_due_to_speed(const struct mproof_balance *balance)
{
    return balance->cause && !strcmp(balance->cause, "speed");
}

/* What an even load would save; 0 if no rank waits for it, or other advice names its cause. */
static double gain_of(const struct mproof_analysis *analysis, const struct mproof_balance *balance,
                      bool speed_is_explained)
{
    if (!(balance->imbalance_percent >= LEAST_IMBALANCE_PERCENT) ||
        (speed_is_explained && is_due_to_speed(balance)))
        return 0;
    double gain = fmin(balance->gain_seconds, analysis->job.phase_gain_seconds);
    /* Cores that do the same work differ by some percent on any machine. */
    return is_due_to_speed(balance) && !mproof_advice_matters(analysis, gain / 2) ? 0 : gain;
}

static bool is_mostly_file_io(const struct mproof_time_split *split)
{
    return split->file_io > (split->seconds - split->mpi) / 2;
}

static void offer_imbalance(struct mproof_analysis *analysis, const char *kind, const char *name,
                            const struct mproof_balance *balance,
                            const struct mproof_time_split *split, double seconds)
{
    const struct mproof_spread *useful = &balance->useful_seconds;
    const char *cause = explain_cause(analysis, balance->cause);
    const char *remedy = "Divide the work more evenly between the ranks.";
    if (is_mostly_file_io(split)) {
        cause = " Most of that time is file I/O.";
        remedy = "Let all ranks share the reading and writing, or do less of it.";
    } else if (is_due_to_speed(balance)) {
        remedy = "Look at what else runs on its core, at its I/O and at where its memory lies, or "
                 "give it less work.";
    }
    struct mproof_advice advice = {
        .kind = "imbalance",
        .subject = name,
        .title = mproof_kept_text("%s %s is imbalanced", kind, name),
        .evidence = mproof_kept_text("Rank %.0f on %s is busy for %s; the mean is %s.%s",
                                     useful->max_rank, useful->max_node, MPROOF_TIME(useful->max),
                                     MPROOF_TIME(useful->mean), cause),
        .remedy = remedy,
        .seconds = seconds,
    };
    mproof_advice_offer(analysis, advice);
}

/* A phase that only some ranks enter is even among them, but the job's other ranks stand idle. */
static double advise_on_serial_phase(struct mproof_analysis *analysis,
                                     const struct mproof_phase *phase, double named_inside)
{
    const struct mproof_balance *job = &analysis->job.balance, *balance = &phase->balance;
    double idle_share = 1 - balance->ranks / job->ranks;
    double gain = fmin(balance->useful_seconds.mean * idle_share, job->gain_seconds);
    if ((phase->automatic && !phase->is_routine) || !mproof_advice_matters(analysis, gain) ||
        named_inside >= gain / 2 ||
        balance->useful_seconds.max_rank != job->useful_seconds.max_rank)
        return 0;
    struct mproof_advice advice = {
        .kind = "imbalance",
        .subject = phase->dot.name,
        .title = mproof_kept_text("Phase %s runs on only %.0f of %.0f ranks", phase->dot.name,
                                  balance->ranks, job->ranks),
        .evidence = mproof_kept_text("It takes %s there, and makes rank %.0f the job's busiest.",
                                     MPROOF_TIME(balance->useful_seconds.max),
                                     job->useful_seconds.max_rank),
        .remedy = "Share its work among all ranks, or give those that do it less other work.",
        .seconds = gain,
    };
    mproof_advice_offer(analysis, advice);
    return gain;
}

/* In such a phase a rank is not the late one, but naps until the late one comes. */
static bool is_idle_sleep(const struct mproof_job *job, const struct mproof_phase *phase)
{
    const struct mproof_time_split *split = &phase->time_split;
    double idle = mproof_mean_outside_mpi(&job->balance) - job->balance.useful_seconds.mean;
    return split->blocked > (split->seconds - split->mpi) / 2 && idle > job->time_split.blocked / 2;
}

/* Names the innermost phases that are imbalanced, and the job unless one has most of it. */
static void advise_on_imbalance(struct mproof_analysis *analysis, bool speed_is_explained)
{
    const struct mproof_phase *phases = analysis->phases.rows;
    double *named_at_depth = mproof_kept_array(analysis->phases.count + 2, double);
    double largest_named = 0;
    for (size_t i = analysis->phases.count; i-- > 0;) {
        if (phases[i].automatic != phases[0].automatic || is_idle_sleep(&analysis->job, &phases[i]))
            continue;
        double gain = gain_of(analysis, &phases[i].balance, speed_is_explained);
        double *named = &named_at_depth[(size_t)phases[i].depth];
        bool is_named = mproof_advice_matters(analysis, gain) && named[1] < gain / 2;
        if (is_named)
            offer_imbalance(analysis, "Phase", phases[i].dot.name, &phases[i].balance,
                            &phases[i].time_split, gain);
        else
            gain = advise_on_serial_phase(analysis, &phases[i], named[1]);
        largest_named = fmax(largest_named, gain);
        named[0] += fmax(gain, is_named ? 0 : named[1]);
        named[1] = 0;
    }
    double gain = gain_of(analysis, &analysis->job.balance, speed_is_explained);
    if (largest_named < gain / 2)
        offer_imbalance(analysis, "The", analysis->job.dot.name, &analysis->job.balance,
                        &analysis->job.time_split, gain);
}

static void advise_on_threads(struct mproof_analysis *analysis)
{
    const struct mproof_balance *balance = &analysis->job.balance;
    if (!(analysis->job.idle_cpu_share > 0.2))
        return;
    struct mproof_advice advice = {
        .kind = "thread_imbalance",
        .subject = analysis->job.dot.name,
        .title = "Threads stand idle within their ranks",
        .evidence = mproof_kept_text("The mean thread works %s as long as the busiest.",
                                     mproof_percent(balance->thread_balance).text),
        .remedy = "Put the serial parts into parallel regions, use a dynamic schedule, or run "
                  "more ranks with fewer threads.",
        .seconds = balance->useful_seconds.mean * analysis->job.idle_cpu_share,
    };
    mproof_advice_offer(analysis, advice);
}

/* In a job that died or still runs, some ranks' figures may be older than the others'. */
static bool ranks_are_comparable(const struct mproof_analysis *analysis)
{
    for (size_t i = 0; !analysis->complete && i < analysis->ranks.count; i++)
        if (analysis->ranks.rows[i].dot.seconds < 0.95 * analysis->job.dot.seconds)
            return false;
    return true;
}

void mproof_advise_on_ranks(struct mproof_analysis *analysis)
{
    /* Ranks or threads that take turns on a core look slow, uneven and waiting, for that one
     * reason. */
    enum mproof_core_sharing sharing = mproof_advise_on_cores(analysis);
    bool crowds_itself = sharing == MPROOF_CORES_SHARED_WITHIN_JOB;
    if (!crowds_itself)
        advise_on_threads(analysis);
    if (!ranks_are_comparable(analysis))
        return;
    bool has_slow_nodes = !crowds_itself && advise_on_slow_nodes(analysis);
    advise_on_imbalance(analysis, has_slow_nodes || sharing != MPROOF_CORES_NOT_SHARED);
    if (sharing == MPROOF_CORES_NOT_SHARED)
        mproof_advise_on_calls(analysis);
}
