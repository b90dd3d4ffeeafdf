/* The rank's running total, which phases are cut from, and its pauses. */
#pragma once

#include "wrapper/rank/sources.h"
#include "wrapper/recording.h"

/* A lock that is held for everything below, and for every change to a phase. */
extern mproof_lock mproof_timeline_lock;
extern MPROOF_THREAD_LOCAL volatile bool mproof_timeline_is_mine;

static inline void mproof_timeline_release(void)
{
    mproof_lock_release(&mproof_timeline_lock);
    mproof_timeline_is_mine = false;
}

void mproof_timeline_await_lock(void);

/* False if the rank is not being recorded, or in a signal handler that interrupted the holder. */
static inline bool mproof_timeline_take(void)
{
    if (!mproof_recording.running || mproof_timeline_is_mine)
        return false;
    mproof_timeline_is_mine = true;
    if (!mproof_lock_try(&mproof_timeline_lock))
        mproof_timeline_await_lock();
    if (mproof_recording.running)
        return true;
    mproof_timeline_release();
    return false;
}

/* False, with only the times filled in, where the counters skip an unmarked boundary. */
bool mproof_timeline_read(struct mproof_stretch next, int64_t now_ticks,
                          struct mproof_reading *total);

void mproof_timeline_pause(void);
void mproof_timeline_resume(uint32_t context);
void mproof_timeline_end(void);

/* A new, closed phase, or MPROOF_NO_PHASE. The last free rows go only to `essential` ones. */
uint32_t mproof_timeline_add_phase(const char *name, const struct mproof_record_phase *fields,
                                   bool essential);
