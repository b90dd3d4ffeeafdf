/*
 * 0 pauses and 1 resumes, as the standard suggests. 1 and -1 with a name bracket a phase, as in
 * IPM; so do n and -n from 5 up, as in Intel APS.
 */

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/hash.h"
#include "wrapper/rank/call_timing.h"
#include "wrapper/rank/phases.h"
#include "wrapper/rank/timeline.h"
#include "wrapper/unwind/objects.h"

enum {
    FIRST_REGION = 5,
    SMALLEST_PAGE = 4096,
    KNOWN_PAGES = 32,
};

/* The kernel copies the signal set before it rejects the operation, and changes nothing. */
static bool kernel_can_read(uintptr_t page)
{
    int saved_errno = errno;
    bool readable = syscall(SYS_rt_sigprocmask, -1, page, NULL, NSIG / 8) < 0 && errno == EINVAL;
    errno = saved_errno;
    return readable;
}

/* The answer is kept for pages of a loaded object, where string literals live. */
static bool is_readable(const char *address)
{
    static _Atomic uintptr_t known[KNOWN_PAGES];
    uintptr_t page = (uintptr_t)address & -(uintptr_t)SMALLEST_PAGE;
    struct mproof_loaded_object object;
    if (!mproof_objects_find(page, &object))
        return page && kernel_can_read(page);
    _Atomic uintptr_t *slot = &known[page / SMALLEST_PAGE % KNOWN_PAGES];
    uintptr_t key = mproof_hash_add(page, (uintptr_t)object.unwind_header);
    if (*slot == key)
        return true;
    if (!kernel_can_read(page))
        return false;
    *slot = key;
    return true;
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

void mproof_pcontrol_pause(bool paused)
{
    if (paused == mproof_recording.paused || !mproof_recording.running)
        return;
    if (!mproof_mpi_state)
        mproof_timing_add_thread(); /* so that no other thread ends a phase without the lock */
    mproof_timing_settle();
    if (!mproof_timeline_take())
        return;
    if (paused)
        mproof_timeline_pause();
    else
        mproof_timeline_resume(mproof_phases_innermost());
    mproof_timeline_release();
}

void mproof_pcontrol(int level, const char *maybe_name)
{
    void (*mark)(const char *, bool) = level > 0 ? mproof_phases_begin : mproof_phases_end;
    long long number = level < 0 ? -(long long)level : level;
    if (level == 0 || level == 1)
        mproof_pcontrol_pause(level == 0);
    if (number == 1 && is_name(maybe_name)) {
        mark(maybe_name, false);
    } else if (number >= FIRST_REGION) {
        char name[32];
        snprintf(name, sizeof name, "region %lld", number);
        mark(name, false);
    }
}
