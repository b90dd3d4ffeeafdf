/* Splits a file into lines, in a buffer on the stack. */
#include "wrapper/process/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

_Atomic int64_t *mproof_proc_read_bytes;

bool mproof_proc_each_line(const char *path, bool (*visit)(const char *line, void *argument),
                           void *argument)
{
    int saved_errno = errno;
    char buffer[4096];
    long file = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC), got;
    size_t held = 0;
    bool done = false, is_rest_of_cut_line = false;
    while (!done && (got = syscall(SYS_read, file, buffer + held, sizeof(buffer) - 1 - held)) > 0) {
        if (mproof_proc_read_bytes)
            *mproof_proc_read_bytes += got;
        char *line = buffer, *end = buffer + held + got;
        for (char *stop; !done && line < end; line = stop + 1) {
            stop = memchr(line, '\n', end - line);
            if (!stop && end - line < (long)sizeof(buffer) - 1)
                break;
            stop = stop ? stop : end;
            *stop = 0;
            done = !is_rest_of_cut_line && visit(line, argument);
            is_rest_of_cut_line = stop == end;
        }
        held = line < end ? end - line : 0;
        memmove(buffer, line, held);
    }
    if (file >= 0)
        syscall(SYS_close, file);
    errno = saved_errno;
    return done;
}

struct field {
    const char *label;
    char *text;
    size_t size;
};

static bool take_field(const char *line, void *argument)
{
    const struct field *field = argument;
    size_t length = strlen(field->label);
    return !strncmp(line, field->label, length) &&
           snprintf(field->text, field->size, "%s", line + length) >= 0;
}

void mproof_proc_field(pid_t id, const char *name, const char *label, char *text, size_t size)
{
    char path[64];
    snprintf(path, sizeof(path), "/proc/%d/%s", id, name);
    *text = 0;
    mproof_proc_each_line(path, take_field, &(struct field){label, text, size});
}
