/* Tries sets of events on this node. */
#pragma once

#include "counters/validate/known_kernels.h"
#include "counters/validate/recipes.h"
#include "counters/validation.h"

struct mproof_verdict {
    char failure[160];  /* empty if the set passed */
    bool misses_writes; /* its per-core events are good for reads alone */
    int open_error;     /* the errno, if it could not even be opened */
    json_t *checks;     /* owned: rows of "kernel", "metric", "expected" and "counted" */
    uint32_t live_channels[MPROOF_MEMORY_KINDS];
};

struct mproof_verdict mproof_check_answers(const struct mproof_recipe_set *set,
                                           enum mproof_purpose purpose);

enum mproof_fit {
    MPROOF_FIT_REFUSED,
    MPROOF_FIT_MULTIPLEXED,
    MPROOF_FIT_WHOLE,
};

/*
 * Opens the events to see, since the answer depends on SMT, the NMI watchdog and the counters that
 * each event may use.
 */
enum mproof_fit mproof_check_fit(const struct mproof_event_list *list);

/* Whether some events did not fit only because another program held counters. */
bool mproof_check_has_met_other_users(void);
