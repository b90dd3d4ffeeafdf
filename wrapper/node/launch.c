/* Reads the variables of Open MPI's mpirun, MPICH's Hydra, Flux, HPE's PALS and Slurm's srun. */
#include "wrapper/node/launch.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/clock.h"
#include "common/hash.h"
#include "common/settings.h"
#include "wrapper/node/launcher_process.h"
#include "wrapper/node/protocol.h"

static int number(const char *variable)
{
    const char *text = getenv(variable);
    return text ? (int)strtol(text, NULL, 10) : 0;
}

static uint64_t mix(uint64_t hash, const char *text)
{
    return text ? mproof_hash(hash, text, strlen(text) + 1) : hash;
}

/* What a launcher's variables say. */
struct told {
    struct mproof_launch launch;
    /*
     * Of the variables that are the same on all ranks of a world and tell worlds apart. No others
     * may count: within a Slurm allocation, only some of mpirun's ranks inherit a step's.
     */
    uint64_t hash;
    char prefix[32]; /* the name under which the user knows the job, if there is one */
};

#define HASH_VARIABLES(...) hash_variables((const char *const[]){__VA_ARGS__, NULL})

static uint64_t hash_variables(const char *const *names)
{
    uint64_t hash = MPROOF_HASH_START;
    for (; *names; names++)
        hash = mix(hash, getenv(*names));
    return hash;
}

static void read_open_mpi(struct told *told)
{
    told->launch = (struct mproof_launch){
        .world_size = number("OMPI_COMM_WORLD_SIZE"),
        .local_ranks = number("OMPI_COMM_WORLD_LOCAL_SIZE"),
        .local_rank = number("OMPI_COMM_WORLD_LOCAL_RANK"),
        .spawned = getenv("OMPI_PARENT_PORT") != NULL,
        .is_launched = true,
    };
    told->hash = HASH_VARIABLES("PMIX_NAMESPACE", "OMPI_MCA_orte_precondition_transports");
}

/* Hydra names the job only to its proxy on each node, by the address at which mpiexec listens. */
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

/* With -pmi-port there is no PMI_FD and no PMI_SIZE, and PMI_PORT differs from node to node. */
static void read_hydra(struct told *told)
{
    bool has_port = getenv("PMI_PORT") && !getenv("PMI_FD");
    told->launch = (struct mproof_launch){
        .world_size = has_port ? 0 : number("PMI_SIZE"),
        .local_ranks = number("MPI_LOCALNRANKS"),
        .local_rank = number("MPI_LOCALRANKID"),
        .spawned = number("PMI_SPAWNED"),
        .is_launched = true,
    };
    pid_t proxy = getenv("PMI_FD") ? mproof_socket_peer(number("PMI_FD")) : 0;
    told->hash = mix_hydra_proxy(HASH_VARIABLES("I_MPI_HYDRA_UUID"),
                                 proxy > 0 ? proxy : mproof_launcher_find_hydra_proxy(),
                                 told->launch.local_ranks == told->launch.world_size);
    /* A container hides the proxy. A profile for each node is better than one for several jobs. */
    if (told->hash == MPROOF_HASH_START && !*mproof_setting(MPROOF_SETTING_JOB))
        told->hash = HASH_VARIABLES("PMI_PORT");
}

/*
 * Flux begins each ID with a hooked f, or with a plain one in a node's ASCII locale. This copies
 * the rest of the IDs in a path, each after a plain f and before an underscore.
 */
static void spell_flux_ids(const char *path, char *text, size_t size)
{
    for (size_t used = 0; path && *(path += strspn(path, "/")) && used < size;
         path += strcspn(path, "/")) {
        path += *path == 'f' ? 1 : strspn(path, "\xc6\x92");
        int length =
            (int)strspn(path, "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz");
        used += snprintf(text + used, size - used, "f%.*s_", length, path);
    }
}

/* An ID is unique only within its instance of Flux, and each batch job is an instance. */
static void read_flux(struct told *told)
{
    int size = number("FLUX_JOB_SIZE"), nodes = number("FLUX_JOB_NNODES");
    told->launch = (struct mproof_launch){
        .world_size = size,
        .local_ranks = nodes == 1      ? size
                       : nodes == size ? 1
                                       : 0,
        .local_rank = number("FLUX_TASK_LOCAL_ID"),
    };
    char path[256] = "";
    spell_flux_ids(getenv("FLUX_JOB_ID"), told->prefix, sizeof(told->prefix));
    spell_flux_ids(getenv("FLUX_JOB_ID_PATH"), path, sizeof(path));
    told->hash = mix(mix(HASH_VARIABLES("PMIX_NAMESPACE"), told->prefix), path);
}

/* PALS sets PMI_SIZE only for Cray's own PMI, and not for PMIx. */
static void read_pals(struct told *told)
{
    told->launch = (struct mproof_launch){
        .world_size = number("PMI_SIZE"),
        .local_ranks = number("PALS_LOCAL_SIZE"),
        .local_rank = number("PALS_LOCAL_RANKID"),
        .is_ambiguous = !number("PMI_SIZE"),
    };
    told->hash = HASH_VARIABLES("PALS_APID", "PMIX_NAMESPACE");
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

static void read_slurm(struct told *told)
{
    told->launch = (struct mproof_launch){
        .world_size = number("SLURM_STEP_NUM_TASKS"),
        .local_ranks = slurm_local_ranks(),
        .local_rank = number("SLURM_LOCALID"),
    };
    told->hash =
        HASH_VARIABLES("SLURM_JOB_ID", "SLURM_STEP_ID", "SLURM_RESTART_COUNT", "PMIX_NAMESPACE");
    snprintf(told->prefix, sizeof(told->prefix), "%u_%u_", (unsigned)number("SLURM_JOB_ID"),
             (unsigned)number("SLURM_STEP_ID"));
}

static void read_unknown_launcher(struct told *told)
{
    told->launch = (struct mproof_launch){.world_size = number("PMI_SIZE"), .is_ambiguous = true};
    told->hash =
        HASH_VARIABLES("PMIX_NAMESPACE", "PMI_JOBID", "PALS_APID", "ALPS_APP_ID", "FLUX_JOB_ID");
}

/* MPI libraries learn of the other ranks through PMI or PMIx, whatever the launcher. */
static bool has_process_manager(void)
{
    for (char **variable = environ; variable && *variable; variable++)
        if (!strncmp(*variable, "PMI", 3))
            return true;
    return false;
}

static struct told read_variables(void)
{
    /*
     * A launcher comes before those inside whose jobs it may run. Flux and Slurm set some of PALS's
     * variables for Cray's MPI, but not this one.
     */
    static const struct {
        const char *sign;
        void (*read)(struct told *);
    } launchers[] = {
        {"OMPI_COMM_WORLD_SIZE", read_open_mpi},
        {"MPI_LOCALNRANKS", read_hydra},
        {"FLUX_JOB_SIZE", read_flux},
        {"PALS_LOCAL_SIZE", read_pals},
        {"SLURM_STEP_ID", read_slurm},
        {NULL, read_unknown_launcher},
    };
    size_t i = 0;
    while (launchers[i].sign && !getenv(launchers[i].sign))
        i++;
    struct told told = {0};
    launchers[i].read(&told);
    told.launch.is_scheduled =
        getenv("SLURM_JOB_ID") || getenv("PBS_JOBID") || getenv("LSB_JOBID") || getenv("FLUX_URI");
    return told;
}

struct mproof_launch mproof_launch_read(int world_size, int namesakes)
{
    /* What the variables said before MPI started, because MPI sets such variables itself. */
    static struct told told;
    if (!world_size)
        told = read_variables();
    struct mproof_launch launch = told.launch;
    uint64_t hash = told.hash;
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
    snprintf(launch.job, sizeof(launch.job), "%s%08x", told.prefix, (unsigned)(hash ^ hash >> 32));
    return launch;
}
