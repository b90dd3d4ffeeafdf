/* Rows of blocks, and their sums. */
#include "wrapper/engine/code_account.h"

#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

#include "wrapper/counters.h"
#include "wrapper/engine/engine.h"
#include "wrapper/engine/mappings.h"
#include "wrapper/engine/probe.h"
#include "wrapper/engine/thread.h"
#include "wrapper/engine/watch.h"
#include "wrapper/unwind/objects.h"

enum {
    BUCKETS = 1 << 15,
    COMMIT_BYTES = 128 << 10,
    STACK_LOOK_US = 50000,
};

static struct mproof_code_record *code;
static mproof_lock lock;
static uint32_t block_buckets[BUCKETS];
static size_t committed_blocks, committed_code;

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
    if (code && mproof_engine.model != MODEL_OFF &&
        mproof_node_commit(&code->reuses, sizeof(code->reuses))) {
        mproof_reuse_start(&code->reuses);
        code->has_reuses = true;
    }
    if (code && mproof_node_commit(&code->watches, offsetof(struct mproof_watch_record, words))) {
        mproof_watch_start(&code->watches);
        code->has_watches = true;
    }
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

uint32_t mproof_code_enter(uintptr_t pc, uint16_t length, uint32_t flops, bool shared)
{
    if (!code)
        return 0;
    struct mproof_place place = mproof_objects_locate(pc);
    mproof_lock_take(&lock);
    uint32_t row = (shared ? shared_block : add_block)(place, (const uint8_t *)pc, length);
    if (row && code->blocks[row].threads < UINT16_MAX)
        code->blocks[row].threads++;
    if (row)
        code->blocks[row].flops = flops;
    mproof_lock_release(&lock);
    return row;
}

void mproof_code_add(uint32_t row, enum mproof_block_sum sum, int64_t amount)
{
    if (row && amount && !mproof_engine_is_paused())
        atomic_fetch_add_explicit(&code->blocks[row].sums[sum], amount, memory_order_relaxed);
}

static int64_t nearest_whole(int64_t fixed_point)
{
    return (fixed_point + WHOLE_INTERVAL / 2) >> __builtin_ctz(WHOLE_INTERVAL);
}

int64_t *mproof_code_extrapolate(struct fragment **changed, struct tally *tally, int64_t amount)
{
    if (tally->role == TALLY_OF_EXIT) {
        struct exit *exit = MPROOF_OWNER(struct exit, tally, tally);
        exit->extrapolated += amount;
        mproof_code_note_change(changed, exit);
        return exit->deviations;
    }
    if (tally->role >= TALLY_OF_WORK) {
        int index = tally->role - TALLY_OF_WORK;
        MPROOF_OWNER(struct work_tallies, tallies, tally - index)->figures[index] +=
            nearest_whole(amount);
    } else if (tally->role < TALLY_OF_PROBE) {
        int kind = tally->role - TALLY_OF_TRACE;
        MPROOF_OWNER(struct trace, tallies, tally - kind)->traffic.unpublished[kind] +=
            nearest_whole(amount);
    } else {
        int index = tally->role - TALLY_OF_PROBE;
        mproof_code_add(MPROOF_OWNER(struct probe, tallies, tally - index)->row,
                        MPROOF_BLOCK_STRING_BYTES + index, nearest_whole(amount));
    }
    return NULL;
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

/* A trace's traffic goes to its blocks by the bytes that each has accessed so far. */
static void publish_traffic(const struct fragment *fragment, int64_t *unpublished)
{
    const struct exit *exit = fragment->exits, *end = exit + fragment->exit_count;
    int64_t runs = 0, all_bytes = 0;
    for (const struct exit *each = exit; each < end; each++) {
        runs += each->flushed;
        all_bytes += each->flushed * each->work.bytes;
    }
    for (int i = 0; i < fragment->block_count && all_bytes > 0; i++) {
        int64_t bytes = runs * fragment->blocks[i]->bytes;
        for (int kind = 0; bytes && kind < ESTIMATED_KINDS; kind++)
            if (unpublished[kind])
                mproof_code_add(fragment->blocks[i]->row, MPROOF_BLOCK_L2_BYTES + kind,
                                take_share(&unpublished[kind], bytes, all_bytes));
        all_bytes -= bytes;
        for (; exit < end && exit->blocks <= i + 1; exit++)
            runs -= exit->flushed;
    }
}

/* Leaves the fraction, which would otherwise be lost each time. */
static int64_t take_whole(int64_t *fixed_point)
{
    int64_t whole = nearest_whole(*fixed_point);
    *fixed_point -= whole * WHOLE_INTERVAL;
    return whole;
}

/* Adds the exit's repeats to `sum`, and returns all its new runs. */
static int64_t take_runs(struct exit *exit, struct repeats *sum)
{
    int64_t extrapolated = take_whole(&exit->extrapolated);
    int64_t counted = exit->flushed - exit->published;
    sum->extrapolated += extrapolated;
    for (int i = 0; exit->deviations && i < MPROOF_BLOCK_DEVIATIONS; i++)
        sum->deviations[i] += take_whole(&exit->deviations[i]);
    exit->published = exit->flushed;
    exit->is_changed = false;
    return counted + extrapolated;
}

/*
 * A step between two samples has twice the variance of one, and Student's t for four sums is 2.8.
 * So twice the root of their squares is half the width of a 95% interval.
 */
static void publish_error(uint32_t row, const int64_t *more)
{
    bool changes = false;
    for (int i = 0; i < MPROOF_BLOCK_DEVIATIONS; i++)
        changes |= more[i] != 0;
    if (!row || !changes || mproof_engine_is_paused())
        return;
    int64_t root = 0;
    for (int i = 0; i < MPROOF_BLOCK_DEVIATIONS; i++) {
        int64_t sum = atomic_fetch_add(&code->blocks[row].deviations[i], more[i]) + more[i];
        root = mproof_add_errors(root, llabs(sum));
    }
    code->blocks[row].sums[MPROOF_BLOCK_ERROR_RUNS] = 2 * root;
}

/* Each block has run as often as the exits at it and after it, and those stand in order. */
void mproof_code_publish(struct fragment *fragment)
{
    struct exit *exit = fragment->exits + fragment->exit_count;
    struct repeats repeats = {0};
    int64_t runs = 0;
    bool has_changed = false;
    for (int i = fragment->block_count; i--;) {
        int64_t onward = runs, taken = 0;
        for (; exit > fragment->exits && (!exit[-1].blocks || exit[-1].blocks > i); exit--) {
            has_changed |= exit[-1].is_changed;
            int64_t leaving = exit[-1].is_changed ? take_runs(exit - 1, &repeats) : 0;
            taken += exit[-1].taken ? leaving : 0;
            runs += leaving;
        }
        if (!has_changed)
            continue;
        const struct block *block = fragment->blocks[i];
        bool jumps_on = onward && fragment->blocks[i + 1]->pc != block->pc + block->length;
        mproof_code_add(block->row, MPROOF_BLOCK_RUNS, runs);
        mproof_code_add(block->row, MPROOF_BLOCK_BRANCHES_TAKEN, taken + (jumps_on ? onward : 0));
        mproof_code_add(block->row, MPROOF_BLOCK_EXTRAPOLATED_RUNS, repeats.extrapolated);
        publish_error(block->row, repeats.deviations);
    }
    if (fragment->trace && fragment->trace->is_modelled)
        publish_traffic(fragment, fragment->trace->traffic.unpublished);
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
