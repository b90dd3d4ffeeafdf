/*
 * A thread of the application may start others while MPI_Init runs, and the kernel keeps no parent
 * for a thread. But a thread inherits its creator's I/O priority, which any other can read and set
 * back. So the caller of MPI_Init has a neighbouring priority for that long, which marks its
 * descendants. Where the kernel refuses that, every thread that is new is taken for MPI's.
 */
#include "wrapper/process/lineage.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "wrapper/process/threads.h"

enum {
    MOST_LISTED = 1024,
    /* From ioprio_set(2). */
    ONE_THREAD = 1,
    CLASS_SHIFT = 13,
    USUAL_PRIORITY = 2 << CLASS_SHIFT | 4,
};

static pid_t older_threads[MOST_LISTED + 1], mpi_threads[MOST_LISTED + 1];
static long original, mark; /* no mark is 0 */
static bool has_ended;

static pid_t *find(pid_t *list, pid_t tid)
{
    while (*list && *list != tid)
        list++;
    return list;
}

static void add(pid_t tid, void *list)
{
    pid_t *place = find(list, tid);
    if (place - (pid_t *)list < MOST_LISTED)
        *place = tid;
}

void mproof_lineage_begin(void)
{
    if (*older_threads)
        return;
    int saved_errno = errno;
    mproof_threads_each_until_whole(add, older_threads);
    original = older_threads[1] ? syscall(SYS_ioprio_get, ONE_THREAD, 0) : -1;
    if (original >= 0) {
        original = original >> CLASS_SHIFT ? original : 0;
        long neighbour = (original ? original : USUAL_PRIORITY) ^ 1;
        mark = syscall(SYS_ioprio_set, ONE_THREAD, 0, neighbour) ? 0 : neighbour;
    }
    errno = saved_errno;
}

static void classify(pid_t tid, void *unused)
{
    (void)unused;
    bool is_marked = mark && syscall(SYS_ioprio_get, ONE_THREAD, tid) == mark;
    if (is_marked)
        syscall(SYS_ioprio_set, ONE_THREAD, tid, original);
    if ((is_marked || !mark) && !*find(older_threads, tid))
        add(tid, mpi_threads);
}

void mproof_lineage_end(void)
{
    if (*older_threads && !has_ended)
        mproof_threads_each_until_whole(classify, NULL);
    has_ended = true;
}

bool mproof_lineage_is_mpis(pid_t tid)
{
    return *find(mpi_threads, tid);
}
