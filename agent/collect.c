/*
 * A part's file is removed only after a file that holds its figures has been written. Joining drops
 * a node that it has seen already, so two agents that join the same parts at once do no harm.
 */
#include "agent/collect.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/rendezvous.h"
#include "common/clock.h"
#include "common/memory.h"
#include "profile/progress.h"

/* A node that takes longer is not waited for. It adds its part to the profile when it is done. */
#define SLOW_NODE_SECONDS 2.0
/* The collector of a group below may wait that long too, and then has to join. */
#define SECONDS_PER_LEVEL 3.0
#define LONGEST_WAIT_SECONDS 120.0

/*
 * The job's nodes stand idle while an agent joins, and the job's memory limit applies to it. So
 * more than this stays in the folder of parts, where mproof merge reads it.
 */
enum {
    MOST_JOINED_FILES = 256,
    MOST_JOINED_BYTES = 160 << 20,
};

/* Keeps the profile's lock from looking abandoned, and the launcher waiting. */
static void show_life(void)
{
    mproof_progress("collecting", 0, 1);
}

/* The caller frees it. */
static char *path_in(const struct mproof_collection *collection, int level, const char *name)
{
    return mproof_format("%s%s%s", collection->folder, collection->groups->paths[level], name);
}

static char *part_path(const struct mproof_collection *collection, int level,
                       const struct mproof_profile *own, bool final)
{
    char *folder = path_in(collection, level, "");
    char *path = mproof_part_path(folder, own->ranks.rows[0].rank, final);
    free(folder);
    return path;
}

/* A part is named after the node that writes it, which is `own`, so no node replaces another's. */
static int write_part(const struct mproof_collection *collection, int level,
                      const struct mproof_profile *own, const struct mproof_profile *part,
                      bool final)
{
    char *path = part_path(collection, level, own, final), *folder = path_in(collection, level, "");
    char *draft = mproof_format("%s/.%s", folder, collection->agent);
    /* A collector may remove a folder at any moment, until it holds a file. */
    int error = ENOENT;
    for (int attempt = 0; attempt < 5 && (error == ENOENT || error == EEXIST); attempt++)
        if (!(error = mproof_groups_make_folders(collection->groups, collection->folder, level)))
            error = mproof_file_write(part, draft, path);
    free(draft);
    free(folder);
    free(path);
    return error;
}

int mproof_collect_save(const struct mproof_collection *collection,
                        const struct mproof_profile *part, bool final)
{
    int error = write_part(collection, collection->groups->deepest, part, part, final);
    char *superseded = part_path(collection, collection->groups->deepest, part, false);
    if (!error && final)
        unlink(superseded);
    free(superseded);
    return error;
}

/*
 * A group's collector is whoever made this file. It removes the file before it lists the parts, so
 * a node that finds the file there can rely on its part being seen.
 */
#define COLLECTOR "/.collector"

static bool become_collector(const struct mproof_collection *collection, int level)
{
    char *mark = path_in(collection, level, COLLECTOR);
    bool is_taken = mknod(mark, S_IFREG | 0600, 0) != 0 && errno == EEXIST;
    free(mark);
    return !is_taken;
}

void mproof_collect_resign(const struct mproof_collection *collection, int level)
{
    char *mark = path_in(collection, level, COLLECTOR);
    unlink(mark);
    free(mark);
}

bool mproof_collect_pause(int64_t since_ns)
{
    double waited = 1e-9 * (double)(mproof_clock_ns(CLOCK_MONOTONIC) - since_ns);
    show_life();
    usleep((useconds_t)(1e6 * fmin(0.001 + waited / 8, 0.25)));
    return waited < LONGEST_WAIT_SECONDS;
}

static off_t file_bytes(const char *path)
{
    struct stat status;
    show_life();
    return path && stat(path, &status) == 0 ? status.st_size : 0;
}

static bool join_file(struct mproof_join *join, const char *path, bool reports_damage)
{
    struct mproof_refusal why;
    struct mproof_profile *part = mproof_file_read(path, &why);
    bool added = part && mproof_join_add(join, part, MPROOF_OVERLAP_IS_OLDER, &why);
    if (!added && reports_damage && mproof_path_exists(path))
        mproof_say("%s %s; it is left out", path, why.text);
    show_life();
    return added;
}

/* Below the top, the parts of nodes that still run are left alone, as they may yet be replaced. */
static struct mproof_joined_parts join_group(const struct mproof_collection *collection, int level,
                                             const char *earlier)
{
    char *folder = path_in(collection, level, "");
    struct mproof_joined_parts joined = {.files = mproof_parts_list(folder, MOST_JOINED_FILES)};
    free(folder);
    char **paths = joined.files.paths;
    size_t count = level ? joined.files.final_count : joined.files.count;
    off_t bytes = file_bytes(earlier);
    for (size_t i = 0; i < count && !joined.files.is_cut_short; i++)
        bytes += file_bytes(paths[i]);
    joined.must_stay_apart = joined.files.is_cut_short || bytes > MOST_JOINED_BYTES;
    if (joined.must_stay_apart || !joined.files.final_count)
        return joined;

    struct mproof_join join = {0};
    for (size_t i = 0; i < joined.files.count; i++)
        if (i >= count || !join_file(&join, paths[i], level == 0))
            *paths[i] = '\0'; /* it stays where it is */
    joined.must_stay_apart = join.parts && earlier && !join_file(&join, earlier, true);
    joined.profile = mproof_join_finish(&join);
    if (joined.must_stay_apart) {
        mproof_profile_free(joined.profile);
        joined.profile = NULL;
    }
    return joined;
}

struct mproof_joined_parts mproof_collect_join_all(const struct mproof_collection *collection,
                                                   const char *earlier)
{
    return join_group(collection, 0, earlier);
}

void mproof_collect_finish(const struct mproof_collection *collection,
                           struct mproof_joined_parts *joined, bool are_written)
{
    /* Backwards, so that a node's final part outlasts its earlier one. */
    for (size_t i = joined->files.count; are_written && i-- > 0;) {
        char *path = joined->files.paths[i], *slash;
        show_life();
        if (!*path || unlink(path) != 0)
            continue;
        /* The part of a dead node may have been the last in the folders of its groups. */
        while ((slash = strrchr(path + strlen(collection->folder) + 1, '/'))) {
            *slash = '\0';
            if (rmdir(path) != 0)
                break;
        }
    }
    mproof_groups_remove_folders(collection->groups, collection->folder,
                                 collection->groups->deepest);
    mproof_profile_free(joined->profile);
    mproof_paths_free(&joined->files);
}

bool mproof_collect_groups(const struct mproof_collection *collection,
                           const struct mproof_profile *part)
{
    int deepest = collection->groups->deepest;
    for (int level = deepest; become_collector(collection, level); level--) {
        mproof_rendezvous_move_up();
        double patience = SLOW_NODE_SECONDS + SECONDS_PER_LEVEL * (deepest - level);
        int64_t since_ns = mproof_clock_ns(CLOCK_MONOTONIC);
        while (!mproof_rendezvous_is_over(level, patience) && mproof_collect_pause(since_ns))
            continue;
        if (level == 0)
            return true;
        mproof_collect_resign(collection, level);
        struct mproof_joined_parts joined = join_group(collection, level, NULL);
        bool is_written =
            joined.profile && write_part(collection, level - 1, part, joined.profile, true) == 0;
        mproof_collect_finish(collection, &joined, is_written);
    }
    mproof_rendezvous_leave();
    return false;
}
