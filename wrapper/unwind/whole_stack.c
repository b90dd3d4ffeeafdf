/*
 * Generated code has no unwind tables, and those of BLAS kernels in assembly are often wrong. Where
 * the walk breaks off, the stack is searched for a word from which it goes on to the end.
 */
#include "wrapper/unwind/whole_stack.h"

#include <string.h>
#include <sys/auxv.h>

#include "common/eh_frame.h"
#include "wrapper/recording.h"
#include "wrapper/unwind/objects.h"
#include "wrapper/unwind/pages.h"

enum {
    /* The kernel maps nothing else that close below the first thread's stack. */
    STACK_GAP_BYTES = 64 << 20,
    SEARCH_BYTES = 64 << 10,
    MOST_CANDIDATES = 48,
    MOST_SEARCHES = 4,
    LOWEST_CODE = 1 << 16,
    BUFFER_ALIGNMENT = 1024, /* OpenBLAS's kernels use this or a multiple */
};

/* Above the first thread's stack lie its random bytes, and above another's its storage. */
static struct mproof_stack stack_of(uintptr_t sp)
{
    static MPROOF_THREAD_LOCAL char storage;
    uintptr_t first_end = getauxval(AT_RANDOM);
    if (first_end - sp < STACK_GAP_BYTES)
        return (struct mproof_stack){first_end, NULL};
    mproof_page_is_readable(0);
    return (struct mproof_stack){sp < (uintptr_t)&storage ? (uintptr_t)&storage : first_end,
                                 mproof_page_is_readable};
}

static bool is_outermost(struct mproof_cfi_rule rule)
{
    return rule.base == MPROOF_CFA_UNKNOWN && rule.cfa_offset == MPROOF_CFA_OUTERMOST;
}

/* Most words of a stack point to no object, and must not crowd the cache of rules. */
static bool is_code(uintptr_t address)
{
    struct mproof_loaded_object object;
    if (address < LOWEST_CODE || !mproof_objects_find(address - 1, &object))
        return false;
    struct mproof_cfi_rule rule = mproof_unwind_rule((struct mproof_frame){.pc = address});
    return rule.base != MPROOF_CFA_UNKNOWN || is_outermost(rule);
}

/* 0 if it is not known. */
static uintptr_t start_of_function(uintptr_t pc)
{
    struct mproof_loaded_object object;
    if (!mproof_objects_find(pc, &object) || !object.unwind_header)
        return 0;
    uintptr_t base = (uintptr_t)object.unwind_header;
    const struct mproof_eh_frame_entry *entry =
        mproof_eh_frame_search(object.unwind_header, SIZE_MAX, (int64_t)(pc - base));
    return entry ? base + entry->function : 0;
}

struct walk {
    struct mproof_frame frame;
    int count;
    bool has_ended;
};

/* Stops at the last frame that is sure. */
static void walk_on(struct walk *walk, struct mproof_stack stack, uintptr_t *pcs, int most)
{
    struct mproof_frame next = walk->frame;
    while (walk->count < most && mproof_unwind_step(&next, stack) && is_code(next.pc)) {
        walk->frame = next;
        pcs[walk->count++] = next.pc - 1;
    }
    walk->has_ended = is_outermost(mproof_unwind_rule(walk->frame));
}

/* A walk may also break off where it needs a frame pointer that was lost, but not by chance. */
static bool is_convincing(const struct walk *trial, int found)
{
    const int least = 3;
    enum mproof_cfa_base base = mproof_unwind_rule(trial->frame).base;
    return trial->has_ended
               ? found > 1
               : found >= least && (base == MPROOF_CFA_FP || base == MPROOF_CFA_STORED);
}

/* Frames that have returned lead to the same callers. The true one may name the function it calls.
 */
static void drop_returned_frames(struct walk *walk, uintptr_t *pcs, int first)
{
    uintptr_t function = start_of_function(pcs[first - 1]);
    for (int i = first; function && i < walk->count; i++)
        if (mproof_direct_call_target(pcs[i] + 1) == function) {
            memmove(&pcs[first], &pcs[i], (walk->count - i) * sizeof(*pcs));
            walk->count -= i - first;
            return;
        }
}

/*
 * A word that points into code may be a return address, or one that an earlier call has left
 * behind. A frame pointer is saved just below its frame's return address.
 */
static bool search(struct walk *walk, struct mproof_stack stack, uintptr_t *pcs, int most)
{
    const uintptr_t *start = (const uintptr_t *)(walk->frame.sp & -sizeof(uintptr_t));
    int candidates = 0;
    for (const uintptr_t *slot = start; slot < start + SEARCH_BYTES / sizeof(*slot); slot++) {
        if ((uintptr_t)(slot + 1) > stack.end || candidates > MOST_CANDIDATES ||
            (stack.is_readable && !stack.is_readable((uintptr_t)slot)))
            return false;
        if (!is_code(*slot))
            continue;
        candidates++;
        uintptr_t frame_pointers[] = {walk->frame.fp, slot > start ? slot[-1] : 0};
        for (int i = 0; i < 2; i++) {
            struct walk trial = {{.pc = *slot, .sp = (uintptr_t)(slot + 1), frame_pointers[i]},
                                 walk->count + 1,
                                 false};
            pcs[walk->count] = *slot - 1;
            walk_on(&trial, stack, pcs, most);
            if (is_convincing(&trial, trial.count - walk->count) || trial.count == most) {
                *walk = trial;
                return true;
            }
        }
    }
    return false;
}

/*
 * A kernel that needs a buffer keeps its stack pointer in a register, and moves the stack to a
 * round address far below. The part that it has not yet written is full of frames that have
 * returned.
 */
static bool has_unrecorded_buffer(struct mproof_frame frame)
{
    struct mproof_cfi_rule rule = mproof_unwind_rule(frame);
    bool knows_no_frame = rule.base == MPROOF_CFA_UNKNOWN ||
                          (rule.base == MPROOF_CFA_SP && rule.cfa_offset == sizeof(uintptr_t));
    return knows_no_frame && frame.sp % BUFFER_ALIGNMENT == 0 &&
           frame.spare - frame.sp < SEARCH_BYTES;
}

int mproof_unwind_whole_stack(struct mproof_frame frame, uintptr_t *pcs, int most, bool *is_whole)
{
    struct mproof_stack stack = stack_of(frame.sp);
    struct walk walk = {frame, 1, false};
    pcs[0] = frame.pc;
    if (has_unrecorded_buffer(frame))
        walk.frame.sp = frame.spare;
    else
        walk_on(&walk, stack, pcs, most);
    int breaks[MOST_SEARCHES], count = 0;
    while (count < MOST_SEARCHES && !walk.has_ended && walk.count < most) {
        breaks[count] = walk.count;
        if (!search(&walk, stack, pcs, most))
            break;
        count++;
    }
    /* A chain of returned frames may itself break off before it reaches the true caller. */
    while (count--)
        drop_returned_frames(&walk, pcs, breaks[count]);
    *is_whole = walk.has_ended;
    return walk.count;
}
