/* Reads the variables of Open MPI's mpirun, MPICH's Hydra and Slurm's srun. */
#include "wrapper/node/launch.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/clock.h"
#include "common/hash.h"
#include "common/settings.h"
#include "wrapper/node/protocol.h"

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

static void name_job(struct mproof_launch *launch, const char *prefix, uint64_t hash)
{
    if (hash == MPROOF_HASH_START && *mproof_setting(MPROOF_SETTING_JOB))
        hash = mix(hash, mproof_setting(MPROOF_SETTING_JOB));
    /* A process on its own may share all variables with the ones before it, as in srun's shell. */
    if (launch->world_size == 1 || (!launch->world_size && hash == MPROOF_HASH_START)) {
        int64_t unique[] = {getpid(), mproof_clock_ns(CLOCK_REALTIME)};
        hash = mproof_hash(hash, unique, sizeof(unique));
        launch->world_size = launch->local_ranks = 1;
    }
    snprintf(launch->job, sizeof(launch->job), "%s%08x", prefix, (unsigned)(hash ^ hash >> 32));
}

struct mproof_launch mproof_launch_read(void)
{
    struct mproof_launch launch = {0};
    uint64_t hash;
    char prefix[32] = "";
    if (getenv("OMPI_COMM_WORLD_SIZE")) {
        launch = (struct mproof_launch){
            .world_size = number("OMPI_COMM_WORLD_SIZE"),
            .local_ranks = number("OMPI_COMM_WORLD_LOCAL_SIZE"),
            .local_rank = number("OMPI_COMM_WORLD_LOCAL_RANK"),
            .spawned = getenv("OMPI_PARENT_PORT") != NULL,
            .waits_for_output = true,
        };
        hash = hash_variables(open_mpi_names);
    } else if (getenv("MPI_LOCALNRANKS")) {
        launch = (struct mproof_launch){
            .world_size = number("PMI_SIZE"),
            .local_ranks = number("MPI_LOCALNRANKS"),
            .local_rank = number("MPI_LOCALRANKID"),
            .hydra_proxy = getenv("PMI_FD") ? mproof_socket_peer(number("PMI_FD")) : 0,
            .spawned = number("PMI_SPAWNED"),
            .waits_for_output = true,
        };
        hash = mix_hydra_proxy(hash_variables(hydra_names), launch.hydra_proxy,
                               launch.local_ranks == launch.world_size);
    } else if (getenv("SLURM_STEP_ID")) {
        launch = (struct mproof_launch){
            .world_size = number("SLURM_STEP_NUM_TASKS"),
            .local_ranks = slurm_local_ranks(),
            .local_rank = number("SLURM_LOCALID"),
        };
        hash = hash_variables(slurm_names);
        snprintf(prefix, sizeof(prefix), "%u_%u_", (unsigned)number("SLURM_JOB_ID"),
                 (unsigned)number("SLURM_STEP_ID"));
    } else {
        launch.world_size = number("PMI_SIZE");
        hash = hash_variables(other_names);
    }
    launch.is_scheduled = getenv("SLURM_JOB_ID") || getenv("PBS_JOBID") || getenv("LSB_JOBID");
    name_job(&launch, prefix, hash);
    return launch;
}
