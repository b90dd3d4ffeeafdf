/* Finds the word that a user probably meant. It uses no heap, so it is safe inside a rank. */
#pragma once

#include <stddef.h>

/* Start from {.typed = word, .length = its length}, offer each candidate, then read `best`. */
struct mproof_suggestion {
    const char *typed; /* need not end at `length` */
    size_t length;
    const char *best; /* NULL while no candidate is close */
    size_t distance;
};

void mproof_suggestion_offer(struct mproof_suggestion *suggestion, const char *candidate);

/* Where the word stands, in any case, among choices such as "svg|png"; NULL if it is none of them.
 */
const char *mproof_choice_find(const char *choices, const char *word, size_t length);
