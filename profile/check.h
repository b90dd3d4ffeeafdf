/* Whether what was read from a file makes sense. */
#ifndef MPROOF_CHECK_H
#define MPROOF_CHECK_H

#include "profile/file.h"
#include "profile/schema.h"

/* Every cell of some rows. The table, and those before it, must have their final counts. */
bool mproof_check_rows(const struct mproof_profile *profile, enum mproof_table_id table,
                       size_t first, size_t count, struct mproof_refusal *why);

/* What must hold between rows, once every cell has passed. It puts the rows in order. */
bool mproof_check_profile(struct mproof_profile *profile, struct mproof_refusal *why);

#endif
