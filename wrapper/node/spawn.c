/*
 * A child of the application would show in its wait(), and a double fork would send it SIGCHLD. So
 * the agent's parent is a clone that has no exit signal, which only a wait with __WCLONE or __WALL
 * can see. The agent cannot be such a clone itself, because exec sets the exit signal to SIGCHLD.
 *
 * Usually the clone ends at once, and init adopts the agent. If the rank is init, it would adopt
 * the agent as an ordinary child, so there the clone stays for as long as the agent does.
 */
#include "wrapper/node/agent.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "common/installed.h"
#include "common/status.h"
#include "wrapper/node/launcher_process.h"

/* Mapped, not on the stack, which may be small. */
struct spawn {
    char stack[64 << 10] __attribute__((aligned(16)));
    char library[2 * PATH_MAX], program[PATH_MAX];
    char numbers[2][16];
    const char *arguments[MPROOF_AGENT_ARGUMENTS + 1];
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    bool clone_stays;
    _Atomic int error; /* negative until the clone has tried */
    char *environment[];
};

static char start_folder[PATH_MAX];

/* The application may change its directory and its streams before it starts MPI. */
__attribute__((constructor)) static void remember_start(void)
{
    int saved_errno = errno;
    if (!getcwd(start_folder, sizeof(start_folder)))
        strcpy(start_folder, ".");
    mproof_stderr_remember();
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

/* It shares the rank's memory and errno, and must touch neither once the rank goes on. */
static int run_clone(void *argument)
{
    struct spawn *spawn = argument;
    bool stays = spawn->clone_stays;
    pid_t agent = 0;
    int error = posix_spawn(&agent, spawn->program, &spawn->actions, &spawn->attributes,
                            (char **)spawn->arguments, spawn->environment);
    if (stays)
        mproof_close_from(0);
    spawn->error = error;
    if (stays && !error)
        syscall(SYS_wait4, agent, NULL, 0, NULL);
    return 0;
}

/* The C library's other name for it. ThreadSanitizer takes a call of clone for a fork. */
__typeof__(clone) __clone;

static int start_clone(struct spawn *spawn)
{
    /* A subreaper adopts orphans as init does, but can step down for a moment. */
    int is_subreaper = 0;
    prctl(PR_GET_CHILD_SUBREAPER, &is_subreaper);
    if (is_subreaper)
        prctl(PR_SET_CHILD_SUBREAPER, 0UL);
    spawn->clone_stays = getpid() == 1;
    spawn->error = -1;
    pid_t child = __clone(run_clone, spawn->stack + sizeof(spawn->stack), CLONE_VM, spawn);
    int error = child < 0 ? errno : ECHILD;
    while (child > 0 && waitpid(child, NULL, __WCLONE | (spawn->clone_stays ? WNOHANG : 0)) == 0 &&
           spawn->error < 0)
        poll(NULL, 0, 1);
    if (is_subreaper)
        prctl(PR_SET_CHILD_SUBREAPER, 1UL);
    return spawn->error < 0 ? error : spawn->error;
}

/* Nobody waits for a file or a terminal to be closed, as they may for a pipe or a socket. */
static bool agent_may_hold_stderr(void)
{
    struct stat file;
    return mproof_stderr_is_unchanged() && fstat(STDERR_FILENO, &file) == 0 &&
           (S_ISREG(file.st_mode) || S_ISCHR(file.st_mode));
}

static int spawn_unseen(struct spawn *spawn, int listener, int launcher_pipe)
{
    sigset_t all, saved;
    sigfillset(&all);
    posix_spawnattr_init(&spawn->attributes);
    posix_spawnattr_setflags(&spawn->attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF);
    posix_spawnattr_setsigdefault(&spawn->attributes, &all);
    posix_spawn_file_actions_init(&spawn->actions);
    if (launcher_pipe >= 0)
        posix_spawn_file_actions_adddup2(&spawn->actions, launcher_pipe, STDERR_FILENO);
    else if (!agent_may_hold_stderr())
        posix_spawn_file_actions_addclose(&spawn->actions, STDERR_FILENO);
    posix_spawn_file_actions_adddup2(&spawn->actions, listener, MPROOF_LISTENER_FD);

    /* No handler of the application may run in the clone. The agent keeps this mask. */
    pthread_sigmask(SIG_SETMASK, &all, &saved);
    int error = start_clone(spawn);
    pthread_sigmask(SIG_SETMASK, &saved, NULL);

    posix_spawn_file_actions_destroy(&spawn->actions);
    posix_spawnattr_destroy(&spawn->attributes);
    return error;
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
    int launcher_pipe = launch->is_launched ? mproof_launcher_open_pipe() : -1;
    spawn->arguments[MPROOF_AGENT_HOLDS_LAUNCHER] = launcher_pipe >= 0 ? "1" : "0";
    int error = find_agent(spawn) ? spawn_unseen(spawn, listener, launcher_pipe) : ENOENT;
    if (launcher_pipe >= 0)
        close(launcher_pipe);
    if (!spawn->clone_stays) /* or else its stack is in use */
        munmap(spawn, bytes);
    return error;
}
