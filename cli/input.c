/* Waits for a job's last saves, loads its profile, and analyses that as the command line says. */
#include "cli/input.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/param.h>

#include "agent/publish.h"
#include "cli/newest.h"
#include "common/clock.h"
#include "common/memory.h"
#include "profile/parts.h"
#include "profile/progress.h"

enum {
    OWN_AGENT_MS = 5000,
    FIRST_SIGN_MS = 1000, /* for any sign that a job on other nodes is ending */
    NEXT_PART_MS = 2500,  /* for each further node, a little longer than the agents wait */
    LONGEST_MS = 10000,
    POLL_MS = 20,
    RECENT_SECONDS = 600, /* a job that has not saved for longer is taken to be gone */
};

/* Whether an agent on this node has just saved. Returns at once if there is none. */
static bool ask_agent_to_save(const char *path)
{
    struct sockaddr_un address = mproof_readers_address(path);
    int agent = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    bool has_saved = connect(agent, (struct sockaddr *)&address, sizeof(address)) == 0 &&
                     poll(&(struct pollfd){.fd = agent, .events = POLLIN}, 1, OWN_AGENT_MS) == 1;
    close(agent);
    return has_saved;
}

/* Opening the folder makes NFS look afresh at what it holds. */
static struct stat fresh_status(const char *path)
{
    const char *folder = mproof_kept_text("%.*s.", (int)(basename(path) - path), path);
    close(open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    struct stat status = {0};
    lstat(path, &status);
    return status;
}

static bool has_running_rank(const char *path)
{
    struct mproof_refusal why;
    struct mproof_profile *profile = mproof_file_read(path, &why);
    bool found = false;
    for (size_t i = 0; profile && i < profile->ranks.count; i++)
        found |= profile->ranks.rows[i].ending == MPROOF_STILL_RUNNING;
    mproof_profile_free(profile);
    return found;
}

/* The parts folder of a job that may yet save more, or else NULL. */
static char *unfinished_parts(const char *path, const struct stat *file, bool agent_has_saved)
{
    struct mproof_file_label label = mproof_placeholder_read(path);
    bool is_placeholder = *label.job;
    label = is_placeholder ? label : mproof_file_read_label(path);
    if (!*label.job || label.complete)
        return NULL;
    char *parts = mproof_keep(mproof_parts_folder(path, label.job));
    struct stat folder = fresh_status(parts);
    /* The agent on this node speaks for the whole job only if there are no parts. */
    if (time(NULL) - MAX(file->st_mtime, folder.st_mtime) <= RECENT_SECONDS &&
        (is_placeholder || folder.st_mode || (!agent_has_saved && has_running_rank(path))))
        return parts;
    return NULL;
}

/*
 * After a failure a launcher may return a moment before the agents have saved. From another node
 * that looks like a job that still runs. This polls, as cluster file systems announce no changes.
 */
static void await_last_saves(const char *path)
{
    bool agent_has_saved = ask_agent_to_save(path);
    int64_t started_ms = mproof_monotonic_ms(), deadline_ms = started_ms + FIRST_SIGN_MS;
    struct stat seen = fresh_status(path);
    char *parts = unfinished_parts(path, &seen, agent_has_saved);
    for (size_t final_parts = 0; parts && mproof_monotonic_ms() < deadline_ms;) {
        struct mproof_paths list = mproof_parts_list(parts, SIZE_MAX);
        if (list.final_count != final_parts)
            deadline_ms = MIN(mproof_monotonic_ms() + NEXT_PART_MS, started_ms + LONGEST_MS);
        bool were_joined = list.final_count < final_parts;
        final_parts = list.final_count;
        mproof_paths_free(&list);
        struct stat file = fresh_status(path);
        if (were_joined || file.st_ino != seen.st_ino ||
            mproof_timespec_ns(file.st_mtim) != mproof_timespec_ns(seen.st_mtim)) {
            seen = file;
            parts = unfinished_parts(path, &seen, agent_has_saved);
        } else {
            poll(NULL, 0, POLL_MS);
        }
    }
}

const char *mproof_input_source(const char *path)
{
    struct mproof_file_label placeholder = mproof_placeholder_read(path);
    const char *found =
        *placeholder.job ? mproof_keep(mproof_parts_folder(path, placeholder.job)) : path;
    if (!*placeholder.job || mproof_path_is_folder(found))
        return found;
    mproof_say("%s holds no figures: its job failed, and was killed before it could save", path);
    return NULL;
}

/* HDF5 trusts whatever has no checksum, as in files of its oldest layout, and may crash on it. */
static void report_crash(int number)
{
    if (mproof_file_being_loaded) {
        mproof_say("%s is damaged: the HDF5 library cannot read it", mproof_file_being_loaded);
        _exit(EXIT_FAILURE);
    }
    signal(number, SIG_DFL);
    raise(number);
}

static mproof_status load(const char **files, size_t count, struct mproof_profile **out)
{
    static const int crashes[] = {SIGSEGV, SIGBUS, SIGFPE, SIGABRT};
    for (size_t i = 0; i < sizeof(crashes) / sizeof(*crashes); i++)
        sigaction(crashes[i], &(struct sigaction){.sa_handler = report_crash}, NULL);
    for (size_t i = 0; i < count; i++) {
        await_last_saves(files[i]);
        if (!(files[i] = mproof_input_source(files[i])))
            return MPROOF_ERR_INPUT;
    }
    return mproof_profile_load(files, count, out);
}

mproof_status mproof_input_analyse(const struct mproof_arguments *arguments,
                                   const struct mproof_profile *profile, const char *only_type,
                                   const struct mproof_analysis *const *peers,
                                   struct mproof_analysis **out)
{
    double least_self = 0, least_total = 0;
    mproof_status status = mproof_argument_number(arguments, "min-self", 0, 100, &least_self);
    if (status == MPROOF_OK)
        status = mproof_argument_number(arguments, "min-total", 0, 100, &least_total);
    if (status != MPROOF_OK)
        return status;

    struct mproof_selection selection = {
        .nodes = mproof_argument_list(arguments, "node"),
        .types =
            only_type ? (const char *[]){only_type, NULL} : mproof_argument_list(arguments, "type"),
        .phases = mproof_argument_list(arguments, "phase"),
        .phases_at = mproof_argument_list(arguments, "phases-at"),
        .peers = peers,
        .least_self_share = least_self / 100,
        .least_total_share = least_total / 100,
        .progress = mproof_progress,
    };
    const char *roofs = mproof_argument(arguments, "roofs");
    if (roofs && (status = mproof_roofs_file_read(roofs, &selection.roofs)) != MPROOF_OK)
        return status;
    const char *refusal = mproof_analyse(profile, &selection, out);
    mproof_progress_end();
    mproof_roofs_file_free(&selection.roofs);
    return refusal ? mproof_fail(MPROOF_ERR_USAGE, "%s", refusal) : MPROOF_OK;
}

mproof_status mproof_input_read(const struct mproof_arguments *arguments, const char *const *paths,
                                size_t path_count, struct mproof_input *out)
{
    const char **files = mproof_kept_array(path_count, const char *);
    memcpy(files, paths, path_count * sizeof(*files));
    /* Other commands take several jobs as several runs, and --output asks for a join. */
    if (arguments->command == &mproof_merge_command && !mproof_argument(arguments, "output"))
        path_count = mproof_keep_newest_job(files, path_count);
    mproof_status status = load(files, path_count, &out->profile);
    return status == MPROOF_OK
               ? mproof_input_analyse(arguments, out->profile, NULL, NULL, &out->analysis)
               : status;
}

mproof_status mproof_input_page(const struct mproof_arguments *arguments, struct mproof_page *out)
{
    double rows = 10;
    mproof_status status = mproof_argument_number(arguments, "top", 1, 1e9, &rows);
    *out = mproof_page_for(stdout, mproof_argument(arguments, "all") ? SIZE_MAX : (size_t)rows);
    return status;
}
