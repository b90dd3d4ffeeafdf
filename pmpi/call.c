/* The parts of a wrapper that all share. */
#include "pmpi/call.h"

#include "common/status.h"

MPROOF_THREAD_LOCAL struct mproof_outer mproof_outer;

static mproof_word refuse(mproof_word first, ...)
{
    (void)first;
    return MPI_ERR_OTHER;
}

__attribute__((cold)) mproof_forwarded mproof_call_find_target(const struct mproof_call *call,
                                                               _Atomic mproof_forwarded *next)
{
    mproof_forwarded target = mproof_library_next(call->entry->symbol, call->caller.pc);
    if (!target) {
        mproof_say("%s was called, but no library defines it", call->entry->symbol);
        return refuse;
    }
    *next = target;
    return target;
}

/*
 * An error handler can leave MPI by longjmp or an exception. Then the outer call's frame is no
 * longer above this one, or has been overwritten; it is counted, with no time.
 */
bool mproof_call_is_nested(const struct mproof_call *call)
{
    if ((uintptr_t)call < (uintptr_t)mproof_outer.call &&
        mproof_outer.call->caller.pc == mproof_outer.pc)
        return true;
    if (mproof_timing.site && mproof_recording.running)
        mproof_timing_abandon();
    return false;
}

mproof_forwarded mproof_call_enter(struct mproof_call *call, const struct mproof_entry *entry,
                                   _Atomic mproof_forwarded *next)
{
    return mproof_call_enter_inline(call, entry, next);
}

void mproof_call_leave(struct mproof_call *call, const struct mproof_entry *entry,
                       mproof_word result)
{
    mproof_call_leave_inline(call, entry, result);
}
