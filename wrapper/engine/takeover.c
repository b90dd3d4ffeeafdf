/*
 * A signal moves each thread into the engine. One that sleeps gets it at once, and its call is
 * carried on. One that runs may be deep in a long read, so it gets the signal from a CPU timer.
 */
#include "wrapper/engine/takeover.h"

#include "common/log.h"
#include "wrapper/engine/engine.h"
#include "wrapper/engine/interruption.h"
#include "wrapper/engine/signals.h"
#include "wrapper/process/lineage.h"
#include "wrapper/sampler/cpu_timer.h"

enum {
    LONGEST_WAIT_US = 250000,
    LOOK_INTERVAL_NS = 200000,
};

static struct old_thread {
    int32_t tid;
    int timer;
    bool is_newborn, is_signalled;
    _Atomic bool reached;
    struct mproof_blocked_call call;
} old_threads[MOST_THREADS];
static int count;
static _Atomic bool has_begun, is_over, missed_one;

static void add_if_the_applications(pid_t tid, void *is_newborn)
{
    if (mproof_thread_is_known(tid) || mproof_lineage_is_mpis(tid))
        return;
    for (int i = 0; i < count; i++)
        if (old_threads[i].tid == tid)
            return;
    if (count == MOST_THREADS)
        missed_one = true;
    else
        old_threads[count++] =
            (struct old_thread){.tid = tid, .timer = NO_TIMER, .is_newborn = *(bool *)is_newborn};
}

static void list_threads(bool are_newborn)
{
    mproof_threads_each_until_whole(add_if_the_applications, &are_newborn);
}

static void on_signal(const siginfo_t *info, ucontext_t *context)
{
    struct old_thread *old = info->si_value.sival_ptr;
    if (info->si_code == SI_QUEUE)
        mproof_interruption_undo(&old->call, context);
    /* One that was born in the engine can be listed before it is known there. */
    if (atomic_exchange(&old->reached, true) || !mproof_engine.running || mproof_this_thread())
        return;
    struct thread *thread = mproof_thread_claim();
    if (!thread) {
        mproof_engine_missed("a thread for which there was no room");
        return;
    }
    if (is_over && info->si_code == SI_TIMER && !mproof_context_is_after_syscall(context))
        missed_one = true;
    thread->machine.in_engine = thread->machine.mask_pending = false;
    mproof_thread_attach(thread);
    mproof_signal_enter_engine(thread, context);
}

static void send_signal(struct old_thread *old)
{
    siginfo_t info = {.si_signo = MPROOF_SIGNAL, .si_code = SI_QUEUE};
    info.si_value.sival_ptr = old;
    /* The timer's signal must not come while the handler of this one carries a call on. */
    if (old->timer != NO_TIMER) {
        mproof_cpu_timer_stop(&old->timer);
        old->call = mproof_thread_blocked_call(old->tid);
    }
    if (old->reached)
        return;
    old->is_signalled = true;
    mproof_syscall(SYS_rt_tgsigqueueinfo, mproof_syscall(SYS_getpid), old->tid, MPROOF_SIGNAL,
                   &info);
}

/* As opposed to one that has not been scheduled since it was sent. */
static bool refuses_signal(const struct old_thread *old)
{
    return !old->reached && mproof_thread_blocks_signal(old->tid, MPROOF_SIGNAL) && !old->reached;
}

/* Returns whether the thread may still run natively, and so start others. */
static bool pursue(struct old_thread *old)
{
    if (old->reached || mproof_syscall(SYS_tgkill, mproof_syscall(SYS_getpid), old->tid, 0)) {
        mproof_cpu_timer_stop(&old->timer);
        return false;
    }
    if (!old->is_signalled) {
        old->call = mproof_thread_blocked_call(old->tid);
        if (old->call.pc ? mproof_interruption_can_undo(&old->call) : old->is_newborn)
            send_signal(old);
        else if (old->timer == NO_TIMER)
            old->timer = mproof_cpu_timer_start(old->tid, 0, old);
    }
    /* pthread_create blocks the signal for a moment. */
    return !old->call.pc && (!old->is_signalled || refuses_signal(old));
}

void mproof_takeover_await(void)
{
    /* The bound is for a child that was forked meanwhile, in which the takeover never ends. */
    for (int look = 0; look < LONGEST_WAIT_US * 1000L / LOOK_INTERVAL_NS; look++) {
        if (!has_begun || is_over || mproof_this_thread())
            return;
        mproof_syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = LOOK_INTERVAL_NS}, NULL);
    }
}

void mproof_takeover_all(void)
{
    has_begun = true;
    list_threads(false);
    if (count)
        mproof_own_signal_serve(old_threads, sizeof(old_threads), on_signal);
    int64_t began = mproof_ticks();
    for (int pursued = 0, at_large = 0; at_large || pursued < count; list_threads(true)) {
        if (mproof_ticks() - began > mproof_us_to_ticks(LONGEST_WAIT_US) && pursued == count)
            break;
        for (pursued = at_large = 0; pursued < count; pursued++)
            at_large += pursue(&old_threads[pursued]);
        if (at_large)
            mproof_syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = LOOK_INTERVAL_NS}, NULL);
    }
    is_over = true;
    mproof_log(ENGINE, INFO, "%d pre-existing threads were listed for takeover", count);
}

bool mproof_takeover_left_one_out(void)
{
    for (int i = 0; i < count; i++) {
        mproof_cpu_timer_stop(&old_threads[i].timer);
        missed_one |= refuses_signal(&old_threads[i]);
    }
    return missed_one;
}
