/* Starts a helper, and collects its output under a deadline. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/installed.h"
#include "common/log.h"
#include "common/memory.h"
#include "counters/validation.h"

enum {
    PATIENCE_MS = 40000
};

struct output {
    int pipe;
    int64_t deadline_ms;
    bool ended;
};

static size_t read_output(void *buffer, size_t bytes, void *context)
{
    struct output *output = context;
    for (int64_t left_ms; (left_ms = output->deadline_ms - mproof_monotonic_ms()) > 0;) {
        if (poll(&(struct pollfd){output->pipe, POLLIN, 0}, 1, (int)left_ms) != 1)
            continue;
        ssize_t length = read(output->pipe, buffer, bytes);
        output->ended = length == 0;
        if (length >= 0 || errno != EINTR)
            return (size_t)length;
    }
    return (size_t)-1;
}

static pid_t spawn(const char *name, const char *argument, int output)
{
    char path[PATH_MAX], *relative = mproof_format("mproof/%s", name);
    bool found = mproof_installed_find(MPROOF_THIS_PROGRAM, relative, path);
    free(relative);
    if (!found)
        return -1;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    /* The agent blocks all signals, but a helper should end with the job. */
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    pid_t child;
    int error = posix_spawn(&child, path, &actions, &attributes,
                            (char *[]){path, (char *)argument, NULL}, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error ? -1 : child;
}

json_t *mproof_helper_run(const char *name, const char *argument)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return NULL;
    pid_t child = spawn(name, argument, ends[1]);
    close(ends[1]);
    struct output output = {ends[0], mproof_monotonic_ms() + PATIENCE_MS, false};
    json_t *answer = json_load_callback(read_output, &output, 0, NULL);
    close(ends[0]);
    mproof_log(COUNTERS, INFO, "%s (process %d) %s", name, child, answer ? "answered" : "failed");
    /* A helper that is stuck in a driver may not even die, so nothing waits for it. */
    if (child > 0 && output.ended)
        waitpid(child, NULL, 0);
    else if (child > 0)
        kill(child, SIGKILL);
    return answer;
}
