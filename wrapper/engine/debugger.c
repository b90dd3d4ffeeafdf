/* Looks up the name of the process that traces this one. */
#include "wrapper/engine/debugger.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "wrapper/engine/system.h"

enum {
    TEXT_BYTES = 512
};

static void read_start_of(const char *path, char text[static TEXT_BYTES])
{
    long file = mproof_syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    long length = mproof_syscall(SYS_read, file, text, TEXT_BYTES - 1);
    text[MPROOF_MAX(length, 0)] = 0;
    if (file >= 0)
        mproof_syscall(SYS_close, file);
}

bool mproof_debugger_is_attached(void)
{
    static const char field[] = "\nTracerPid:\t";
    char text[TEXT_BYTES], path[32];
    read_start_of("/proc/thread-self/status", text);
    const char *tracer = strstr(text, field);
    if (!tracer)
        return false;
    tracer += strlen(field);
    snprintf(path, sizeof(path), "/proc/%.*s/comm", (int)strcspn(tracer, "\n"), tracer);
    read_start_of(path, text);
    return strstr(text, "gdb") || strstr(text, "lldb") || strstr(text, "tvdsvr");
}
