/* Reads /proc/self/task, and each thread's folder, which is like a process's but is not listed. */
#include "wrapper/process/threads.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/clock.h"
#include "wrapper/process/files.h"

bool mproof_threads_each(void (*visit)(pid_t tid, void *argument), void *argument)
{
    int saved_errno = errno;
    _Alignas(struct dirent64) char entries[4096];
    long folder = syscall(SYS_openat, AT_FDCWD, "/proc/self/task", O_RDONLY | O_CLOEXEC), got;
    while ((got = syscall(SYS_getdents64, folder, entries, sizeof(entries))) > 0)
        for (long at = 0; at < got; at += ((struct dirent64 *)(entries + at))->d_reclen) {
            long tid = strtol(((struct dirent64 *)(entries + at))->d_name, NULL, 10);
            if (tid > 0)
                visit((pid_t)tid, argument);
        }
    if (folder >= 0)
        syscall(SYS_close, folder);
    errno = saved_errno;
    return got == 0;
}

/* The folder has a link for each thread, and two of its own. */
static long count_threads(void)
{
    int saved_errno = errno;
    struct stat folder = {.st_nlink = 2};
    syscall(SYS_newfstatat, AT_FDCWD, "/proc/self/task", &folder, 0);
    errno = saved_errno;
    return (long)folder.st_nlink - 2;
}

struct listing {
    void (*visit)(pid_t tid, void *argument);
    void *argument;
    long seen;
};

static void visit_and_count(pid_t tid, void *argument)
{
    struct listing *listing = argument;
    listing->visit(tid, listing->argument);
    listing->seen++;
}

void mproof_threads_each_until_whole(void (*visit)(pid_t tid, void *argument), void *argument)
{
    const int most_listings = 100;
    for (int i = 0; i < most_listings; i++) {
        long before = count_threads();
        struct listing listing = {visit, argument, 0};
        if (!mproof_threads_each(visit_and_count, &listing) ||
            (listing.seen >= before && listing.seen >= count_threads()))
            return;
    }
}

int64_t mproof_thread_cpu_ns(pid_t tid)
{
    int saved_errno = errno;
    struct timespec used = {0};
    clock_gettime(mproof_thread_cpu_clock(tid), &used);
    errno = saved_errno;
    return mproof_timespec_ns(used);
}

static uint64_t status_field(pid_t tid, const char *label, int base)
{
    char text[32];
    mproof_proc_field(tid, "status", label, text, sizeof(text));
    return strtoull(text, NULL, base);
}

bool mproof_thread_blocks_signal(pid_t tid, int number)
{
    return status_field(tid, "SigBlk:", 16) >> (number - 1) & 1;
}

struct mproof_blocked_call mproof_thread_blocked_call(pid_t tid)
{
    char text[256], *rest;
    mproof_proc_field(tid, "syscall", "", text, sizeof(text));
    struct mproof_blocked_call call = {.number = strtol(text, &rest, 10)};
    for (int i = 0; i < 6; i++)
        call.arguments[i] = strtoul(rest, &rest, 16);
    (void)strtoul(rest, &rest, 16); /* the stack pointer */
    call.pc = strtoul(rest, NULL, 16);
    return call;
}

bool mproof_debugger_is_attached(void)
{
    pid_t tracer = (pid_t)status_field((pid_t)syscall(SYS_gettid), "TracerPid:", 10);
    char name[32] = "";
    if (tracer)
        mproof_proc_field(tracer, "comm", "", name, sizeof(name));
    return strstr(name, "gdb") || strstr(name, "lldb") || strstr(name, "tvdsvr");
}
