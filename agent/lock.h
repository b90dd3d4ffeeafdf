/*
 * The right to replace a profile. It needs no file locks, which Lustre and NFS may refuse, and can
 * be taken from a holder that has died or stalls: the holder writes its draft inside the lock, so
 * one that has lost the lock can no longer rename the draft into place.
 */
#ifndef MPROOF_LOCK_H
#define MPROOF_LOCK_H

#include "common/folders.h"

struct mproof_folder_lock {
    char *folder, *room, *draft;
    struct mproof_folder_watch watch;
};

struct mproof_folder_lock mproof_folder_lock_for(const char *profile, const char *agent_name);

/* Returns 0, EAGAIN if another holds it, or another errno value. */
int mproof_folder_lock_try(struct mproof_folder_lock *lock, double stale_seconds);

/* Shows that the holder is still at work. */
void mproof_folder_lock_refresh(const struct mproof_folder_lock *lock);

/* False if the lock had been taken away. */
bool mproof_folder_lock_release(const struct mproof_folder_lock *lock);

#endif
