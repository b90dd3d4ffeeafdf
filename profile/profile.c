/* Building a profile in memory. */
#include "profile/profile.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "profile/keys.h"

struct mproof_profile *mproof_profile_new(void)
{
    struct mproof_profile *profile = mproof_allocate(1, sizeof(*profile));
    profile->strings = mproof_allocate(1, sizeof(*profile->strings));
    mproof_profile_intern(profile, "");
    return profile;
}

void mproof_profile_free(struct mproof_profile *profile)
{
    if (!profile)
        return;
#define FREE_ROWS(row, table) free(profile->table.rows);
    MPROOF_TABLES(FREE_ROWS)
    mproof_keys_clear(profile->strings);
    free(profile->strings);
    free(profile);
}

mproof_text mproof_profile_intern(struct mproof_profile *profile, const char *string)
{
    return mproof_keys_number(profile->strings, string, strlen(string));
}

const char *mproof_profile_text(const struct mproof_profile *profile, mproof_text text)
{
    return mproof_keys_bytes(profile->strings, text);
}

bool mproof_profile_is_complete(const struct mproof_profile *profile)
{
    for (size_t i = 0; i < profile->ranks.count; i++)
        if (profile->ranks.rows[i].ending != MPROOF_ENDED_FINALIZED)
            return false;
    return profile->ranks.count == profile->world_size;
}

#define DEFINE_ADDER(row, table)                                                            \
    struct mproof_##row##_row *mproof_profile_add_##row(struct mproof_profile *profile)     \
    {                                                                                       \
        size_t row_bytes = sizeof(*profile->table.rows);                                    \
        profile->table.rows = mproof_reserve(profile->table.rows, &profile->table.capacity, \
                                             profile->table.count + 1, row_bytes);          \
        return memset(&profile->table.rows[profile->table.count++], 0, row_bytes);          \
    }
MPROOF_TABLES(DEFINE_ADDER)
