/* Which of a rank's threads work, and where they may run. */
#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "agent/member.h"
#include "common/memory.h"

struct thread {
    pid_t id;
    int64_t first_run_ns, run_ns; /* the latter counts from the former */
    int64_t first_queued_ns, queued_ns;
    hwloc_bitmap_t cpus;
    bool is_alive;
};

struct mproof_thread_watch {
    struct thread *rows; /* those alive, and the workers that have ended */
    size_t count, capacity;
    int64_t first_ns;    /* when they were first read; what came before is left out */
    uint32_t most_alive; /* of the workers at one time */
    hwloc_bitmap_t cpus;
};

char mproof_watch_thread_state(pid_t process, pid_t thread)
{
    char text[64];
    mproof_accounts_file(process, thread, "stat", text, sizeof(text));
    const char *name_end = strrchr(text, ')');
    return name_end && name_end[1] ? name_end[2] : (char)0;
}

/* Calls `visit` for each thread, until that returns true. Returns whether it did. */
static bool each_thread(pid_t process, bool (*visit)(pid_t process, pid_t thread, void *argument),
                        void *argument)
{
    char *path = mproof_format("/proc/%d/task", process);
    DIR *folder = opendir(path);
    free(path);
    bool done = false;
    for (struct dirent *entry; folder && !done && (entry = readdir(folder));)
        if (*entry->d_name != '.')
            done = visit(process, (pid_t)strtol(entry->d_name, NULL, 10), argument);
    if (folder)
        closedir(folder);
    return done;
}

static bool runs_beside(pid_t process, pid_t thread, void *main_thread)
{
    return thread != *(pid_t *)main_thread && mproof_watch_thread_state(process, thread) == 'R';
}

bool mproof_watch_other_thread_runs(const struct mproof_member *member, pid_t main_thread)
{
    return each_thread(member->pid, runs_beside, &main_thread);
}

static bool read_thread(pid_t process, pid_t id, void *argument)
{
    struct mproof_thread_watch *threads = argument;
    int64_t run_ns, queued_ns;
    unsigned long mask[MPROOF_MOST_CPUS / (8 * sizeof(long))];
    if (!mproof_accounts_of_thread(process, id, &run_ns, &queued_ns) ||
        sched_getaffinity(id, sizeof(mask), (cpu_set_t *)mask) != 0)
        return false;
    size_t row = 0;
    while (row < threads->count && threads->rows[row].id != id)
        row++;
    if (row == threads->count) {
        threads->rows = mproof_reserve(threads->rows, &threads->capacity, ++threads->count,
                                       sizeof(*threads->rows));
        threads->rows[row] = (struct thread){.id = id, .cpus = hwloc_bitmap_alloc()};
        if (!threads->first_ns) {
            threads->rows[row].first_run_ns = run_ns;
            threads->rows[row].first_queued_ns = queued_ns;
        }
    }
    struct thread *thread = &threads->rows[row];
    hwloc_bitmap_from_ulongs(thread->cpus, sizeof(mask) / sizeof(*mask), mask);
    thread->run_ns = run_ns - thread->first_run_ns;
    thread->queued_ns = queued_ns - thread->first_queued_ns;
    thread->is_alive = true;
    return false;
}

void mproof_watch_threads(struct mproof_member *member, pid_t main_thread)
{
    struct mproof_watch *watch = &member->watch;
    if (!watch->thread_watch) {
        watch->thread_watch = mproof_allocate(1, sizeof(*watch->thread_watch));
        watch->thread_watch->cpus = hwloc_bitmap_alloc();
    }
    struct mproof_thread_watch *threads = watch->thread_watch;
    for (size_t i = 0; i < threads->count; i++)
        threads->rows[i].is_alive = false;
    each_thread(member->pid, read_thread, threads);
    int64_t now_ns = mproof_clock_ns(CLOCK_MONOTONIC);
    if (!threads->first_ns)
        threads->first_ns = now_ns;

    int64_t busiest_ns = 0;
    for (size_t i = 0; i < threads->count; i++)
        busiest_ns = MAX(busiest_ns, threads->rows[i].run_ns);
    uint32_t workers = 0, alive = 0;
    size_t kept = 0;
    int64_t longest_queued_ns = 0;
    hwloc_bitmap_zero(threads->cpus);
    for (size_t i = 0; i < threads->count; i++) {
        struct thread thread = threads->rows[i];
        bool works = (double)thread.run_ns > MPROOF_WORKER_SHARE * (double)busiest_ns &&
                     (double)(thread.run_ns + thread.queued_ns) >
                         MPROOF_IDLE_THREAD_SHARE * (double)(now_ns - threads->first_ns);
        if (works || thread.id == main_thread)
            hwloc_bitmap_or(threads->cpus, threads->cpus, thread.cpus);
        workers += works;
        longest_queued_ns = MAX(longest_queued_ns, works ? thread.queued_ns : 0);
        alive += works && thread.is_alive;
        if (thread.is_alive || (works && kept < MPROOF_RECORD_THREADS))
            threads->rows[kept++] = thread;
        else
            hwloc_bitmap_free(thread.cpus);
    }
    threads->count = kept;
    watch->queued_share = (double)longest_queued_ns / (double)MAX(now_ns - threads->first_ns, 1);
    /* Teams that follow one another are not there at once, and a pool may soon fall idle. */
    threads->most_alive = MAX(threads->most_alive, alive);
    watch->threads = MAX(1, MIN(workers, threads->most_alive));
    watch->cpus = (uint32_t)hwloc_bitmap_weight(threads->cpus);
    size_t room = sizeof(watch->cpu_list);
    if ((size_t)hwloc_bitmap_list_snprintf(watch->cpu_list, room, threads->cpus) >= room) {
        watch->cpu_list[room - sizeof("...")] = '\0';
        memcpy(strrchr(watch->cpu_list, ',') + 1, "...", sizeof("..."));
    }
}

uint32_t mproof_watch_count_cpus(const struct mproof_members *members)
{
    hwloc_bitmap_t cpus = hwloc_bitmap_alloc();
    for (size_t i = 0; i < members->count; i++) {
        const struct mproof_thread_watch *threads = members->rows[i].watch.thread_watch;
        hwloc_bitmap_or(cpus, cpus, threads ? threads->cpus : members->rows[i].cpus);
    }
    uint32_t count = (uint32_t)hwloc_bitmap_weight(cpus);
    hwloc_bitmap_free(cpus);
    return count;
}
