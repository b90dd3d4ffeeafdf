/* Phases of a program that marks none: each is the stretch that a synchronising call ends. */
#pragma once

#include "wrapper/rank/callpath.h"
#include "wrapper/rank/sites.h"

void mproof_automatic_start(void);

static inline bool mproof_automatic_wanted(void)
{
    return !mproof_record->has_marked_phases && !mproof_recording.paused;
}

/* Ends a stretch at the return of a call. */
void mproof_automatic_end(const struct mproof_site *site, const struct mproof_caller *caller,
                          int64_t now_ticks);

/* Ends the last stretch. The caller holds the timeline's lock and has frozen its total. */
void mproof_automatic_finish(void);
