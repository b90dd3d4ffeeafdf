/* From the paths on a command line to one profile. */
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/memory.h"
#include "profile/last_saves.h"
#include "profile/parts.h"
#include "profile/placeholder.h"
#include "profile/progress.h"
#include "profile/writer_socket.h"

/* A running job replaces and removes its parts, so one may be gone by the time it is read. */
enum {
    ATTEMPTS = 5
};

struct failure {
    char *path;
    struct mproof_refusal why;
};

static const char *path_being_read;

static void report_crash(int number)
{
    (void)number;
    mproof_say("%s is damaged: the HDF5 library cannot read it", path_being_read);
    _exit(EXIT_FAILURE);
}

/* HDF5 trusts whatever has no checksum, as in files of its oldest layout, and may crash on it. */
static struct mproof_profile *read_guarded(const char *path, struct mproof_refusal *why)
{
    static const int crashes[] = {SIGSEGV, SIGBUS, SIGFPE, SIGABRT};
    enum {
        COUNT = sizeof(crashes) / sizeof(*crashes)
    };
    struct sigaction saved[COUNT];
    path_being_read = path;
    for (int i = 0; i < COUNT; i++)
        sigaction(crashes[i], &(struct sigaction){.sa_handler = report_crash}, &saved[i]);
    struct mproof_profile *profile = mproof_file_read(path, why);
    for (int i = 0; i < COUNT; i++)
        sigaction(crashes[i], &saved[i], NULL);
    return profile;
}

static bool blame(struct failure *failure, const char *path)
{
    free(failure->path);
    failure->path = mproof_format("%s", path);
    return false;
}

static bool add_file(struct mproof_join *join, const char *path, enum mproof_overlap overlap,
                     struct failure *failure)
{
    struct mproof_profile *part = read_guarded(path, &failure->why);
    return (part && mproof_join_add(join, part, overlap, &failure->why)) || blame(failure, path);
}

/* The parts in a folder, and then `profile`, if not NULL, into which some may have been joined. */
static struct mproof_profile *read_parts(const char *folder, const char *profile, bool skips_damage,
                                         struct failure *failure)
{
    struct mproof_join join = {0};
    struct mproof_paths parts = mproof_parts_list(folder);
    bool read = true;
    for (size_t i = 0; read && i < parts.count; i++) {
        read = add_file(&join, parts.paths[i], MPROOF_OVERLAP_IS_OLDER, failure);
        if (!read && skips_damage) {
            mproof_progress_end();
            mproof_say("%s %s; it is left out", failure->path, failure->why.text);
            read = true;
        }
        mproof_progress("joining", i, parts.count);
    }
    if (read && profile)
        read = add_file(&join, profile, MPROOF_OVERLAP_IS_OLDER, failure);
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

static bool is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static bool has_running_rank(const struct mproof_profile *profile)
{
    for (size_t i = 0; i < profile->ranks.count; i++)
        if (profile->ranks.rows[i].ending == MPROOF_STILL_RUNNING)
            return true;
    return false;
}

/* What is at a profile's path. */
struct found {
    struct mproof_profile *profile; /* NULL for a placeholder, or after a failure */
    char *parts_folder;             /* NULL if the job can have no parts any more */
};

static struct found read_file_at(const char *path, struct failure *failure)
{
    struct found found = {0};
    char *job = mproof_placeholder_job(path);
    if (job)
        mproof_refuse(&failure->why,
                      "holds no figures: its job failed, and was killed before it could save");
    else
        found.profile = read_guarded(path, &failure->why);
    if (!found.profile)
        blame(failure, path);
    if (job || (found.profile && !mproof_profile_is_complete(found.profile)))
        found.parts_folder = mproof_parts_folder(
            path, job ? job : mproof_profile_text(found.profile, found.profile->job));
    free(job);
    return found;
}

/* The agent on this node speaks for the whole job only if the job has no other. */
static bool may_save_more(struct found found, bool agent_has_saved)
{
    if (!found.profile || is_folder(found.parts_folder))
        return true;
    return has_running_rank(found.profile) && !agent_has_saved;
}

static struct found read_after_last_saves(const char *path, struct failure *failure)
{
    bool agent_has_saved = mproof_writer_await(path);
    for (struct mproof_last_saves watch = mproof_last_saves_watch(path);;) {
        struct found found = read_file_at(path, failure);
        if (!found.parts_folder || !may_save_more(found, agent_has_saved) ||
            !mproof_last_saves_await(&watch, found.parts_folder))
            return found;
        mproof_profile_free(found.profile);
        free(found.parts_folder);
    }
}

static struct mproof_profile *read_path(const char *path, struct failure *failure)
{
    if (is_folder(path))
        return read_parts(path, NULL, false, failure);
    struct found found = read_after_last_saves(path, failure);
    if (found.parts_folder && is_folder(found.parts_folder)) {
        mproof_profile_free(found.profile);
        found.profile = NULL;
        /* A node that died while it saved must cost only its own part. */
        for (int attempt = 1; attempt <= ATTEMPTS && !found.profile; attempt++)
            found.profile =
                read_parts(found.parts_folder, mproof_placeholder_is_at(path, NULL) ? NULL : path,
                           attempt == ATTEMPTS, failure);
    }
    free(found.parts_folder);
    return found.profile;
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
        *out = whole;
    } else {
        mproof_say("%s %s", failure.path, failure.why.text);
        mproof_profile_free(whole);
    }
    free(failure.path);
    return read ? MPROOF_OK : MPROOF_ERR_INPUT;
}
