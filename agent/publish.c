/* Chooses the profile's path, and writes the profile there. Paths are kept until the agent exits.
 */
#include "agent/publish.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>

#include "agent/collect.h"
#include "agent/rendezvous.h"
#include "common/clock.h"
#include "common/folders.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/settings.h"
#include "profile/progress.h"

#define LOCK_REFRESH_NS 250000000

enum {
    PLACES = 4 /* the wanted path, and three to fall back on */
};

/* A path for the profile, with the files that go with it. */
struct place {
    char *path, *own_path;
    struct mproof_collection parts;
    char *lock, *holder, *draft; /* each lies inside the one before */
    struct mproof_folder_watch lock_watch;
    bool has_profile;
};

static struct mproof_publish_job job;
static char *agent_name, *default_name;
static struct mproof_groups groups;
static struct place places[PLACES];
static int last_place;
static bool has_saved, uses_parts;
static const char *held_lock;
static _Atomic int64_t progress_ns;
static _Atomic int readers = -1;
static pthread_mutex_t placeholder_mutex = PTHREAD_MUTEX_INITIALIZER;
static const char *placeholder_path; /* NULL before the claim and after the close */

/* A failure is worth another try if the lock had been taken away. */
static int unlock(const struct place *place, int error)
{
    bool was_held = rmdir(place->holder) == 0;
    rmdir(place->lock);
    held_lock = NULL;
    return was_held || !error ? error : EAGAIN;
}

static int count_holders(const struct place *place)
{
    int count = 0;
    DIR *folder = opendir(place->lock);
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        count += entry->d_name[0] != '.';
    if (folder)
        closedir(folder);
    return count;
}

/*
 * The right to replace the profile is a directory, because Lustre and NFS may refuse file locks. It
 * is taken away from a holder that has died or stalls. The holder writes its draft inside it, so
 * one that has lost it cannot rename the draft into place. Returns 0 or an errno value.
 */
static int try_lock(struct place *place, uint32_t world_size)
{
    double stale_seconds = 2 + world_size / 3000.0; /* longer than any one step of a join */
    if (mproof_folder_idle_seconds(place->lock, &place->lock_watch) > stale_seconds) {
        if (!mproof_folder_is_mine(place->lock))
            return EEXIST;
        mproof_folder_remove(place->lock);
    }
    if (mkdir(place->lock, 0700) != 0)
        return errno == EEXIST ? EAGAIN : errno;
    held_lock = place->lock;
    /* It may have been taken away, and made again by another, before the holder is in it. */
    int error = mkdir(place->holder, 0700) != 0 ? errno : count_holders(place) > 1 ? EAGAIN : 0;
    if (error)
        unlock(place, 0);
    return error == ENOENT ? EAGAIN : error;
}

static void note_progress(void)
{
    int64_t now_ns = mproof_clock_ns(CLOCK_MONOTONIC);
    if (now_ns - progress_ns < LOCK_REFRESH_NS)
        return;
    progress_ns = now_ns;
    if (held_lock)
        utimensat(AT_FDCWD, held_lock, NULL, AT_SYMLINK_NOFOLLOW);
}

int64_t mproof_publish_progress_ns(void)
{
    return progress_ns;
}

static char *made_plain(char *name)
{
    for (char *c = name; *c; c++)
        if (!isalnum((unsigned char)*c) && !strchr("._+-", *c))
            *c = '_';
    return name;
}

static char *wanted_path(const char *name)
{
    const char *given = mproof_setting(MPROOF_SETTING_OUTPUT), *home = getenv("HOME");
    if (!*given && !(given = mproof_rendezvous_agree("output", NULL)))
        given = name;
    char *path = home && !strncmp(given, "~/", 2) ? mproof_format("%s%s", home, given + 1)
                 : *given == '/'                  ? mproof_format("%s", given)
                                                  : mproof_format("%s/%s", job.start_folder, given);
    if (!*basename(path) || mproof_path_is_folder(path))
        return mproof_format("%s%s%s", path, *basename(path) ? "/" : "", name);
    /* A spawned world leaves the name to the world that the user started. */
    return job.is_spawned ? mproof_parts_own_path(path, job.name) : path;
}

static struct place place_at(char *path)
{
    const char *name = basename(path);
    char *lock = mproof_format("%.*s.%.200s.lock", (int)(name - path), path, name);
    return (struct place){.path = path,
                          .own_path = mproof_parts_own_path(path, job.name),
                          .parts = {mproof_parts_folder(path, job.name), agent_name, &groups},
                          .lock = lock,
                          .holder = mproof_format("%s/%s", lock, agent_name),
                          .draft = mproof_format("%s/%s/draft", lock, agent_name)};
}

void mproof_publish_open(struct mproof_publish_job opened)
{
    job = opened;
    /* The job tells apart agents that have one process ID in different containers. */
    agent_name = made_plain(mproof_format("agent-%.64s-%s-%d", job.host, job.name, getpid()));
    mproof_progress_divert(note_progress);
    if (!job.on_several_nodes)
        return;
    groups = mproof_groups_of(job.host, job.world_size);
    mproof_rendezvous_enter(job.start_folder, job.name, agent_name, &groups);
    if (!*mproof_setting(MPROOF_SETTING_OUTPUT))
        return;
    mproof_rendezvous_agree("output", mproof_setting(MPROOF_SETTING_OUTPUT));
    char *folder = wanted_path("");
    *strrchr(folder, '/') = '\0';
    if (strcmp(folder, job.start_folder) != 0)
        mproof_rendezvous_enter(folder, job.name, agent_name, &groups);
}

const char *mproof_publish_rendezvous(void)
{
    return mproof_rendezvous_folder();
}

static void *put_placeholder(void *unused)
{
    char *target = mproof_format(MPROOF_PLACEHOLDER_PREFIX "%s", job.name);
    pthread_mutex_lock(&placeholder_mutex);
    if (placeholder_path)
        (void)!symlink(target, placeholder_path);
    pthread_mutex_unlock(&placeholder_mutex);
    return unused;
}

void mproof_publish_put_placeholder(void)
{
    static bool has_started;
    pthread_t thread;
    if (!has_started && pthread_create(&thread, NULL, put_placeholder, NULL) == 0)
        pthread_detach(thread);
    has_started = true;
}

static void allow_placeholder_at(const char *path)
{
    pthread_mutex_lock(&placeholder_mutex);
    placeholder_path = path;
    pthread_mutex_unlock(&placeholder_mutex);
}

static bool has_own_placeholder(void)
{
    return !strcmp(mproof_placeholder_read(places->path).job, job.name);
}

/* Where the lock cannot be made at all, no other node can be renaming a profile into place. */
static void remove_placeholder(void)
{
    allow_placeholder_at(NULL);
    if (!has_own_placeholder() || mproof_path_exists(places->parts.folder))
        return;
    int error = try_lock(places, 0);
    if (error != EAGAIN && has_own_placeholder() && !mproof_path_exists(places->parts.folder))
        unlink(places->path);
    if (!error)
        unlock(places, 0);
}

static void listen_for_readers(void)
{
    struct sockaddr_un address = mproof_readers_address(places->path);
    int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (bind(listener, (struct sockaddr *)&address, sizeof(address)) == 0 &&
        listen(listener, SOMAXCONN) == 0)
        readers = listener;
    else
        close(listener);
}

int mproof_publish_accept_reader(void)
{
    return accept4(readers, NULL, NULL, SOCK_CLOEXEC);
}

static bool is_quiet(void)
{
    return mproof_setting_is(MPROOF_SETTING_QUIET, "1");
}

static int move_aside(const struct place *place)
{
    if (*mproof_placeholder_read(place->path).job)
        return 0;
    return mproof_file_move_aside(place->path, job.name, !is_quiet());
}

/*
 * Nothing has been saved here yet, so even a profile with this job's name is of an earlier program,
 * unless other nodes are saving parts.
 */
static void claim_wanted_place(void)
{
    char *path = wanted_path(default_name);
    if (places->path && !strcmp(path, places->path))
        return;
    if (places->path)
        remove_placeholder();
    *places = place_at(path);
    listen_for_readers();
    bool has_parts = mproof_path_exists(places->parts.folder);
    if (!has_parts && mproof_path_exists(path) && try_lock(places, 0) == 0) {
        if (!*mproof_placeholder_read(path).job)
            move_aside(places);
        else if (!has_own_placeholder())
            unlink(path);
        unlock(places, 0);
    }
    /* A collector that was killed in an earlier program of the job step must not be relied on. */
    for (int level = 0; has_parts && level <= groups.deepest; level++)
        mproof_collect_resign(&places->parts, level);
    allow_placeholder_at(path);
}

void mproof_publish_claim(const char *program)
{
    const char *folders[PLACES] = {NULL, job.start_folder, mproof_folder_temporary(), "/var/tmp"};
    /* The nodes of a job may run different programs. */
    default_name = mproof_rendezvous_agree(
        "name", made_plain(mproof_format("mproof-%.64s-%s.h5", program, job.name)));
    claim_wanted_place();
    for (int i = 1; i < PLACES; i++)
        places[i] = place_at(mproof_format("%s/%s", folders[i], default_name));
}

static bool holds_node(const char *path, const struct mproof_profile *part)
{
    struct mproof_refusal why;
    struct mproof_profile *profile = mproof_file_read(path, &why);
    bool found = false;
    for (size_t i = 0; profile && i < profile->nodes.count; i++)
        found |= profile->nodes.rows[i].started_seconds == part->nodes.rows->started_seconds;
    mproof_profile_free(profile);
    return found;
}

/*
 * Where this job's profile is, or NULL: a later job may have moved it aside. A complete one in
 * which this node started at another time is of an earlier program in the same job step.
 */
static const char *find_profile(const struct place *place, const struct mproof_profile *part)
{
    const char *paths[] = {place->path, place->own_path};
    for (int i = 0; i < 2; i++) {
        struct mproof_file_label label = mproof_file_read_label(paths[i]);
        if (!strcmp(label.job, job.name) && (!label.complete || holds_node(paths[i], part)))
            return paths[i];
    }
    return NULL;
}

/* `found` is what find_profile said. Whoever ends a profile prints the summary. */
static int write_profile(const struct place *place, const struct mproof_profile *profile,
                         const char *found, bool final)
{
    const char *path = found ? found : place->path;
    int error = found ? 0 : move_aside(place);
    if (!error)
        error = mproof_file_write(profile, place->draft, path);
    if (!error && final && !is_quiet())
        mproof_summary_print(profile, path);
    return error;
}

static int join_parts(const struct place *place, const struct mproof_profile *part,
                      const char *found)
{
    mproof_collect_resign(&place->parts, 0);
    struct mproof_joined_parts joined = mproof_collect_join_all(&place->parts, found);
    int error = 0;
    if (joined.profile)
        error = write_profile(place, joined.profile, found, true);
    else if (joined.files.count && !found) /* a reader finds the parts from any profile */
        error = write_profile(place, part, NULL, false);
    if (joined.must_stay_apart && !error && !is_quiet())
        mproof_say("the parts of %s stay in %s; mproof merge reads them with it, and -o joins them",
                   found ? found : place->path, basename(place->parts.folder));
    mproof_collect_finish(&place->parts, &joined, joined.profile && !error);
    return error;
}

static int try_to_write(struct place *place, const struct mproof_profile *part, bool final)
{
    int error = try_lock(place, part->world_size);
    if (error)
        return error;
    const char *found = find_profile(place, part);
    if (uses_parts && final)
        error = join_parts(place, part, found);
    else if (!uses_parts || !found)
        error = write_profile(place, part, found, final);
    return unlock(place, error);
}

static int write_final(struct place *place, const struct mproof_profile *part)
{
    int64_t since_ns = mproof_clock_ns(CLOCK_MONOTONIC);
    int error;
    while ((error = try_to_write(place, part, true)) == EAGAIN)
        if (!mproof_collect_pause(since_ns))
            return ETIMEDOUT;
    return error;
}

static int save_part(struct place *place, const struct mproof_profile *part, bool final)
{
    int error = mproof_collect_save(&place->parts, part, final);
    /* The profile should exist while the job runs. A reader finds the newer parts from it. */
    if (!error && !final && !place->has_profile)
        place->has_profile = find_profile(place, part) || try_to_write(place, part, false) == 0;
    return error;
}

static int save_at(struct place *place, const struct mproof_profile *part, bool final)
{
    note_progress();
    int error = uses_parts ? save_part(place, part, final)
                : final    ? write_final(place, part)
                           : try_to_write(place, part, false);
    mproof_log(AGENT, DEBUG, "saves %zu ranks at %s: error %d", part->ranks.count, place->path,
               error);
    return error == EAGAIN ? 0 : error; /* the next save will do */
}

/* Every save tries the wanted place first, because a full disk may have been cleared. */
void mproof_publish_save(const struct mproof_profile *part, bool final)
{
    if (!has_saved) /* another node may have made MPROOF_OUTPUT known since the claim */
        claim_wanted_place();
    has_saved = true;
    if (readers < 0) /* an earlier job's agent had the socket */
        listen_for_readers();
    uses_parts |= part->ranks.count < part->world_size;

    int place = 0, first_error = save_at(places, part, final);
    for (int error = first_error; error && ++place < PLACES;)
        error = save_at(&places[place], part, final);
    if (place != last_place && place == PLACES)
        mproof_say("%s cannot write %s: %s; nor has it room anywhere else", job.host, places->path,
                   strerror(first_error));
    else if (place != last_place && place != 0)
        mproof_say("%s cannot write %s: %s; using %s instead", job.host, places->path,
                   strerror(first_error), places[place].path);
    last_place = place;
}

void mproof_publish_close(const struct mproof_profile *part)
{
    struct place *place = part && uses_parts && last_place < PLACES ? &places[last_place] : NULL;
    int error = place && mproof_collect_groups(&place->parts, part) ? write_final(place, part) : 0;
    if (error) {
        mproof_collect_resign(&place->parts, 0);
        mproof_say("cannot write %s: %s; mproof merge reads the parts in %s", place->path,
                   strerror(error), place->parts.folder);
    }
    mproof_rendezvous_leave();
    remove_placeholder();
}
