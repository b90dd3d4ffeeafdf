/* Finds the launcher among the rank's ancestors. */
#include "wrapper/node/launcher_process.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "common/status.h"
#include "wrapper/node/protocol.h"
#include "wrapper/process/files.h"

static pid_t parent_of(pid_t process)
{
    char text[32];
    mproof_proc_field(process, "status", "PPid:", text, sizeof(text));
    return (pid_t)strtol(text, NULL, 10);
}

/* Unlike its program's path, a process's name can be read from inside a user namespace. */
pid_t mproof_launcher_find_hydra_proxy(void)
{
    for (pid_t ancestor = getppid(); ancestor > 0; ancestor = parent_of(ancestor)) {
        char name[32];
        mproof_proc_field(ancestor, "status", "Name:", name, sizeof(name));
        if (strstr(name, "pmi_proxy"))
            return ancestor;
    }
    return 0;
}

/* The file that /proc/PROCESS/ENTRY leads to; all zeros if that cannot be seen. */
static struct stat file_of(pid_t process, const char *entry)
{
    char path[64];
    struct stat file = {0};
    snprintf(path, sizeof(path), "/proc/%d/%s", process, entry);
    stat(path, &file);
    return file;
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* Open MPI's daemon waits until the pipes that it gave to its ranks are closed. */
static int open_daemon_pipe(pid_t daemon)
{
    char path[32];
    struct stat own, other;
    if (!mproof_stderr_is_unchanged() || fstat(STDERR_FILENO, &own) != 0 || !S_ISFIFO(own.st_mode))
        return -1;
    snprintf(path, sizeof(path), "/proc/%d/fd", daemon);
    DIR *files = opendir(path);
    bool reads_it = false;
    /* An entry's permissions say whether the descriptor is for reading. */
    for (const struct dirent *entry; files && !reads_it && (entry = readdir(files));)
        reads_it = fstatat(dirfd(files), entry->d_name, &other, 0) == 0 &&
                   is_same_file(&own, &other) &&
                   fstatat(dirfd(files), entry->d_name, &other, AT_SYMLINK_NOFOLLOW) == 0 &&
                   other.st_mode & S_IRUSR;
    if (files)
        closedir(files);
    return reads_it ? fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1) : -1;
}

/*
 * While a rank's streams are open, Hydra's proxy counts the ranks that it killed itself towards the
 * job's exit code. So the agent holds the proxy's own stream, for which mpiexec waits as well.
 */
static int open_proxy_pipe(pid_t proxy)
{
    char path[32];
    snprintf(path, sizeof(path), "/proc/%d/fd/2", proxy);
    return S_ISFIFO(file_of(proxy, "fd/2").st_mode)
               ? mproof_above_standard_streams(open(path, O_WRONLY | O_NONBLOCK | O_CLOEXEC))
               : -1;
}

/*
 * A launcher outside the rank's container cannot keep the agent alive. The end of a PID namespace
 * kills the agent, and Apptainer takes the image's files away a second after the rank has gone.
 */
static bool is_in_same_container(pid_t process)
{
    static const char *const namespaces[] = {"ns/pid", "ns/mnt"};
    for (size_t i = 0; i < sizeof(namespaces) / sizeof(*namespaces); i++) {
        char path[32];
        struct stat own = {0}, theirs = file_of(process, namespaces[i]);
        snprintf(path, sizeof(path), "/proc/self/%s", namespaces[i]);
        stat(path, &own);
        if (!is_same_file(&own, &theirs))
            return false;
    }
    return true;
}

int mproof_launcher_open_pipe(void)
{
    static const struct {
        const char *program;
        int (*open_pipe)(pid_t);
    } launchers[] = {
        {"orterun", open_daemon_pipe},        {"orted", open_daemon_pipe},
        {"prte", open_daemon_pipe},           {"prted", open_daemon_pipe},
        {"hydra_pmi_proxy", open_proxy_pipe}, {"pmi_proxy", open_proxy_pipe},
    };
    for (pid_t ancestor = getppid(); ancestor > 0; ancestor = parent_of(ancestor)) {
        char link[32], program[PATH_MAX] = "";
        snprintf(link, sizeof(link), "/proc/%d/exe", ancestor);
        if (!is_in_same_container(ancestor) || readlink(link, program, sizeof(program) - 1) < 0)
            break;
        for (size_t i = 0; i < sizeof(launchers) / sizeof(*launchers); i++)
            if (!strcmp(basename(program), launchers[i].program))
                return launchers[i].open_pipe(ancestor);
    }
    return -1;
}
