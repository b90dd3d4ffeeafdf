/* A signal moves each thread into the engine. */
#include "wrapper/engine/x86_64/adopt.h"

#include "wrapper/engine/engine.h"
#include "wrapper/engine/x86_64/interruption.h"
#include "wrapper/engine/x86_64/signals.h"
#include "wrapper/process/lineage.h"

enum {
    KERNEL_RESTORER_FLAG = 0x04000000,
    LONGEST_WAIT_US = 100000,
    LISTINGS = 3,
};

struct elder {
    int32_t tid;
    struct mproof_blocked_call call;
    _Atomic bool reached;
};

static struct elder elders[MOST_THREADS];
static int elder_count;
static bool too_many;
static struct action library_action;

static void add_elder(int32_t tid)
{
    for (int i = 0; i < elder_count; i++)
        if (elders[i].tid == tid)
            return;
    if (!(too_many |= elder_count == MOST_THREADS))
        elders[elder_count++].tid = tid;
}

static void add_if_the_applications(pid_t tid, void *unused)
{
    (void)unused;
    if (!mproof_thread_is_known(tid) && !mproof_lineage_is_mpis(tid))
        add_elder(tid);
}

/* The kernel's list breaks off at a thread that ends just then. */
static void list_threads(void)
{
    for (int i = 0; i < LISTINGS; i++)
        mproof_threads_each(add_if_the_applications, NULL);
}

static void on_signal(int number, siginfo_t *info, void *frame)
{
    struct elder *elder = info->si_value.sival_ptr;
    if (info->si_code != SI_QUEUE || elder < elders || elder >= elders + MOST_THREADS) {
        if ((uintptr_t)library_action.handler > (uintptr_t)SIG_IGN)
            ((void (*)(int, siginfo_t *, void *))library_action.handler)(number, info, frame);
        return;
    }
    ucontext_t *context = frame;
    elder->reached = true;
    mproof_interruption_undo(elder->call, context);
    /* One that was born in the engine can be listed before it is known there. */
    if (!mproof_engine.running || mproof_this_thread())
        return;
    struct thread *thread = mproof_thread_claim();
    if (!thread) {
        mproof_engine_missed("a thread for which there was no room");
        return;
    }
    thread->machine.in_engine = thread->machine.mask_pending = false;
    mproof_thread_attach(thread);
    thread->pc = context->uc_mcontext.gregs[REG_RIP];
    context->uc_mcontext.gregs[REG_RIP] = (greg_t)thread->stubs.resume;
}

static void send_signal(struct elder *elder)
{
    siginfo_t info = {.si_signo = ADOPTION_SIGNAL, .si_code = SI_QUEUE};
    info.si_value.sival_ptr = elder;
    elder->call = mproof_thread_blocked_call(elder->tid);
    mproof_syscall(SYS_rt_tgsigqueueinfo, mproof_syscall(SYS_getpid), elder->tid, ADOPTION_SIGNAL,
                   &info);
}

/* As opposed to one that has not been scheduled since it was sent. */
static bool refuses_signal(const struct elder *elder)
{
    return !elder->reached && mproof_thread_blocks_signal(elder->tid, ADOPTION_SIGNAL) &&
           !elder->reached;
}

void mproof_adopt_all(void)
{
    list_threads();
    if (!elder_count)
        return;
    /* It stays installed: a thread may have the signal blocked for now. */
    struct action action = {on_signal, SA_SIGINFO | SA_RESTART | SA_ONSTACK | KERNEL_RESTORER_FLAG,
                            mproof_switch_restorer, ~UINT64_C(0)};
    mproof_syscall(SYS_rt_sigaction, ADOPTION_SIGNAL, &action, &library_action, sizeof(uint64_t));

    /* Until it has the signal, a thread can start others. pthread_create blocks it meanwhile. */
    int64_t deadline = mproof_ticks() + mproof_us_to_ticks(LONGEST_WAIT_US);
    for (int done = 0; done < elder_count; list_threads()) {
        for (int i = done; i < elder_count; i++)
            send_signal(&elders[i]);
        for (; done < elder_count; done++)
            while (!elders[done].call.pc && refuses_signal(&elders[done]) &&
                   mproof_ticks() < deadline)
                mproof_syscall(SYS_sched_yield);
    }
}

bool mproof_adopt_left_one_out(void)
{
    for (int i = 0; i < elder_count; i++)
        if (refuses_signal(&elders[i]))
            return true;
    return too_many;
}
