/* Turns a CPU's recipe into a plan, by trying its sets of events. */
#pragma once

#include "counters/system.h"
#include "counters/validate/check.h"

struct mproof_chooser {
    /* Given by the caller. */
    const struct mproof_recipes *recipes;
    struct mproof_obstacle obstacle; /* to all counting */
    struct mproof_event_list extras; /* the user's own events */

    /* The results. */
    struct mproof_validation validation;
    json_t *sources;     /* owned: for each purpose, what was found */
    bool is_provisional; /* another job on this node type might fare better */
};

void mproof_choose(struct mproof_chooser *chooser);
