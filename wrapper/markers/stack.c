/* The stack of a thread's open markers. */
#include "wrapper/markers/stack.h"

#include "wrapper/rank/phases.h"
#include "wrapper/recording.h"

enum {
    DEEPEST = 32 /* deeper markers count as a part of the one around them */
};

static MPROOF_THREAD_LOCAL struct {
    const void *scopes[DEEPEST];
    mproof_phase_ticket tickets[DEEPEST];
    unsigned depth;
} stack;

void mproof_marker_push(const void *scope, const char *name)
{
    unsigned top = stack.depth++;
    if (top >= DEEPEST) {
        if (name && mproof_record)
            mproof_record_note(mproof_record, "markers were nested more than 32 deep: the deeper "
                                              "ones count as a part of those around them");
        return;
    }
    stack.scopes[top] = scope;
    stack.tickets[top] = name ? mproof_phases_open(name) : 0;
}

void mproof_marker_pop(const void *scope)
{
    if (stack.depth > DEEPEST) {
        stack.depth--;
        return;
    }
    unsigned above = stack.depth;
    while (above && stack.scopes[above - 1] != scope)
        above--;
    if (!above)
        return;
    mproof_phases_close(stack.tickets[above - 1]);
    for (; above < stack.depth; above++) {
        stack.scopes[above - 1] = stack.scopes[above];
        stack.tickets[above - 1] = stack.tickets[above];
    }
    stack.depth--;
}

unsigned mproof_marker_depth(void)
{
    return stack.depth;
}
