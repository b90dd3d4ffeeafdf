/*
 * Gates: the exported functions of the library. The software engine lets them run natively, on an
 * untouched stack, and takes the thread back when they return, unless it is between two bursts.
 * Each is written as
 *
 *     MPROOF_GATE int MPI_Barrier(MPI_Comm comm)
 *     {
 *         MPROOF_GATE_FRAME;
 *         ...
 *
 * and is never called from inside the library.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* The state of a thread's native call. A slot is the stack word with a gate's return address. */
struct mproof_native_call {
    uintptr_t arriving; /* the slot of the gate that the engine has just jumped to, or 0 */
    uintptr_t slot;     /* of the outermost gate that is running, or MPROOF_NO_GATE */
    void *resume;       /* where that gate has to return to instead */
    void *return_address;
    uint64_t arrivals;
    bool has_nested; /* a gate was reached natively, and the outermost has not returned since */
    bool has_bursts;
    bool is_native; /* its interval is not counted: see bursts/bursts.h */
};
#define MPROOF_NO_GATE UINTPTR_MAX

/* NULL in threads that the engine does not run. */
extern __thread struct mproof_native_call *mproof_native_call
    __attribute__((tls_model("initial-exec")));

/* The thread was expected in the engine. False if it is inside another gate, and not lost. */
bool mproof_gate_reached_natively(uintptr_t slot);

/* Inside a gate: saves what was counted, and lets the thread go for good. False if it was not held.
 */
bool mproof_gate_leave_engine(void);

/* At the outermost gate. The second returns whether the thread goes on natively. */
void mproof_interval_end(uintptr_t slot);
bool mproof_interval_begin(uintptr_t slot);

__attribute__((always_inline)) static inline void **mproof_gate_enter(void **slot, bool is_boundary)
{
    struct mproof_native_call *native_call = mproof_native_call;
    if (!native_call)
        return slot;
    if (__builtin_expect(native_call->arriving == (uintptr_t)slot ||
                             (native_call->is_native && native_call->slot == MPROOF_NO_GATE),
                         1)) {
        native_call->arrivals++;
        atomic_signal_fence(memory_order_seq_cst);
        native_call->slot = (uintptr_t)slot;
        atomic_signal_fence(memory_order_seq_cst);
        native_call->arriving = 0;
    } else if (!mproof_gate_reached_natively((uintptr_t)slot)) {
        return slot;
    }
    if (is_boundary && native_call->has_bursts)
        mproof_interval_end((uintptr_t)slot);
    return slot;
}

__attribute__((always_inline)) static inline void mproof_gate_return(void *volatile *slot,
                                                                     bool is_boundary)
{
    struct mproof_native_call *native_call = mproof_native_call;
    if (!native_call || (uintptr_t)slot < native_call->slot)
        return;
    native_call->has_nested = false;
    if (is_boundary && native_call->has_bursts ? mproof_interval_begin((uintptr_t)slot)
                                               : native_call->is_native) {
        native_call->slot = MPROOF_NO_GATE;
        return;
    }
    native_call->return_address = *slot;
    *slot = native_call->resume;
}

__attribute__((always_inline)) static inline void mproof_gate_leave(void **const *frame)
{
    mproof_gate_return(*frame, true);
}

__attribute__((always_inline)) static inline void mproof_gate_leave_poll(void **const *frame)
{
    mproof_gate_return(*frame, false);
}

#define MPROOF_GATE __attribute__((section("mproof_gates"), visibility("default"), noinline))
#define MPROOF_GATE_FRAME                                                         \
    void **const gate_frame __attribute__((cleanup(mproof_gate_leave), unused)) = \
        mproof_gate_enter((void **)__builtin_frame_address(0) + 1, true)

/* A poll ends no interval, because how often it is called is a matter of chance. */
#define MPROOF_POLL_GATE_FRAME                                                         \
    void **const gate_frame __attribute__((cleanup(mproof_gate_leave_poll), unused)) = \
        mproof_gate_enter((void **)__builtin_frame_address(0) + 1, false)
