/* Scratch folders, in places that other users may be able to write to. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* $TMPDIR, or else /tmp. */
const char *mproof_folder_temporary(void);

/* Whether it is this user's, and a folder itself, not a link to one. */
bool mproof_folder_is_mine(const char *path);

/* Makes a private folder, unless this user has made it already. Returns 0 or an errno value. */
int mproof_folder_make(const char *path);

/* Removes a folder of this user with all in it. */
void mproof_folder_remove(const char *path);

/* Tells how long a folder has stayed the same, without relying on the file server's clock. */
struct mproof_folder_watch {
    int64_t modified_ns, since_ns;
};

/* Seconds since a call first saw the folder as it is now; negative if it does not exist. */
double mproof_folder_idle_seconds(const char *path, struct mproof_folder_watch *watch);
