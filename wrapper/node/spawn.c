/*
 * A child of the application would show in its wait(), and a double fork would send it SIGCHLD.
 * So the agent is spawned by a short-lived clone that has no exit signal, which only a wait with
 * __WCLONE can see.
 */
#include "wrapper/node/spawn.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "common/installed.h"
#include "wrapper/node/protocol.h"

/* Mapped, not on the stack, which may be small. */
struct spawn {
    char stack[64 << 10] __attribute__((aligned(16)));
    char library[2 * PATH_MAX], program[PATH_MAX];
    char numbers[2][16];
    const char *arguments[MPROOF_AGENT_ARGUMENTS + 1];
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    int error;
    char *environment[];
};

static char start_folder[PATH_MAX];

/* The application may change its directory before it starts MPI. */
__attribute__((constructor)) static void remember_start_folder(void)
{
    int saved_errno = errno;
    if (!getcwd(start_folder, sizeof(start_folder)))
        strcpy(start_folder, ".");
    errno = saved_errno;
}

static bool find_agent(struct spawn *spawn)
{
    Dl_info self;
    if (!dladdr(start_folder, &self))
        return false;
    snprintf(spawn->library, sizeof(spawn->library), "%s/%s",
             *self.dli_fname == '/' ? "" : start_folder, self.dli_fname);
    return mproof_installed_find(spawn->library, "mproof/mproof-agent", spawn->program);
}

static void describe_job(struct spawn *spawn, const struct mproof_launch *launch)
{
    snprintf(spawn->numbers[0], sizeof(spawn->numbers[0]), "%d", launch->local_ranks);
    snprintf(spawn->numbers[1], sizeof(spawn->numbers[1]), "%d", launch->world_size);
    spawn->arguments[0] = spawn->program;
    spawn->arguments[MPROOF_AGENT_JOB] = launch->job;
    spawn->arguments[MPROOF_AGENT_LOCAL_RANKS] = spawn->numbers[0];
    spawn->arguments[MPROOF_AGENT_WORLD_SIZE] = spawn->numbers[1];
    spawn->arguments[MPROOF_AGENT_SPAWNED] = launch->spawned ? "1" : "0";
    spawn->arguments[MPROOF_AGENT_START_FOLDER] = start_folder;
}

static int spawn_and_exit(void *argument)
{
    struct spawn *spawn = argument;
    spawn->error = posix_spawn(NULL, spawn->program, &spawn->actions, &spawn->attributes,
                               (char **)spawn->arguments, spawn->environment);
    return 0;
}

/*
 * While a rank's streams are open, Hydra's proxy counts the ranks that it killed itself towards the
 * job's exit code. So the agent holds the proxy's stream instead, for which mpiexec waits as well.
 */
static int open_proxy_stream(int proxy)
{
    char path[32];
    struct stat status;
    snprintf(path, sizeof(path), "/proc/%d/fd/%d", proxy, STDERR_FILENO);
    return stat(path, &status) == 0 && S_ISFIFO(status.st_mode)
               ? open(path, O_WRONLY | O_NONBLOCK | O_CLOEXEC)
               : -1;
}

/* The C library's other name for it. ThreadSanitizer takes a call of clone for a fork. */
__typeof__(clone) __clone;

static int spawn_unseen(struct spawn *spawn, int listener, int stream)
{
    sigset_t all, saved;
    sigfillset(&all);
    posix_spawnattr_init(&spawn->attributes);
    posix_spawnattr_setflags(&spawn->attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF);
    posix_spawnattr_setsigdefault(&spawn->attributes, &all);
    posix_spawn_file_actions_init(&spawn->actions);
    for (int standard = STDOUT_FILENO; stream >= 0 && standard <= STDERR_FILENO; standard++)
        posix_spawn_file_actions_adddup2(&spawn->actions, stream, standard);
    posix_spawn_file_actions_adddup2(&spawn->actions, listener, MPROOF_LISTENER_FD);

    /* No handler of the application may run in the clone. The agent keeps this mask. */
    pthread_sigmask(SIG_SETMASK, &all, &saved);
    pid_t child =
        __clone(spawn_and_exit, spawn->stack + sizeof(spawn->stack), CLONE_VM | CLONE_VFORK, spawn);
    if (child < 0)
        spawn->error = errno;
    else
        waitpid(child, NULL, __WCLONE);
    pthread_sigmask(SIG_SETMASK, &saved, NULL);

    posix_spawn_file_actions_destroy(&spawn->actions);
    posix_spawnattr_destroy(&spawn->attributes);
    return spawn->error;
}

int mproof_spawn_agent(const struct mproof_launch *launch, int listener)
{
    size_t variables = 0;
    while (environ && environ[variables])
        variables++;
    size_t bytes = sizeof(struct spawn) + (variables + 1) * sizeof(char *);
    struct spawn *spawn =
        mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (spawn == MAP_FAILED)
        return errno;
    for (size_t i = 0, kept = 0; i < variables; i++)
        if (strncmp(environ[i], "LD_PRELOAD=", strlen("LD_PRELOAD=")) != 0)
            spawn->environment[kept++] = environ[i];
    describe_job(spawn, launch);
    int stream = open_proxy_stream(launch->hydra_proxy);
    int error = find_agent(spawn) ? spawn_unseen(spawn, listener, stream) : ENOENT;
    if (stream >= 0)
        close(stream);
    munmap(spawn, bytes);
    return error;
}
