/* A hash table of frames. Any thread reads it at any time, and one at a time adds to it. */
#include "wrapper/sampler/frames.h"

#include "common/hash.h"
#include "wrapper/node/link.h"
#include "wrapper/recording.h"
#include "wrapper/unwind/objects.h"

enum {
    BUCKET_BITS = 15,
    COMMIT_BYTES = 64 << 10,
    LOCK_ATTEMPTS = 20000, /* its holder may have lost its core, and a handler must not wait */
};

static struct mproof_stack_record *stacks;
static _Atomic uint32_t buckets[1 << BUCKET_BITS];
static mproof_lock lock;
static size_t committed_bytes;

static bool make_room(uint32_t row)
{
    size_t needed = (char *)&stacks->frames[row + 1] - (char *)stacks;
    if (needed <= committed_bytes)
        return true;
    if (committed_bytes + COMMIT_BYTES > sizeof(*stacks) ||
        !mproof_node_commit((char *)stacks + committed_bytes, COMMIT_BYTES))
        return false;
    committed_bytes += COMMIT_BYTES;
    return true;
}

bool mproof_frames_start(void)
{
    stacks = mproof_node_map(MPROOF_REGION_STACKS, sizeof(*stacks));
    if (!stacks || !make_room(MPROOF_FIRST_FRAME))
        return false;
    stacks->frame_count = MPROOF_FIRST_FRAME;
    mproof_python_start();
    return true;
}

void mproof_frames_note_counts(void)
{
    stacks->has_counts = true;
}

/* After a library was closed, the same address may hold other code. */
static bool has_same_place(struct mproof_sampled_frame *frame)
{
    if (frame->kind != MPROOF_FRAME_NATIVE || mproof_objects_stamp_is_current(frame->stamp))
        return true;
    uint64_t stamp = mproof_objects_stamp();
    if (!mproof_place_is(frame->place, mproof_objects_locate(frame->key)))
        return false;
    frame->stamp = stamp;
    return true;
}

static bool take_lock(void)
{
    for (int attempt = 0; attempt < LOCK_ATTEMPTS; attempt++)
        if (!atomic_load_explicit(&lock, memory_order_relaxed) && mproof_lock_try(&lock))
            return true;
    return false;
}

/* Two threads may add the same frame, which does no harm: the agent adds equal rows up. */
static uint32_t add(struct mproof_sampled_frame *frame, _Atomic uint32_t *bucket)
{
    frame->stamp = mproof_objects_stamp();
    if (frame->kind == MPROOF_FRAME_NATIVE)
        frame->place = mproof_objects_locate(frame->key);
    if (frame->kind == MPROOF_FRAME_PYTHON)
        mproof_python_names(frame->key, &frame->function, &frame->file);
    if (!take_lock())
        return 0;
    uint32_t row = stacks->frame_count;
    if (make_room(row)) {
        frame->same_hash = *bucket;
        stacks->frames[row] = *frame;
        stacks->frame_count = row + 1;
        *bucket = row;
    } else {
        row = 0;
        mproof_record_note(mproof_record, "there were too many call paths to keep: the time of "
                                          "the later ones is shown as their callers' own");
    }
    mproof_lock_release(&lock);
    return row;
}

static uint32_t find_or_add(struct mproof_sampled_frame *wanted)
{
    uint64_t hash = mproof_hash_add(wanted->key, (uint64_t)wanted->phase << 32 | wanted->caller);
    _Atomic uint32_t *bucket = &buckets[mproof_hash_bucket(hash, BUCKET_BITS)];
    for (uint32_t row = *bucket; row; row = stacks->frames[row].same_hash) {
        struct mproof_sampled_frame *frame = &stacks->frames[row];
        if (frame->key == wanted->key && frame->caller == wanted->caller &&
            frame->kind == wanted->kind && frame->phase == wanted->phase &&
            frame->is_waiting == wanted->is_waiting &&
            frame->is_after_syscall == wanted->is_after_syscall && has_same_place(frame))
            return row;
    }
    return add(wanted, bucket);
}

uint32_t mproof_frames_enter(const struct mproof_sample *sample, const struct mproof_path *path)
{
    uint32_t row = sample->is_main_thread ? MPROOF_MAIN_THREAD_FRAME : MPROOF_OTHER_THREADS_FRAME;
    for (int i = path->length - 1; i >= 0; i--) {
        uint32_t inner = find_or_add(
            &(struct mproof_sampled_frame){.caller = row,
                                           .kind = path->steps[i].kind,
                                           .key = path->steps[i].key,
                                           .phase = i ? MPROOF_NO_PHASE : sample->phase,
                                           .is_waiting = !i && sample->is_waiting,
                                           .is_after_syscall = !i && sample->is_after_syscall});
        if (!inner)
            break;
        row = inner;
    }
    return row;
}

struct mproof_sampled_frame *mproof_frame_at(uint32_t row)
{
    return &stacks->frames[row];
}

/* The interpreter's frames around a Python function may change while that goes on running. */
static bool has_python_function(uint32_t row, const struct mproof_sampled_frame *frame)
{
    while (frame->kind == MPROOF_FRAME_PYTHON && row && stacks->frames[row].key != frame->key)
        row = stacks->frames[row].caller;
    return frame->kind == MPROOF_FRAME_PYTHON && row;
}

/* A caller comes before its callees, so the later of two rows cannot be the other's caller. */
static void count_entries(uint32_t row)
{
    static uint32_t previous = MPROOF_MAIN_THREAD_FRAME;
    static uint32_t samples;
    stacks->frames[row].last_sample = ++samples;
    stacks->frames[row].first_sample = stacks->frames[row].first_sample ?: samples;
    uint32_t innermost_before = previous, before = previous;
    previous = row;
    while (row != before)
        if (row > before) {
            stacks->frames[row].entries +=
                !has_python_function(innermost_before, &stacks->frames[row]);
            row = stacks->frames[row].caller;
        } else {
            before = stacks->frames[before].caller;
        }
}

void mproof_frames_add_sample(const struct mproof_sample *sample, const struct mproof_path *path)
{
    uint32_t row = mproof_frames_enter(sample, path);
    struct mproof_sampled_frame *frame = &stacks->frames[row];
    for (int i = 0; i < MPROOF_FRAME_FIGURES; i++)
        if (sample->figures[i])
            atomic_fetch_add_explicit(&frame->figures[i], sample->figures[i], memory_order_relaxed);
    if (sample->is_main_thread && path->length &&
        path->steps[path->length - 1].kind != MPROOF_FRAME_LOST)
        count_entries(row);
}
