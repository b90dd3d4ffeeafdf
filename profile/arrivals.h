/* Tells waiting from transfer by setting the sides of sampled operations against one another. */
#pragma once

#include "profile/profile.h"

/*
 * Corrects the waiting times of calls, ranks and phases, which each rank had guessed by itself, and
 * fills in whom each arrival waited for. To do it again changes nothing.
 */
void mproof_arrivals_match(struct mproof_profile *profile);
