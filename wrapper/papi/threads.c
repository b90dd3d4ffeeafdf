/* New threads inherit events. Older ones, such as a BLAS pool, each need their own. */
#include "wrapper/papi/threads.h"

#include <errno.h>

#include "common/log.h"
#include "wrapper/process/threads.h"

enum {
    ATTEMPTS = 5
};

struct opening {
    struct mproof_meter *meter;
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
                           mproof_meter_add_group(opening->meter, &plan->set, target)))
        return;
    if (!mproof_meter_add_set(opening->meter, opening->papi, &plan->set, target) && errno != ESRCH)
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

/* There is no telling whether a thread born meanwhile inherited the events, so it means a retry. */
bool mproof_meter_add_threads(struct mproof_meter *meter, struct mproof_papi *papi,
                              const struct mproof_counter_plan *plan)
{
    struct opening opening = {meter, papi, plan, 0, 0};
    for (int attempt = 0; attempt < ATTEMPTS && !opening.error; attempt++) {
        pid_t youngest = youngest_thread();
        if (!mproof_threads_each(add_thread, &opening))
            opening.error = ENOENT;
        if (!opening.error && opening.last_thread == youngest && youngest_thread() == youngest)
            return true;
        mproof_log(COUNTERS, DEBUG, "threads changed or events failed (errno %d)", opening.error);
        mproof_meter_close(meter);
    }
    errno = opening.error ? opening.error : EAGAIN;
    return false;
}
