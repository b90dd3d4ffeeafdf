/*
 * Rewrites a launcher's command line. A launcher that is not known here just inherits the
 * variables. The program is about to exec, so nothing is freed.
 */
#include "cli/launcher.h"

#include <fcntl.h>
#include <fnmatch.h>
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
#define OPEN_MPI_DELIMITER OPEN_MPI_LIST "_delimiter"

enum {
    LONGEST_ANSWER = 1 << 16
};

/* Followed by NULL. */
struct words {
    char **list;
    size_t count, capacity;
};

/* Makes the launcher, which is that word of the command, pass on the variables with these names. */
typedef void forwarder(struct words *command, size_t launcher, const struct words *names);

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

char *mproof_preload_list(const char *list, const char *library)
{
    char *kept = "", *names = mproof_format("%s", list ? list : ""), *rest;
    for (char *name = strtok_r(names, ": ", &rest); name; name = strtok_r(NULL, ": ", &rest))
        if (strcmp(basename(name), basename(library)) != 0)
            kept = mproof_format("%s%s:", kept, name);
    return mproof_format("%s%s", kept, library);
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
            list = strchr(list, ' ') ? mproof_format("%s:%s", library, list)
                                     : mproof_preload_list(list, library);
            *word = mproof_format("%.*s%s%s", (int)(value - *word), *word, list, end);
        } else if (word > command->list && !strcmp(*word, PRELOAD) && word[1] &&
                   word[-1][0] == '-' && strstr(word[-1], "env") && !strstr(word[-1], "list")) {
            word[1] = mproof_preload_list(word[1], library);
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

/* All that a command prints. */
static char *ask(char *const *command)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return "";
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    pid_t child;
    bool started = posix_spawnp(&child, *command, &actions, NULL, command, environ) == 0;
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);

    char *answer = mproof_allocate(LONGEST_ANSWER + 1, 1);
    size_t length = 0;
    for (ssize_t got; (got = read(ends[0], answer + length, LONGEST_ANSWER - length)) > 0;)
        length += (size_t)got;
    close(ends[0]);
    if (started)
        waitpid(child, NULL, 0);
    return answer;
}

static char *with_names(const char *list, const char *separator, const struct words *names)
{
    char *longer = mproof_format("%s", list);
    for (char **name = names->list; *name; name++)
        if (!strstr(list, mproof_format("%s=", *name)))
            longer = mproof_format("%s%s%s", longer, *longer ? separator : "", *name);
    return longer;
}

/* The word that holds an MCA parameter's value; NULL if the command does not set it. */
static char **find_parameter(const struct words *command, size_t launcher, const char *name)
{
    for (size_t i = launcher; i + 1 < command->count; i++)
        if (!strcmp(command->list[i], name))
            return &command->list[i + 1];
    return NULL;
}

/* Open MPI refuses -x beside a list of variables. False if none is given or `inherited`. */
static bool extend_open_mpi_list(struct words *command, size_t launcher, const struct words *names,
                                 const char *inherited, const char *delimiter)
{
    char **given = find_parameter(command, launcher, OPEN_MPI_LIST);
    if (given)
        *given = with_names(*given, delimiter, names);
    else if (inherited)
        setenv("OMPI_MCA_" OPEN_MPI_LIST, with_names(inherited, delimiter, names), 1);
    return given || inherited;
}

/* Whether the options from `first` to the next colon give the variable a value of their own. */
static bool is_assigned(const struct words *command, size_t first, const char *name)
{
    for (char **word = &command->list[first]; *word && word[1] && strcmp(*word, ":") != 0; word++)
        if (!strcmp(*word, "-x") && starts_with(word[1], name) && word[1][strlen(name)] == '=')
            return true;
    return false;
}

static void insert_exports(struct words *command, size_t at, const struct words *names)
{
    for (char **name = names->list; *name; name++)
        if (!is_assigned(command, at, *name)) {
            insert(command, at, *name);
            insert(command, at, "-x");
        }
}

/* NULL if the value is empty. */
static char *parameter_in(const char *listing, const char *label)
{
    const char *line = strstr(listing, label), *value = line ? line + strlen(label) : "";
    int length = (int)strcspn(value, "\n");
    bool is_quoted = length >= 2 && *value == '"'; /* if it holds a colon */
    return length ? mproof_format("%.*s", length - 2 * is_quoted, value + is_quoted) : NULL;
}

/* The list may come from a parameter file. Without components, ompi_info answers quickly. */
static char *ask_open_mpi_parameters(const char *launcher)
{
    char *program = mproof_format("%.*sompi_info", (int)(basename(launcher) - launcher), launcher);
    return ask((char *[]){"env", "OMPI_MCA_mca_base_component_path=/dev/null", program, "--param",
                          "mca", "base", "--level", "9", "--parsable", NULL});
}

/* Here -x applies only up to the next colon. */
static void forward_with_open_mpi_4(struct words *command, size_t launcher,
                                    const struct words *names)
{
    char *listing = ask_open_mpi_parameters(command->list[launcher]);
    char *filed = parameter_in(listing, OPEN_MPI_LIST ":value:");
    char *delimiter = parameter_in(listing, OPEN_MPI_DELIMITER ":value:");
    char **own_delimiter = find_parameter(command, launcher, OPEN_MPI_DELIMITER);
    const char *inherited = getenv("OMPI_MCA_" OPEN_MPI_LIST);
    if (!extend_open_mpi_list(command, launcher, names, inherited ? inherited : filed,
                              own_delimiter ? *own_delimiter
                              : delimiter   ? delimiter
                                            : ";"))
        for (size_t i = command->count; i-- > launcher;)
            if (i == launcher || !strcmp(command->list[i], ":"))
                insert_exports(command, i + 1, names);
}

/* Here the first program's -x applies to all, and may stand beside the list of a parameter file. */
static void forward_with_open_mpi_5(struct words *command, size_t launcher,
                                    const struct words *names)
{
    if (!extend_open_mpi_list(command, launcher, names, getenv("OMPI_MCA_" OPEN_MPI_LIST), ";"))
        insert_exports(command, launcher + 1, names);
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

/* Beside ALL, the environment would win over the list's own preload, which has mproof's by now. */
static void widen_export_option(char **word, size_t prefix, const struct words *names)
{
    const char *inherited = getenv(PRELOAD);
    if (strstr(*word, PRELOAD "=") && inherited && !strchr(inherited, ':'))
        unsetenv(PRELOAD);
    *word = mproof_format("%.*s%s", (int)prefix, *word, slurm_exports(*word + prefix, names));
}

/* srun forwards everything too, unless --export or the batch job's setting narrows that. */
static void forward_with_slurm(struct words *command, size_t launcher, const struct words *names)
{
    static const char *const settings[] = {"SLURM_EXPORT_ENV", "SRUN_EXPORT_ENV"};
    for (size_t i = 0; i < sizeof(settings) / sizeof(*settings); i++) {
        const char *inherited = getenv(settings[i]);
        if (inherited)
            setenv(settings[i], slurm_exports(inherited, names), 1);
    }
    bool in_options = true; /* which begin anew for each component of a heterogeneous job */
    for (char **word = &command->list[launcher + 1]; *word; word++) {
        in_options = !strcmp(*word, ":") || (in_options && !is_srun_s_program(word));
        size_t prefix = starts_with(*word, "--export=") ? strlen("--export=") : 0;
        if (in_options && (prefix || !strcmp(word[-1], "--export")))
            widen_export_option(word, prefix, names);
    }
}

/* NULL for an unknown program. Every MPI has an mpirun or mpiexec, so those have to be asked. */
static forwarder *identify(char *program)
{
    static const struct {
        const char *version_pattern;
        forwarder *forward;
    } signs[] = {
        {"*HYDRA*", forward_with_hydra},         {"*Intel(R) MPI*", forward_with_hydra},
        {"*OpenRTE*", forward_with_open_mpi_4},  {"*(Open MPI) [1-4].*", forward_with_open_mpi_4},
        {"*Open MPI*", forward_with_open_mpi_5}, {"*PRRTE*", forward_with_open_mpi_5},
    };
    const char *name = basename(program);
    if (!strcmp(name, "srun"))
        return forward_with_slurm;
    bool is_mpi = starts_with(name, "mpirun") || starts_with(name, "mpiexec") ||
                  !strcmp(name, "orterun") || !strcmp(name, "prterun");
    const char *version = is_mpi ? ask((char *[]){program, "--version", NULL}) : "";
    for (size_t i = 0; i < sizeof(signs) / sizeof(*signs); i++)
        if (fnmatch(signs[i].version_pattern, version, 0) == 0)
            return signs[i].forward;
    return NULL;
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
    struct words command = {0}, names = variables_to_forward(library);
    do
        insert(&command, command.count, *words);
    while (*++words);
    extend_preloads(&command, library);

    forwarder *forward = NULL;
    size_t candidates = is_wrapper(command.list[0]) ? command.count : 1;
    for (size_t i = 0; !forward && i < candidates; i++)
        if ((forward = identify(command.list[i])))
            forward(&command, i, &names);
    return command.list;
}
