/* What every wrapper does before and after it forwards a call. */
#include "common/status.h"
#include "pmpi/arguments.h"
#include "pmpi/lifecycle.h"
#include "pmpi/payload.h"
#include "pmpi/peers.h"
#include "pmpi/requests.h"
#include "wrapper/rank/automatic.h"
#include "wrapper/rank/sharing.h"

/* The outermost MPI call that this thread is in. */
static MPROOF_THREAD_LOCAL struct {
    const struct mproof_call *call;
    uintptr_t pc;
    struct mproof_visit visit;
} outer;

static mproof_word refuse(mproof_word first, ...)
{
    (void)first;
    return MPI_ERR_OTHER;
}

__attribute__((cold)) static mproof_target find_target(const struct mproof_call *call,
                                                       _Atomic mproof_target *next)
{
    mproof_target target = mproof_library_next(call->entry->symbol, call->caller.pc);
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
static bool is_nested(const struct mproof_call *call)
{
    if ((uintptr_t)call < (uintptr_t)outer.call && outer.call->caller.pc == outer.pc)
        return true;
    if (outer.visit.site && mproof_recording.running) {
        mproof_sharing_begin_update();
        mproof_sites_leave(&outer.visit, outer.visit.entered_ticks, 0, 0, MPROOF_WAITS_NEVER);
        mproof_sharing_end_update();
    }
    return false;
}

mproof_target mproof_call_enter(struct mproof_call *call, _Atomic mproof_target *next)
{
    const struct mproof_entry *entry = call->entry;
    mproof_target target = atomic_load_explicit(next, memory_order_relaxed);
    if (!target)
        target = find_target(call, next);

    call->outermost = !outer.call || !is_nested(call);
    if (entry->behaviour == MPROOF_CALL_ABORT)
        mproof_lifecycle_before(call);
    if (!call->outermost)
        return target;
    outer.call = call;
    outer.pc = call->caller.pc;
    outer.visit.site = NULL;
    call->visit = NULL;

    if (mproof_arg_exists(call, MPROOF_ARG_IERROR) && !mproof_arg_word(call, MPROOF_ARG_IERROR))
        call->args[entry->position[MPROOF_ARG_IERROR]] = (mproof_word)&call->ierror;
    if (entry->behaviour >= MPROOF_CALL_START) {
        mproof_lifecycle_before(call);
    } else if (mproof_recording.running) {
        mproof_requests_before(call);
        mproof_sharing_begin_update();
        call->visit = &outer.visit;
        mproof_sites_enter(call->visit, call->caller.pc, entry->function, entry->name);
        mproof_sharing_end_update();
    }
    return target;
}

static bool found_nothing(const struct mproof_call *call)
{
    enum mproof_role role =
        mproof_arg_exists(call, MPROOF_ARG_FLAG) ? MPROOF_ARG_FLAG : MPROOF_ARG_OUTCOUNT;
    return !mproof_arg_int_at(call, role, 0);
}

static void end_automatic_phase(struct mproof_call *call, int64_t now_ticks)
{
    if (call->entry->behaviour == MPROOF_CALL_BROADCAST && !call->visit->site->from_mpi4py)
        return;
    /* A rank that meets only itself has not met the others. */
    const struct mproof_peers *peers = mproof_peers_of(call);
    if (peers && (peers->size > 1 || peers->inter || mproof_record->world_size == 1))
        mproof_automatic_end(call->visit->site, &call->caller, now_ticks);
}

static void account(struct mproof_call *call, bool succeeded)
{
    int64_t now_ticks = mproof_ticks();
    enum mproof_behaviour behaviour = call->entry->behaviour;
    struct mproof_traffic traffic = {0};
    enum mproof_waiting waiting = MPROOF_WAITS_BEYOND_TRANSFER;

    if (!succeeded || behaviour < MPROOF_CALL_POLL)
        waiting = MPROOF_WAITS_NEVER;
    else if (behaviour == MPROOF_CALL_POLL)
        waiting = found_nothing(call) ? MPROOF_WAITS_THROUGHOUT : MPROOF_WAITS_NEVER;
    mproof_sharing_begin_update();
    if (succeeded && waiting != MPROOF_WAITS_THROUGHOUT)
        mproof_payload_measure(call, &traffic);
    mproof_requests_after(call);

    mproof_sites_leave(call->visit, now_ticks, traffic.bytes, traffic.volume, waiting);
    if (succeeded && behaviour >= MPROOF_CALL_BROADCAST && mproof_automatic_wanted())
        end_automatic_phase(call, now_ticks);
    mproof_sharing_end_update();
}

mproof_word mproof_call_leave(struct mproof_call *call, mproof_word result)
{
    if (!call->outermost)
        return result;
    bool succeeded = mproof_arg_exists(call, MPROOF_ARG_IERROR)
                         ? mproof_arg_int_at(call, MPROOF_ARG_IERROR, 0) == MPI_SUCCESS
                         : (int)result == MPI_SUCCESS;
    /* With user-level threads, another call may have taken this one for abandoned. */
    if (outer.call != call)
        return result;
    if (call->visit && mproof_recording.running)
        account(call, succeeded);
    else if (call->entry->behaviour >= MPROOF_CALL_START)
        mproof_lifecycle_after(call, succeeded);
    outer.call = NULL;
    return result;
}
