/*
 * Gates: the exported functions of the library. The software engine lets them run natively, on an
 * untouched stack, and takes the thread back when they return. Each is written as
 *
 *     MPROOF_GATE int MPI_Barrier(MPI_Comm comm)
 *     {
 *         MPROOF_GATE_FRAME;
 *         ...
 *
 * and is never called from inside the library.
 */
#ifndef MPROOF_GATE_H
#define MPROOF_GATE_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* How a thread of the engine stands towards the gates. A slot holds a gate's return address. */
struct mproof_passage {
    uintptr_t arriving; /* the slot of the gate that the engine has just jumped to, or 0 */
    uintptr_t slot;     /* of the outermost gate that is running, or MPROOF_NO_GATE */
    void *resume;       /* where that gate has to return to instead */
    void *return_address;
    uint64_t arrivals;
    bool strayed; /* a gate was reached natively, and the outermost has not returned since */
};
#define MPROOF_NO_GATE UINTPTR_MAX

/* NULL in threads that the engine does not run. */
extern __thread struct mproof_passage *mproof_passage __attribute__((tls_model("initial-exec")));

/* A gate was reached natively: from inside another, or because the engine has lost the thread. */
void mproof_gate_stray(uintptr_t slot);

__attribute__((always_inline)) static inline void **mproof_gate_enter(void **slot)
{
    struct mproof_passage *passage = mproof_passage;
    if (!passage)
        return slot;
    if (__builtin_expect(passage->arriving == (uintptr_t)slot, 1)) {
        passage->arrivals++;
        atomic_signal_fence(memory_order_seq_cst);
        passage->slot = (uintptr_t)slot;
        atomic_signal_fence(memory_order_seq_cst);
        passage->arriving = 0;
    } else {
        mproof_gate_stray((uintptr_t)slot);
    }
    return slot;
}

__attribute__((always_inline)) static inline void mproof_gate_leave(void **const *frame)
{
    struct mproof_passage *passage = mproof_passage;
    void *volatile *slot = *frame;
    if (!passage || (uintptr_t)slot < passage->slot)
        return;
    passage->strayed = false;
    passage->return_address = *slot;
    *slot = passage->resume;
}

#define MPROOF_GATE __attribute__((section("mproof_gates"), visibility("default"), noinline))
#define MPROOF_GATE_FRAME                                                         \
    void **const gate_frame __attribute__((cleanup(mproof_gate_leave), unused)) = \
        mproof_gate_enter((void **)__builtin_frame_address(0) + 1)

#endif
