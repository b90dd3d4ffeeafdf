/*
 * Writes the debug log. Once the program runs, the only function of the C library that it calls is
 * syscall(): the others may take locks, use vector registers or be replaced by the application.
 */
#include "common/log.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "common/folders.h"
#include "common/settings.h"

enum {
    LINE_BYTES = 400,
    FILE_BYTES = 4 << 20,
};

uint8_t mproof_log_levels[MPROOF_LOG_PARTS];
static char folder[PATH_MAX], host[HOST_NAME_MAX + 1];

/* The folder is chosen before main(), since the application may change its directory. */
__attribute__((constructor)) static void read_setting(void)
{
    const char *text = getenv(mproof_settings[MPROOF_SETTING_LOG].variable);
    if (!text || !mproof_setting_parse_log(text, mproof_log_levels))
        return;
    int saved_errno = errno;
    char here[PATH_MAX - sizeof("/mproof-log")];
    bool writable = getcwd(here, sizeof(here)) && access(here, W_OK) == 0;
    snprintf(folder, sizeof(folder), "%s/mproof-log", writable ? here : mproof_folder_temporary());
    gethostname(host, sizeof(host) - 1);
    errno = saved_errno;
}

/* A buffer that is being filled. What does not fit is dropped. */
struct text {
    char *next, *end;
};

static void put_character(struct text *text, char character)
{
    if (text->next < text->end)
        *text->next++ = (char)((unsigned char)character < ' ' ? '?' : character);
}

static void put_string(struct text *text, const char *string, int most)
{
    for (string = string ? string : "(null)"; most-- && *string; string++)
        put_character(text, *string);
}

static void put_number(struct text *text, uint64_t number, unsigned base, int least_digits)
{
    char digits[20];
    int count = 0;
    for (; number || count < least_digits; number /= base)
        digits[count++] = "0123456789abcdef"[number % base];
    while (count)
        put_character(text, digits[--count]);
}

/* One of the names in "a|b|c". */
static void put_name(struct text *text, const char *names, unsigned index)
{
    for (; *names; names++)
        if (*names == '|')
            index--;
        else if (!index)
            put_character(text, *names);
    put_character(text, ' ');
}

/* Returns the rest of the format, or NULL if the conversion is not one that log.h lists. */
static const char *put_conversion(struct text *text, const char *format, va_list *arguments)
{
    int most = -1;
    if (format[0] == '.' && format[1] == '*') {
        most = va_arg(*arguments, int);
        format += 2;
    }
    bool wide = *format == 'p';
    for (; *format == 'l' || *format == 'z'; format++)
        wide = true;

    if (*format == 'd') {
        int64_t number = wide ? va_arg(*arguments, int64_t) : va_arg(*arguments, int);
        put_string(text, "-", number < 0);
        put_number(text, number < 0 ? -(uint64_t)number : (uint64_t)number, 10, 1);
    } else if (*format == 'u' || *format == 'x' || *format == 'p') {
        put_string(text, *format == 'p' ? "0x" : "", -1);
        put_number(text, wide ? va_arg(*arguments, uint64_t) : va_arg(*arguments, unsigned),
                   *format == 'u' ? 10 : 16, 1);
    } else if (*format == 's') {
        put_string(text, va_arg(*arguments, const char *), most);
    } else if (*format == 'c' || *format == '%') {
        put_character(text, (char)(*format == 'c' ? va_arg(*arguments, int) : '%'));
    } else {
        return NULL;
    }
    return format + 1;
}

static void put_list(struct text *text, const char *format, va_list *arguments)
{
    while (*format) {
        const char *rest = format + 1;
        if (*format == '%')
            rest = put_conversion(text, rest, arguments);
        else
            put_character(text, *format);
        if (!rest) {
            put_string(text, format, -1);
            return;
        }
        format = rest;
    }
}

__attribute__((format(printf, 2, 3))) static void put(struct text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    put_list(text, format, &arguments);
    va_end(arguments);
}

/* A full file is renamed, in place of the one before, so that the latest lines are kept. */
static void append_in(long directory, const char *line, long length)
{
    char name[sizeof(host) + 24], older[sizeof(name)];
    struct text path = {name, name + sizeof(name) - 1}, old = {older, older + sizeof(older) - 1};
    put(&path, "%s-%ld.log", host, syscall(SYS_getpid));
    *path.next = '\0';
    put(&old, "%s.old", name);
    *old.next = '\0';

    long file = syscall(SYS_openat, directory, name,
                        O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
    if (file < 0)
        return;
    /* Writing past `ulimit -f` would end the job with SIGXFSZ. Half leaves room for other threads.
     */
    struct rlimit limit;
    syscall(SYS_prlimit64, 0, RLIMIT_FSIZE, NULL, &limit);
    long full = limit.rlim_cur / 2 < FILE_BYTES ? (long)(limit.rlim_cur / 2) : FILE_BYTES;
    if (length <= full && syscall(SYS_write, file, line, length) == length) {
        long end = syscall(SYS_lseek, file, 0L, SEEK_CUR);
        if (end >= full && end - length < full)
            syscall(SYS_renameat2, directory, name, directory, older, 0);
    }
    syscall(SYS_close, file);
}

static void append(const char *line, long length)
{
    syscall(SYS_mkdirat, AT_FDCWD, folder, 0700);
    long directory =
        syscall(SYS_openat, AT_FDCWD, folder, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (directory < 0)
        return;
    struct stat status;
    if (syscall(SYS_fstat, directory, &status) == 0 && !(status.st_mode & S_IWOTH))
        append_in(directory, line, length);
    syscall(SYS_close, directory);
}

void mproof_log_write(enum mproof_log_part part, enum mproof_log_level level, const char *format,
                      ...)
{
    int saved_errno = errno;
    char line[LINE_BYTES];
    struct text text = {line, line + sizeof(line) - 1};
    struct timespec now;
    syscall(SYS_clock_gettime, CLOCK_REALTIME, &now);
    put(&text, "%ld.", now.tv_sec);
    put_number(&text, now.tv_nsec / 1000, 10, 6);
    put(&text, " %s %ld %ld ", host, syscall(SYS_getpid), syscall(SYS_gettid));
    put_name(&text, MPROOF_LOG_PART_NAMES, part);
    put_name(&text, MPROOF_LOG_LEVEL_NAMES, level);
    va_list arguments;
    va_start(arguments, format);
    put_list(&text, format, &arguments);
    va_end(arguments);
    *text.next++ = '\n';

    /* A signal handler of the application must not run while the descriptors are open. */
    uint64_t all = UINT64_MAX, before;
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, &before, sizeof(all));
    append(line, text.next - line);
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &before, NULL, sizeof(all));
    errno = saved_errno;
}

void mproof_assertion_failed(const char *file, int line, const char *condition)
{
    char message[LINE_BYTES];
    struct text text = {message, message + sizeof(message) - 1};
    put(&text, "mproof: %s:%d: assertion failed: %s", file, line, condition);
    *text.next++ = '\n';
    syscall(SYS_write, STDERR_FILENO, message, text.next - message);
    /* The agent has no standard error. */
    if (*folder)
        append(message, text.next - message);
    /* With the signal blocked, the kernel ends the process without calling a handler. */
    uint64_t all = UINT64_MAX;
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, NULL, sizeof(all));
    __builtin_trap();
}
