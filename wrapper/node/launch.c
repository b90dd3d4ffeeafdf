/* Reads the variables of Open MPI's mpirun, MPICH's Hydra and Slurm's srun. */
#include "wrapper/node/launch.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "common/clock.h"
#include "common/hash.h"
#include "common/settings.h"
#include "common/status.h"
#include "wrapper/node/protocol.h"
#include "wrapper/process/files.h"

/*
 * For each launcher, the variables that are the same on all ranks of a world and tell worlds apart.
 * No others may count: within a Slurm allocation, only some of mpirun's ranks inherit a step's.
 */
static const char *const open_mpi_names[] = {"PMIX_NAMESPACE",
                                             "OMPI_MCA_orte_precondition_transports", NULL};
static const char *const hydra_names[] = {"I_MPI_HYDRA_UUID", "PMI_PORT", NULL};
static const char *const slurm_names[] = {"SLURM_JOB_ID", "SLURM_STEP_ID", "SLURM_RESTART_COUNT",
                                          "PMIX_NAMESPACE", NULL};
static const char *const other_names[] = {"PMIX_NAMESPACE", "PMI_JOBID",   "PALS_APID",
                                          "ALPS_APP_ID",    "FLUX_JOB_ID", NULL};

static int number(const char *variable)
{
    const char *text = getenv(variable);
    return text ? (int)strtol(text, NULL, 10) : 0;
}

static uint64_t mix(uint64_t hash, const char *text)
{
    return text ? mproof_hash(hash, text, strlen(text) + 1) : hash;
}

static uint64_t hash_variables(const char *const *names)
{
    uint64_t hash = MPROOF_HASH_START;
    for (; *names; names++)
        hash = mix(hash, getenv(*names));
    return hash;
}

/* Hydra names the job only to its proxy, which is at the other end of PMI_FD. */
static uint64_t mix_hydra_proxy(uint64_t hash, pid_t proxy, bool on_one_node)
{
    char path[32], words[1024] = "";
    snprintf(path, sizeof(path), "/proc/%d/cmdline", proxy);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return hash;
    ssize_t length = read(file, words, sizeof(words) - 2);
    close(file);
    for (const char *word = words; word < words + length; word += strlen(word) + 1)
        if (!strcmp(word, "--control-port") || !strcmp(word, "--pgid"))
            hash = mix(hash, word + strlen(word) + 1);
    return on_one_node ? mproof_hash(hash, &proxy, sizeof(proxy)) : hash;
}

/* Slurm writes "2(x3),1" for three nodes with two tasks each and then a node with one. */
static int slurm_local_ranks(void)
{
    char *cursor = getenv("SLURM_STEP_TASKS_PER_NODE");
    for (long node = number("SLURM_NODEID"); cursor;) {
        long tasks = strtol(cursor, &cursor, 10);
        node -= strncmp(cursor, "(x", 2) ? 1 : strtol(cursor + 2, NULL, 10);
        if (node < 0)
            return (int)tasks;
        cursor = strchr(cursor, ',');
        cursor = cursor ? cursor + 1 : NULL;
    }
    return 0;
}

/* MPI libraries learn of the other ranks through PMI or PMIx, whatever the launcher. */
static bool has_process_manager(void)
{
    for (char **variable = environ; variable && *variable; variable++)
        if (!strncmp(*variable, "PMI", 3))
            return true;
    return false;
}

/* What the variables said before MPI started, because MPI sets such variables itself. */
static struct mproof_launch told;
static uint64_t told_hash;
static char prefix[32];

static void read_variables(void)
{
    if (getenv("OMPI_COMM_WORLD_SIZE")) {
        told = (struct mproof_launch){
            .world_size = number("OMPI_COMM_WORLD_SIZE"),
            .local_ranks = number("OMPI_COMM_WORLD_LOCAL_SIZE"),
            .local_rank = number("OMPI_COMM_WORLD_LOCAL_RANK"),
            .spawned = getenv("OMPI_PARENT_PORT") != NULL,
            .is_launched = true,
        };
        told_hash = hash_variables(open_mpi_names);
    } else if (getenv("MPI_LOCALNRANKS")) {
        told = (struct mproof_launch){
            .world_size = number("PMI_SIZE"),
            .local_ranks = number("MPI_LOCALNRANKS"),
            .local_rank = number("MPI_LOCALRANKID"),
            .spawned = number("PMI_SPAWNED"),
            .is_launched = true,
        };
        pid_t proxy = getenv("PMI_FD") ? mproof_socket_peer(number("PMI_FD")) : 0;
        told_hash = mix_hydra_proxy(hash_variables(hydra_names), proxy,
                                    told.local_ranks == told.world_size);
    } else if (getenv("SLURM_STEP_ID")) {
        told = (struct mproof_launch){
            .world_size = number("SLURM_STEP_NUM_TASKS"),
            .local_ranks = slurm_local_ranks(),
            .local_rank = number("SLURM_LOCALID"),
        };
        told_hash = hash_variables(slurm_names);
        snprintf(prefix, sizeof(prefix), "%u_%u_", (unsigned)number("SLURM_JOB_ID"),
                 (unsigned)number("SLURM_STEP_ID"));
    } else {
        told.world_size = number("PMI_SIZE");
        told.is_ambiguous = true;
        told_hash = hash_variables(other_names);
    }
    told.is_scheduled = getenv("SLURM_JOB_ID") || getenv("PBS_JOBID") || getenv("LSB_JOBID");
}

struct mproof_launch mproof_launch_read(int world_size, int namesakes)
{
    if (!world_size)
        read_variables();
    struct mproof_launch launch = told;
    uint64_t hash = told_hash;
    const char *given = mproof_setting(MPROOF_SETTING_JOB);
    if (hash == MPROOF_HASH_START && *given &&
        (launch.world_size || world_size || has_process_manager()))
        hash = mix(hash, given);
    if (world_size && launch.world_size && world_size != launch.world_size) {
        /* The variables describe some other world, in which this process has no place. */
        launch = (struct mproof_launch){
            .world_size = world_size, .is_ambiguous = true, .is_scheduled = launch.is_scheduled};
        hash = mproof_hash(hash, &world_size, sizeof(world_size));
    }
    /* A process on its own may share all variables with others, as the tasks of a farm do. */
    if (launch.world_size == 1 || world_size == 1 ||
        (!launch.world_size && hash == MPROOF_HASH_START)) {
        static int64_t first_read_ns;
        first_read_ns = first_read_ns ? first_read_ns : mproof_clock_ns(CLOCK_REALTIME);
        int64_t unique[] = {getpid(), first_read_ns};
        hash = mproof_hash(MPROOF_HASH_START, unique, sizeof(unique));
        launch.world_size = launch.local_ranks = 1;
        launch.is_ambiguous = false;
    }
    if (namesakes)
        hash = mproof_hash(hash, &namesakes, sizeof(namesakes));
    snprintf(launch.job, sizeof(launch.job), "%s%08x", prefix, (unsigned)(hash ^ hash >> 32));
    return launch;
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
    /* A launcher outside this PID namespace is of no use, as the agent ends with the namespace. */
    struct stat namespace = {0};
    stat("/proc/self/ns/pid", &namespace);
    for (pid_t ancestor = getppid(); ancestor > 0;) {
        struct stat theirs = file_of(ancestor, "ns/pid");
        char text[32], program[PATH_MAX] = "";
        snprintf(text, sizeof(text), "/proc/%d/exe", ancestor);
        if (!is_same_file(&namespace, &theirs) || readlink(text, program, sizeof(program) - 1) < 0)
            break;
        for (size_t i = 0; i < sizeof(launchers) / sizeof(*launchers); i++)
            if (!strcmp(basename(program), launchers[i].program))
                return launchers[i].open_pipe(ancestor);
        mproof_proc_field(ancestor, "status", "PPid:", text, sizeof(text));
        ancestor = (pid_t)strtol(text, NULL, 10);
    }
    return -1;
}
