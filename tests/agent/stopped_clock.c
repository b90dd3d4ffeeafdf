/*
 * Preloaded, it stops the monotonic clock and lifts the limit of long polls, so that no bounded
 * wait runs out however busy the machine is. Each poll that may sleep creates the file "waiting".
 */
#include <fcntl.h>
#include <poll.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int clock_gettime(clockid_t clock, struct timespec *time)
{
    if (clock != CLOCK_MONOTONIC)
        return (int)syscall(SYS_clock_gettime, clock, time);
    *time = (struct timespec){.tv_sec = 1};
    return 0;
}

int poll(struct pollfd *files, nfds_t count, int timeout_ms)
{
    if (timeout_ms)
        close(open("waiting", O_CREAT | O_WRONLY, 0644));
    struct timespec timeout = {.tv_nsec = 1000000L * timeout_ms};
    return ppoll(files, count, timeout_ms >= 0 && timeout_ms < 1000 ? &timeout : NULL, NULL);
}
