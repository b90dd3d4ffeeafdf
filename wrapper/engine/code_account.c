/* Rows of blocks and frames, and their sums. */
#include "wrapper/engine/code_account.h"

#include <string.h>
#include <sys/auxv.h>

#include "wrapper/counters.h"
#include "wrapper/engine/engine.h"
#include "wrapper/engine/mappings.h"
#include "wrapper/engine/thread.h"
#include "wrapper/unwind/objects.h"

enum {
    BUCKETS = 1 << 15,
    COMMIT_BYTES = 128 << 10,
    DEEPEST_STACK = 128,
    STACK_LOOK_US = 50000,
};

static struct mproof_code_record *code;
static mproof_lock lock;
static uint32_t block_buckets[BUCKETS], frame_buckets[BUCKETS];
static size_t committed_blocks, committed_frames, committed_code;

static void note_no_room(void)
{
    mproof_record_note(
        mproof_engine.record,
        "functions and loops are missing: there was no room for them in shared memory");
}

static bool make_room(void *array, size_t array_bytes, size_t *committed, size_t needed)
{
    if (needed <= *committed)
        return true;
    size_t more = MPROOF_MIN(COMMIT_BYTES, array_bytes - *committed);
    if (needed > *committed + more || !mproof_node_commit((char *)array + *committed, more)) {
        note_no_room();
        return false;
    }
    *committed += more;
    return true;
}

void mproof_code_start(void)
{
    struct mproof_code_record *mapped = mproof_node_map(MPROOF_REGION_CODE, sizeof(*mapped));
    if (mapped && mproof_node_commit(mapped, offsetof(struct mproof_code_record, blocks)))
        code = mapped;
    else
        note_no_room();
}

static uint32_t add_block(struct mproof_place place, const uint8_t *bytes, uint16_t length)
{
    uint32_t row = MPROOF_MAX(code->block_count, 1), at = code->code_bytes;
    if (!make_room(code->blocks, sizeof(code->blocks), &committed_blocks,
                   (row + 1) * sizeof(*code->blocks)) ||
        !make_room(code->code, sizeof(code->code), &committed_code, at + length))
        return 0;
    memcpy(code->code + at, bytes, length);
    code->blocks[row] = (struct mproof_code_block){.place = place, .code = at, .length = length};
    code->code_bytes = at + length;
    code->block_count = row + 1;
    return row;
}

static uint32_t shared_block(struct mproof_place place, const uint8_t *bytes, uint16_t length)
{
    uint32_t *bucket =
        &block_buckets[mproof_hash_word(mproof_hash(place.address, bytes, length)) % BUCKETS];
    for (uint32_t row = *bucket; row; row = code->blocks[row].same_hash)
        if (mproof_place_is(code->blocks[row].place, place) && code->blocks[row].length == length &&
            !memcmp(code->code + code->blocks[row].code, bytes, length))
            return row;
    uint32_t row = add_block(place, bytes, length);
    if (row) {
        code->blocks[row].same_hash = *bucket;
        *bucket = row;
    }
    return row;
}

uint32_t mproof_code_enter(uintptr_t pc, uint16_t length, bool shared)
{
    if (!code)
        return 0;
    struct mproof_place place = mproof_objects_locate(pc);
    mproof_lock_take(&lock);
    uint32_t row = (shared ? shared_block : add_block)(place, (const uint8_t *)pc, length);
    if (row && code->blocks[row].threads < UINT16_MAX)
        code->blocks[row].threads++;
    mproof_lock_release(&lock);
    return row;
}

void mproof_code_add_estimate(uint32_t row, enum mproof_block_sum sum, int64_t amount)
{
    if (row && amount && !mproof_engine_is_paused())
        atomic_fetch_add_explicit(&code->blocks[row].sums[sum], amount, memory_order_relaxed);
}

static void add_counted(const struct block_recorder *recorder, uint32_t row,
                        enum mproof_block_sum sum, int64_t amount)
{
    mproof_code_add_estimate(row, sum, amount);
    if (row && amount && recorder->counts)
        mproof_block_counts_add(recorder->store, recorder->counts, row, sum, amount);
}

void mproof_code_add(uint32_t row, enum mproof_block_sum sum, int64_t amount)
{
    const struct thread *thread = mproof_this_thread();
    if (thread && sum < MPROOF_BLOCK_REPEATED_SUMS)
        add_counted(&thread->counters.recorder, row, sum, amount);
    else
        mproof_code_add_estimate(row, sum, amount);
}

/* Boyer and Moore's majority vote. Threads may race: a lost vote does no harm. */
void mproof_code_vote(uint32_t row, uint32_t context)
{
    if (!row || mproof_engine_is_paused())
        return;
    volatile struct mproof_code_block *block = &code->blocks[row];
    if (!block->phase_lead)
        block->phase = context;
    if (block->phase != context)
        block->phase_lead--;
    else if (block->phase_lead < UINT16_MAX)
        block->phase_lead++;
}

/* Takes the share `part / *whole` out of an amount, so that the shares add up exactly. */
static int64_t take_share(int64_t *amount, int64_t part, int64_t whole)
{
    int64_t share =
        part < whole ? (int64_t)((__int128)*amount * part / MPROOF_MAX(whole, 1)) : *amount;
    *amount -= share;
    return share;
}

/* A trace's traffic goes to its exits and their blocks by the bytes that each has accessed. */
static void publish_traffic(const struct block_recorder *recorder, struct trace_traffic *traffic,
                            const struct block *block, int64_t bytes, int64_t all_bytes)
{
    for (int kind = 0; kind < ESTIMATED_KINDS; kind++) {
        enum mproof_block_sum sum = MPROOF_BLOCK_L2_BYTES + kind;
        if (traffic->unpublished[kind])
            add_counted(recorder, block->row, sum,
                        take_share(&traffic->unpublished[kind], bytes, all_bytes));
        if (traffic->revised[kind])
            mproof_code_add_estimate(block->row, sum,
                                     take_share(&traffic->revised[kind], bytes, all_bytes));
    }
}

void mproof_code_publish(struct fragment *fragment, const struct block_recorder *recorder)
{
    /* Each block has run as often as the exits at it and after it. */
    int64_t leaving[TRACE_BLOCKS], taken[TRACE_BLOCKS], all_bytes = 0, all_runs = 0;
    for (volatile int i = 0; i < fragment->block_count; i++)
        leaving[i] = taken[i] = 0;
    for (struct exit *exit = fragment->exits; exit < fragment->exits + fragment->exit_count;
         exit++) {
        int64_t runs = exit->flushed - exit->published;
        if (!runs)
            continue;
        leaving[exit->blocks - 1] += runs;
        taken[exit->blocks - 1] += exit->taken ? runs : 0;
        all_bytes += runs * exit->work.bytes;
        all_runs += runs;
        exit->published += runs;
        exit->is_changed = false;
    }
    int64_t runs = all_runs;
    for (struct block *const *block = fragment->blocks; runs; block++) {
        int64_t i = block - fragment->blocks, onward = runs - leaving[i],
                bytes = runs * block[0]->bytes;
        bool jumps_on = onward && block[1]->pc != block[0]->pc + block[0]->length;
        add_counted(recorder, block[0]->row, MPROOF_BLOCK_RUNS, runs);
        add_counted(recorder, block[0]->row, MPROOF_BLOCK_BRANCHES_TAKEN,
                    taken[i] + (jumps_on ? onward : 0));
        if (fragment->trace && bytes)
            publish_traffic(recorder, &fragment->trace->traffic, block[0], bytes, all_bytes);
        all_bytes -= bytes;
        runs = onward;
    }
}

static uint32_t frame_row(uint32_t caller, uintptr_t pc)
{
    struct mproof_place place = mproof_objects_locate(pc);
    uint32_t *bucket = &frame_buckets[mproof_hash_word(pc ^ (uint64_t)caller << 44) % BUCKETS];
    uint32_t row = *bucket;
    while (row &&
           !(code->frames[row].caller == caller && mproof_place_is(code->frames[row].place, place)))
        row = code->frames[row].same_hash;
    if (row)
        return row;
    row = MPROOF_MAX(code->frame_count, 1);
    if (row == MPROOF_CODE_FRAMES ||
        !make_room(code->frames, sizeof(code->frames), &committed_frames,
                   (row + 1) * sizeof(*code->frames)))
        return 0;
    code->frames[row] = (struct mproof_code_frame){place, caller, *bucket, 0};
    code->frame_count = row + 1;
    return *bucket = row;
}

bool mproof_stack_holds(struct stack_bounds *bounds, uintptr_t sp)
{
    if ((sp < bounds->start || sp >= bounds->end) && mproof_ticks() > bounds->next_look) {
        mproof_mappings_find(sp, &bounds->start, &bounds->end);
        /* Above the first thread's stack lie its random bytes, and above another's its storage. */
        uintptr_t size = bounds->end - bounds->start;
        bounds->is_own = getauxval(AT_RANDOM) - bounds->start < size ||
                         (uintptr_t)&mproof_native_call - bounds->start < size;
        bounds->next_look = mproof_ticks() + mproof_us_to_ticks(STACK_LOOK_US);
    }
    return sp >= bounds->start && sp < bounds->end;
}

void mproof_code_sample_stack(struct mproof_frame frame, struct stack_bounds *bounds, int64_t ticks)
{
    if (!code || mproof_engine_is_paused())
        return;
    uintptr_t callers[DEEPEST_STACK];
    int depth = mproof_stack_holds(bounds, frame.sp)
                    ? mproof_unwind(frame, bounds->end, callers, DEEPEST_STACK)
                    : 0;

    /* When the table is full, the time stays with the callers that it has. */
    mproof_lock_take(&lock);
    uint32_t row = 0;
    for (uint32_t inner;
         depth >= 0 && (inner = frame_row(row, depth ? callers[depth - 1] - 1 : frame.pc)); depth--)
        row = inner;
    if (row)
        code->frames[row].ns += mproof_ticks_to_ns(ticks);
    mproof_lock_release(&lock);
}
