/* Keeps the application's handlers, and delivers signals to them. */
#include "wrapper/engine/signals.h"

#include <errno.h>
#include <ucontext.h>

#include "wrapper/engine/code_cache.h"
#include "wrapper/engine/plan.h"

enum {
    SIGNALS = 64,
    FIRST_QUEUED_SIGNAL = 32, /* lower ones are pending at most once */
    QUEUED_AGAIN = -1,
};
#define SIGNAL_BIT(number) (UINT64_C(1) << ((number)-1))

/* Taken only where no handler of the application can run: in the engine, or with signals blocked.
 */
static mproof_lock lock;
/*
 * Each signal's latest handler, which stays when the signal is ignored or reset: the kernel may
 * have called the stand-in just before, and would natively have called this.
 */
static struct action actions[SIGNALS + 1];
static long taken_over_in; /* the process, or 0 */

static long kernel_action(long number, const struct action *action, struct action *old)
{
    return mproof_syscall(SYS_rt_sigaction, number, action, old, sizeof(uint64_t));
}

static long install(long number, const struct action *wanted, struct action *old)
{
    struct action previous = actions[number], stand_in;
    if (wanted && (uintptr_t)wanted->handler > (uintptr_t)SIG_IGN) {
        if (wanted->handler != mproof_switch_signal)
            actions[number] = *wanted;
        stand_in = (struct action){mproof_switch_signal,
                                   (wanted->flags | SA_SIGINFO) & ~(uint64_t)SA_RESETHAND,
                                   wanted->restorer, ~UINT64_C(0)};
        wanted = &stand_in;
    }
    long result = kernel_action(number, wanted, old);
    if (!result && old && old->handler == mproof_switch_signal) {
        *old = previous;
        old->mask &= ~(SIGNAL_BIT(SIGKILL) | SIGNAL_BIT(SIGSTOP));
    }
    return result;
}

long mproof_signal_action(const struct syscall *call)
{
    const uintptr_t *arguments = call->arguments;
    int number = (int)arguments[0];
    const struct action *wanted = (const struct action *)arguments[1];
    bool is_valid = number >= 1 && number <= SIGNALS && arguments[3] == sizeof(uint64_t) &&
                    (!wanted || mproof_is_readable(wanted));
    mproof_lock_take(&lock);
    long result =
        is_valid && number != MPROOF_SIGNAL
            ? install(number, wanted, (struct action *)arguments[2])
            : mproof_syscall(SYS_rt_sigaction, number, wanted, arguments[2], arguments[3]);
    if (number == MPROOF_SIGNAL)
        mproof_own_signal_keep();
    mproof_lock_release(&lock);
    return result;
}

static void stand_in_for_all(bool standing_in)
{
    for (int number = 1; number <= SIGNALS; number++) {
        struct action current;
        if (number == MPROOF_SIGNAL || kernel_action(number, NULL, &current))
            continue;
        bool is_stand_in = current.handler == mproof_switch_signal;
        if (standing_in && !is_stand_in && (uintptr_t)current.handler > (uintptr_t)SIG_IGN)
            install(number, &current, NULL);
        else if (!standing_in && is_stand_in)
            kernel_action(number, &actions[number], NULL);
    }
}

static void stand_in_under_lock(bool standing_in)
{
    uint64_t mask = mproof_set_signal_mask(~UINT64_C(0));
    mproof_lock_take(&lock);
    stand_in_for_all(standing_in);
    taken_over_in = standing_in ? mproof_syscall(SYS_getpid) : 0;
    mproof_lock_release(&lock);
    mproof_set_signal_mask(mask);
}

void mproof_signals_take_over(void)
{
    stand_in_under_lock(true);
}

void mproof_signals_look_again(void)
{
    uint64_t mask = mproof_set_signal_mask(~UINT64_C(0));
    mproof_lock_take(&lock);
    if (taken_over_in == mproof_syscall(SYS_getpid)) {
        stand_in_for_all(true);
        mproof_own_signal_keep();
    }
    mproof_lock_release(&lock);
    mproof_set_signal_mask(mask);
}

void mproof_signals_give_back(void)
{
    stand_in_under_lock(false);
}

void mproof_signals_give_back_in_child(void)
{
    stand_in_for_all(false);
}

void mproof_signal_enter_engine(struct thread *thread, ucontext_t *context)
{
    thread->pc = *mproof_context_pc(context);
    *mproof_context_pc(context) = (uintptr_t)thread->stubs.resume;
}

/*
 * Gates that the handler calls lie below its frame, and so count as nested: they must not take the
 * thread into the engine. It leaves signals blocked, until the return from this one.
 */
static void call_natively(const void *handler, int number, siginfo_t *info, ucontext_t *context,
                          uint64_t mask)
{
    struct mproof_native_call *native_call = mproof_native_call, interrupted;
    if (native_call) {
        interrupted = *native_call;
        native_call->arriving = 0;
        native_call->slot = (uintptr_t)context;
    }
    mproof_set_signal_mask(mask);
    ((void (*)(int, siginfo_t *, void *))handler)(number, info, context);
    mproof_set_signal_mask(~UINT64_C(0));
    if (native_call != mproof_native_call)
        return; /* the engine has taken the thread over meanwhile, or has stopped */
    if (native_call)
        *native_call = interrupted;

    /* A handler that installs itself again does so unseen. */
    mproof_signals_look_again();
}

static uint64_t *mask_of(ucontext_t *context)
{
    return (uint64_t *)&context->uc_sigmask;
}

/* The application's handler, and the mask that the kernel would have set for it. */
static const void *take_handler(int number, uint64_t blocked, uint64_t *mask)
{
    mproof_lock_take(&lock);
    struct action action = actions[number];
    if (action.flags & SA_RESETHAND) {
        struct action reset = action;
        reset.handler = SIG_DFL;
        install(number, &reset, NULL);
    }
    mproof_lock_release(&lock);
    *mask = blocked | action.mask | (action.flags & SA_NODEFER ? 0 : SIGNAL_BIT(number));
    return action.handler;
}

static void queue_again(int number, const siginfo_t *info)
{
    mproof_syscall(SYS_rt_tgsigqueueinfo, mproof_syscall(SYS_getpid), mproof_syscall(SYS_gettid),
                   number, info);
}

/*
 * A deferred signal goes to the back of its queue. So the thread keeps its information, and passes
 * each later one's on by one delivery, until the marked copy comes.
 */
static void queue_in_order(struct thread *thread, int number, siginfo_t *info)
{
    if (number >= FIRST_QUEUED_SIGNAL && !thread->next_queued.si_signo) {
        thread->next_queued = *info;
        info->si_errno = QUEUED_AGAIN;
    }
    queue_again(number, info);
}

static void restore_order(struct thread *thread, siginfo_t *info)
{
    siginfo_t first = thread->next_queued;
    if (first.si_signo != info->si_signo)
        return;
    thread->next_queued = *info;
    if (info->si_errno == QUEUED_AGAIN)
        thread->next_queued.si_signo = 0;
    *info = first;
}

static bool is_fault(int number, const siginfo_t *info)
{
    return !(SIGNAL_BIT(number) & (uint64_t)DEFERRABLE_SIGNALS) && info->si_code > 0;
}

/* The handler of a fault is not called but jumped to, so that its backtrace has no more frames. */
static const void *deliver_natively(int number, siginfo_t *info, ucontext_t *context)
{
    uint64_t mask;
    const void *handler = take_handler(number, *mask_of(context), &mask);
    if (is_fault(number, info)) {
        mproof_set_signal_mask(mask);
        return handler;
    }
    call_natively(handler, number, info, context, mask);
    return NULL;
}

static const void *defer(struct thread *thread, int number, siginfo_t *info, ucontext_t *context)
{
    if (!thread->machine.mask_pending)
        thread->machine.mask = *mask_of(context);
    thread->machine.mask_pending = thread->has_deferred = true;
    *mask_of(context) |= (uint64_t)DEFERRABLE_SIGNALS | SIGNAL_BIT(number);
    queue_in_order(thread, number, info);
    return NULL;
}

/* Some calls wait under a mask of their own, while the frame has the one to go back to. */
static uint64_t blocked_on_arrival(const struct thread *thread, ucontext_t *context)
{
    struct syscall call = mproof_context_syscall(context);
    long number = *mproof_context_syscall_result(context) != -EINTR ? -1
                  : thread->in_syscall                              ? thread->syscall_number
                  : thread->native_call.is_native && mproof_context_is_after_syscall(context)
                      ? mproof_context_guess_syscall(context)
                      : -1;
    uintptr_t own_mask = 0;
    switch (number) {
    case SYS_rt_sigsuspend:
        own_mask = call.arguments[0];
        break;
    case SYS_ppoll:
        own_mask = call.arguments[3];
        break;
    case SYS_epoll_pwait:
        own_mask = call.arguments[4];
        break;
    case SYS_pselect6:
        own_mask = call.arguments[5] ? *(const uintptr_t *)call.arguments[5] : 0;
        break;
    default:
        break;
    }
    return own_mask ? *(const uint64_t *)own_mask : *mask_of(context);
}

/* The frame is the application's by now, or will be made so by mproof_signal_translate_fault. */
static const void *deliver(struct thread *thread, int number, ucontext_t *context)
{
    struct machine *machine = &thread->machine;
    if (machine->mask_pending)
        *mask_of(context) = machine->mask;
    thread->pc =
        (uintptr_t)take_handler(number, blocked_on_arrival(thread, context), &machine->mask);
    thread->lost_at = 0;
    thread->has_deferred = false;
    machine->mask_pending = true;

    const stack_t *stack = &context->uc_stack;
    if ((uintptr_t)context - (uintptr_t)stack->ss_sp < stack->ss_size) {
        thread->signal_stack_start = (uintptr_t)stack->ss_sp;
        thread->signal_stack_end = thread->signal_stack_start + stack->ss_size;
        machine->on_signal_stack = true;
    }
    return thread->stubs.resume;
}

static bool is_within(uintptr_t address, const void *start, const void *end)
{
    return address >= (uintptr_t)start && address < (uintptr_t)end;
}

const void *mproof_signal_arrived(int number, siginfo_t *info, ucontext_t *context)
{
    struct thread *thread = mproof_this_thread();
    /* The child of a vfork has its parent's thread-local storage. */
    if (!thread || thread->tid != mproof_syscall(SYS_gettid))
        return deliver_natively(number, info, context);

    const struct stubs *stubs = &thread->stubs;
    uintptr_t pc = *mproof_context_pc(context);
    bool is_leaving = is_within(pc, mproof_switch_out_begin, mproof_switch_out_end) ||
                      is_within(pc, stubs->last_step, stubs->end);
    bool is_in_engine = thread->machine.in_engine || pc == (uintptr_t)mproof_switch_in;
    bool is_in_gate = thread->native_call.arriving || thread->native_call.slot != MPROOF_NO_GATE;

    if (is_leaving && !thread->machine.mid_fragment) {
        mproof_context_from_machine(context, &thread->machine, thread->pc);
    } else if (is_leaving || is_in_engine) {
        return is_fault(number, info) ? deliver_natively(number, info, context)
                                      : defer(thread, number, info, context);
    } else if (pc - (uintptr_t)mproof_switch_syscall <= SYSCALL_BYTES) {
        mproof_context_from_syscall(context, &thread->machine, thread->pc);
    } else if (pc == (uintptr_t)stubs->resume && !is_in_gate) {
        *mproof_context_pc(context) = thread->pc;
    } else if (mproof_thread_holds_code(thread, pc) && !is_in_gate) {
        if (!is_fault(number, info))
            return defer(thread, number, info, context);
        thread->faulted = true;
    } else if ((pc != thread->lost_at || is_in_gate) && !mproof_thread_runs_natively(thread, pc)) {
        restore_order(thread, info);
        return deliver_natively(number, info, context);
    }
    restore_order(thread, info);
    return deliver(thread, number, context);
}

void mproof_signal_translate_fault(struct thread *thread)
{
    siginfo_t *info;
    ucontext_t *context;
    mproof_machine_handler_arguments(&thread->machine, &info, &context);
    uintptr_t copy = *mproof_context_pc(context);
    const struct fragment *fragment;
    const struct position *position = mproof_cache_position_at(thread, copy, &fragment);
    thread->faulted = false;
    if (!position)
        return;

    uintptr_t pc = fragment->blocks[0]->pc;
    if (position->instruction) {
        struct plan plan;
        mproof_thread_save_vectors(thread);
        mproof_plan_again(thread, fragment, &plan);
        for (int i = 0; i < MPROOF_MIN(position->instruction, plan.step_count); i++) {
            const struct instruction *done = &plan.steps[i].instruction;
            struct work work = mproof_step_work(&plan, &plan.steps[i]);
            mproof_work_count(&work, 1, thread->counters.unflushed);
            pc = i + 1 < plan.step_count ? plan.steps[i + 1].instruction.pc
                                         : done->pc + done->length;
        }
    }
    *mproof_context_pc(context) = pc;
    if (position->borrowed != NO_REG)
        *mproof_context_register(context, position->borrowed) = thread->spills[0];
    if ((uintptr_t)info->si_addr == copy)
        info->si_addr = (void *)pc;
    mproof_thread_flush(thread);
}

_Noreturn void mproof_signal_return(struct thread *thread)
{
    struct machine *machine = &thread->machine;
    ucontext_t *context = mproof_machine_returning_context(machine);
    mproof_thread_hold_signals(thread);
    mproof_thread_restore_vectors(thread);
    thread->pc = *mproof_context_pc(context);
    *mproof_context_pc(context) = (uintptr_t)thread->stubs.resume;
    machine->in_engine = machine->mask_pending = thread->has_deferred = false;
    mproof_lock_release(&thread->lock);
    mproof_switch_sigreturn(machine->regs[STACK_POINTER]);
}
