/* Raw system calls and no heap: the engine may have stopped the application inside malloc. */
#include "wrapper/engine/proc.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/clock.h"
#include "wrapper/engine/system.h"

enum {
    TEXT_BYTES = 8192 /* a list of groups comes early in a status */
};

void mproof_proc_each_other_thread(void (*visit)(int32_t tid))
{
    _Alignas(struct dirent64) char entries[TEXT_BYTES];
    long self = mproof_syscall(SYS_gettid);
    long folder = mproof_syscall(SYS_openat, AT_FDCWD, "/proc/self/task", O_RDONLY | O_CLOEXEC);
    for (long got; (got = mproof_syscall(SYS_getdents64, folder, entries, sizeof(entries))) > 0;) {
        for (long at = 0; at < got; at += ((struct dirent64 *)(entries + at))->d_reclen) {
            long tid = strtol(((struct dirent64 *)(entries + at))->d_name, NULL, 10);
            if (tid > 0 && tid != self)
                visit((int32_t)tid);
        }
    }
    if (folder >= 0)
        mproof_syscall(SYS_close, folder);
}

/* Empty if it cannot be read. A thread has a folder like a process's, though it is not listed. */
static void read_start_of(long id, const char *name, char text[static TEXT_BYTES])
{
    snprintf(text, TEXT_BYTES, "/proc/%ld/%s", id, name);
    long file = mproof_syscall(SYS_openat, AT_FDCWD, text, O_RDONLY | O_CLOEXEC);
    long length = mproof_syscall(SYS_read, file, text, TEXT_BYTES - 1);
    text[MPROOF_MAX(length, 0)] = 0;
    if (file >= 0)
        mproof_syscall(SYS_close, file);
}

static uint64_t status_field(long tid, const char *label, int base)
{
    char text[TEXT_BYTES];
    read_start_of(tid, "status", text);
    const char *field = strstr(text, label);
    return field ? strtoull(field + strlen(label), NULL, base) : 0;
}

bool mproof_proc_blocks_signal(int32_t tid, int number)
{
    return status_field(tid, "\nSigBlk:", 16) >> (number - 1) & 1;
}

int64_t mproof_proc_busy_ns(int32_t tid)
{
    /* The clock that pthread_getcpuclockid would name. */
    const unsigned scheduled_time_of_thread = 6;
    struct timespec time = {0};
    mproof_syscall(SYS_clock_gettime, (clockid_t)(~(unsigned)tid << 3 | scheduled_time_of_thread),
                   &time);
    return mproof_timespec_ns(time);
}

struct blocked_call mproof_proc_blocked_call(int32_t tid)
{
    char text[TEXT_BYTES], *rest;
    read_start_of(tid, "syscall", text);
    struct blocked_call call = {strtol(text, &rest, 10), 0};
    /* Six arguments and the stack pointer come first. */
    for (int field = 0; field < 8; field++)
        call.pc = strtoul(rest, &rest, 16);
    return call;
}

bool mproof_debugger_is_attached(void)
{
    long tracer = (long)status_field(mproof_syscall(SYS_gettid), "\nTracerPid:", 10);
    char name[TEXT_BYTES];
    if (!tracer)
        return false;
    read_start_of(tracer, "comm", name);
    return strstr(name, "gdb") || strstr(name, "lldb") || strstr(name, "tvdsvr");
}
