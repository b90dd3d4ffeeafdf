/* How often the samples of a main thread come into each call from outside it. */
#include <math.h>
#include <stdlib.h>

#include "agent/tree/tree.h"
#include "common/memory.h"

struct stay {
    double entries, samples;
    uint32_t first, last; /* the numbers of its samples, with those of its callees; 0 for none */
};

/*
 * Machine code has a frame for each of its addresses, so it is entered as its call site is. An
 * inlined routine has no such site, and the entries of its addresses are an upper bound.
 */
static void add_entries(const struct call_tree *tree, const struct mproof_sampled_frame *frames,
                        uint32_t count, const uint32_t *calls, struct stay *stays)
{
    uint32_t *entered = mproof_allocate(count, sizeof(*entered)); /* from each frame */
    for (uint32_t row = MPROOF_FIRST_FRAME; row < count; row++) {
        uint32_t call = calls[row], site = frames[row].caller;
        if (call == MPROOF_NO_ROW || site >= row || calls[site] == MPROOF_NO_ROW ||
            call == calls[site])
            continue;
        for (; call != MPROOF_NO_ROW && tree->calls.rows[call].caller != calls[site];
             call = tree->calls.rows[call].caller)
            stays[call].entries += frames[row].entries;
        if (call == MPROOF_NO_ROW)
            continue;
        if (frames[row].kind == MPROOF_FRAME_PYTHON)
            stays[call].entries += frames[row].entries;
        else if (entered[site] != call)
            stays[entered[site] = call].entries += frames[site].entries;
    }
    free(entered);
}

static void add_samples(struct stay *stay, double samples, uint32_t first, uint32_t last)
{
    if (!first)
        return;
    stay->samples += samples;
    stay->first = stay->first && stay->first < first ? stay->first : first;
    stay->last = stay->last > last ? stay->last : last;
}

void mproof_tree_count_entries(struct call_tree *tree, const struct mproof_sampled_frame *frames,
                               uint32_t count, const uint32_t *calls)
{
    struct stay *stays = mproof_allocate(tree->calls.count, sizeof(*stays));
    add_entries(tree, frames, count, calls, stays);
    for (uint32_t row = MPROOF_FIRST_FRAME; row < count; row++)
        if (calls[row] != MPROOF_NO_ROW)
            add_samples(&stays[calls[row]], (double)frames[row].figures[MPROOF_FRAME_SAMPLES],
                        frames[row].first_sample, frames[row].last_sample);
    for (size_t i = tree->calls.count; i-- > 0;) {
        struct call *call = &tree->calls.rows[i];
        const struct stay *stay = &stays[i];
        /* Each entry but the first needs a sample outside, between its first and its last. */
        double outside = (double)stay->last - stay->first + 1 - stay->samples;
        call->entries += stay->first ? fmin(stay->entries, fmax(outside, 0) + 1) : stay->entries;
        if (call->caller != MPROOF_NO_ROW)
            add_samples(&stays[call->caller], stay->samples, stay->first, stay->last);
    }
    free(stays);
}
