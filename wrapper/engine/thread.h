/*
 * One thread under the engine. Each has its own code and counters, so that neither needs a lock.
 * They lie in one reservation with this structure, so that the code can address them directly.
 * A thread that ends leaves it all to the next one that starts.
 */
#pragma once

#include "wrapper/engine/arch.h"
#include "wrapper/engine/block_table.h"
#include "wrapper/engine/bursts/state.h"
#include "wrapper/engine/code_account.h"
#include "wrapper/engine/gate.h"
#include "wrapper/engine/system.h"
#include "wrapper/engine/thread_counters.h"
#include "wrapper/engine/time_samples.h"

enum {
    MOST_THREADS = MPROOF_RECORD_THREADS - 1,
    LOOKUP_SLOTS = 1 << 16, /* indexed by the low bits of an indirect target */
    PAGE_BUCKETS = 1 << 10,
    MASK_SUMS = 8, /* several, so that the additions do not wait for each other */
    TRAILS = 256,
};

/* Why translated code called the engine: the number of an exit, a marked probe, or one of these. */
enum {
    REASON_PROBE = 1 << 30,
    REASON_RESUME = -1, /* at `pc` */
    REASON_LOOKUP_MISS = -2,
    REASON_SYSCALL_DONE = -3,
    REASON_TASK_DONE = -4,
};

/* The code that all of a thread's fragments share. */
struct stubs {
    uint8_t *lookup_miss, *enter, *resume, *gate_return;
    uint8_t *last_step, *syscall, *end; /* in these, the machine still holds the whole state */
};

/*
 * The last addresses of one instruction, in whichever copy it ran. A loop's first iteration often
 * lies in the trace of the loop around it, and would by itself seem to step from row to row.
 */
struct trail {
    uintptr_t pc, last_address;
    intptr_t last_stride;
    uint32_t stride_sample;
    uint32_t sightings; /* in that sample */
};

struct thread {
    struct machine machine;
    struct mproof_native_call native_call;

    _Atomic uint64_t
        flushed_call; /* the number of the native call that it was in at its last flush, or 0 */
    uint32_t index;
    bool rests; /* it has been in a system call, or ended, since that flush */

    /* What translated code reads and writes. */
    int32_t reason;
    uint32_t sampled_below;
    uint32_t last_sampled[2]; /* hashes of the line that needs no report, for loads and stores */
    uint64_t spills[2];
    uintptr_t target;  /* of an indirect branch */
    uintptr_t operand; /* a sampled address, or the count of a string instruction */
    int64_t masked_flops[MASK_SUMS];

    uintptr_t pc; /* of the application, while the engine runs */
    bool vectors_saved;
    bool faulted;      /* the signal frame that its registers point to still tells of the copy */
    bool has_deferred; /* a signal is waiting for it to leave the engine */
    bool is_instrumenting; /* traces lead to their instrumented copies */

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
    int64_t last_saved;
    int64_t delayed_since; /* when the engine began something slow, or 0 */
    long syscall_number;
    /* Now and then every access reports, for a moment, so that strides can be told. */
    uint32_t stride_sample, stride_reports_left;
    uint32_t next_mask_sum;
    int64_t masked_flops_flushed;
    struct exit *last_exit;

    /* Held by the thread while it is in the engine, and by any other that reads or unlinks. */
    mproof_lock lock;
    struct bursts bursts;
    bool is_in_task;
    uintptr_t task_caller; /* the block that called the last one */
    struct time_samples samples;
    struct thread_counters counters;

    struct stubs stubs;
    struct pool code, data, fragments, exits, counter_pool, active;
    struct pool work_tallies; /* by row of the stack record */
    struct block_table blocks;
    int32_t *lookup_table; /* offsets from stubs.lookup_miss */
    struct trace *traces;
    struct page_entry *fragments_by_page[PAGE_BUCKETS];
    struct trail trails[TRAILS];
};

/* NULL in threads that the engine does not run. */
static inline struct thread *mproof_this_thread(void)
{
    struct mproof_native_call *native_call = mproof_native_call;
    return native_call ? MPROOF_OWNER(struct thread, native_call, native_call) : NULL;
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

/* Walks the threads that may have run since their last flush, from and to NULL. It takes no lock.
 */
struct thread *mproof_thread_next_unflushed(const struct thread *after);

/* Brings the thread's row of the record up to date. The caller holds its lock. */
void mproof_thread_flush(struct thread *thread);

/* Saves all that all threads have counted. The caller holds no thread's lock. */
void mproof_threads_save_all(void);

struct exit *mproof_exit_new(struct thread *thread, enum exit_kind kind, uintptr_t target);

static inline bool mproof_thread_holds_code(const struct thread *thread, uintptr_t pc)
{
    return pc - (uintptr_t)thread->code.start < thread->code.size;
}

/* Whether a signal that found the thread at `pc` came in a native interval, outside our own code.
 */
bool mproof_thread_runs_natively(const struct thread *thread, uintptr_t pc);

/*
 * For the calling thread, which may be NULL, in a gate. A handler that ran and jumped out while it
 * held a thread's lock would hang that thread.
 */
void mproof_thread_defer_signals(struct thread *self);
void mproof_thread_allow_signals(struct thread *self);

/* The same with its own lock. */
void mproof_thread_lock_in_gate(struct thread *self);
void mproof_thread_unlock_in_gate(struct thread *self);

/* Blocks signals until the thread next leaves the engine. */
void mproof_thread_hold_signals(struct thread *thread);

/* The time from `since` until the thread leaves the engine is the engine's, and not the code's. */
void mproof_thread_note_delay(struct thread *thread, int64_t since);
void mproof_thread_count_delay(struct thread *thread);

/*
 * Whatever calls the C library or the decoder saves the vector registers first. They are restored
 * on the way out of the engine.
 */
void mproof_thread_save_vectors(struct thread *thread);
void mproof_thread_restore_vectors(struct thread *thread);
