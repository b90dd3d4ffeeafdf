/*
 * 0 pauses and 1 resumes, as the standard suggests. 1 and -1 with a name bracket a phase, as in
 * IPM; so do n and -n from 5 up, as in Intel APS.
 */
#include "wrapper/pcontrol.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "wrapper/phases.h"
#include "wrapper/timeline.h"

enum {
    FIRST_REGION = 5,
    SMALLEST_PAGE = 4096,
};

/* The kernel copies the signal set before it rejects the operation, and changes nothing. */
static bool is_readable(const char *address)
{
    int saved_errno = errno;
    uintptr_t page = (uintptr_t)address & -(uintptr_t)SMALLEST_PAGE;
    bool readable =
        page && syscall(SYS_rt_sigprocmask, -1, page, NULL, NSIG / 8) < 0 && errno == EINVAL;
    errno = saved_errno;
    return readable;
}

static bool is_name(const char *text)
{
    for (int i = 0; i < MPROOF_PHASE_NAME_BYTES; i++) {
        if ((i == 0 || (uintptr_t)(text + i) % SMALLEST_PAGE == 0) && !is_readable(text + i))
            return false;
        if (!text[i])
            return i > 0;
    }
    return true;
}

static void set_paused(bool paused)
{
    if (paused == mproof_recording.paused || !mproof_timeline_take())
        return;
    if (paused)
        mproof_timeline_pause();
    else
        mproof_timeline_resume(mproof_phases_innermost());
    mproof_lock_release(&mproof_timeline_lock);
}

void mproof_pcontrol(int level, const char *maybe_name)
{
    void (*mark)(const char *, bool) = level > 0 ? mproof_phases_begin : mproof_phases_end;
    long long number = level < 0 ? -(long long)level : level;
    if (level == 0 || level == 1)
        set_paused(level == 0);
    if (number == 1 && is_name(maybe_name)) {
        mark(maybe_name, false);
    } else if (number >= FIRST_REGION) {
        char name[32];
        snprintf(name, sizeof name, "region %lld", number);
        mark(name, false);
    }
}
