/* In the timer's handler: notes where the thread was, or sends it into the engine. */
#include "wrapper/engine/time_samples.h"

#include "wrapper/engine/code_cache.h"
#include "wrapper/engine/engine.h"
#include "wrapper/engine/signals.h"
#include "wrapper/sampler/sampler.h"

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

/*
 * The copy of a call or a return takes several instructions, in the midst of which the stack fits
 * neither function.
 */
static bool find_original(const struct thread *thread, struct mproof_frame *frame)
{
    const struct fragment *fragment;
    const struct position *position = mproof_cache_position_at(thread, frame->pc, &fragment);
    if (!position)
        return false;
    int before = position->instruction, index = 0;
    while (index + 1 < fragment->block_count && before >= fragment->blocks[index]->instructions)
        before -= fragment->blocks[index++]->instructions;
    const struct block *block = fragment->blocks[index];
    if (before + 1 >= block->instructions && block->flow != FLOW_NEXT && block->flow != FLOW_JUMP &&
        block->flow != FLOW_BRANCH && block->flow != FLOW_COUNT_BRANCH)
        return false;
    frame->pc = block->pc + position->original_offset;
    return true;
}

static bool locate(struct mproof_sample *sample)
{
    const struct thread *thread = mproof_this_thread();
    if (!thread)
        return true;
    if (thread->in_syscall && sample->is_after_syscall) {
        sample->frame = mproof_machine_frame(&thread->machine, thread->pc + SYSCALL_BYTES);
        return true;
    }
    if (mproof_thread_holds_code(thread, sample->frame.pc))
        return find_original(thread, &sample->frame);
    return thread->native_call.slot != MPROOF_NO_GATE || thread->lost_at ||
           mproof_thread_runs_natively(thread, sample->frame.pc);
}

static void on_sample(ucontext_t *context)
{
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
    static const struct mproof_sampler_engine engine = {locate, on_sample};
    mproof_sampler_use_engine(&engine);
}

bool mproof_time_samples_start(struct thread *thread)
{
    struct time_samples *samples = &thread->samples;
    if (!samples->is_running && mproof_engine.has_time_samples) {
        mproof_thread_save_vectors(thread);
        samples->sampled_cpu_ticks = read_clocks(samples, 0);
        samples->is_running = mproof_sampler_begin_thread();
    }
    return samples->is_running;
}

void mproof_time_samples_stop(struct thread *thread, bool ends)
{
    mproof_thread_save_vectors(thread);
    if (ends)
        mproof_sampler_end_thread();
    else
        mproof_sampler_suspend_thread();
    mproof_thread_restore_vectors(thread);
    thread->samples.is_running = false;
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
