/* Advice on call sites that take much time for another reason than an uneven load. */
#include <fnmatch.h>

#include "merge/advice/steps.h"

#define SHORT_CALL_SECONDS 20e-6 /* a few latencies of a network */

/* A site, with the figures of the mean rank. */
struct site {
    const struct mproof_call_summary *call;
    double calls, wait_seconds, transfer_seconds;
    double spare_wait_seconds; /* that an even load would not end */
};

static bool is_poll(const struct mproof_call_summary *call)
{
    return !fnmatch("MPI_Test*", call->name, 0) || !fnmatch("MPI_I*probe", call->name, 0);
}

static const char *count_calls(const struct site *site)
{
    return mproof_kept_text("The mean rank calls it %s times, for %s each.",
                            mproof_scaled(site->calls, "").text,
                            MPROOF_TIME(site->call->seconds / site->call->calls));
}

static struct mproof_advice on_polls(const struct site *site)
{
    return (struct mproof_advice){
        .kind = "waiting",
        .title = "Ranks poll at",
        .evidence = count_calls(site),
        .remedy = "If there is work to do between the calls, poll less often. If there is none, "
                  "the messages come late: send earlier, or synchronise less often.",
        .seconds = site->spare_wait_seconds,
    };
}

/* In calls this short, what counts as waiting is only the variation of their latency. */
static struct mproof_advice on_short_calls(const struct site *site)
{
    return (struct mproof_advice){
        .kind = "messages",
        .title = "Many short calls add up at",
        .evidence = count_calls(site),
        .remedy = "Their number costs more than their data. Gather many values into one call.",
        .seconds = site->transfer_seconds + site->spare_wait_seconds,
    };
}

static struct mproof_advice on_transfers(const struct site *site)
{
    return (struct mproof_advice){
        .kind = "messages",
        .title = "Moving data takes long at",
        .evidence = mproof_kept_text(
            "%s %s of that is transfer, not waiting for other ranks.", count_calls(site),
            mproof_percent(1 - site->call->wait_seconds / site->call->seconds).text),
        .remedy = "Send less, compute while the messages travel, or place the ranks that "
                  "exchange most on one node.",
        .seconds = site->transfer_seconds,
    };
}

static struct mproof_advice on_waiting(struct mproof_analysis *analysis, const struct site *site)
{
    return (struct mproof_advice){
        .kind = "waiting",
        .title = "Ranks wait at",
        .evidence =
            mproof_kept_text("The mean rank waits there for %s in %s calls. An uneven load "
                             "explains only %s of all its waiting.",
                             MPROOF_TIME(site->wait_seconds), mproof_scaled(site->calls, "").text,
                             MPROOF_TIME(analysis->job.phase_gain_seconds)),
        .remedy = "Ranks take turns, or the late one changes from step to step, as when other "
                  "programs share their cores. Send earlier, compute while messages travel, or "
                  "synchronise less often.",
        .seconds = site->spare_wait_seconds,
    };
}

static struct mproof_advice judge(struct mproof_analysis *analysis, const struct site *site)
{
    const struct mproof_call_summary *call = site->call;
    if (is_poll(call))
        return on_polls(site);
    if (call->seconds < SHORT_CALL_SECONDS * call->calls && call->bytes < 1024 * call->calls)
        return on_short_calls(site);
    return site->transfer_seconds > site->spare_wait_seconds ? on_transfers(site)
                                                             : on_waiting(analysis, site);
}

/* The waiting that is due neither to imbalance nor to mproof delaying the busiest ranks. */
static double unexplained_wait_seconds(const struct mproof_job *job)
{
    double mean_tool_seconds = job->counts[MPROOF_TOOL_NS] * 1e-9 / job->balance.ranks;
    double caused_by_tool = fmax(job->dot.tool_seconds - mean_tool_seconds, 0);
    return fmax(job->balance.wait_seconds - job->phase_gain_seconds - caused_by_tool, 0);
}

void mproof_advise_on_calls(struct mproof_analysis *analysis)
{
    const struct mproof_balance *job = &analysis->job.balance;
    double unexplained = unexplained_wait_seconds(&analysis->job);
    for (size_t i = 0; i < analysis->sites.count; i++) {
        const struct mproof_call_summary *call = &analysis->sites.rows[i];
        double seconds = call->seconds / job->ranks, waiting = call->wait_seconds / job->ranks;
        /* A site with more than the ranks' whole MPI time belongs to a listener thread. */
        if (!(seconds <= 1.05 * job->mpi_seconds) || !mproof_advice_matters(analysis, seconds))
            continue;
        struct site site = {call, call->calls / job->ranks, waiting, seconds - waiting,
                            mproof_at_most(waiting, unexplained)};
        struct mproof_advice advice = judge(analysis, &site);
        advice.subject = call->label;
        advice.title = mproof_kept_text("%s %s", advice.title, call->label);
        if (mproof_advice_matters(analysis, advice.seconds / 2))
            mproof_advice_offer(analysis, advice);
    }
}
