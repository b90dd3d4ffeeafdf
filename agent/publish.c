/* Saves parts, and joins them into the profile. */
#include "agent/publish.h"

#include <errno.h>
#include <math.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/summary.h"
#include "common/clock.h"
#include "common/memory.h"
#include "profile/parts.h"
#include "profile/placeholder.h"
#include "profile/progress.h"

#define LONGEST_WAIT_SECONDS 120.0
#define LOCK_REFRESH_NS 250000000

static _Atomic int64_t progress_ns;
static const struct mproof_folder_lock *held_lock;

int64_t mproof_publish_progress_ns(void)
{
    return progress_ns;
}

static void note_progress(void)
{
    int64_t now_ns = mproof_clock_ns(CLOCK_MONOTONIC);
    if (now_ns - progress_ns < LOCK_REFRESH_NS)
        return;
    progress_ns = now_ns;
    if (held_lock)
        mproof_folder_lock_refresh(held_lock);
}

struct mproof_destination mproof_destination_at(const char *path, const char *job,
                                                const char *agent_name)
{
    return (struct mproof_destination){
        .job = job,
        .agent_name = agent_name,
        .path = mproof_format("%s", path),
        .own_path = mproof_parts_own_path(path, job),
        .parts_folder = mproof_parts_folder(path, job),
        .lock = mproof_folder_lock_for(path, agent_name),
    };
}

/* Another agent's complete profile is of an earlier program in the same job step. */
static bool is_growing(const struct mproof_destination *destination, const char *path)
{
    struct mproof_file_label label = mproof_file_read_label(path);
    return !strcmp(label.job, destination->job) && (!label.complete || destination->has_completed);
}

/* Where this job's profile is, if it has one: a later job may have moved it aside. */
static const char *find_profile(const struct mproof_destination *destination)
{
    if (is_growing(destination, destination->path))
        return destination->path;
    return is_growing(destination, destination->own_path) ? destination->own_path : NULL;
}

static int move_aside(const struct mproof_destination *destination)
{
    return mproof_file_move_aside(destination->path, destination->job, mproof_summary_is_wanted());
}

/* `home` is this job's profile so far, or NULL. */
static int write_profile(struct mproof_destination *destination,
                         const struct mproof_profile *profile, const char *home, bool final)
{
    int error = home ? 0 : move_aside(destination);
    home = home ? home : destination->path;
    if (!error)
        error = mproof_file_write(profile, destination->lock.draft, home);
    destination->has_completed |= !error && mproof_profile_is_complete(profile);
    if (!error && final)
        mproof_summary_print(profile, home);
    return error;
}

static bool add_file(struct mproof_join *join, const char *path)
{
    struct mproof_refusal why;
    struct mproof_profile *part = mproof_file_read(path, &why);
    bool added = part && mproof_join_add(join, part, MPROOF_OVERLAP_IS_OLDER, &why);
    if (!added && mproof_path_exists(path))
        mproof_say("%s %s; it is left out", path, why.text);
    note_progress();
    return added;
}

static int join_parts(struct mproof_destination *destination, const char *home)
{
    struct mproof_join join = {0};
    struct mproof_paths parts = mproof_parts_list(destination->parts_folder);
    bool *joined = mproof_allocate(parts.count, sizeof(*joined));
    for (size_t i = 0; i < parts.count; i++)
        joined[i] = add_file(&join, parts.paths[i]);
    int error = join.parts && (!home || add_file(&join, home)) ? 0 : EIO;
    struct mproof_profile *whole = mproof_join_finish(&join);
    if (!error)
        error = write_profile(destination, whole, home, true);
    mproof_profile_free(whole);

    /* Backwards, so that a node's final part outlasts its earlier one. */
    for (size_t i = parts.count; !error && i-- > 0;)
        if (joined[i])
            unlink(parts.paths[i]);
    rmdir(destination->parts_folder);
    free(joined);
    mproof_paths_free(&parts);
    return error;
}

static int try_lock(struct mproof_destination *destination, uint32_t world_size)
{
    double stale_seconds = 2 + world_size / 3000.0; /* longer than any one step of a join */
    int error = mproof_folder_lock_try(&destination->lock, stale_seconds);
    held_lock = error ? NULL : &destination->lock;
    return error;
}

/* A failure is worth another try if the lock had been taken away. */
static int unlock(const struct mproof_destination *destination, int error)
{
    held_lock = NULL;
    return mproof_folder_lock_release(&destination->lock) || !error ? error : EAGAIN;
}

/* `saved` is the file that holds the part, or NULL if the part is the whole job. */
static int try_to_write(struct mproof_destination *destination, const struct mproof_profile *part,
                        const char *saved, bool final)
{
    int error = try_lock(destination, part->world_size);
    if (error)
        return error;
    const char *home = find_profile(destination);
    if (saved && final)
        error = mproof_path_exists(saved) ? join_parts(destination, home) : 0;
    else if (!saved || !home)
        error = write_profile(destination, part, home, final);
    return unlock(destination, error);
}

static int write_final(struct mproof_destination *destination, const struct mproof_profile *part,
                       const char *saved, struct mproof_meeting *meeting)
{
    int64_t start_ns = mproof_clock_ns(CLOCK_MONOTONIC);
    while (!saved || mproof_path_exists(saved)) { /* or else another node has joined it */
        int error =
            mproof_meeting_is_over(meeting) ? try_to_write(destination, part, saved, true) : EAGAIN;
        if (error != EAGAIN)
            return error;
        double waited = 1e-9 * (double)(mproof_clock_ns(CLOCK_MONOTONIC) - start_ns);
        if (waited > LONGEST_WAIT_SECONDS)
            return ETIMEDOUT;
        note_progress();
        usleep((useconds_t)(1e6 * fmin(0.001 + waited / 8, 0.25)));
    }
    return 0;
}

/* A node that joins the parts may remove the folder at any moment, until there is a file in it. */
static int save_part(const struct mproof_destination *destination,
                     const struct mproof_profile *part, const char *path)
{
    char *draft = mproof_format("%s/.%s", destination->parts_folder, destination->agent_name);
    int error = ENOENT;
    for (int attempt = 0; attempt < 3 && (error == ENOENT || error == EEXIST); attempt++) {
        error = mproof_folder_make(destination->parts_folder);
        if (!error)
            error = mproof_file_write(part, draft, path);
    }
    free(draft);
    return error;
}

static char *part_path(const struct mproof_destination *destination,
                       const struct mproof_profile *part, bool final)
{
    return mproof_part_path(destination->parts_folder, part->ranks.rows[0].rank, final);
}

static int publish_part(struct mproof_destination *destination, const struct mproof_profile *part,
                        bool final)
{
    char *saved = part_path(destination, part, final);
    int error = save_part(destination, part, saved);
    /* The path should exist while the job runs. The reader finds the newer parts from it. */
    if (!error && !final && !destination->has_profile)
        destination->has_profile =
            find_profile(destination) || try_to_write(destination, part, saved, false) == 0;
    free(saved);
    return error;
}

int mproof_publish(struct mproof_destination *destination, const struct mproof_profile *part,
                   bool final, struct mproof_meeting *meeting)
{
    mproof_progress_divert(note_progress);
    note_progress();
    destination->uses_parts |= part->ranks.count < part->world_size;
    if (destination->uses_parts)
        return publish_part(destination, part, final);
    if (final) {
        mproof_meeting_leave(meeting);
        return write_final(destination, part, NULL, meeting);
    }
    int error = try_to_write(destination, part, NULL, false);
    return error == EAGAIN ? 0 : error;
}

void mproof_publish_join(struct mproof_destination *destination, const struct mproof_profile *part,
                         struct mproof_meeting *meeting)
{
    if (!destination->uses_parts)
        return;
    char *saved = part_path(destination, part, true);
    int error = write_final(destination, part, saved, meeting);
    if (error)
        mproof_say("cannot write %s: %s; mproof merge reads the parts in %s", destination->path,
                   strerror(error), destination->parts_folder);
    free(saved);
}

/*
 * No rank here has left MPI_Init, so a profile with this job's name is of an earlier program,
 * unless other nodes are saving parts.
 */
void mproof_publish_claim(struct mproof_destination *destination)
{
    const char *path = destination->path;
    if (mproof_path_exists(path) && !mproof_placeholder_is_at(path, destination->job) &&
        !mproof_path_exists(destination->parts_folder) && try_lock(destination, 0) == 0) {
        if (!mproof_placeholder_is_at(path, NULL))
            move_aside(destination);
        else if (!mproof_placeholder_is_at(path, destination->job))
            unlink(path);
        unlock(destination, 0);
    }
}

/* Where the lock cannot be made at all, no other node can be renaming a profile into place. */
void mproof_publish_withdraw(struct mproof_destination *destination)
{
    if (!mproof_placeholder_is_at(destination->path, destination->job))
        return;
    int error = try_lock(destination, 0);
    if (error != EAGAIN && mproof_placeholder_is_at(destination->path, destination->job) &&
        !mproof_path_exists(destination->parts_folder))
        unlink(destination->path);
    if (!error)
        unlock(destination, 0);
}
