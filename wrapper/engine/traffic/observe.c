/* Feeds the cache model, counts string instructions, and tells access patterns apart. */
#include "wrapper/engine/traffic/observe.h"

#include <stdlib.h>

#include "wrapper/engine/engine.h"
#include "wrapper/engine/traffic/address_sample.h"

enum {
    STRIDE_REPORTS = 128,
    LONG_STRING_BYTES = 256 << 10, /* modelled whenever it runs: it may be the only run */
    NO_HASH = -1,
};

void mproof_observe_strides(struct thread *thread)
{
    thread->stride_sample++;
    thread->stride_reports_left = STRIDE_REPORTS;
    thread->sampled_below = UINT32_MAX;
    thread->last_sampled[0] = thread->last_sampled[1] = NO_HASH;
}

void mproof_observe_addresses(struct thread *thread, const struct exit *exit)
{
    const struct fragment *fragment = exit->fragment;
    const struct address_sample *address_sample =
        &fragment->address_samples[exit - fragment->exits];
    if (!fragment->trace->is_modelled || !address_sample->count)
        return;
    uintptr_t addresses[SAMPLED_ADDRESSES];
    mproof_address_sample_read(address_sample, thread->machine.regs, addresses);
    int64_t unflushed_bytes = 0;
    for (exit = fragment->exits; exit < fragment->exits + fragment->exit_count; exit++)
        unflushed_bytes +=
            (mproof_exit_runs(&thread->counters, exit) - exit->flushed) * exit->work.bytes;
    mproof_traffic_sample(&thread->counters.traffic, &fragment->trace->traffic, addresses,
                          address_sample->count, fragment->is_instrumented, unflushed_bytes);
}

static void tell_pattern(struct thread *thread, const struct probe *probe, uintptr_t address)
{
    /* No access is shorter than two bytes, so those of one small loop never share a trail. */
    struct trail *trail = &thread->trails[probe->pc / 2 % TRAILS];
    bool goes_on = trail->pc == probe->pc && trail->stride_sample == thread->stride_sample;
    intptr_t stride = (intptr_t)(address - trail->last_address);
    uint32_t sightings = goes_on ? trail->sightings + 1 : 1;
    if (sightings >= 3 && stride) {
        enum mproof_block_sum pattern = labs(stride) <= probe->span ? MPROOF_BLOCK_UNIT_ACCESSES
                                        : stride == trail->last_stride
                                            ? MPROOF_BLOCK_STRIDED_ACCESSES
                                            : MPROOF_BLOCK_IRREGULAR_ACCESSES;
        mproof_code_add(probe->row, pattern, 1);
    }
    *trail = (struct trail){probe->pc, address, stride, thread->stride_sample, sightings};
}

static void observe_address(struct thread *thread, struct probe *probe)
{
    uint64_t line = thread->operand / LINE_BYTES;
    if (mproof_line_is_sampled(line)) {
        struct traffic *traffic = &thread->counters.traffic;
        enum touch touch = probe->access.stores ? TOUCH_STORE : TOUCH_LOAD;
        mproof_traffic_observe(traffic, &probe->fragment->trace->traffic, line, touch);
        mproof_reuse_observe(&traffic->reuse, &traffic->model, probe->row, line, touch);
    }
    if (thread->stride_reports_left) {
        tell_pattern(thread, probe, thread->operand);
        if (!--thread->stride_reports_left)
            thread->sampled_below = SAMPLED_BELOW;
        return;
    }
    /* The newest line is a certain hit, until another is reported. */
    thread->last_sampled[0] = (uint32_t)line * LINE_HASH_FACTOR;
    thread->last_sampled[1] = probe->access.stores ? thread->last_sampled[0] : (uint32_t)NO_HASH;
}

static void count_string(struct thread *thread, struct probe *probe, enum mproof_block_sum sum,
                         int64_t bytes)
{
    int index = (int)sum - MPROOF_BLOCK_STRING_BYTES;
    mproof_code_add(probe->row, sum, bytes);
    mproof_block_store_record(&thread->bursts.store, &probe->tallies[index], TALLY_OF_PROBE + index,
                              bytes);
}

static void model_string(struct thread *thread, struct probe *probe, struct trace_traffic *trace,
                         const struct string_move *move)
{
    int64_t moved[ESTIMATED_KINDS] = {0};
    struct traffic *traffic = &thread->counters.traffic;
    for (int is_destination = 0; is_destination < 2; is_destination++) {
        uintptr_t start = move->starts[is_destination];
        enum touch touch = is_destination && probe->access.stores ? TOUCH_OVERWRITE : TOUCH_LOAD;
        if (!start)
            continue;
        mproof_traffic_observe_range(traffic, trace, start, move->bytes, touch, moved);
        mproof_reuse_observe_range(&traffic->reuse, &traffic->model, probe->row, start, move->bytes,
                                   touch);
    }
    for (int kind = 0; kind < ESTIMATED_KINDS; kind++)
        count_string(thread, probe, MPROOF_BLOCK_L2_BYTES + kind, moved[kind]);
    thread->last_sampled[0] = thread->last_sampled[1] = NO_HASH;
}

static void observe_string(struct thread *thread, struct probe *probe)
{
    struct string_move move =
        mproof_machine_string_move(&thread->machine, &probe->access, thread->operand);
    size_t each = move.bytes;
    int64_t bytes = (int64_t)(move.starts[0] && move.starts[1] ? 2 * each : each);
    thread->counters.unflushed[MPROOF_L1_BYTES] += bytes;
    count_string(thread, probe, MPROOF_BLOCK_STRING_BYTES, bytes);
    if (mproof_engine.model == MODEL_OFF)
        return;

    struct traffic *traffic = &thread->counters.traffic;
    const struct fragment *fragment = probe->fragment;
    struct trace *trace = fragment->trace && fragment->trace->is_modelled ? fragment->trace : NULL;
    bool is_ratiod = trace && each < mproof_cache_model_bytes(&traffic->model) / 4 &&
                     (fragment->is_instrumented || mproof_traffic_has_measured(&trace->traffic));
    if (each >= LONG_STRING_BYTES && !is_ratiod) {
        thread->counters.unflushed[MPROOF_WATCHED_BYTES] += bytes;
        model_string(thread, probe, NULL, &move);
        fragment->blocks[0]->is_heavy = true;
    } else if (trace) {
        (fragment->is_instrumented ? &trace->traffic.instrumented : &trace->traffic.plain)->bytes +=
            bytes;
        if (fragment->is_instrumented)
            model_string(thread, probe, &trace->traffic, &move);
    }
}

void mproof_observe(struct thread *thread, struct probe *probe)
{
    if (probe->access.kind == ACCESS_STRING)
        observe_string(thread, probe);
    else
        observe_address(thread, probe);
}
