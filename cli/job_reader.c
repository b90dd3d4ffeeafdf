/*
 * The profiles are read by worker processes, one for each CPU. Threads would not do: HDF5 runs one
 * call at a time, it can crash on a damaged file, and an analysis keeps its memory until its
 * process ends. A worker that has crashed or grown large is replaced.
 */
#include "cli/job_reader.h"

#include <errno.h>
#include <malloc.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/input.h"
#include "common/text.h"
#include "profile/progress.h"

enum {
    MOST_WORKERS = 16, /* a login node has many CPUs, and other users */
    WORKER_KIBIBYTES = 128 << 10,
    LONGEST_TEXT = 1023,
    TEXTS_PER_READING = 8,
    POLL_MS = 5,
};

/* It is mapped before the workers start, so its pointers hold in all of them. */
struct shared {
    _Atomic size_t next_path, text_bytes;
    char *texts;
    size_t being_read[MOST_WORKERS]; /* the number of a path plus one, or 0 */
    struct mproof_job_reading readings[];
};

static const char *share_text(struct shared *shared, const char *text)
{
    if (!text)
        return NULL;
    size_t length = mproof_text_whole_bytes(text, LONGEST_TEXT);
    return memcpy(shared->texts + atomic_fetch_add(&shared->text_bytes, length + 1), text, length);
}

/* A worker's standard error is a file in memory, so that lines can be printed in order later. */
static const char *take_complaints(struct shared *shared)
{
    char lines[LONGEST_TEXT + 1] = "";
    ssize_t length = pread(STDERR_FILENO, lines, LONGEST_TEXT, 0);
    if (length <= 0)
        return NULL;
    lines[length - 1] = '\n';
    (void)!ftruncate(STDERR_FILENO, 0);
    lseek(STDERR_FILENO, 0, SEEK_SET);
    return share_text(shared, lines);
}

static void read_job(struct shared *shared, const char *path, struct mproof_job_reading *reading)
{
    struct mproof_profile *profile = NULL;
    if (stat(path, &reading->file) != 0)
        lstat(path, &reading->file);
    const char *source = mproof_input_source(path);
    if (source && mproof_profile_load(&source, 1, &profile) == MPROOF_OK) {
        struct mproof_job_row *row = &reading->row;
        *row = mproof_job_row_of(mproof_analyse_briefly(profile));
        const char **texts[] = {&row->date,      &row->id,      &row->program,
                                &row->node_type, &row->finding, &row->finding_title};
        for (size_t i = 0; i < sizeof(texts) / sizeof(*texts); i++)
            *texts[i] = share_text(shared, *texts[i]);
        reading->is_read = true;
    }
    mproof_profile_free(profile);
    reading->complaints = take_complaints(shared);
}

/*
 * Faulting the heap in by small pages would take a quarter of the time. A large allocation asks for
 * huge pages, and with these settings it is made on the heap, which keeps them once it is freed.
 */
static void prepare_heap(void)
{
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, -1);
    free(mproof_resize(NULL, WORKER_KIBIBYTES, 1024));
}

static _Noreturn void work(struct shared *shared, size_t worker, const char *const *paths,
                           size_t count)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    dup2(memfd_create("mproof-lines", 0), STDERR_FILENO);
    prepare_heap();
    struct rusage usage = {0};
    for (size_t i; usage.ru_maxrss < WORKER_KIBIBYTES && (i = shared->next_path++) < count;) {
        shared->being_read[worker] = i + 1;
        read_job(shared, paths[i], &shared->readings[i]);
        shared->being_read[worker] = 0;
        getrusage(RUSAGE_SELF, &usage);
    }
    _exit(EXIT_SUCCESS);
}

static void blame_unfinished_path(struct shared *shared, size_t worker, const char *const *paths,
                                  int status)
{
    size_t number = shared->being_read[worker];
    shared->being_read[worker] = 0;
    if (!number)
        return;
    bool has_crashed = WIFSIGNALED(status) && WTERMSIG(status) != SIGKILL;
    shared->readings[number - 1].is_read = false;
    shared->readings[number - 1].complaints = mproof_kept_text(
        "mproof: %s %s\n", (char *)mproof_keep(mproof_text_printable(paths[number - 1])),
        has_crashed ? "is damaged: the HDF5 library cannot read it"
                    : "needs more memory or time than this machine allows");
}

static size_t count_workers(size_t paths)
{
    cpu_set_t cpus;
    size_t usable =
        sched_getaffinity(0, sizeof(cpus), &cpus) == 0 ? CPU_COUNT(&cpus) : MOST_WORKERS;
    return MIN(paths, MIN(usable, MOST_WORKERS));
}

struct mproof_job_reading *mproof_jobs_read(const char *const *paths, size_t count)
{
    size_t head_bytes = sizeof(struct shared) + count * sizeof(struct mproof_job_reading);
    struct shared *shared =
        mmap(NULL, head_bytes + count * TEXTS_PER_READING * (LONGEST_TEXT + 1),
             PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (shared == MAP_FAILED) {
        mproof_say("cannot read %zu profiles at once: %s", count, strerror(errno));
        return NULL;
    }
    shared->texts = (char *)shared + head_bytes;
    signal(SIGCHLD, SIG_DFL); /* if it is ignored, waitpid learns nothing */
    pid_t workers[MOST_WORKERS] = {0};
    size_t wanted = count_workers(count), running = 0;
    do {
        for (size_t i = 0; i < wanted; i++) {
            int status = 0;
            if (workers[i] > 0 && waitpid(workers[i], &status, WNOHANG) != 0) {
                blame_unfinished_path(shared, i, paths, status);
                workers[i] = 0;
                running--;
            }
            if (workers[i] > 0 || shared->next_path >= count)
                continue;
            if ((workers[i] = fork()) == 0)
                work(shared, i, paths, count);
            running += workers[i] > 0;
        }
        mproof_progress("reading profiles", MIN(shared->next_path, count), MAX(count, 1));
    } while (running && poll(NULL, 0, POLL_MS) <= 0);
    mproof_progress_end();
    if (shared->next_path >= count)
        return shared->readings;
    mproof_say("cannot start a process to read profiles: %s", strerror(errno));
    return NULL;
}
