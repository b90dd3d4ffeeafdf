/* Rewrites a launcher's command line. A launcher that is not known here just inherits the
 * variables. */
#include "cli/launcher.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/memory.h"

#define PRELOAD "LD_PRELOAD"
#define OPEN_MPI_LIST "mca_base_env_list"

enum launcher {
    UNKNOWN,
    OPEN_MPI,
    HYDRA,
    SLURM,
};

/* Followed by NULL. */
struct words {
    char **list;
    size_t count, capacity;
};

static bool starts_with(const char *text, const char *start)
{
    return !strncmp(text, start, strlen(start));
}

static void insert(struct words *words, size_t at, const char *word)
{
    words->list = mproof_reserve(words->list, &words->capacity, words->count + 2, sizeof(char *));
    memmove(&words->list[at + 1], &words->list[at], (words->count - at) * sizeof(char *));
    words->list[at] = mproof_format("%s", word);
    words->list[++words->count] = NULL;
}

static void replace(char **word, char *other)
{
    free(*word);
    *word = other;
}

char *mproof_preload_list(const char *list, const char *library)
{
    char *kept = mproof_format("%s", ""), *names = mproof_format("%s", list ? list : ""), *rest;
    for (char *name = strtok_r(names, ": ", &rest); name; name = strtok_r(NULL, ": ", &rest))
        if (strcmp(basename(name), basename(library)) != 0)
            replace(&kept, mproof_format("%s%s:", kept, name));
    replace(&kept, mproof_format("%s%s", kept, library));
    free(names);
    return kept;
}

/* As in -x LD_PRELOAD=a.so, --export=ALL,LD_PRELOAD=a.so,B=1 and -genv LD_PRELOAD a.so. */
static void extend_preloads(struct words *command, const char *library)
{
    for (char **word = command->list; *word; word++) {
        const char *name = strstr(*word, PRELOAD "=");
        if (name && (name == *word || strchr("=,;", name[-1]))) {
            const char *value = name + strlen(PRELOAD "="), *end = value + strcspn(value, ",;");
            char *list = mproof_format("%.*s", (int)(end - value), value);
            /* With a space it may be a shell's command, in which nothing may be moved. */
            replace(&list, strchr(list, ' ') ? mproof_format("%s:%s", library, list)
                                             : mproof_preload_list(list, library));
            replace(word, mproof_format("%.*s%s%s", (int)(value - *word), *word, list, end));
            free(list);
        } else if (word > command->list && !strcmp(*word, PRELOAD) && word[1] &&
                   word[-1][0] == '-' && strstr(word[-1], "env") && !strstr(word[-1], "list")) {
            replace(&word[1], mproof_preload_list(word[1], library));
        }
    }
}

static struct words variables_to_forward(const char *library)
{
    struct words names = {0};
    insert(&names, 0, PRELOAD);
    if (*library != '/')
        insert(&names, 0, "LD_LIBRARY_PATH");
    for (char **entry = environ; *entry; entry++)
        if (starts_with(*entry, "MPROOF_")) {
            insert(&names, 0, *entry);
            *strchrnul(names.list[0], '=') = '\0';
        }
    return names;
}

/* mpirun and mpiexec are names that every MPI uses, so the program has to be asked. */
static enum launcher ask_version(char *program)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return UNKNOWN;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    pid_t child;
    bool started = posix_spawnp(&child, program, &actions, NULL,
                                (char *[]){program, "--version", NULL}, environ) == 0;
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);

    char answer[8192] = "";
    size_t length = 0;
    for (ssize_t got; (got = read(ends[0], answer + length, sizeof(answer) - 1 - length)) > 0;)
        length += (size_t)got;
    close(ends[0]);
    if (started)
        waitpid(child, NULL, 0);
    if (strstr(answer, "HYDRA") || strstr(answer, "Intel(R) MPI"))
        return HYDRA;
    return strstr(answer, "Open MPI") || strstr(answer, "OpenRTE") || strstr(answer, "PRRTE")
               ? OPEN_MPI
               : UNKNOWN;
}

static enum launcher identify(char *program)
{
    const char *name = basename(program);
    if (!strcmp(name, "srun"))
        return SLURM;
    bool is_mpi = starts_with(name, "mpirun") || starts_with(name, "mpiexec") ||
                  !strcmp(name, "orterun") || !strcmp(name, "prterun");
    return is_mpi ? ask_version(program) : UNKNOWN;
}

static char *with_names(const char *list, const char *separator, const struct words *names)
{
    char *longer = mproof_format("%s", list);
    for (char **name = names->list; *name; name++) {
        char *assignment = mproof_format("%s=", *name);
        if (!strstr(list, assignment))
            replace(&longer, mproof_format("%s%s%s", longer, *longer ? separator : "", *name));
        free(assignment);
    }
    return longer;
}

/* Open MPI refuses -x beside a list of variables, and applies -x only up to the next colon. */
static void forward_with_open_mpi(struct words *command, size_t launcher, const struct words *names)
{
    for (size_t i = launcher; i + 1 < command->count; i++)
        if (!strcmp(command->list[i], OPEN_MPI_LIST)) {
            replace(&command->list[i + 1], with_names(command->list[i + 1], ";", names));
            return;
        }
    const char *inherited = getenv("OMPI_MCA_" OPEN_MPI_LIST);
    if (inherited) {
        char *list = with_names(inherited, ";", names);
        setenv("OMPI_MCA_" OPEN_MPI_LIST, list, 1);
        free(list);
        return;
    }
    for (size_t i = command->count; i-- > launcher;)
        for (char **name = names->list; *name && (i == launcher || !strcmp(command->list[i], ":"));
             name++) {
            insert(command, i + 1, *name);
            insert(command, i + 1, "-x");
        }
}

/* Hydra forwards everything unless it is told not to; these it forwards even then. */
static void forward_with_hydra(struct words *command, size_t launcher, const struct words *names)
{
    for (char **name = names->list; *name; name++) {
        insert(command, launcher + 1, getenv(*name));
        insert(command, launcher + 1, *name);
        insert(command, launcher + 1, "-genv");
    }
}

static char *slurm_exports(const char *list, const struct words *names)
{
    if (!strcasecmp(list, "ALL") || !strncasecmp(list, "ALL,", strlen("ALL,")))
        return mproof_format("%s", list);
    return with_names(!strcasecmp(list, "NONE") || !strcasecmp(list, "NIL") ? "" : list, ",",
                      names);
}

/* The program may have an --export option of its own. A word after an option may be its value. */
static bool is_srun_s_program(char *const *word)
{
    struct stat status;
    bool may_be_value = word[-1][0] == '-' && !strchr(word[-1], '=') &&
                        (word[-1][1] == '-' || strlen(word[-1]) == 2);
    return **word != '-' && (!may_be_value || (stat(*word, &status) == 0 &&
                                               S_ISREG(status.st_mode) && status.st_mode & 0111));
}

/* srun forwards everything too, unless --export or the batch job's setting narrows that. */
static void forward_with_slurm(struct words *command, size_t launcher, const struct words *names)
{
    static const char *const settings[] = {"SLURM_EXPORT_ENV", "SRUN_EXPORT_ENV"};
    for (size_t i = 0; i < sizeof(settings) / sizeof(*settings); i++) {
        const char *inherited = getenv(settings[i]);
        if (inherited) {
            char *list = slurm_exports(inherited, names);
            setenv(settings[i], list, 1);
            free(list);
        }
    }
    for (char **word = &command->list[launcher + 1]; *word && !is_srun_s_program(word); word++) {
        size_t prefix = starts_with(*word, "--export=") ? strlen("--export=") : 0;
        if (prefix || !strcmp(word[-1], "--export")) {
            char *list = slurm_exports(*word + prefix, names);
            replace(word, mproof_format("%.*s%s", (int)prefix, *word, list));
            free(list);
            return;
        }
    }
}

/* Whether the launcher may be among the program's arguments. */
static bool is_wrapper(const char *program)
{
    static const char *const wrappers[] = {"env",    "nice",    "nohup", "numactl", "salloc",
                                           "stdbuf", "taskset", "time",  "timeout"};
    for (size_t i = 0; i < sizeof(wrappers) / sizeof(*wrappers); i++)
        if (!strcmp(basename(program), wrappers[i]))
            return true;
    return false;
}

char **mproof_launcher_command(const char *const *words, const char *library)
{
    static void (*const forward[])(struct words *, size_t,
                                   const struct words *) = {[OPEN_MPI] = forward_with_open_mpi,
                                                            [HYDRA] = forward_with_hydra,
                                                            [SLURM] = forward_with_slurm};
    struct words command = {0}, names = variables_to_forward(library);
    do
        insert(&command, command.count, *words);
    while (*++words);
    extend_preloads(&command, library);

    enum launcher launcher = UNKNOWN;
    size_t candidates = is_wrapper(command.list[0]) ? command.count : 1;
    for (size_t i = 0; launcher == UNKNOWN && i < candidates; i++)
        if ((launcher = identify(command.list[i])) != UNKNOWN)
            forward[launcher](&command, i, &names);
    for (char **name = names.list; *name; name++)
        free(*name);
    free(names.list);
    return command.list;
}
