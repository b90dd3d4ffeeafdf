/* From paths to one profile, as the files are at this moment. */
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "profile/arrivals.h"
#include "profile/parts.h"
#include "profile/progress.h"

/* A running job replaces and removes its parts, so one may be gone by the time it is read. */
enum {
    ATTEMPTS = 5
};

struct failure {
    char *path;
    struct mproof_refusal why;
};

const char *volatile mproof_file_being_loaded;

static bool blame(struct failure *failure, const char *path)
{
    free(failure->path);
    failure->path = mproof_format("%s", path);
    return false;
}

static struct mproof_profile *read_file(const char *path, struct failure *failure)
{
    mproof_file_being_loaded = path;
    struct mproof_profile *profile = mproof_file_read(path, &failure->why);
    mproof_file_being_loaded = NULL;
    if (!profile)
        blame(failure, path);
    return profile;
}

static bool add_file(struct mproof_join *join, const char *path, struct failure *failure)
{
    struct mproof_profile *part = read_file(path, failure);
    return part && (mproof_join_add(join, part, MPROOF_OVERLAP_IS_OLDER, &failure->why) ||
                    blame(failure, path));
}

/* The parts in a folder, and then `profile`, if not NULL, into which some may have been joined. */
static struct mproof_profile *read_parts(const char *folder, const char *profile, bool skips_damage,
                                         struct failure *failure)
{
    struct mproof_join join = {0};
    struct mproof_paths parts = mproof_parts_list(folder, SIZE_MAX);
    bool read = true;
    for (size_t i = 0; read && i < parts.count; i++) {
        read = add_file(&join, parts.paths[i], failure);
        if (!read && skips_damage) {
            mproof_progress_end();
            mproof_say("%s %s; it is left out", failure->path, failure->why.text);
            read = true;
        }
        mproof_progress("joining", i, parts.count);
    }
    if (read && profile)
        read = add_file(&join, profile, failure);
    else if (read && !join.parts)
        read = mproof_refuse(&failure->why, "is a folder with no profiles in it") ||
               blame(failure, folder);
    mproof_paths_free(&parts);
    struct mproof_profile *whole = mproof_join_finish(&join);
    if (read)
        return whole;
    mproof_profile_free(whole);
    return NULL;
}

/* A node that died while it saved must cost only its own part. */
static struct mproof_profile *read_job_parts(const char *folder, const char *profile,
                                             struct failure *failure)
{
    struct mproof_profile *whole = NULL;
    for (int attempt = 1; attempt <= ATTEMPTS && !whole; attempt++)
        whole = read_parts(folder, profile, attempt == ATTEMPTS, failure);
    return whole;
}

static struct mproof_profile *read_path(const char *path, struct failure *failure)
{
    if (mproof_path_is_folder(path))
        return mproof_path_is_parts(path) ? read_job_parts(path, NULL, failure)
                                          : read_parts(path, NULL, false, failure);
    struct mproof_profile *profile = read_file(path, failure);
    if (!profile || mproof_profile_is_complete(profile))
        return profile;
    char *folder = mproof_parts_folder(path, mproof_profile_text(profile, profile->job));
    if (mproof_path_is_folder(folder)) {
        mproof_profile_free(profile);
        profile = read_job_parts(folder, path, failure);
    }
    free(folder);
    return profile;
}

/* The file keeps a row for each node, so that a node's later part can replace its earlier one. */
static void merge_warnings(struct mproof_profile *profile)
{
    struct mproof_warning_row *rows = profile->warnings.rows;
    uint32_t *place = mproof_allocate(profile->strings->count, sizeof(*place));
    uint32_t count = 0;
    for (size_t i = 0; i < profile->warnings.count; i++) {
        if (!place[rows[i].text]) {
            place[rows[i].text] = count + 1;
            rows[count++] = rows[i];
            continue;
        }
        struct mproof_warning_row *first = &rows[place[rows[i].text] - 1];
        first->ranks += rows[i].ranks;
        first->first_rank =
            rows[i].first_rank < first->first_rank ? rows[i].first_rank : first->first_rank;
        first->node = rows[i].node < first->node ? rows[i].node : first->node;
    }
    profile->warnings.count = count;
    free(place);
}

mproof_status mproof_profile_load(const char *const *paths, size_t path_count,
                                  struct mproof_profile **out)
{
    struct mproof_join join = {0};
    struct failure failure = {0};
    bool read = true;
    for (size_t i = 0; read && i < path_count; i++) {
        struct mproof_profile *part = read_path(paths[i], &failure);
        read = part && (mproof_join_add(&join, part, MPROOF_OVERLAP_REFUSED, &failure.why) ||
                        blame(&failure, paths[i]));
        if (path_count > 1)
            mproof_progress("joining", i, path_count);
    }
    struct mproof_profile *whole = mproof_join_finish(&join);
    mproof_progress_end();
    if (read && whole) {
        merge_warnings(whole);
        mproof_arrivals_match(whole);
        *out = whole;
    } else {
        mproof_say("%s %s", failure.path, failure.why.text);
        mproof_profile_free(whole);
    }
    free(failure.path);
    return read ? MPROOF_OK : MPROOF_ERR_INPUT;
}
