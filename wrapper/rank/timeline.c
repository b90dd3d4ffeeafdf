/* A pause freezes the total; resuming moves all that happened meanwhile into `left_out`. */
#include "wrapper/rank/timeline.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    SPINS_BEFORE_NAP = 20000, /* some microseconds, and several times what a marker takes */
    NAP_NS = 200000,
    ESSENTIAL_PHASES = 4,
    ESSENTIAL_TEXT_BYTES = 256 << 10, /* left for the names of objects and calls */
};

mproof_lock mproof_timeline_lock;
MPROOF_THREAD_LOCAL volatile bool mproof_timeline_is_mine;

/* A holder that takes long has lost its core. Waiters that only yield pass it among themselves. */
void mproof_timeline_await_lock(void)
{
    int saved_errno = errno;
    for (int spins = 0; mproof_timeline_lock || !mproof_lock_try(&mproof_timeline_lock);)
        if (spins < SPINS_BEFORE_NAP)
            spins++;
        else /* the C library's function would be a point of cancellation */
            syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = NAP_NS}, NULL);
    errno = saved_errno;
}

bool mproof_timeline_read(struct mproof_stretch next, int64_t now_ticks,
                          struct mproof_reading *total)
{
    const struct mproof_record *record = mproof_record;
    if (record->is_frozen) {
        *total = record->frozen;
        return true;
    }
    mproof_record_read_times(record, now_ticks, total);
    if (!mproof_sources_read(next, &total->counts))
        return false;
    if (record->left_out.ticks)
        for (int metric = 0; metric < MPROOF_METRIC_COUNT; metric++)
            total->counts.of[metric] -= record->left_out.counts.of[metric];
    return true;
}

static void freeze(uint32_t context)
{
    struct mproof_record *record = mproof_record;
    struct mproof_reading total;
    mproof_timeline_read((struct mproof_stretch){context, true, 0}, mproof_ticks(), &total);
    mproof_version_step(&record->version);
    record->frozen = total;
    record->is_frozen = true;
    mproof_version_step(&record->version);
}

void mproof_timeline_pause(void)
{
    mproof_record->has_paused = true;
    freeze(MPROOF_PAUSED_PHASE);
    mproof_recording.paused = true;
}

void mproof_timeline_resume(uint32_t context)
{
    struct mproof_record *record = mproof_record;
    if (!mproof_recording.paused)
        return;
    struct mproof_reading total;
    mproof_version_step(&record->version);
    record->is_frozen = false;
    mproof_timeline_read((struct mproof_stretch){context, true, 0}, mproof_ticks(), &total);
    mproof_reading_add_difference(&record->left_out, &total, &record->frozen);
    mproof_version_step(&record->version);
    mproof_recording.paused = false;
}

void mproof_timeline_end(void)
{
    if (mproof_recording.paused && !mproof_record->left_out.ticks && !mproof_record->is_resting)
        mproof_record_note(mproof_record, "MPI_Pcontrol(0) paused the recording and no "
                                          "MPI_Pcontrol(1) resumed it: the rest is left out");
    freeze(MPROOF_NO_PHASE);
}

uint32_t mproof_timeline_add_phase(const char *name, const struct mproof_record_phase *fields,
                                   bool essential)
{
    struct mproof_record *record = mproof_record;
    uint32_t phase = record->phase_count;
    if (!essential && (phase >= MPROOF_RECORD_PHASES - ESSENTIAL_PHASES ||
                       record->text_bytes > MPROOF_RECORD_TEXT_BYTES - ESSENTIAL_TEXT_BYTES))
        return MPROOF_NO_PHASE;
    struct mproof_record_phase *row = &record->phases[phase];
    if (phase == MPROOF_RECORD_PHASES || !mproof_recording_reserve(row, sizeof *row))
        return MPROOF_NO_PHASE;
    *row = *fields;
    if (!(row->name = mproof_recording_text(name)))
        return MPROOF_NO_PHASE;
    record->phase_count = phase + 1;
    return phase;
}
