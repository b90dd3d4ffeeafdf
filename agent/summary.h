/* The lines that a job prints on standard error when all goes well. MPROOF_QUIET drops them. */
#ifndef MPROOF_SUMMARY_H
#define MPROOF_SUMMARY_H

#include "common/settings.h"
#include "profile/profile.h"

static inline bool mproof_summary_is_wanted(void)
{
    return !mproof_setting_is(MPROOF_SETTING_QUIET, "1");
}

void mproof_summary_print(const struct mproof_profile *profile, const char *path);

#endif
