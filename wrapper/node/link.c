/* The rank's link to its node. See protocol.h. */
#include "wrapper/node/link.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "common/log.h"
#include "common/status.h"
#include "wrapper/node/agent.h"

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

struct shared {
    int file;
    void *start;
    size_t bytes;
};

static struct mproof_launch launch;
static struct mproof_link *link_page;
/* Its descriptor stays open until MPI has said which world the rank belongs to. */
static struct shared record_memory = {.file = -1};

/* Returns 0 or an errno value. Whatever the result, end with `release`. */
static int share(struct shared *shared, size_t bytes)
{
    *shared = (struct shared){-1, MAP_FAILED, bytes};
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < bytes)
        return EFBIG; /* trying would raise SIGXFSZ */
    shared->file =
        mproof_above_standard_streams(memfd_create("mproof", MFD_CLOEXEC | MFD_ALLOW_SEALING));
    if (shared->file < 0 || ftruncate(shared->file, (off_t)bytes) != 0)
        return errno;
    /* Closed until it is committed, or the application's mlockall would fill in every hole. */
    shared->start = mmap(NULL, bytes, PROT_NONE, MAP_SHARED, shared->file, 0);
    if (shared->start == MAP_FAILED)
        return errno;
    /* A core dump would fill in every hole. */
    madvise(shared->start, bytes, MADV_DONTDUMP);
    return 0;
}

/* Closes the descriptor, and returns the mapping if it is to be kept. */
static void *release(const struct shared *shared, bool keep)
{
    if (shared->file >= 0)
        close(shared->file);
    if (!keep && shared->start != MAP_FAILED)
        munmap(shared->start, shared->bytes);
    return keep ? shared->start : NULL;
}

bool mproof_node_commit(void *start, size_t bytes)
{
    int saved_errno = errno;
    size_t offset = (uintptr_t)start % (size_t)getpagesize();
    /* Before Linux 5.14 the advice is unknown, and the first write is what backs a page. */
    bool backed = syscall(SYS_mprotect, (char *)start - offset, offset + bytes,
                          PROT_READ | PROT_WRITE) == 0 &&
                  (madvise((char *)start - offset, offset + bytes, MADV_POPULATE_WRITE) == 0 ||
                   errno == EINVAL);
    errno = saved_errno;
    return backed;
}

/*
 * GCC's OpenMP runtime binds the main thread to its first place as it loads. LLVM's binds later,
 * and must not be woken by a question.
 */
static void add_openmp_places(struct mproof_link *link)
{
    int (*count_places)(void) = dlsym(RTLD_DEFAULT, "omp_get_num_places");
    int (*count_cpus)(int) = dlsym(RTLD_DEFAULT, "omp_get_place_num_procs");
    void (*get_cpus)(int, int *) = dlsym(RTLD_DEFAULT, "omp_get_place_proc_ids");
    bool is_gcc =
        count_places && count_cpus && get_cpus && !dlsym(RTLD_DEFAULT, "kmp_get_affinity");
    dlerror();
    for (int place = 0; is_gcc && place < count_places(); place++) {
        int count = count_cpus(place), cpus[count + 1];
        get_cpus(place, cpus);
        for (int i = 0; i < count; i++)
            CPU_SET_S(cpus[i], sizeof(link->cpus), link->cpus);
    }
}

static int introduce(const struct shared *link_memory, const struct shared *lifeline)
{
    struct mproof_link *link = link_memory->start;
    if (!mproof_node_commit(record_memory.start, MPROOF_RECORD_HEAD_BYTES) ||
        !mproof_node_commit(link, sizeof(*link)))
        return ENOMEM;
    /* A forked child must not keep the rank looking alive. */
    if (madvise(lifeline->start, 1, MADV_DONTFORK) != 0)
        return errno;
    sched_getaffinity(0, sizeof(link->cpus), link->cpus);
    add_openmp_places(link);
    link->has_namesake = link_page && link_page->has_namesake;
    link->local_rank = launch.local_rank;
    strncpy(link->program, program_invocation_short_name, sizeof(link->program) - 1);
    return mproof_socket_join(&launch, (int[]){[MPROOF_FILE_RECORD] = record_memory.file,
                                               [MPROOF_FILE_LINK] = link_memory->file,
                                               [MPROOF_FILE_LIFELINE] = lifeline->file});
}

/* Hands the record to the agent of `launch`, unless there has been an `error` already. */
static bool join_agent(int error)
{
    struct shared link, lifeline;
    int link_error = share(&link, sizeof(*link_page)), lifeline_error = share(&lifeline, 1);
    error = error ? error : link_error ? link_error : lifeline_error;
    if (!error)
        error = introduce(&link, &lifeline);
    if (error && launch.local_rank == 0)
        mproof_say("cannot share memory with mproof-agent (%s), so the job runs unprofiled",
                   strerror(error));
    mproof_log(RANK, INFO, "joins the agent of job %s: error %d", launch.job, error);
    link_page = release(&link, !error);
    release(&lifeline, !error);
    mproof_node_watch_exit(link_page, &launch);
    return !error;
}

struct mproof_record *mproof_node_join(struct mproof_node_facts *facts)
{
    int saved_errno = errno;
    launch = mproof_launch_read(0, 0);
    if (join_agent(share(&record_memory, sizeof(struct mproof_record))))
        *facts = link_page->facts;
    else
        release(&record_memory, false);
    errno = saved_errno;
    return link_page ? record_memory.start : NULL;
}

static bool rank_is_taken(void)
{
    uint32_t is_free = 1;
    if (launch.is_ambiguous)
        mproof_socket_request((struct mproof_request){.kind = MPROOF_REQUEST_CLAIM_RANK}, -1,
                              &is_free);
    return !is_free;
}

/* The job's name was a guess from the environment. If MPI shows it wrong, the record moves. */
static void join_own_world(void)
{
    const struct mproof_record *record = record_memory.start;
    for (int namesakes = 0; link_page; namesakes++) {
        struct mproof_launch known = mproof_launch_read(record->world_size, namesakes);
        if (strcmp(known.job, launch.job) != 0) {
            link_page->has_withdrawn = true;
            mproof_socket_request((struct mproof_request){.kind = MPROOF_REQUEST_LEAVE}, -1, NULL);
            launch = known;
            join_agent(0);
        }
        if (!link_page || !rank_is_taken())
            return;
    }
}

void mproof_node_refresh(struct mproof_node_facts *facts)
{
    int saved_errno = errno;
    join_own_world();
    release(&record_memory, true);
    if (link_page)
        *facts = link_page->facts;
    errno = saved_errno;
}

void *mproof_node_map(enum mproof_region region, size_t bytes)
{
    int saved_errno = errno;
    struct shared shared;
    struct mproof_request request = {.kind = MPROOF_REQUEST_REGION, .region = region};
    bool mapped = share(&shared, bytes) == 0;
    if (mapped && link_page)
        mproof_socket_request(request, shared.file, NULL);
    void *start = release(&shared, mapped);
    errno = saved_errno;
    return start;
}
