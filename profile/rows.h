/* Moving and removing rows, while every index that refers to them stays right. */
#pragma once

#include "profile/schema.h"

/* Changes every reference to row i of `table` into map[i]. The table's rows stay where they are. */
void mproof_rows_redirect(struct mproof_profile *profile, enum mproof_table_id table,
                          const uint32_t *map);

/* Removes the rows that are marked, and the rows of other tables that belong to them. */
void mproof_rows_remove(struct mproof_profile *profile, enum mproof_table_id table,
                        const bool *removed);

/* Removes the automatic phases if there are marked ones: both together would count time twice. */
void mproof_rows_prefer_marked_phases(struct mproof_profile *profile);

/* Orders ranks by number, nodes by their first rank, and the figures of phases by their owner. */
void mproof_rows_order(struct mproof_profile *profile);
