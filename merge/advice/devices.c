/* Advice on devices. */
#include "merge/advice/steps.h"

void mproof_advise_on_devices(struct mproof_analysis *analysis)
{
    const struct mproof_job *job = &analysis->job;
    /* A device that keeps a rank waiting may be busy with the work of others that share it. */
    double used_seconds = mproof_at_least(job->devices.busy_seconds, job->devices.wait_seconds);
    double idle_seconds = mproof_own_seconds(&job->dot) - used_seconds;
    if (!(idle_seconds > used_seconds) || !analysis->kernels.count)
        return;
    mproof_advice_offer(
        analysis,
        (struct mproof_advice){
            .kind = "device_idle",
            .subject = job->devices.name ?: "device",
            .title = "The device is idle most of the time",
            .evidence = mproof_kept_text(
                "It runs the mean rank's kernels and transfers for %s of %s.",
                MPROOF_TIME(job->devices.busy_seconds), MPROOF_TIME(mproof_own_seconds(&job->dot))),
            .remedy =
                "Move more of the work to it, launch the next kernels before the host computes "
                "or communicates, or let several ranks share one device.",
            .seconds = idle_seconds});
}
