/* Whom the ranks waited for, from the profile's arrivals. */
#pragma once

#include "merge/workspace.h"

/* The calls of a list, as they were numbered while it was made. */
struct mproof_numbered_calls {
    mproof_call_list calls;
    struct mproof_keys keys;
    bool by_site;
};

static inline uint32_t mproof_number_call(struct mproof_numbered_calls *list,
                                          const struct mproof_call_row *row)
{
    struct mproof_location site = list->by_site ? row->site : (struct mproof_location){0};
    uint32_t key[] = {row->name, site.function, site.object, site.file, site.line};
    return mproof_keys_number(&list->keys, key, sizeof(key));
}

/* Fills in analysis->waits, and each call's `awaited`. The phases must have been analysed. */
void mproof_analyse_waits(struct mproof_analysis *analysis, struct mproof_numbered_calls *functions,
                          struct mproof_numbered_calls *sites);
