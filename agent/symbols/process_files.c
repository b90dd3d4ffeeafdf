/* Goes through /proc, which hides another PID namespace's ranks. Their files are not held. */
#include "agent/symbols/process_files.h"

#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/memory.h"

#define DELETED " (deleted)"

enum {
    MOST_FILES = 400, /* leaves descriptors for the ranks, even under the usual limit of 1024 */
    MOST_PROCESSES = 4096,
    START_TIME_FIELD = 22, /* of /proc/PID/stat */
};

static struct held_file {
    char *path;
    int file;
    int64_t modified_ns;
    bool is_program;
} files[MOST_FILES];
static _Atomic int file_count;

static struct {
    pid_t pid;
    time_t started; /* a little early */
} processes[MOST_PROCESSES];
static _Atomic int process_count;

/* False if it was held already. */
static bool hold(const char *path, const char *open_as, bool is_program)
{
    for (int i = 0; i < file_count; i++)
        if (!strcmp(files[i].path, path))
            return false;
    struct stat status;
    if (file_count == MOST_FILES || stat(open_as, &status) != 0 || !S_ISREG(status.st_mode))
        return true;
    int file = open(open_as, O_RDONLY | O_CLOEXEC);
    if (file >= 0) {
        files[file_count] = (struct held_file){mproof_format("%s", path), file,
                                               mproof_timespec_ns(status.st_mtim), is_program};
        file_count++;
    }
    return true;
}

static FILE *open_in_proc(pid_t pid, const char *name)
{
    char *path = mproof_format("/proc/%d/%s", pid, name);
    FILE *file = fopen(path, "re");
    free(path);
    return file;
}

static void hold_libraries(pid_t pid)
{
    FILE *maps = open_in_proc(pid, "maps");
    if (!maps)
        return;
    for (char line[PATH_MAX + 128]; fgets(line, sizeof(line), maps);) {
        line[strcspn(line, "\n")] = '\0';
        const char *path = strchr(line, '/');
        if (path && strstr(line, " r-xp "))
            hold(path, path, false);
    }
    fclose(maps);
}

static void note_start(pid_t pid)
{
    char line[1024];
    FILE *status = open_in_proc(pid, "stat");
    if (!status)
        return;
    /* The second field is the program's name in brackets, which may hold anything. */
    const char *field = fgets(line, sizeof(line), status) ? strrchr(line, ')') : NULL;
    fclose(status);
    for (int number = 2; field && number < START_TIME_FIELD; number++)
        field = strchr(field + 1, ' ');
    if (!field || process_count == MOST_PROCESSES)
        return;
    time_t booted =
        (mproof_clock_ns(CLOCK_REALTIME) - mproof_clock_ns(CLOCK_BOOTTIME)) / 1000000000;
    processes[process_count].pid = pid;
    processes[process_count].started = booted + strtoll(field, NULL, 10) / sysconf(_SC_CLK_TCK) - 1;
    process_count++;
}

void mproof_process_files_hold(pid_t pid)
{
    note_start(pid);
    char program[PATH_MAX] = "", *link = mproof_format("/proc/%d/exe", pid);
    if (readlink(link, program, sizeof(program) - 1) > 0) {
        char *deleted = strstr(program, DELETED);
        if (deleted)
            *deleted = '\0';
        if (hold(program, link, true))
            hold_libraries(pid);
    }
    free(link);
}

/* The rank names a library as the loader does: libfoo.so.1 for the file libfoo.so.1.2. */
static bool has_stem_of(const char *held_path, const char *path)
{
    return !strncmp(basename(held_path), basename(path), strcspn(basename(path), ".-"));
}

int mproof_process_files_find(const char *path, int64_t modified_ns)
{
    for (const struct held_file *held = files; *path && held < files + file_count; held++) {
        /* A library may have been loaded again from a newer file, but the program cannot. */
        bool is_it = modified_ns == -1
                         ? held->is_program && !strcmp(held->path, path)
                         : held->modified_ns == modified_ns && has_stem_of(held->path, path);
        struct stat status;
        if (is_it && fstat(held->file, &status) == 0 &&
            mproof_timespec_ns(status.st_mtim) == held->modified_ns)
            return held->file;
    }
    return -1;
}

FILE *mproof_process_files_perf_map(pid_t pid)
{
    int row = 0, count = process_count;
    while (row < count && processes[row].pid != pid)
        row++;
    char *path = mproof_format("/tmp/perf-%d.map", pid);
    int file = row < count ? open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK) : -1;
    free(path);
    if (file < 0)
        return NULL;
    /* Anyone may write to /tmp, and an earlier process may have had this ID. */
    struct stat status;
    bool is_its_own = fstat(file, &status) == 0 && S_ISREG(status.st_mode) &&
                      status.st_uid == geteuid() && status.st_mtime >= processes[row].started;
    FILE *map = is_its_own ? fdopen(file, "r") : NULL;
    if (!map)
        close(file);
    return map;
}
