/*
 * One thread under the engine. Each has its own code and counters, so that neither needs a lock or
 * a segment prefix. They lie in one reservation with this structure, within RIP-relative reach.
 * A thread that ends leaves it all to the next one that starts.
 */
#ifndef MPROOF_THREAD_H
#define MPROOF_THREAD_H

#include "wrapper/engine/block_table.h"
#include "wrapper/engine/code_account.h"
#include "wrapper/engine/gate.h"
#include "wrapper/engine/ledger.h"
#include "wrapper/engine/system.h"
#include "wrapper/engine/x86_64/decode.h"
#include "wrapper/engine/x86_64/machine.h"

enum {
    MOST_THREADS = MPROOF_RECORD_THREADS - 1,
    DOORWAY_SLOTS = 1 << 16, /* indexed by the low bits of an indirect target */
    MASK_SUMS = 8,           /* several, so that the additions do not wait for each other */
};

/* Why translated code called the engine: the number of an exit, a marked probe, or one of these. */
enum {
    REASON_PROBE = 1 << 30,
    REASON_RESUME = -1, /* at `pc` */
    REASON_NO_DOORWAY = -2,
    REASON_SYSCALL_DONE = -3,
};

/* The code that all of a thread's fragments share. */
struct stubs {
    uint8_t *no_doorway, *enter, *resume, *gate_return;
    uint8_t *last_step, *syscall, *end; /* in these, the machine still holds the whole state */
};

struct thread {
    struct machine machine;
    struct mproof_passage passage;

    _Atomic uint64_t
        folded_visit; /* the passage's `arrivals` if it was in a gate at its last fold */
    uint32_t index;
    bool rests; /* it has been in a system call, or ended, since that fold */

    /* What translated code reads and writes. */
    int32_t reason;
    uint32_t sampled_below;
    uint32_t last_sampled[2]; /* hashes of the line that needs no report, for loads and stores */
    uint64_t spills[2];
    uintptr_t target;  /* of an indirect branch */
    uintptr_t operand; /* a sampled address, or the count of a string instruction */
    int64_t masked_flops[MASK_SUMS];
    uint64_t lanes[8];
    const void *switch_in, *switch_syscall;

    uintptr_t pc; /* of the application, while the engine runs */
    bool vectors_saved;
    bool faulted;      /* the signal frame that its registers point to still tells of the copy */
    bool has_deferred; /* a signal is waiting for it to leave the engine */
    bool watching;     /* traces lead to their twins */

    bool in_syscall;     /* so its counters stand still */
    bool follows_parent; /* a newborn is to be counted; else it runs natively */
    bool shares_memory;
    _Atomic bool in_use;
    int32_t tid;
    uintptr_t lost_at; /* where it was let go, or 0 */
    bool loss_is_noted;
    siginfo_t next_queued; /* see restore_order */
    uintptr_t signal_stack_start, signal_stack_end;
    struct stack_bounds stack;
    int64_t next_publication, last_saved;
    int64_t delayed_since; /* when the engine began something slow, or 0 */
    long syscall_number;
    uint32_t burst, burst_left; /* a run of unsampled addresses, from which strides are told */
    uint32_t next_mask_sum;
    int64_t masked_flops_folded;
    struct exit *last_exit;

    /* Held by the thread while it is in the engine, and by any other that reads or unlinks. */
    mproof_lock lock;
    struct ledger ledger;

    struct stubs stubs;
    struct pool code, data, fragments, exits, counters, active;
    struct block_table blocks;
    int32_t *doorways; /* offsets from stubs.no_doorway */
    struct trace *traces;
    _Alignas(64) uint8_t vectors[4096];
};

/* NULL in threads that the engine does not run. */
static inline struct thread *mproof_this_thread(void)
{
    char *passage = (char *)mproof_passage;
    return passage ? (struct thread *)(passage - offsetof(struct thread, passage)) : NULL;
}

/* A free thread, used before or new; NULL if none can be had. It calls the C library. */
struct thread *mproof_thread_claim(void);

/* Makes it the calling thread's. */
void mproof_thread_attach(struct thread *thread);

/* The threads are never freed, so any thread may walk them. NULL past the last. */
struct thread *mproof_thread_at(uint32_t index);

/* Whether the engine runs, or has run, the thread with this id. */
bool mproof_thread_is_known(int32_t tid);

/* The caller holds the thread's lock. */
void mproof_thread_note_rest(struct thread *thread, bool rests);

/* Walks the threads that may have run since their last fold, from and to NULL. It takes no lock. */
struct thread *mproof_thread_next_unfolded(const struct thread *after);

/* Brings the thread's row of the record up to date. The caller holds its lock. */
void mproof_thread_fold(struct thread *thread);

/* Blocks signals until the thread next leaves the engine. */
void mproof_thread_hold_signals(struct thread *thread);

/* The time from `since` until the thread leaves the engine is the engine's, and not the code's. */
void mproof_thread_note_delay(struct thread *thread, int64_t since);
void mproof_thread_count_delay(struct thread *thread);

/*
 * The engine is compiled to leave the vector registers alone. Whatever calls the C library or
 * Zydis saves them first; they are restored on the way out.
 */
void mproof_thread_save_vectors(struct thread *thread);
void mproof_thread_restore_vectors(struct thread *thread);

#endif
