/* The progress line. */
#include "profile/progress.h"

#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

#include "common/clock.h"

enum {
    SILENCE_NS = 400000000, /* quick work shows nothing */
    REFRESH_NS = 100000000,
};

static void (*diverted_to)(void);
static int64_t next_ns;
static bool shown;

void mproof_progress_divert(void (*listener)(void))
{
    diverted_to = listener;
}

void mproof_progress(const char *what, size_t done, size_t total)
{
    if (diverted_to) {
        diverted_to();
        return;
    }
    int64_t now_ns = mproof_clock_ns(CLOCK_MONOTONIC);
    if (!next_ns)
        next_ns = now_ns + SILENCE_NS;
    if (now_ns < next_ns)
        return;
    next_ns = now_ns + REFRESH_NS;
    if (isatty(STDERR_FILENO))
        shown = fprintf(stderr, "\rmproof: %s %zu%%\033[K", what, 100 * done / total) > 0;
}

void mproof_progress_end(void)
{
    if (shown)
        fputs("\r\033[K", stderr);
    shown = false;
}
