/* New threads inherit events. Older ones, such as a BLAS pool, each need their own. */
#include "wrapper/papi/threads.h"

#include <errno.h>

#include "common/log.h"
#include "wrapper/process/threads.h"

enum {
    ATTEMPTS = 5
};

struct opening {
    struct mproof_event_set *set;
    struct mproof_papi *papi;
    const struct mproof_counter_plan *plan;
    pid_t last_thread;
    int error;
};

static void add_thread(pid_t thread, void *argument)
{
    struct opening *opening = argument;
    const struct mproof_counter_plan *plan = opening->plan;
    struct mproof_target target = {thread, -1};
    opening->last_thread = thread;
    if (opening->error || (!opening->papi && !plan->multiplexed &&
                           mproof_event_set_add_group(opening->set, &plan->list, target)))
        return;
    if (!mproof_event_set_add_list(opening->set, opening->papi, &plan->list, target) &&
        errno != ESRCH)
        opening->error = errno;
}

static void remember(pid_t thread, void *last)
{
    *(pid_t *)last = thread;
}

/* The kernel lists threads in the order of their birth. 0 if it does not list them. */
static pid_t youngest_thread(void)
{
    pid_t last = 0;
    mproof_threads_each(remember, &last);
    return last;
}

/*
 * It starts again if a thread is born meanwhile, since there is no telling whether that thread has
 * inherited the events.
 */
bool mproof_event_set_add_threads(struct mproof_event_set *set, struct mproof_papi *papi,
                                  const struct mproof_counter_plan *plan)
{
    struct opening opening = {set, papi, plan, 0, 0};
    for (int attempt = 0; attempt < ATTEMPTS && !opening.error; attempt++) {
        pid_t youngest = youngest_thread();
        if (!mproof_threads_each(add_thread, &opening))
            opening.error = ENOENT;
        if (!opening.error && opening.last_thread == youngest && youngest_thread() == youngest)
            return true;
        mproof_log(COUNTERS, DEBUG, "threads changed or events failed (errno %d)", opening.error);
        mproof_event_set_close(set);
    }
    errno = opening.error ? opening.error : EAGAIN;
    return false;
}
