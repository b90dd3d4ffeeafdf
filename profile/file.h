/* One HDF5 file. These print nothing, since the agent and the loader recover from failures. */
#pragma once

#include "profile/profile.h"

/* Why a file was refused: words that follow its name. */
struct mproof_refusal {
    char text[256];
};

/* Fills in the refusal, and returns false. */
bool mproof_refuse(struct mproof_refusal *why, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/*
 * Trusts nothing in the file. NULL if it is refused. The HDF5 library itself can crash on damage in
 * a file of its oldest layout; a command that wants to report that installs its own handler.
 */
struct mproof_profile *mproof_file_read(const char *path, struct mproof_refusal *why);

/* For such a handler: the file that mproof_profile_load is reading, or NULL. */
extern const char *volatile mproof_file_being_loaded;

/* The version of HDF5's layout that a file begins with; -1 if it is no such file. */
int mproof_file_hdf5_version(const char *path);

/* What a file says of itself, read without its tables. */
struct mproof_file_label {
    char job[64]; /* empty if the file is no profile */
    bool complete;
};

struct mproof_file_label mproof_file_read_label(const char *path);

/*
 * Writes a new file called `draft`, which must not exist, and renames it to `path`. Returns 0, or
 * an errno value with nothing left behind.
 */
int mproof_file_write(const struct mproof_profile *profile, const char *draft, const char *path);
