/* The rank's link to its node. See protocol.h. */
#include "wrapper/node/link.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "common/status.h"
#include "wrapper/node/exit.h"
#include "wrapper/node/socket.h"

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

static struct mproof_link *link_page;
static uint32_t member;

struct shared {
    int file;
    void *start;
    size_t bytes;
};

/* Returns 0 or an errno value. Whatever the result, end with `release`. */
static int share(struct shared *shared, size_t bytes)
{
    *shared = (struct shared){-1, MAP_FAILED, bytes};
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < bytes)
        return EFBIG; /* trying would raise SIGXFSZ */
    shared->file = memfd_create("mproof", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (shared->file < 0 || ftruncate(shared->file, (off_t)bytes) != 0)
        return errno;
    shared->start = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, shared->file, 0);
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
    bool backed = madvise((char *)start - offset, offset + bytes, MADV_POPULATE_WRITE) == 0 ||
                  errno == EINVAL;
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

/* Returns 0 or an errno value. Whatever the result, release all three. */
static int share_all(struct shared shared[MPROOF_JOIN_FILES])
{
    static const size_t bytes[] = {[MPROOF_FILE_RECORD] = sizeof(struct mproof_record),
                                   [MPROOF_FILE_LINK] = sizeof(struct mproof_link),
                                   [MPROOF_FILE_LIFELINE] = 1};
    int error = 0;
    for (int i = 0; i < MPROOF_JOIN_FILES; i++) {
        int result = share(&shared[i], bytes[i]);
        error = error ? error : result;
    }
    if (error)
        return error;
    struct mproof_link *link = shared[MPROOF_FILE_LINK].start;
    if (!mproof_node_commit(shared[MPROOF_FILE_RECORD].start, MPROOF_RECORD_HEAD_BYTES) ||
        !mproof_node_commit(link, sizeof(*link)))
        return ENOMEM;
    sched_getaffinity(0, sizeof(link->cpus), link->cpus);
    add_openmp_places(link);
    /* A forked child must not keep the rank looking alive. */
    return madvise(shared[MPROOF_FILE_LIFELINE].start, 1, MADV_DONTFORK) == 0 ? 0 : errno;
}

static int introduce(const struct mproof_launch *launch,
                     const struct shared shared[MPROOF_JOIN_FILES])
{
    struct mproof_link *link = shared[MPROOF_FILE_LINK].start;
    link->local_rank = launch->local_rank;
    strncpy(link->program, program_invocation_short_name, sizeof(link->program) - 1);
    int connection = -1, files[MPROOF_JOIN_FILES];
    for (int i = 0; i < MPROOF_JOIN_FILES; i++)
        files[i] = shared[i].file;
    int error = mproof_socket_open(launch, &connection);
    if (!error)
        error = mproof_socket_send(connection, (struct mproof_request){.kind = MPROOF_REQUEST_JOIN},
                                   files, MPROOF_JOIN_FILES);
    if (!error)
        error = mproof_socket_receive(connection, &member);
    if (connection >= 0)
        close(connection);
    return error;
}

struct mproof_record *mproof_node_join(struct mproof_node_facts *facts)
{
    int saved_errno = errno;
    struct mproof_launch launch = mproof_launch_read();
    struct shared shared[MPROOF_JOIN_FILES];
    int error = share_all(shared);
    if (!error)
        error = introduce(&launch, shared);
    if (error && launch.local_rank == 0)
        mproof_say("cannot share memory with mproof-agent (%s), so the job runs unprofiled",
                   strerror(error));

    struct mproof_record *record = release(&shared[MPROOF_FILE_RECORD], !error);
    link_page = release(&shared[MPROOF_FILE_LINK], !error);
    release(&shared[MPROOF_FILE_LIFELINE], !error);
    mproof_node_watch_exit(link_page, &launch);
    mproof_node_refresh(facts);
    errno = saved_errno;
    return record;
}

void mproof_node_refresh(struct mproof_node_facts *facts)
{
    if (link_page)
        *facts = link_page->facts;
}

void *mproof_node_map(enum mproof_region region, size_t bytes)
{
    int saved_errno = errno;
    struct shared shared;
    struct mproof_request request = {MPROOF_REQUEST_REGION, member, region};
    bool mapped = share(&shared, bytes) == 0;
    int connection = mapped && link_page ? mproof_socket_reopen() : -1;
    if (connection >= 0) {
        mproof_socket_send(connection, request, &shared.file, 1);
        close(connection);
    }
    void *start = release(&shared, mapped);
    errno = saved_errno;
    return start;
}
