/* Messages to the user. */
#include "common/status.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static struct {
    bool is_remembered, was_inherited;
    struct stat file;
} original;

void mproof_stderr_remember(void)
{
    /* One that closes on exec was opened by this process, in another library's constructor. */
    original.was_inherited =
        fcntl(STDERR_FILENO, F_GETFD) == 0 && fstat(STDERR_FILENO, &original.file) == 0;
    original.is_remembered = true;
}

bool mproof_stderr_is_unchanged(void)
{
    struct stat file;
    return !original.is_remembered ||
           (original.was_inherited && fstat(STDERR_FILENO, &file) == 0 &&
            file.st_dev == original.file.st_dev && file.st_ino == original.file.st_ino);
}

/* Writing to a pipe that has lost its reader would end the process with SIGPIPE. */
static bool has_reader(void)
{
    struct pollfd stream = {.fd = STDERR_FILENO};
    return poll(&stream, 1, 0) <= 0 || !(stream.revents & (POLLERR | POLLHUP));
}

void mproof_say(const char *format, ...)
{
    int saved_errno = errno;
    char line[2048] = "mproof: ";
    size_t length = strlen(line);

    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line + length, sizeof(line) - length - 1, format, arguments);
    va_end(arguments);

    /* Names come from users and files, and must not steer the terminal. */
    for (; line[length]; length++)
        if ((unsigned char)line[length] < ' ' || line[length] == 0x7f)
            line[length] = '?';
    line[length++] = '\n';
    while (mproof_stderr_is_unchanged() && has_reader() && write(STDERR_FILENO, line, length) < 0 &&
           errno == EINTR)
        continue;
    errno = saved_errno;
}
