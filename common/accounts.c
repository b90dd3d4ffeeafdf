/* The files are described in proc(5) and in the kernel's sched-stats.rst. */
#include "common/accounts.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/ticks.h"

long mproof_accounts_file(pid_t process, pid_t thread, const char *name, char *text, size_t size)
{
    int saved_errno = errno;
    char path[64];
    if (thread)
        snprintf(path, sizeof(path), "/proc/%d/task/%d/%s", process, thread, name);
    else
        snprintf(path, sizeof(path), "/proc/%d/%s", process, name);
    long file = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC), length = 0;
    if (file >= 0) {
        length = syscall(SYS_read, file, text, size - 1);
        syscall(SYS_close, file);
    }
    length = length > 0 ? length : 0;
    text[length] = '\0';
    errno = saved_errno;
    return length;
}

bool mproof_accounts_are_readable(void)
{
    int saved_errno = errno;
    char number[16] = "";
    bool are_ours = readlink("/proc/self", number, sizeof(number) - 1) > 0 &&
                    strtol(number, NULL, 10) == getpid();
    errno = saved_errno;
    return are_ours;
}

bool mproof_accounts_of_thread(pid_t process, pid_t thread, int64_t *run_ns, int64_t *queued_ns)
{
    char text[96], *rest;
    mproof_accounts_file(process, thread, "schedstat", text, sizeof(text));
    *run_ns = strtoll(text, &rest, 10);
    *queued_ns = strtoll(rest, NULL, 10);
    if (*run_ns <= 0) /* a kernel that has the account switched off gives zeros */
        *run_ns = *queued_ns = -1;
    return *run_ns > 0;
}

static int64_t number_after(const char *text, const char *label, int64_t unit)
{
    const char *found = strstr(text, label);
    return found ? strtoll(found + strlen(label), NULL, 10) * unit : -1;
}

/* Fields count from 1. The second is the program's name, which may hold spaces and brackets. */
static int64_t stat_field(const char *text, int field)
{
    const char *at = strrchr(text, ')');
    for (int passed = 2; at && passed < field; passed++)
        at = strchr(at + 1, ' ');
    return at ? strtoll(at, NULL, 10) : -1;
}

struct mproof_accounts mproof_accounts_read(pid_t process, pid_t main_thread,
                                            int64_t own_read_bytes)
{
    const int minor_faults = 10, major_faults = 12;
    struct mproof_accounts read = {.ticks = mproof_ticks()};
    mproof_accounts_of_thread(process, main_thread, &read.of[MPROOF_ACCOUNT_RUN_NS],
                              &read.of[MPROOF_ACCOUNT_QUEUED_NS]);
    char text[4096];
    read.reading_bytes += mproof_accounts_file(process, 0, "io", text, sizeof(text));
    read.of[MPROOF_ACCOUNT_READ_BYTES] = number_after(text, "rchar:", 1);
    if (own_read_bytes > 0 && own_read_bytes <= read.of[MPROOF_ACCOUNT_READ_BYTES])
        read.of[MPROOF_ACCOUNT_READ_BYTES] -= own_read_bytes;
    read.of[MPROOF_ACCOUNT_WRITE_BYTES] = number_after(text, "wchar:", 1);
    read.reading_bytes += mproof_accounts_file(process, 0, "stat", text, sizeof(text));
    read.of[MPROOF_ACCOUNT_PAGE_FAULTS] =
        stat_field(text, minor_faults) + stat_field(text, major_faults);
    read.reading_bytes += mproof_accounts_file(process, 0, "status", text, sizeof(text));
    read.peak_bytes = number_after(text, "\nVmHWM:", 1024);
    read.shared_bytes =
        number_after(text, "\nRssFile:", 1024) + number_after(text, "\nRssShmem:", 1024);
    return read;
}
