/* Makes, finds and recycles the engine's threads. */
#include "wrapper/engine/thread.h"

#include <sys/mman.h>
#include <sys/resource.h>

#include "wrapper/counters.h"
#include "wrapper/engine/bursts/bursts.h"
#include "wrapper/engine/engine.h"

enum {
    STACK_BYTES = 256 << 10,
    /* Only address space. A thread that fills it starts translating afresh. */
    FIRST_CODE_BYTES = 128 << 20,
    OTHER_CODE_BYTES = 16 << 20,
    LEAST_CODE_BYTES = 2 << 20,
};

/* The model is repeated, or the compiler would call __tls_get_addr here, which may call malloc. */
__thread struct mproof_native_call *mproof_native_call __attribute__((tls_model("initial-exec")));

static struct thread *_Atomic threads[MOST_THREADS + 1];
static _Atomic uint64_t
    resting[MOST_THREADS / 64 + 1]; /* so that an idle pool costs a flush nothing */
static mproof_lock creation_lock;

static struct pool carve(char **next, size_t size, int protection)
{
    struct pool pool = {.start = *next, .size = size, .protection = protection};
    *next += size;
    return pool;
}

static struct thread *create(uint32_t index, size_t code_bytes)
{
    const int data = PROT_READ | PROT_WRITE;
    /* At one offset in a page, all threads' flags would fight over one set of the cache. */
    size_t stack_bytes = STACK_BYTES + index * _Alignof(struct thread) % PAGE_BYTES;
    size_t fixed_bytes = stack_bytes + sizeof(struct thread) + LOOKUP_SLOTS * sizeof(int32_t);
    fixed_bytes = (fixed_bytes + PAGE_BYTES - 1) & -PAGE_BYTES;
    size_t size = PAGE_BYTES + fixed_bytes + 7 * code_bytes + code_bytes / 4;
    long start = mproof_syscall(SYS_mmap, NULL, size, PROT_NONE,
                                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mproof_syscall_failed(start))
        return NULL;
    /* A huge page for each half-used table would multiply the engine's memory. */
    mproof_syscall(SYS_madvise, start, size, MADV_NOHUGEPAGE);

    char *next = (char *)start + PAGE_BYTES;
    if (mproof_syscall(SYS_mprotect, next, fixed_bytes, data))
        goto unmap;
    struct thread *thread = (struct thread *)(next + stack_bytes);
    thread->index = index;
    thread->blocks.pool = &thread->data;
    thread->lookup_table = (int32_t *)(thread + 1);
    thread->machine.stack = thread;
    next += fixed_bytes;
    thread->counter_pool = carve(&next, code_bytes / 8, data);
    thread->code = carve(&next, code_bytes, data | PROT_EXEC);
    thread->data = carve(&next, code_bytes, data);
    thread->exits = carve(&next, 2 * code_bytes, data);
    thread->fragments = carve(&next, code_bytes / 8 * 3, data);
    thread->active = carve(&next, code_bytes / 4, data);
    thread->work_tallies = carve(&next, code_bytes / 4, data);
    struct pool ratios = carve(&next, code_bytes / 4, data);
    thread->bursts.store.pool = carve(&next, code_bytes / 2 * 3, data);
    thread->bursts.store.running_pool = carve(&next, code_bytes / 2, data);
    if (!mproof_pool_ensure(&thread->code, PAGE_BYTES))
        goto unmap;

    mproof_emit_stubs(thread);
    mproof_thread_counters_init(&thread->counters, (struct exit *)thread->exits.start,
                                (int32_t *)thread->counter_pool.start,
                                (struct active_exit *)thread->active.start, ratios,
                                &thread->bursts.store);
    thread->sampled_below = SAMPLED_BELOW;
    return thread;

unmap:
    mproof_syscall(SYS_munmap, start, size);
    return NULL;
}

/* Under `ulimit -v`, what the engine reserves is taken from what the application can allocate. */
static size_t within_address_limit(size_t code_bytes)
{
    const rlim_t ample = (rlim_t)32 << 30;
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    mproof_syscall(SYS_getrlimit, RLIMIT_AS, &limit);
    for (rlim_t room = ample; room > limit.rlim_cur && code_bytes > LEAST_CODE_BYTES; room /= 2)
        code_bytes /= 2;
    return code_bytes;
}

struct thread *mproof_thread_claim(void)
{
    mproof_lock_take(&creation_lock);
    uint32_t index = 0;
    while (threads[index] && threads[index]->in_use)
        index++;
    struct thread *thread = threads[index];
    if (!thread && index < MOST_THREADS)
        thread = create(index, within_address_limit(index ? OTHER_CODE_BYTES : FIRST_CODE_BYTES));
    if (thread) {
        thread->in_use = true;
        threads[index] = thread;
    }
    mproof_lock_release(&creation_lock);
    return thread;
}

void mproof_thread_attach(struct thread *thread)
{
    thread->tid = (int32_t)mproof_syscall(SYS_gettid);
    thread->native_call = (struct mproof_native_call){.slot = MPROOF_NO_GATE};
    thread->flushed_call = 0;
    thread->stack = (struct stack_bounds){0};
    thread->lost_at = 0;
    thread->machine.on_signal_stack = thread->in_syscall = false;
    thread->has_deferred = false;
    thread->next_queued.si_signo = 0;

    mproof_lock_take(&thread->lock);
    mproof_bursts_reset(thread);
    struct mproof_record_thread *row = thread->counters.row;
    mproof_thread_counters_start(
        &thread->counters, row ? row : mproof_counters_thread(mproof_engine.record, thread->tid),
        thread == threads[0]);
    mproof_lock_release(&thread->lock);
    mproof_native_call = &thread->native_call;
}

struct thread *mproof_thread_at(uint32_t index)
{
    return atomic_load_explicit(&threads[index], memory_order_acquire);
}

bool mproof_thread_is_known(int32_t tid)
{
    const struct thread *thread;
    for (uint32_t i = 0; (thread = mproof_thread_at(i)); i++)
        if (thread->tid == tid)
            return true;
    return false;
}

/* 0 outside gates. The processor keeps these loads in order, and the thread's stores too. */
static uint64_t current_gate_call(const struct thread *thread)
{
    const volatile struct mproof_native_call *native_call = &thread->native_call;
    uint64_t arrivals = native_call->arrivals;
    return native_call->slot != MPROOF_NO_GATE && native_call->arrivals == arrivals ? arrivals : 0;
}

void mproof_thread_note_rest(struct thread *thread, bool rests)
{
    if (thread->rests == rests)
        return;
    thread->rests = rests;
    atomic_fetch_xor(&resting[thread->index / 64], UINT64_C(1) << thread->index % 64);
}

struct thread *mproof_thread_next_unflushed(const struct thread *after)
{
    for (uint32_t index = after ? after->index + 1 : 0; index < MOST_THREADS; index++) {
        uint64_t awake = ~resting[index / 64] >> index % 64;
        if (!awake) {
            index |= 63;
            continue;
        }
        index += __builtin_ctzll(awake);
        struct thread *thread = mproof_thread_at(index);
        uint64_t call = thread ? current_gate_call(thread) : 0;
        if (!call || call != thread->flushed_call)
            return thread;
    }
    return NULL;
}

void mproof_thread_flush(struct thread *thread)
{
    uint64_t call = current_gate_call(thread);
    if (thread->next_mask_sum) {
        int64_t masked_flops = 0;
        for (int i = 0; i < MASK_SUMS; i++)
            masked_flops += __atomic_load_n(&thread->masked_flops[i], __ATOMIC_RELAXED);
        thread->counters.unflushed[MPROOF_FLOPS_MASKED] +=
            masked_flops - thread->masked_flops_flushed;
        thread->masked_flops_flushed = masked_flops;
    }
    bool is_still = thread->in_syscall || !thread->in_use;
    mproof_thread_counters_flush(&thread->counters, is_still || thread == mproof_this_thread());
    mproof_thread_note_rest(thread, is_still);
    atomic_store_explicit(&thread->flushed_call, call, memory_order_release);
}

void mproof_threads_save_all(void)
{
    struct thread *thread;
    for (uint32_t i = 0; (thread = mproof_thread_at(i)); i++) {
        mproof_lock_take(&thread->lock);
        mproof_thread_flush(thread);
        mproof_thread_counters_publish(&thread->counters);
        mproof_lock_release(&thread->lock);
    }
}

struct exit *mproof_exit_new(struct thread *thread, enum exit_kind kind, uintptr_t target)
{
    struct exit *exit = mproof_pool_take(&thread->exits, sizeof(*exit));
    thread->counter_pool.used += sizeof(int32_t);
    thread->active.used += sizeof(struct active_exit);
    exit->kind = kind;
    exit->target = target;
    mproof_exit_open(&thread->counters, exit);
    return exit;
}

bool mproof_thread_runs_natively(const struct thread *thread, uintptr_t pc)
{
    return thread->native_call.is_native && thread->native_call.slot == MPROOF_NO_GATE &&
           !thread->machine.in_engine && !mproof_thread_holds_code(thread, pc) &&
           (pc < mproof_engine.own_code_start || pc >= mproof_engine.own_code_end);
}

void mproof_thread_defer_signals(struct thread *self)
{
    if (self)
        self->machine.in_engine = true;
}

void mproof_thread_allow_signals(struct thread *self)
{
    if (!self)
        return;
    self->machine.in_engine = false;
    if (self->machine.mask_pending) {
        self->machine.mask_pending = self->has_deferred = false;
        mproof_set_signal_mask(self->machine.mask);
    }
}

void mproof_thread_lock_in_gate(struct thread *self)
{
    mproof_thread_defer_signals(self);
    mproof_lock_take(&self->lock);
}

void mproof_thread_unlock_in_gate(struct thread *self)
{
    self->vectors_saved = false; /* no call keeps them */
    mproof_thread_count_delay(self);
    mproof_lock_release(&self->lock);
    mproof_thread_allow_signals(self);
}

void mproof_thread_hold_signals(struct thread *thread)
{
    uint64_t before = mproof_set_signal_mask(~UINT64_C(0));
    if (!thread->machine.mask_pending)
        thread->machine.mask = before;
    thread->machine.mask_pending = true;
}

void mproof_thread_note_delay(struct thread *thread, int64_t since)
{
    if (!thread->delayed_since || since < thread->delayed_since)
        thread->delayed_since = since;
}

void mproof_thread_count_delay(struct thread *thread)
{
    if (!thread->delayed_since)
        return;
    int64_t ticks = mproof_ticks() - thread->delayed_since;
    mproof_time_add_delay(&thread->counters, ticks);
    thread->counters.clock += ticks;
    thread->delayed_since = 0;
}

void mproof_thread_save_vectors(struct thread *thread)
{
    if (!thread->delayed_since)
        thread->delayed_since = mproof_ticks();
    if (!thread->vectors_saved)
        mproof_machine_save_vectors(&thread->machine);
    thread->vectors_saved = true;
}

void mproof_thread_restore_vectors(struct thread *thread)
{
    if (thread->vectors_saved)
        mproof_machine_restore_vectors(&thread->machine);
    thread->vectors_saved = false;
}
