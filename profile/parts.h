/*
 * The parts that the nodes of a job save until they are joined into its profile. A job's figures
 * are those of its parts, and of its profile for the nodes that have no part.
 */
#pragma once

#include "profile/join.h"

/* The parts of a large job lie in folders with such names, inside that of the job. */
#define MPROOF_GROUP_PREFIX "group-"

/* The caller frees these names. */

/* A name for the profile that no other job uses: run.h5 becomes run-<job>.h5, which stays so. */
char *mproof_parts_own_path(const char *path, const char *job);
char *mproof_parts_folder(const char *path, const char *job);

/* A final part has a name of its own, so that joining an earlier one can never remove it. */
char *mproof_part_path(const char *folder, uint32_t first_rank, bool final);

/* Whether a path is named like a profile, a folder of parts, or a part. */
bool mproof_path_has_extension(const char *path);
bool mproof_path_is_parts(const char *path);
bool mproof_path_is_part(const char *path);

bool mproof_path_exists(const char *path);
bool mproof_path_is_folder(const char *path);

/*
 * Gives the file at `path`, if there is one, a name of its own, which is never that of `own_job`.
 * Returns 0 or an errno value.
 */
int mproof_file_move_aside(const char *path, const char *own_job, bool say_so);

struct mproof_paths {
    char **paths;
    size_t count, final_count;
    bool is_cut_short;
};

/*
 * The *.h5 files in a folder and in its groups' folders, final parts first. It stops, and says so,
 * on finding more than `most`. None if the folder cannot be read.
 */
struct mproof_paths mproof_parts_list(const char *folder, size_t most);
void mproof_paths_free(struct mproof_paths *list);
