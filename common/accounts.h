/* What the kernel's own accounts say of a process, read from /proc by a rank or by its agent. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* These only grow, so two readings give what happened between them. */
enum mproof_account {
    MPROOF_ACCOUNT_RUN_NS,    /* for which the main thread had a core */
    MPROOF_ACCOUNT_QUEUED_NS, /* for which it was ready to run, but waited for one */
    MPROOF_ACCOUNT_PAGE_FAULTS,
    MPROOF_ACCOUNT_READ_BYTES,
    MPROOF_ACCOUNT_WRITE_BYTES,
    MPROOF_ACCOUNTS,
};

/* A figure that the kernel does not give is negative. */
struct mproof_accounts {
    int64_t ticks; /* when they were read; 0 if they never were */
    int64_t of[MPROOF_ACCOUNTS];
    int64_t peak_bytes;    /* the most memory that it has had resident */
    int64_t shared_bytes;  /* resident now, and backed by a file or by shared memory */
    int64_t reading_bytes; /* that were read to find all this out */
};

/* None of these uses the heap or is a point of cancellation, and all keep errno. */

/* Of the bytes that the process has read, `own_read_bytes` were for mproof and are left out. */
struct mproof_accounts mproof_accounts_read(pid_t process, pid_t main_thread,
                                            int64_t own_read_bytes);

/* Reads /proc/PROCESS/task/THREAD/NAME, or for a thread of 0 /proc/PROCESS/NAME. Returns its
 * length. */
long mproof_accounts_file(pid_t process, pid_t thread, const char *name, char *text, size_t size);

/* False, with both negative, if the thread has ended or the kernel keeps no such account. */
bool mproof_accounts_of_thread(pid_t process, pid_t thread, int64_t *run_ns, int64_t *queued_ns);

/* Whether /proc numbers processes as the caller does. It may be another PID namespace's. */
bool mproof_accounts_are_readable(void);
