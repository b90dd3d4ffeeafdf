/*
 * What every wrapper does before and after it forwards a call. Those that may be called millions of
 * times a second each get their own copy of it, from which the compiler drops what does not apply.
 */
#pragma once

#include "pmpi/operations.h"
#include "pmpi/payload.h"
#include "wrapper/engine/gate.h"
#include "wrapper/rank/call_timing.h"

/* The outermost MPI call that this thread is in. */
extern MPROOF_THREAD_LOCAL struct mproof_outer {
    const struct mproof_call *call;
    uintptr_t pc;
} mproof_outer;

mproof_forwarded mproof_call_find_target(const struct mproof_call *call,
                                         _Atomic mproof_forwarded *next);
bool mproof_call_is_nested(const struct mproof_call *call);

/* Returns the function to forward to, which it looks up and keeps in `next`. May change `args`. */
mproof_forwarded mproof_call_enter(struct mproof_call *call, const struct mproof_entry *entry,
                                   _Atomic mproof_forwarded *next);
void mproof_call_leave(struct mproof_call *call, const struct mproof_entry *entry,
                       mproof_word result);

MPROOF_INLINE mproof_forwarded mproof_call_enter_inline(struct mproof_call *call,
                                                        const struct mproof_entry *entry,
                                                        _Atomic mproof_forwarded *next)
{
    call->entry = entry;
    mproof_forwarded target = atomic_load_explicit(next, memory_order_relaxed);
    if (!target)
        target = mproof_call_find_target(call, next);
    if (entry->behaviour == MPROOF_CALL_ABORT)
        mproof_lifecycle_before(call);
    if (mproof_outer.call && mproof_call_is_nested(call))
        return target;
    mproof_outer = (struct mproof_outer){call, call->caller.pc};
    call->site = NULL;

    int ierror = entry->position[MPROOF_ARG_IERROR];
    if (ierror && !call->args[ierror])
        call->args[ierror] = (mproof_word)&call->ierror;
    if (entry->behaviour >= MPROOF_CALL_START) {
        mproof_lifecycle_before(call);
    } else if (mproof_recording.running) {
        call->site = mproof_timing_begin(call->caller.pc, entry->function, entry->name,
                                         entry->behaviour == MPROOF_CALL_POLL);
        mproof_requests_before(call, entry);
    }
    return target;
}

MPROOF_INLINE bool mproof_call_found_nothing(const struct mproof_call *call)
{
    enum mproof_role found =
        mproof_arg_exists(call, MPROOF_ARG_FLAG) ? MPROOF_ARG_FLAG : MPROOF_ARG_OUTCOUNT;
    /* MPI_Win_sync has no result. The program calls it until its own flag has changed. */
    return call->entry->behaviour == MPROOF_CALL_POLL &&
           (!mproof_arg_exists(call, found) || !mproof_arg_int_at(call, found, 0));
}

MPROOF_INLINE void mproof_call_end(struct mproof_call *call, const struct mproof_entry *entry,
                                   bool succeeded, int64_t now_ticks, struct mproof_traffic traffic)
{
    int64_t arrival_ticks = mproof_timing_arrival();
    int64_t transfer_ticks =
        mproof_timing_end(now_ticks, traffic.bytes, traffic.volume,
                          succeeded && entry->behaviour >= MPROOF_CALL_BLOCK && !traffic.is_alone
                              ? MPROOF_WAITS_BEYOND_TRANSFER
                              : MPROOF_WAITS_NEVER);
    mproof_mpi_state_end_update();
    if (traffic.bytes)
        mproof_thread_message_bytes = traffic.bytes;
    if (mproof_arrivals_kept)
        mproof_arrivals_record(
            call->site, (struct mproof_record_arrival){
                            .entered_ticks = arrival_ticks,
                            .left_ticks = now_ticks,
                            .transfer_ticks = transfer_ticks,
                            .parts = traffic.parts,
                            .is_large = traffic.is_large || traffic.volume >= MPROOF_LARGE_BYTES,
                        });
}

MPROOF_INLINE void mproof_call_account(struct mproof_call *call, const struct mproof_entry *entry,
                                       bool succeeded)
{
    int64_t now_ticks = mproof_ticks();
    mproof_mpi_state_begin_update();
    if (entry->behaviour == MPROOF_CALL_POLL && !mproof_timing.entered_ticks)
        mproof_timing_enter_at(now_ticks, true);
    call->entry = entry; /* as it was, but now the compiler knows */
    /* The commonest case, a blocking reduction, needs few rules and can stay in registers. */
    if (succeeded && entry->behaviour == MPROOF_CALL_SYNC &&
        entry->payload == MPROOF_PAYLOAD_BUFFER) {
        int64_t bytes = mproof_payload_buffer_bytes(call);
        struct mproof_traffic traffic = {.bytes = bytes, .volume = bytes};
        call->entry = entry;
        mproof_operations_collective(call, &traffic);
        traffic.operation.posted_ticks = mproof_timing.entered_ticks;
        mproof_traffic_complete(&traffic, &traffic.operation);
        mproof_call_end(call, entry, true, now_ticks, traffic);
    } else {
        struct mproof_traffic traffic = {0};
        if (succeeded)
            mproof_payload_measure(call, &traffic);
        mproof_call_end(call, entry, succeeded, now_ticks, traffic);
    }
}

MPROOF_INLINE void mproof_call_leave_inline(struct mproof_call *call,
                                            const struct mproof_entry *entry, mproof_word result)
{
    /* It is nested; or, with user-level threads, another call has taken it for abandoned. */
    if (mproof_outer.call != call)
        return;
    call->entry = entry; /* as it was, but now the compiler knows */
    bool succeeded = mproof_arg_exists(call, MPROOF_ARG_IERROR)
                         ? mproof_arg_int_at(call, MPROOF_ARG_IERROR, 0) == MPI_SUCCESS
                         : (int)result == MPI_SUCCESS;
    bool found_nothing = succeeded && mproof_call_found_nothing(call);
    if (entry->behaviour >= MPROOF_CALL_START) {
        mproof_lifecycle_after(call, succeeded);
    } else if (call->site && mproof_recording.running) {
        if (!found_nothing)
            mproof_call_account(call, entry, succeeded);
        mproof_requests_after(call);
        if (found_nothing && mproof_timing.entered_ticks)
            mproof_timing_end_timed_poll(mproof_requests_pending_bytes() >= MPROOF_LARGE_BYTES);
        else if (found_nothing)
            mproof_timing_end_untimed_poll();
    }
    mproof_outer.call = NULL;
}

/* The body of a wrapper that has `entry` and `args`. `form` is empty or _inline. */
#define MPROOF_FORWARD(form, ...)                                            \
    static _Atomic mproof_forwarded next;                                    \
    struct mproof_call call;                                                 \
    call.args = args;                                                        \
    call.caller.pc = (uintptr_t)__builtin_return_address(0);                 \
    mproof_forwarded target = mproof_call_enter##form(&call, &entry, &next); \
    mproof_word result = target(__VA_ARGS__);                                \
    mproof_call_leave##form(&call, &entry, result);                          \
    return result
