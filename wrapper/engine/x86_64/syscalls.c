/* Most calls only pass through. Those about threads, signals and the memory map concern the engine.
 */
#include "wrapper/engine/x86_64/syscalls.h"

#include <sched.h>
#include <sys/mman.h>

#include "wrapper/engine/engine.h"
#include "wrapper/engine/mappings.h"
#include "wrapper/engine/x86_64/beat.h"
#include "wrapper/engine/x86_64/cache.h"
#include "wrapper/engine/x86_64/signals.h"

enum {
    YIELD_LOOP_US = 5,    /* a thread that yields more often than this is only spinning */
    TICKS_AN_EXIT = 2000, /* a hundred times what folding one takes */
};

static void step_over(struct thread *thread, long result)
{
    uint64_t *regs = thread->machine.regs;
    regs[RAX] = result;
    regs[RCX] = thread->pc += SYSCALL_BYTES;
    regs[R11] = mproof_machine_flags(&thread->machine);
    thread->machine.resume = thread->stubs.resume;
}

static long call_now(const uint64_t *regs)
{
    return mproof_syscall((long)regs[RAX], regs[RDI], regs[RSI], regs[RDX], regs[R10], regs[R8],
                          regs[R9]);
}

static void forget_range(uintptr_t start, size_t bytes)
{
    if (!bytes)
        return;
    uintptr_t end = (start + bytes + PAGE_BYTES - 1) & -PAGE_BYTES;
    bool had_code = mproof_mappings_forget(start, end);
    struct thread *thread;
    for (uint32_t i = 0; (thread = mproof_thread_at(i)); i++) {
        if (!had_code && (thread->stack.start >= end || thread->stack.end <= start))
            continue;
        mproof_lock_take(&thread->lock);
        thread->stack.start = thread->stack.end = 0;
        if (had_code)
            mproof_cache_invalidate(thread, start, end);
        mproof_lock_release(&thread->lock);
    }
}

/* Of a call that may take memory away, or bring code where MPI has unmapped some unseen. */
static bool changes_map(const uint64_t *regs)
{
    return regs[RAX] != SYS_mmap || regs[R10] & MAP_FIXED || regs[RDX] & PROT_EXEC;
}

static void count_time_in_kernel(struct thread *thread)
{
    int64_t ticks = mproof_ledger_lap(&thread->ledger);
    if (thread->last_exit)
        mproof_ledger_spend(&thread->ledger, thread->last_exit, ticks);
}

/*
 * Copies go before the code does, so that no other thread is decoding it then, and again after,
 * in case one has copied it in between.
 */
static void change_map(struct thread *thread)
{
    const uint64_t *regs = thread->machine.regs;
    uintptr_t start = regs[RDI];
    size_t bytes = regs[RAX] != SYS_mmap || regs[R10] & MAP_FIXED ? regs[RSI] : 0;
    if (regs[RAX] == SYS_brk) {
        uintptr_t old_end = mproof_syscall(SYS_brk, 0);
        bytes = start && start < old_end ? old_end - start : 0;
    }
    mproof_lock_release(&thread->lock);
    forget_range(start, bytes);
    long result = call_now(regs);
    forget_range(start, bytes);
    if ((regs[RAX] == SYS_mmap || regs[RAX] == SYS_mremap) && !mproof_syscall_failed(result))
        forget_range(result, regs[regs[RAX] == SYS_mmap ? RSI : RDX]);
    mproof_lock_take(&thread->lock);
    count_time_in_kernel(thread);
    step_over(thread, result);
}

_Noreturn void mproof_thread_born(struct thread *thread)
{
    if (thread->follows_parent) {
        mproof_thread_attach(thread);
        thread->machine.resume = thread->stubs.resume;
    } else {
        thread->machine.resume = (void *)thread->pc;
    }
    if (!thread->shares_memory) {
        mproof_engine.running = false;
        mproof_passage = NULL;
        mproof_signals_give_back_in_child();
    }
    mproof_switch_out(&thread->machine);
}

static uint64_t clone_flags(const uint64_t *regs)
{
    switch (regs[RAX]) {
    case SYS_clone:
        return regs[RDI];
    case SYS_clone3:
        return regs[RDI] ? *(const uint64_t *)regs[RDI] : 0;
    default:
        return regs[RAX] == SYS_vfork ? CLONE_VM | CLONE_VFORK : 0;
    }
}

/* New threads are counted. New processes only borrow an engine thread, to get back to native code.
 */
static void clone_thread(struct thread *parent)
{
    mproof_thread_save_vectors(parent);
    struct thread *child = mproof_thread_claim();
    uint64_t flags = clone_flags(parent->machine.regs);
    if (!child) {
        mproof_engine_missed("a thread for which there was no room");
        parent->lost_at = parent->pc;
        return;
    }
    child->shares_memory = flags & CLONE_VM;
    child->follows_parent = flags & CLONE_THREAD && flags & CLONE_SETTLS;
    if (flags & CLONE_THREAD && !child->follows_parent)
        mproof_engine_missed("a thread without thread-local storage");
    mproof_thread_restore_vectors(parent);
    mproof_thread_count_delay(parent);

    mproof_thread_hold_signals(parent);
    for (int reg = 0; reg < REG_COUNT; reg++)
        child->machine.regs[reg] = parent->machine.regs[reg];
    child->machine.status = parent->machine.status;
    child->machine.flags = parent->machine.flags;
    child->machine.mask = parent->machine.mask;
    child->machine.in_engine = child->machine.mask_pending = true;
    child->machine.mid_fragment = false;
    child->pc = parent->pc;
    step_over(child, 0);

    mproof_lock_release(&parent->lock);
    long result = mproof_switch_clone(&parent->machine, &child->machine);
    mproof_lock_take(&parent->lock);
    if (mproof_syscall_failed(result) || !(flags & CLONE_VM) || flags & CLONE_VFORK)
        child->in_use = false;
    step_over(parent, result);
}

static _Noreturn void end_thread(struct thread *thread)
{
    mproof_thread_hold_signals(thread);
    mproof_thread_restore_vectors(thread);
    mproof_thread_count_delay(thread);
    if (thread->last_exit)
        mproof_ledger_spend(&thread->ledger, thread->last_exit, thread->ledger.unsampled_ticks);
    thread->ledger.unsampled_ticks = 0;
    mproof_thread_fold(thread);
    mproof_thread_note_rest(thread, true);
    mproof_sampler_close(&thread->ledger.sampler);
    mproof_passage = NULL;
    mproof_lock_release(&thread->lock);
    mproof_switch_exit(&thread->in_use, (long)thread->machine.regs[RDI]);
}

static bool waits(long number)
{
    switch (number) {
    case SYS_futex:
    case SYS_sched_yield:
    case SYS_nanosleep:
    case SYS_clock_nanosleep:
    case SYS_poll:
    case SYS_ppoll:
    case SYS_select:
    case SYS_pselect6:
    case SYS_epoll_wait:
    case SYS_epoll_pwait:
    case SYS_pause:
    case SYS_rt_sigsuspend:
    case SYS_rt_sigtimedwait:
    case SYS_wait4:
    case SYS_waitid:
        return true;
    default:
        return false;
    }
}

static void pass_through(struct thread *thread)
{
    /* The thread may sleep for long or be killed in there, so save its counts if that is cheap. */
    const struct ledger *ledger = &thread->ledger;
    long number = thread->syscall_number;
    bool is_due =
        ledger->clock - thread->last_saved > (int64_t)ledger->active_count * TICKS_AN_EXIT;
    if (number == SYS_kill || number == SYS_tgkill || (is_due && number != SYS_sched_yield)) {
        mproof_thread_fold(thread);
        thread->last_saved = ledger->clock;
    }
    thread->in_syscall = true;
    thread->machine.after_syscall = thread->pc + SYSCALL_BYTES;
    thread->machine.resume = thread->stubs.syscall;
}

static void count_time_before(struct thread *thread, long number)
{
    struct ledger *ledger = &thread->ledger;
    int64_t ticks = mproof_ledger_lap(ledger);
    if (number == SYS_sched_yield && thread->syscall_number == number &&
        ticks < mproof_us_to_ticks(YIELD_LOOP_US))
        ledger->counts[MPROOF_THREAD_WAIT_NS] += mproof_ticks_to_ns(ticks);
    else
        ledger->unsampled_ticks += ticks;
    thread->syscall_number = number;
}

void mproof_syscall_begin(struct thread *thread)
{
    const uint64_t *regs = thread->machine.regs;
    if (thread->has_deferred) {
        thread->has_deferred = false;
        thread->machine.resume = thread->stubs.resume;
        return;
    }
    mproof_thread_count_delay(thread);
    count_time_before(thread, (long)regs[RAX]);
    switch (regs[RAX]) {
    case SYS_mmap:
    case SYS_munmap:
    case SYS_mprotect:
    case SYS_pkey_mprotect:
    case SYS_mremap:
    case SYS_brk:
        if (changes_map(regs))
            change_map(thread);
        else
            pass_through(thread);
        break;
    case SYS_clone:
    case SYS_clone3:
    case SYS_fork:
    case SYS_vfork:
        clone_thread(thread);
        break;
    case SYS_exit:
        end_thread(thread);
    case SYS_rt_sigreturn:
        mproof_signal_return(thread);
    case SYS_rt_sigaction:
        step_over(thread, mproof_signal_action(regs));
        break;
    case SYS_exit_group:
    case SYS_execve:
    case SYS_execveat:
        mproof_lock_release(&thread->lock);
        mproof_beat_settle_all();
        mproof_lock_take(&thread->lock);
        /* fall through */
    default:
        pass_through(thread);
    }
}

void mproof_syscall_end(struct thread *thread, bool done)
{
    thread->in_syscall = false;
    if (!waits(thread->syscall_number))
        count_time_in_kernel(thread);
    else if (thread->syscall_number == SYS_sched_yield)
        thread->ledger.counts[MPROOF_THREAD_WAIT_NS] +=
            mproof_ticks_to_ns(mproof_ledger_lap(&thread->ledger));
    else
        mproof_ledger_lap(&thread->ledger);
    if (done)
        thread->machine.regs[RCX] = thread->pc += SYSCALL_BYTES;
}
