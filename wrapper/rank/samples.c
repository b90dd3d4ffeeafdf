/* All but the start runs in the timer's handler. */
#include "wrapper/rank/samples.h"

#include <dlfcn.h>

#include "wrapper/process/threads.h"
#include "wrapper/rank/activity.h"
#include "wrapper/rank/call_timing.h"
#include "wrapper/rank/phases.h"
#include "wrapper/rank/timeline.h"
#include "wrapper/sampler/frames.h"
#include "wrapper/sampler/new_threads.h"

static bool reads_counters;

/*
 * Hardware counters know nothing of functions, so a sample gets all that they have counted since
 * the last. A thread in a gate may hold their lock, and the reading then goes to the next sample.
 */
static void add_counts(struct mproof_sample *sample)
{
    static struct mproof_counts before;
    struct mproof_reading total;
    if (sample->is_in_gate || mproof_timeline_is_mine || !mproof_lock_try(&mproof_timeline_lock))
        return;
    if (mproof_recording.running &&
        mproof_timeline_read((struct mproof_stretch){sample->phase, false, 0}, mproof_ticks(),
                             &total)) {
        for (int metric = 0; metric < MPROOF_BASIC_METRIC_COUNT; metric++)
            sample->figures[MPROOF_FRAME_COUNTS + metric] =
                total.counts.of[metric] - before.of[metric];
        before = total.counts;
    }
    mproof_lock_release(&mproof_timeline_lock);
}

static void describe(struct mproof_sample *sample)
{
    mproof_activity_judge(sample);
    sample->phase = mproof_phases_innermost();
    if (reads_counters && sample->is_main_thread)
        add_counts(sample);
}

static bool is_inside_mpi(void)
{
    return mproof_timing.site;
}

void mproof_samples_start(void)
{
    /* These replace the C library's string functions by some that no handler may call. */
    bool has_sanitizer = dlsym(RTLD_DEFAULT, "__tsan_init") || dlsym(RTLD_DEFAULT, "__msan_init");
    dlerror();
    const char *why_not = has_sanitizer ? "ThreadSanitizer or MemorySanitizer is in use"
                          : mproof_debugger_is_attached() ? "a debugger is attached"
                                                          : mproof_sampler_start(describe);
    if (why_not) {
        mproof_counters_note(mproof_record, "the call tree and automatic phases are unknown: %s",
                             why_not);
    } else if (!mproof_sampler_has_engine()) {
        mproof_sampler_follow_threads(is_inside_mpi);
        if ((reads_counters = mproof_record->counters.known))
            mproof_frames_note_counts();
    }
}
