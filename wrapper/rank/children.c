/*
 * The kernel adds a child's times to its parent's when the parent reaps it. So the time of all
 * descendants is what this process has reaped, plus the own and reaped time of those that exist.
 */
#include "wrapper/rank/sources.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "wrapper/process/files.h"

enum {
    MOST_LISTED = 1024,
    MOST_GENERATIONS = 16,
    /* Less than either of these is a shell command or the like, and not part of the computation. */
    LEAST_USER_NS = 30000000,
    LEAST_PERCENT = 1, /* of the rank's own CPU time */
};

struct cpu_time {
    int64_t user_ns, system_ns;
};

/* Children from before MPI_Init are `older`. Only the others have inherited the hardware events. */
static struct census {
    struct cpu_time reaped, older, newer;
    int older_count, newer_count;
    int64_t own_ns;
} at_start;

/* The older children come first, and then those that mproof and MPI have started. */
static pid_t listed[MOST_LISTED];
static int listed_count, older_count;
static _Atomic bool has_forked;

typedef void child_visitor(pid_t child, int generation, void *context);

/* Raw system calls, because a thread can be cancelled in those of the C library. */
static long open_in_proc(const char *path)
{
    return syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
}

/* The file is a list of numbers, each followed by a space. */
static void visit_listed(const char *path, child_visitor *visit, int generation, void *context)
{
    char text[128];
    long file = open_in_proc(path), length;
    for (pid_t child = 0; (length = syscall(SYS_read, file, text, sizeof text)) > 0;)
        for (long i = 0; i < length; i++) {
            if (text[i] == ' ')
                visit(child, generation, context);
            child = text[i] == ' ' ? 0 : 10 * child + text[i] - '0';
        }
    syscall(SYS_close, file);
}

/* `process` is a name in /proc. Each of its threads has a list of its own. */
static void each_child(const char *process, child_visitor *visit, int generation, void *context)
{
    char path[64];
    _Alignas(struct dirent64) char entries[sizeof(struct dirent64)];
    snprintf(path, sizeof path, "/proc/%s/task", process);
    long folder = open_in_proc(path), length;
    while ((length = syscall(SYS_getdents64, folder, entries, sizeof entries)) > 0)
        for (long at = 0; at < length; at += ((struct dirent64 *)(entries + at))->d_reclen) {
            const char *thread = entries + at + offsetof(struct dirent64, d_name);
            snprintf(path, sizeof path, "/proc/%s/task/%.16s/children", process, thread);
            if (*thread != '.')
                visit_listed(path, visit, generation, context);
        }
    syscall(SYS_close, folder);
}

/* Most ranks have none, which one system call tells. It reaps nothing. */
static void each_own_child(child_visitor *visit, void *context)
{
    siginfo_t info;
    if (!syscall(SYS_waitid, P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT | __WALL, NULL))
        each_child("self", visit, 0, context);
}

__attribute__((noinline)) static void add_process(pid_t process, struct cpu_time *sum)
{
    char text[512];
    mproof_proc_field(process, "stat", "", text, sizeof text);
    /* After the name come 11 other fields, then utime, stime, cutime and cstime: see proc(5). */
    char *field = strrchr(text, ')');
    for (int i = 0; field && i < 12; i++)
        field = strchr(field + 1, ' ');
    for (int i = 0; field && i < 4; i++)
        *(i % 2 ? &sum->system_ns : &sum->user_ns) +=
            strtoll(field, &field, 10) * (1000000000 / sysconf(_SC_CLK_TCK));
}

static void add_tree(pid_t root, int generation, void *sum)
{
    char process[16];
    snprintf(process, sizeof process, "%d", root);
    add_process(root, sum);
    if (generation < MOST_GENERATIONS)
        each_child(process, add_tree, generation + 1, sum);
}

/* `listed_count` if the child is not in the list. */
static int place_in_list(pid_t child)
{
    int place = 0;
    while (place < listed_count && listed[place] != child)
        place++;
    return place;
}

static void add_to_census(pid_t child, int generation, void *context)
{
    struct census *census = context;
    int place = place_in_list(child);
    bool is_older = place < older_count, is_newer = place == listed_count;
    census->older_count += is_older;
    census->newer_count += is_newer;
    if (is_older || is_newer)
        add_tree(child, generation, is_older ? &census->older : &census->newer);
}

static int64_t timeval_ns(struct timeval time)
{
    return (time.tv_sec * INT64_C(1000000) + time.tv_usec) * 1000;
}

static struct census take_census(void)
{
    struct rusage reaped = {0};
    getrusage(RUSAGE_CHILDREN, &reaped);
    struct census census = {.reaped = {timeval_ns(reaped.ru_utime), timeval_ns(reaped.ru_stime)},
                            .own_ns = mproof_clock_ns(CLOCK_PROCESS_CPUTIME_ID)};
    each_own_child(add_to_census, &census);
    return census;
}

static void add_to_list(pid_t child, int generation, void *unused)
{
    (void)generation, (void)unused;
    if (listed_count < MOST_LISTED && place_in_list(child) == listed_count)
        listed[listed_count++] = child;
}

bool mproof_counters_has_children(void)
{
    return take_census().newer_count > 0;
}

/* Whether the FLOPs and DRAM bytes come from hardware events, which new children inherit. */
static bool counts_newer_children(void)
{
    return !(mproof_record->counters.known & ~mproof_record->counters.pooled &
             (MPROOF_METRIC_BIT(MPROOF_FLOPS) | MPROOF_METRIC_BIT(MPROOF_DRAM_READ_BYTES) |
              MPROOF_METRIC_BIT(MPROOF_DRAM_WRITE_BYTES)));
}

static void note_fork(void)
{
    if (!mproof_recording.running || counts_newer_children())
        return;
    has_forked = true;
    mproof_record->has_unchecked_children = true;
}

void mproof_children_prepare(void)
{
    each_own_child(add_to_list, NULL);
    older_count = listed_count;
}

void mproof_children_start(void)
{
    each_own_child(add_to_list, NULL);
    at_start = take_census();
    mproof_record->has_unchecked_children = at_start.older_count > 0;
    pthread_atfork(NULL, note_fork, NULL);
}

static void add_growth(struct cpu_time *sum, struct cpu_time now, struct cpu_time before)
{
    sum->user_ns += now.user_ns - before.user_ns;
    sum->system_ns += now.system_ns - before.system_ns;
}

/* Then the kernel reaps each child as it ends, and keeps no account of it. */
static bool discards_children(void)
{
    struct sigaction action;
    return !sigaction(SIGCHLD, NULL, &action) &&
           (action.sa_handler == SIG_IGN || action.sa_flags & SA_NOCLDWAIT);
}

void mproof_children_check(void)
{
    struct mproof_record_counters *counters = &mproof_record->counters;
    if (!counters->known)
        return;
    int saved_errno = errno;
    bool counts_newer = counts_newer_children();
    struct census now = take_census();
    bool older_have_ended = now.older_count < at_start.older_count;
    struct cpu_time missed = {0};
    add_growth(&missed, now.older, at_start.older);
    if (!counts_newer)
        add_growth(&missed, now.newer, at_start.newer);
    if (!counts_newer || older_have_ended)
        add_growth(&missed, now.reaped, at_start.reaped);

    if (missed.user_ns >= LEAST_USER_NS &&
        missed.user_ns >= (now.own_ns - at_start.own_ns) / 100 * LEAST_PERCENT) {
        mproof_record->uncounted_children_ns = missed.user_ns + missed.system_ns;
        counters->undercounted = true;
    }
    if ((older_have_ended || has_forked) && discards_children()) {
        mproof_record_note(mproof_record,
                           "the work of child processes is not counted, and since SIGCHLD is "
                           "ignored the CPU time of those that have ended is unknown");
        counters->undercounted = true;
    }
    mproof_record->has_unchecked_children = false;
    errno = saved_errno;
}
