/* Sentences about devices. */
#include "viz_export/devices.h"

#include "common/text.h"

static const char *describe_use(const struct mproof_job *job)
{
    const struct mproof_device_use *use = &job->device_use;
    const char *waiting =
        mproof_kept_text("the host waits %s for", MPROOF_TIME(job->devices.wait_seconds));
    if (isnan(use->busy_share))
        return mproof_kept_text("%s %s", waiting, job->devices.apis);
    return mproof_kept_text("%s is busy %s of the time, and %s it; %s to it and %s back",
                            job->devices.name ?: "the device", mproof_percent(use->busy_share).text,
                            waiting, mproof_scaled(use->to_device_bytes, "B").text,
                            mproof_scaled(use->from_device_bytes, "B").text);
}

static const char *describe_gap(const struct mproof_devices *devices)
{
    if (devices->are_hosts)
        return "the device's work is not counted apart: it runs on the host's cores";
    const char *gap =
        "work on the device is not counted: the FLOPs, bytes and roofline are the host's";
    return devices->unmeasured_apis
               ? mproof_kept_text("%s, and %s kernels are not timed", gap, devices->unmeasured_apis)
               : gap;
}

struct mproof_device_summary mproof_summarise_devices(const struct mproof_analysis *analysis)
{
    const struct mproof_job *job = &analysis->job;
    if (!job->devices.apis)
        return (struct mproof_device_summary){0};
    return (struct mproof_device_summary){describe_use(job), describe_gap(&job->devices)};
}
