/* What the installed PAPI knows. */
#pragma once

#include "counters/plan.h"

struct mproof_papi_facts {
    char version[16], library[512];
    char trouble[256]; /* why it cannot count on this CPU's cores; empty if it can */
};

/* Call this first, once. If PAPI `has_crashed` an earlier attempt, it is left alone. */
struct mproof_papi_facts mproof_names_start(bool has_crashed);

/*
 * Gives each event's name the prefix of its PMU, and the event PAPI's encoding of that name. Names
 * that PAPI does not know are cleared.
 */
void mproof_names_resolve(struct mproof_event_list *list, const char *pmu);

/*
 * Appends the native events that make up a native or preset event, as terms of `metric`. Returns
 * NULL, or appends nothing and returns why not.
 */
const char *mproof_names_expand(const char *name, enum mproof_metric metric,
                                struct mproof_event_list *list);
