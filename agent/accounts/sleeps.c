/* Tells from a sleeping thread's system call what it waits for, and keeps where it waits. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "agent/member.h"
#include "common/memory.h"

/* As /proc/PID/syscall gives it, to those who may trace the process. */
struct system_call {
    bool is_known, has_ended; /* the latter if the thread is awake again */
    long number;              /* -1 in a page fault */
    uint64_t first_argument;
    uint64_t registers[3]; /* pc, sp, fp */
};

static struct system_call read_call(const struct mproof_member *member, pid_t thread)
{
    char text[256], *rest;
    mproof_accounts_file(member->pid, thread, "syscall", text, sizeof(text));
    struct system_call call = {.number = strtol(text, &rest, 10)};
    call.is_known = rest != text;
    call.has_ended = *text && !call.is_known;
    for (int word = 0; call.is_known && *rest == ' '; word++) {
        call.registers[1] = call.registers[0]; /* the line ends with sp and pc */
        call.registers[0] = strtoull(rest, &rest, 16);
        if (!word)
            call.first_argument = call.registers[0];
    }
    /* The software engine makes the application's calls from its own code. */
    const uint64_t *in_engine = member->record->engine_call;
    if (call.number >= 0 && in_engine[1] == call.registers[1] && in_engine[0])
        memcpy(call.registers, in_engine, sizeof(call.registers));
    return call;
}

static mode_t kind_of_descriptor(pid_t process, uint64_t descriptor)
{
    char *path = mproof_format("/proc/%d/fd/%d", process, (int)descriptor);
    /* The file system that makes the rank wait must not be asked anything. */
    char target[16] = "";
    bool is_named = readlink(path, target, sizeof(target) - 1) > 0;
    free(path);
    if (!is_named || !strncmp(target, "pipe:", strlen("pipe:")))
        return S_IFIFO;
    if (*target != '/')
        return S_IFSOCK;
    bool is_terminal = !strncmp(target, "/dev/pts/", strlen("/dev/pts/")) ||
                       !strncmp(target, "/dev/tty", strlen("/dev/tty"));
    return is_terminal ? S_IFIFO : S_IFREG;
}

/* Output to a pipe or a terminal is the program's own doing. Input from one is waiting. */
static bool is_file_call(pid_t process, const struct system_call *call)
{
    switch (call->number) {
    case SYS_read:
    case SYS_readv:
        return kind_of_descriptor(process, call->first_argument) == S_IFREG;
    case SYS_write:
    case SYS_writev:
        return kind_of_descriptor(process, call->first_argument) != S_IFSOCK;
    case SYS_pread64:
    case SYS_pwrite64:
    case SYS_preadv:
    case SYS_pwritev:
    case SYS_openat:
    case SYS_close:
    case SYS_fsync:
    case SYS_fdatasync:
    case SYS_msync:
    case SYS_ftruncate:
    case SYS_newfstatat:
    case SYS_statx:
    case SYS_getdents64:
    case SYS_flock:
    case SYS_fcntl:
    case SYS_io_getevents:
        return true;
    default:
        return false;
    }
}

static bool changes_memory(long number)
{
    return number < 0 || number == SYS_mmap || number == SYS_munmap || number == SYS_mremap ||
           number == SYS_brk || number == SYS_mprotect || number == SYS_madvise;
}

static bool starts_process(long number)
{
#ifdef SYS_vfork
    if (number == SYS_vfork)
        return true;
#endif
    return number == SYS_clone || number == SYS_clone3;
}

/* In the state D a thread waits for a disk or a file server, or for a lock on its memory. */
static enum mproof_sleep_cause find_cause(const struct mproof_member *member, pid_t thread,
                                          char state, const struct system_call *call)
{
    if (call->is_known && state == 'D' && changes_memory(call->number))
        return MPROOF_ASLEEP_IN_PAGE_FAULT;
    if (call->is_known && starts_process(call->number))
        return MPROOF_ASLEEP_BLOCKED;
    if (state == 'D' || (call->is_known && is_file_call(member->pid, call)))
        return MPROOF_ASLEEP_IN_FILE_IO;
    /* A pool may spin for a while beside a thread that merely sleeps, so the call must be a wait.
     */
    if ((!call->is_known || call->number == SYS_futex) &&
        mproof_watch_other_thread_runs(member, thread))
        return MPROOF_ASLEEP_FOR_THREADS;
    return MPROOF_ASLEEP_BLOCKED;
}

static bool is_in_timed_call(const struct mproof_record *record)
{
    uint64_t others = record->follows_main ? 0 : record->others_clock;
    return (record->mpi_clock | others | record->device_clock) & MPROOF_MPI_CLOCK_THREADS;
}

/* The marked phase that began last, of those that are open. */
static uint32_t innermost_phase(const struct mproof_record *record)
{
    uint32_t innermost = MPROOF_NO_PHASE, count = record->phase_count;
    int64_t latest = 0;
    for (uint32_t phase = 0; phase < count && phase < MPROOF_RECORD_PHASES; phase++) {
        uint32_t opening = record->phases[phase].opening;
        if (record->phases[phase].kind == MPROOF_PHASE_MARKED && opening &&
            opening <= MPROOF_RECORD_OPEN_PHASES && record->openings[opening - 1].ticks >= latest) {
            latest = record->openings[opening - 1].ticks;
            innermost = phase;
        }
    }
    return innermost;
}

static void keep_place(struct mproof_watch *watch, const struct mproof_sleep *found)
{
    if (!watch->sleeps)
        watch->sleeps = mproof_allocate(MPROOF_SLEEP_PLACES, sizeof(*watch->sleeps));
    for (uint32_t i = 0; i < watch->sleep_count; i++) {
        struct mproof_sleep *kept = &watch->sleeps[i];
        if (kept->cause == found->cause && kept->phase == found->phase &&
            !memcmp(kept->frames, found->frames, sizeof(found->frames))) {
            kept->ticks += found->ticks;
            return;
        }
    }
    if (watch->sleep_count < MPROOF_SLEEP_PLACES)
        watch->sleeps[watch->sleep_count++] = *found;
}

enum mproof_sleep_cause mproof_watch_look(struct mproof_member *member, pid_t main_thread,
                                          int64_t ticks)
{
    char state = mproof_watch_thread_state(member->pid, main_thread);
    if (!state || state == 'R' || state == 'Z' || ticks <= 0)
        return MPROOF_AWAKE;
    struct mproof_sleep found = {.cause = MPROOF_ASLEEP_IN_TIMED_CALL, .ticks = ticks};
    if (!is_in_timed_call(member->record)) {
        found.phase = innermost_phase(member->record);
        struct system_call call = read_call(member, main_thread);
        if (call.has_ended)
            return MPROOF_AWAKE;
        found.cause = find_cause(member, main_thread, state, &call);
        if (call.is_known)
            found.depth = mproof_watch_unwind(member, call.registers, found.frames);
        /* A thread that has woken meanwhile may have changed its stack. */
        struct system_call again = read_call(member, main_thread);
        if (!memcmp(call.registers, again.registers, sizeof(call.registers)) &&
            (call.is_known || mproof_watch_thread_state(member->pid, main_thread) == state))
            keep_place(&member->watch, &found);
        else if (call.is_known && call.number == SYS_futex)
            found.cause = MPROOF_ASLEEP_FOR_THREADS; /* the one that woke it had just stopped */
    }
    member->watch.asleep_ticks[found.cause] += ticks;
    return found.cause;
}
