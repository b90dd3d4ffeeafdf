/* Each thread's timer, and its handler. */
#include "wrapper/sampler/sampler.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/machine.h"
#include "wrapper/process/lineage.h"
#include "wrapper/process/threads.h"
#include "wrapper/recording.h"
#include "wrapper/sampler/cpu_timer.h"
#include "wrapper/sampler/frames.h"
#include "wrapper/sampler/own_signal.h"
#include "wrapper/unwind/objects.h"

enum {
    MOST_THREADS = 1024,
    PERIOD_NS = 1900000, /* or the scheduler's tick, if that is longer */
    GUARD_BYTES = 64 << 10,
    SIGNAL_STACK_BYTES = 256 << 10, /* the application's handlers with SA_ONSTACK use it too */
    WORK_STACK_BYTES = 64 << 10,
    LEAST_SIGNAL_STACK_BYTES = 8192, /* for a signal frame with AVX-512 registers */
    /* The kinds of a thread's clock: these two advance by whole ticks, the last one exactly. */
    USER_AND_KERNEL_TICKS = 4,
    USER_TICKS,
    EXACT_TIME,
};

struct clocks {
    int64_t cpu_ns, all_ticks_ns, user_ticks_ns;
};

/* A thread that ends leaves its place, with the stacks, to the next one. */
static struct sampled_thread {
    _Atomic int32_t tid; /* 0 while the place is free */
    int timer;
    bool is_refused; /* its signal stack is too small, or it got no timer */
    bool is_new;     /* it has had no sample */
    char *stacks;    /* the signal stack, then the one on which the handler works */
    struct clocks last;
} threads[MOST_THREADS];

static MPROOF_THREAD_LOCAL struct sampled_thread *self;
static MPROOF_THREAD_LOCAL volatile bool is_walking;

static const struct mproof_sampler_engine *engine;
static void (*describe)(struct mproof_sample *sample);
static _Atomic bool is_running;

/*
 * What threads used between their last sample and their end. The first sample of a later thread
 * takes it, so that threads which live for less than a tick add up to their true time.
 */
static _Atomic int64_t unsampled_ns;

static int64_t read_clock(int32_t tid, unsigned kind)
{
    struct timespec used = {0};
    syscall(SYS_clock_gettime, (clockid_t)(~(unsigned)tid << 3 | kind), &used);
    return mproof_timespec_ns(used);
}

static struct clocks read_clocks(int32_t tid)
{
    return (struct clocks){read_clock(tid, EXACT_TIME), read_clock(tid, USER_AND_KERNEL_TICKS),
                           read_clock(tid, USER_TICKS)};
}

static void weigh(struct mproof_sample *sample, bool is_translated)
{
    struct clocks before = self->last, now = self->last = read_clocks(self->tid);
    int64_t cpu_ns = now.cpu_ns - before.cpu_ns, all = now.all_ticks_ns - before.all_ticks_ns;
    int64_t in_kernel = all - (now.user_ticks_ns - before.user_ticks_ns);
    if (self->is_new)
        cpu_ns += atomic_exchange(&unsampled_ns, 0);
    self->is_new = false;
    sample->figures[MPROOF_FRAME_SAMPLES] = 1;
    sample->figures[MPROOF_FRAME_CPU_NS] = cpu_ns;
    sample->figures[MPROOF_FRAME_ENGINE_NS] = is_translated ? cpu_ns : 0;
    if (in_kernel > 0 && in_kernel <= all)
        sample->figures[MPROOF_FRAME_KERNEL_NS] = (int64_t)((__int128)cpu_ns * in_kernel / all);
}

/* A fiber's stack may have no room for a signal frame. The application's own choice stays. */
static bool choose_signal_stack(stack_t *stack)
{
    if (!(stack->ss_flags & SS_DISABLE))
        return stack->ss_size >= LEAST_SIGNAL_STACK_BYTES;
    *stack = (stack_t){.ss_sp = self->stacks, .ss_size = SIGNAL_STACK_BYTES};
    return true;
}

static void record_sample(const ucontext_t *context)
{
    struct mproof_sample sample = {
        .frame = {MPROOF_CONTEXT_PC(context), MPROOF_CONTEXT_SP(context),
                  MPROOF_CONTEXT_FP(context), true, MPROOF_CONTEXT_LINK(context),
                  MPROOF_CONTEXT_SPARE(context)},
        .is_main_thread = self == threads,
        .is_after_syscall = MPROOF_CONTEXT_IS_AFTER_SYSCALL(context),
    };
    uintptr_t true_pc = sample.frame.pc;
    if (is_walking || (engine && !engine->locate(&sample)))
        return;
    weigh(&sample, sample.frame.pc != true_pc);
    if (!mproof_recording.running || mproof_recording.paused)
        return;
    struct mproof_path path;
    mproof_path_read(&sample, &path);
    describe(&sample);
    mproof_frames_add_sample(&sample, &path);
}

static void take_sample(void *context)
{
    int saved_errno = errno;
    /* While a library is being closed, the time goes to the next sample. */
    if (mproof_objects_hold()) {
        record_sample(context);
        mproof_objects_release();
    }
    if (engine)
        engine->finish(context);
    errno = saved_errno;
}

/* The signal stack may be the application's, with room for little more than the signal's frame. */
__attribute__((visibility("hidden"))) void
mproof_call_on_stack(void *argument, void (*function)(void *), void *top);
__asm__(".pushsection .text; .p2align 4; .globl mproof_call_on_stack; .hidden mproof_call_on_stack;"
        "mproof_call_on_stack: " MPROOF_MACHINE_CALL_ON_STACK "; .popsection");

static void on_timer(const siginfo_t *info, ucontext_t *context)
{
    struct sampled_thread *thread = info->si_value.sival_ptr;
    if (!is_running || thread->timer == NO_TIMER)
        return;
    /* Its timer was started from outside. The kernel installs the context's stack on return. */
    if (!self) {
        self = thread;
        if ((self->is_refused = !choose_signal_stack(&context->uc_stack)))
            mproof_cpu_timer_stop(&self->timer);
    }
    mproof_call_on_stack(context, take_sample,
                         self->stacks + SIGNAL_STACK_BYTES + WORK_STACK_BYTES);
}

static char *map_stacks(void)
{
    const size_t bytes = SIGNAL_STACK_BYTES + WORK_STACK_BYTES;
    long start = syscall(SYS_mmap, NULL, GUARD_BYTES + bytes, PROT_NONE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (start == -1)
        return NULL;
    if (!syscall(SYS_mprotect, start + GUARD_BYTES, bytes, PROT_READ | PROT_WRITE))
        return (char *)start + GUARD_BYTES;
    syscall(SYS_munmap, start, GUARD_BYTES + bytes);
    return NULL;
}

static struct sampled_thread *claim(int32_t tid)
{
    for (struct sampled_thread *thread = threads; thread < threads + MOST_THREADS; thread++) {
        if (thread->tid || !atomic_compare_exchange_strong(&thread->tid, &(int32_t){0}, tid))
            continue;
        if (!thread->stacks)
            thread->timer = NO_TIMER;
        if (!thread->stacks && !(thread->stacks = map_stacks())) {
            thread->tid = 0;
            break;
        }
        thread->is_refused = false;
        thread->is_new = true;
        thread->last = read_clocks(tid);
        return thread;
    }
    mproof_record_note(mproof_record, "some threads are missing from the call tree: there was no "
                                      "room to sample them");
    return NULL;
}

static void start_timer(struct sampled_thread *thread)
{
    thread->timer = mproof_cpu_timer_start(thread->tid, PERIOD_NS, thread);
    thread->is_refused = thread->timer == NO_TIMER;
}

bool mproof_sampler_begin_thread(void)
{
    /* A forked child has no record, and none of the timers. */
    if (!is_running || !mproof_record)
        return false;
    if (self && (self->is_refused || self->timer != NO_TIMER))
        return !self->is_refused;
    int saved_errno = errno;
    stack_t stack;
    if (self || (self = claim(gettid()))) {
        self->is_refused = syscall(SYS_sigaltstack, NULL, &stack) || !choose_signal_stack(&stack);
        if (stack.ss_sp == self->stacks && !(stack.ss_flags & SS_ONSTACK))
            self->is_refused |= syscall(SYS_sigaltstack, &stack, NULL) != 0;
        if (!self->is_refused)
            start_timer(self);
    }
    errno = saved_errno;
    return self && !self->is_refused;
}

bool mproof_sampler_suspend_thread(void)
{
    if (!self || self->tid != gettid())
        return false;
    mproof_cpu_timer_stop(&self->timer);
    self->is_refused = false;
    return true;
}

void mproof_sampler_end_thread(void)
{
    struct sampled_thread *thread = self;
    if (!thread || thread->tid != gettid())
        return;
    int saved_errno = errno;
    mproof_cpu_timer_stop(&thread->timer);
    unsampled_ns += read_clock(thread->tid, EXACT_TIME) - thread->last.cpu_ns;
    stack_t stack;
    if (!syscall(SYS_sigaltstack, NULL, &stack) && stack.ss_sp == thread->stacks)
        syscall(SYS_sigaltstack, &(stack_t){.ss_flags = SS_DISABLE}, NULL);
    self = NULL;
    if (thread != threads)
        thread->tid = 0;
    errno = saved_errno;
}

uint32_t mproof_sampler_enter_stack(struct mproof_frame frame)
{
    if (!is_running || !mproof_objects_hold())
        return 0;
    int saved_errno = errno;
    is_walking = true;
    struct mproof_sample sample = {
        .frame = frame, .is_main_thread = self == threads, .phase = MPROOF_NO_PHASE};
    struct mproof_path path;
    mproof_path_read(&sample, &path);
    uint32_t innermost = mproof_frames_enter(&sample, &path);
    is_walking = false;
    mproof_objects_release();
    errno = saved_errno;
    return innermost;
}

void mproof_sampler_use_engine(const struct mproof_sampler_engine *used)
{
    engine = used;
}

bool mproof_sampler_has_engine(void)
{
    return engine;
}

static void adopt(pid_t tid, void *unused)
{
    (void)unused;
    struct sampled_thread *thread =
        tid == threads->tid || mproof_lineage_is_mpis(tid) ? NULL : claim(tid);
    if (thread)
        start_timer(thread);
}

const char *mproof_sampler_start(void (*describer)(struct mproof_sample *sample))
{
    if (!mproof_cpu_timers_are_unobtrusive())
        return "on a kernel as old as this one, sampling could interrupt the program's system "
               "calls";
    if (!mproof_frames_start())
        return "shared memory is full";
    describe = describer;
    mproof_own_signal_serve(threads, sizeof(threads), on_timer);
    if (!(self = claim(gettid())))
        return "there is no memory for its signal stack";
    /* Threads that start from now on begin by themselves, so the older ones come first. */
    if (!engine)
        mproof_threads_each(adopt, NULL);
    is_running = true;
    return mproof_sampler_begin_thread()
               ? NULL
               : "the main thread got no timer, or has a signal stack of under 8 KiB";
}

void mproof_sampler_stop(void)
{
    is_running = false;
    for (struct sampled_thread *thread = threads; thread < threads + MOST_THREADS; thread++)
        if (thread->stacks)
            mproof_cpu_timer_stop(&thread->timer);
}
