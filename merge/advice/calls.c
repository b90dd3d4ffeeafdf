/* Advice on call sites that take much time for another reason than an uneven load. */
#include <fnmatch.h>
#include <string.h>

#include "merge/advice/steps.h"

#define SHORT_CALL_SECONDS 20e-6 /* a few latencies of a network */

/* Of the run. Ranks in lock step wait for less than this by chance. */
#define LEAST_WAITING_SHARE 0.15

static bool is_poll(const struct mproof_call_summary *call)
{
    static const char *const polls[] = {"MPI_Test*", "MPI_I*probe", "MPI_Win_sync", "(spin loop)"};
    for (size_t i = 0; i < sizeof(polls) / sizeof(*polls); i++)
        if (!fnmatch(polls[i], call->name, 0))
            return true;
    return false;
}

static const char *name_awaited(const struct mproof_awaited *awaited)
{
    if (!(awaited->wait_share > 0))
        return "";
    return mproof_kept_text(" At least %s of the waiting there is for rank %.0f%s%s.",
                            mproof_percent(awaited->wait_share).text, awaited->rank,
                            awaited->phase ? ", which is meanwhile in " : "",
                            awaited->phase ? awaited->phase : "");
}

/* An imbalance that moves from rank to rank within one phase has no finding, and is not in this. */
static double explained_by_imbalance(const struct mproof_analysis *analysis)
{
    double named = 0;
    for (size_t i = 0; i < analysis->advice.count; i++)
        if (!strcmp(analysis->advice.rows[i].kind, "imbalance"))
            named += analysis->advice.rows[i].seconds;
    return fmax(analysis->job.balance.gain_seconds, fmin(named, analysis->job.phase_gain_seconds));
}

/* `spare_wait` is the part of the mean rank's waiting there that an even load would not end. */
static struct mproof_advice judge(const struct mproof_analysis *analysis,
                                  const struct mproof_call_summary *call, double spare_wait)
{
    double ranks = analysis->job.balance.ranks, waiting = call->wait_seconds / ranks;
    double transfer = call->seconds / ranks - waiting;
    struct mproof_figure calls = mproof_scaled(call->calls / ranks, "");
    const char *how_often = mproof_kept_text("The mean rank calls it %s times, for %s each.",
                                             calls.text, MPROOF_TIME(call->seconds / call->calls));
    if (is_poll(call))
        return (struct mproof_advice){
            .kind = "waiting",
            .title = "Ranks poll at",
            .evidence = mproof_kept_text("%s%s", how_often, name_awaited(&call->awaited)),
            .remedy =
                "If there is work to do between the calls, poll less often. If there is none, "
                "the messages come late: send earlier, or synchronise less often.",
            .seconds = spare_wait,
        };
    const char *how_much =
        mproof_kept_text("%s Without the waiting for other ranks, %s of that time remains.",
                         how_often, mproof_percent(1 - call->wait_seconds / call->seconds).text);
    if (!fnmatch("MPI_File_*", call->name, 0) && transfer > spare_wait)
        return (struct mproof_advice){
            .kind = "file_io",
            .title = "File I/O takes long at",
            .evidence = how_much,
            .remedy = "Read and write less often and in larger pieces, with collective calls, and "
                      "check the file's striping.",
            .seconds = transfer,
        };
    /* In a rapid exchange a call also waits for the message before, but not for many of them. */
    if (call->seconds < SHORT_CALL_SECONDS * call->calls && call->bytes < 1024 * call->calls &&
        waiting < 4 * transfer)
        return (struct mproof_advice){
            .kind = "messages",
            .title = "Many short calls add up at",
            .evidence = how_often,
            .remedy = "Their number costs more than their data. Gather many values into one call.",
            .seconds = transfer + spare_wait,
        };
    if (transfer > spare_wait)
        return (struct mproof_advice){
            .kind = "messages",
            .title = "Moving data takes long at",
            .evidence = how_much,
            .remedy = "Send less, compute while the messages travel, or place the ranks that "
                      "exchange most on one node.",
            .seconds = transfer,
        };
    return (struct mproof_advice){
        .kind = "waiting",
        .title = "Ranks wait at",
        .evidence = mproof_kept_text(
            "The mean rank waits there for %s in %s calls. A steadily uneven "
            "load explains only %s of all its waiting.%s",
            MPROOF_TIME(waiting), calls.text, MPROOF_TIME(explained_by_imbalance(analysis)),
            name_awaited(&call->awaited)),
        .remedy = "Ranks take turns, or the late one changes from step to step. Even out each "
                  "step's work, send earlier, or synchronise less often.",
        .seconds = spare_wait,
    };
}

/* The waiting that is not due to imbalance, or to ranks being held up by mproof or for a core. */
static double unexplained_wait_seconds(const struct mproof_analysis *analysis)
{
    const struct mproof_job *job = &analysis->job;
    double mean_tool_seconds = job->counts[MPROOF_TOOL_NS] * 1e-9 / job->balance.ranks;
    /* mproof stops each rank at moments of its own, and the others wait for it meanwhile. */
    double caused_by_tool =
        fmax(fmax(job->dot.tool_seconds - mean_tool_seconds, mean_tool_seconds), 0);
    double held_up = caused_by_tool + fmax(job->time_split.descheduled, 0);
    return fmax(job->balance.wait_seconds - explained_by_imbalance(analysis) - held_up, 0);
}

void mproof_advise_on_calls(struct mproof_analysis *analysis)
{
    const struct mproof_balance *job = &analysis->job.balance;
    double unexplained = unexplained_wait_seconds(analysis);
    for (size_t i = 0; i < analysis->sites.count; i++) {
        const struct mproof_call_summary *call = &analysis->sites.rows[i];
        double seconds = call->seconds / job->ranks, waiting = call->wait_seconds / job->ranks;
        /* A site with more than the ranks' whole MPI time belongs to a listener thread. */
        if (!(seconds <= 1.05 * job->mpi_seconds) || !mproof_advice_matters(analysis, seconds))
            continue;
        struct mproof_advice advice = judge(analysis, call, mproof_at_most(waiting, unexplained));
        advice.subject = call->label;
        advice.title = mproof_kept_text("%s %s", advice.title, call->label);
        bool is_chance = !strcmp(advice.kind, "waiting") &&
                         unexplained < LEAST_WAITING_SHARE * mproof_own_seconds(&analysis->job.dot);
        if (!is_chance && mproof_advice_matters(analysis, advice.seconds / 2))
            mproof_advice_offer(analysis, advice);
    }
}
