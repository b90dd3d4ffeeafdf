/* The timer's handler only notes where the thread was, or sends it into the engine. */
#include "wrapper/engine/time_samples.h"

#include "wrapper/engine/engine.h"
#include "wrapper/engine/signals.h"
#include "wrapper/process/threads.h"

enum {
    LEAST_STACK_BYTES = 8192, /* for a signal frame with AVX-512 registers, and the handler */
    PERIOD_NS = 1900000       /* or the scheduler's tick, if that is longer */
};

static char timer_mark;

static int64_t read_clocks(struct time_samples *samples, int64_t began)
{
    struct timespec used;
    mproof_syscall(SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID, &used);
    struct clock_pair now = {mproof_ticks(), mproof_us_to_ticks(mproof_timespec_ns(used) / 1000)};
    if (samples->last.ticks <= began) {
        samples->before = samples->last;
        samples->after = now;
    }
    samples->last = now;
    return now.cpu_ticks;
}

int64_t mproof_time_samples_ran(struct time_samples *samples, int64_t began)
{
    int64_t cpu_ticks = read_clocks(samples, began);
    return MPROOF_MAX(cpu_ticks - samples->before.cpu_ticks - (began - samples->before.ticks),
                      cpu_ticks - samples->after.cpu_ticks);
}

static void on_sample(const siginfo_t *info, ucontext_t *context)
{
    (void)info;
    struct thread *thread = mproof_this_thread();
    if (!thread)
        return;
    struct time_samples *samples = &thread->samples;
    int64_t cpu_ticks = read_clocks(samples, thread->bursts.began);
    int64_t ticks = cpu_ticks - samples->sampled_cpu_ticks;
    samples->sampled_cpu_ticks = cpu_ticks;

    uintptr_t pc = *mproof_context_pc(context);
    if (mproof_thread_runs_natively(thread, pc)) {
        samples->native_ticks = ticks;
        mproof_signal_enter_engine(thread, context);
    } else if (mproof_thread_holds_code(thread, pc)) {
        samples->addresses[samples->written % KEPT_TIME_SAMPLES] = pc;
        samples->written++;
    }
}

void mproof_time_samples_prepare(void)
{
    mproof_signals_serve(&timer_mark, sizeof(timer_mark), on_sample);
}

/* A fiber's stack may have no room for a signal frame. The application's own choice stays. */
static bool ensure_signal_stack(struct pool *pool)
{
    stack_t current, ours = {.ss_sp = pool->start, .ss_size = pool->size};
    return !mproof_syscall(SYS_sigaltstack, NULL, &current) &&
           (current.ss_flags & SS_DISABLE ? mproof_pool_ensure(pool, pool->size) &&
                                                !mproof_syscall(SYS_sigaltstack, &ours, NULL)
                                          : current.ss_size >= LEAST_STACK_BYTES);
}

bool mproof_time_samples_start(struct time_samples *samples, int32_t tid)
{
    if (!samples->has_tried && mproof_engine.has_time_samples && mproof_engine.running &&
        ensure_signal_stack(&samples->signal_stack)) {
        samples->sampled_cpu_ticks = read_clocks(samples, 0);
        samples->timer = mproof_cpu_timer_start(tid, PERIOD_NS, &timer_mark);
        samples->is_running = samples->timer != NO_TIMER;
    }
    samples->has_tried = true;
    return samples->is_running;
}

void mproof_time_samples_stop(struct time_samples *samples)
{
    if (samples->is_running)
        mproof_cpu_timer_stop(&samples->timer);
    samples->is_running = samples->has_tried = false;
}

uintptr_t mproof_time_samples_take(struct time_samples *samples)
{
    uint32_t written = samples->written;
    if (written - samples->read > KEPT_TIME_SAMPLES)
        samples->read = written - KEPT_TIME_SAMPLES;
    return samples->read == written ? 0 : samples->addresses[samples->read++ % KEPT_TIME_SAMPLES];
}

int64_t mproof_time_samples_take_native(struct time_samples *samples)
{
    int64_t ticks = samples->native_ticks;
    samples->native_ticks = 0;
    return ticks;
}
