/* Most calls only pass through. Those about threads, signals and the memory map concern the engine.
 */
#include "wrapper/engine/syscalls.h"

#include <sched.h>
#include <sys/mman.h>

#include "wrapper/engine/code_cache.h"
#include "wrapper/engine/engine.h"
#include "wrapper/engine/mappings.h"
#include "wrapper/engine/signals.h"
#include "wrapper/recording.h"

enum {
    YIELD_LOOP_US = 5, /* a thread that yields more often than this is only spinning */
    SHORTEST_SLEEP_US = 10,
    TICKS_AN_EXIT = 2000, /* a hundred times what flushing one takes */
};

static void step_over(struct thread *thread, long result)
{
    mproof_machine_end_syscall(&thread->machine, result, thread->pc += SYSCALL_BYTES);
    thread->machine.resume = thread->stubs.resume;
}

static long call_now(const struct syscall *call)
{
    const uintptr_t *with = call->arguments;
    return mproof_syscall(call->number, with[0], with[1], with[2], with[3], with[4], with[5]);
}

static void forget_range(uintptr_t start, size_t bytes, int protection)
{
    if (!bytes)
        return;
    uintptr_t end = (start + bytes + PAGE_BYTES - 1) & -PAGE_BYTES;
    bool had_code = mproof_mappings_change(start, end, protection);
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
static bool changes_map(const struct syscall *call)
{
    return call->number != SYS_mmap || call->arguments[3] & MAP_FIXED ||
           call->arguments[2] & PROT_EXEC;
}

static void count_time_in_kernel(struct thread *thread)
{
    int64_t ticks = mproof_time_lap(&thread->counters);
    /* Whichever call it is, only the time on a core is work. */
    if (ticks > mproof_us_to_ticks(SHORTEST_SLEEP_US)) {
        struct clock_pair before = thread->samples.last, *now = &thread->samples.last;
        mproof_time_samples_ran(&thread->samples, thread->bursts.began); /* reads both clocks */
        int64_t off_core = now->ticks - before.ticks - (now->cpu_ticks - before.cpu_ticks);
        ticks -= MPROOF_MIN(MPROOF_MAX(off_core, 0), ticks);
    }
    if (thread->last_exit)
        mproof_time_spend_at_exit(&thread->counters, thread->last_exit, ticks);
}

/*
 * Copies go before the code does, so that no other thread is decoding it then, and again after,
 * in case one has copied it in between.
 */
static void change_map(struct thread *thread, const struct syscall *call)
{
    long number = call->number;
    const uintptr_t *arguments = call->arguments;
    uintptr_t start = arguments[0];
    size_t bytes = number != SYS_mmap || arguments[3] & MAP_FIXED ? arguments[1] : 0;
    if (number == SYS_brk) {
        uintptr_t old_end = mproof_syscall(SYS_brk, 0);
        bytes = start && start < old_end ? old_end - start : 0;
    }
    mproof_lock_release(&thread->lock);
    forget_range(start, bytes, PROT_NONE);
    long result = call_now(call);
    forget_range(start, bytes, number == SYS_mprotect && !result ? (int)arguments[2] : UNMAPPED);
    if ((number == SYS_mmap || number == SYS_mremap) && !mproof_syscall_failed(result))
        forget_range(result, arguments[number == SYS_mmap ? 1 : 2], UNMAPPED);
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
        mproof_native_call = NULL;
        mproof_signals_give_back_in_child();
    }
    mproof_switch_out(&thread->machine);
}

/* New threads are counted. New processes only borrow an engine thread, to get back to native code.
 */
static void clone_thread(struct thread *parent, uint64_t flags)
{
    mproof_thread_save_vectors(parent);
    struct thread *child = mproof_thread_claim();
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
    mproof_machine_copy_registers(&child->machine, &parent->machine);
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

static _Noreturn void end_thread(struct thread *thread, long status)
{
    mproof_thread_hold_signals(thread);
    mproof_thread_restore_vectors(thread);
    mproof_thread_count_delay(thread);
    if (thread->last_exit)
        mproof_time_spend_at_exit(&thread->counters, thread->last_exit,
                                  thread->counters.unsampled_ticks);
    thread->counters.unsampled_ticks = 0;
    mproof_thread_flush(thread);
    mproof_thread_note_rest(thread, true);
    mproof_time_samples_stop(thread, true);
    mproof_native_call = NULL;
    mproof_lock_release(&thread->lock);
    mproof_switch_exit(&thread->in_use, status);
}

static void pass_through(struct thread *thread)
{
    /* The thread may sleep for long or be killed in there, so save its counts if that is cheap. */
    const struct thread_counters *counters = &thread->counters;
    long number = thread->syscall_number;
    bool is_due =
        counters->clock - thread->last_saved > (int64_t)counters->active_count * TICKS_AN_EXIT;
    if (number == SYS_kill || number == SYS_tgkill || (is_due && number != SYS_sched_yield)) {
        mproof_thread_flush(thread);
        thread->last_saved = counters->clock;
    }
    /* The agent walks a sleeping main thread's stack from here; the kernel knows only our pc. */
    if (mproof_record && thread->tid == mproof_record->main_thread) {
        struct mproof_frame frame = mproof_machine_frame(&thread->machine, thread->pc);
        mproof_record->engine_call[0] = frame.pc;
        mproof_record->engine_call[1] = frame.sp;
        mproof_record->engine_call[2] = frame.fp;
    }
    thread->in_syscall = true;
    thread->machine.after_syscall = thread->pc + SYSCALL_BYTES;
    thread->machine.resume = thread->stubs.syscall;
}

static void count_time_before(struct thread *thread, long number)
{
    struct thread_counters *counters = &thread->counters;
    int64_t ticks = mproof_time_lap(counters);
    if (number == SYS_sched_yield && thread->syscall_number == number &&
        ticks < mproof_us_to_ticks(YIELD_LOOP_US))
        counters->unflushed[MPROOF_THREAD_WAIT_NS] += mproof_ticks_to_ns(ticks);
    else
        counters->unsampled_ticks += ticks;
    thread->syscall_number = number;
}

void mproof_syscall_begin(struct thread *thread)
{
    struct syscall call = mproof_machine_syscall(&thread->machine);
    if (thread->has_deferred) {
        thread->has_deferred = false;
        thread->machine.resume = thread->stubs.resume;
        return;
    }
    mproof_thread_count_delay(thread);
    count_time_before(thread, call.number);
    switch (mproof_syscall_family(call.number)) {
    case SYS_mmap:
    case SYS_munmap:
    case SYS_mprotect:
    case SYS_pkey_mprotect:
    case SYS_mremap:
    case SYS_brk:
        if (changes_map(&call))
            change_map(thread, &call);
        else
            pass_through(thread);
        break;
    case SYS_clone:
        clone_thread(thread, mproof_clone_flags(&call));
        break;
    case SYS_exit:
        end_thread(thread, (long)call.arguments[0]);
    case SYS_rt_sigreturn:
        mproof_signal_return(thread);
    case SYS_rt_sigaction:
        step_over(thread, mproof_signal_action(&call));
        break;
    case SYS_sigaltstack:
        /* The timer starts again once the new stack has been found large enough for its signal. */
        if (call.arguments[0]) {
            mproof_time_samples_stop(thread, false);
            thread->bursts.is_warm = thread->counters.has_time_samples = false;
        }
        pass_through(thread);
        break;
    case SYS_exit_group:
    case SYS_execve:
    case SYS_execveat:
        mproof_lock_release(&thread->lock);
        mproof_threads_save_all();
        mproof_lock_take(&thread->lock);
        /* fall through */
    default:
        pass_through(thread);
    }
}

void mproof_syscall_end(struct thread *thread, bool done)
{
    thread->in_syscall = false;
    if (thread->syscall_number == SYS_sched_yield)
        thread->counters.unflushed[MPROOF_THREAD_WAIT_NS] +=
            mproof_ticks_to_ns(mproof_time_lap(&thread->counters));
    else
        count_time_in_kernel(thread);
    if (done)
        mproof_machine_end_syscall(&thread->machine,
                                   mproof_machine_syscall_result(&thread->machine),
                                   thread->pc += SYSCALL_BYTES);
}
