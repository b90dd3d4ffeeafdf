/* New threads inherit events. Older ones, such as a BLAS pool, each need their own. */
#include "wrapper/papi/threads.h"

#include <errno.h>
#include <stdlib.h>

#include "wrapper/threads.h"

enum {
    ATTEMPTS = 5
};

/* The kernel lists threads in the order of their birth, so any newcomer makes the last one new. */
static bool has_newcomer(const pid_t *before)
{
    pid_t *now = mproof_threads_list(), youngest = 0;
    for (const pid_t *thread = now; thread && *thread; thread++)
        youngest = *thread;
    free(now);
    return !mproof_threads_include(before, youngest);
}

static bool add_thread(struct mproof_meter *meter, struct mproof_papi *papi,
                       const struct mproof_counter_plan *plan, pid_t thread)
{
    struct mproof_target target = {thread, -1};
    if (!papi && !plan->multiplexed && mproof_meter_add_group(meter, &plan->set, target))
        return true;
    return mproof_meter_add_set(meter, papi, &plan->set, target) || errno == ESRCH;
}

/* There is no telling whether a thread born meanwhile inherited the events, so it means a retry. */
bool mproof_meter_add_threads(struct mproof_meter *meter, struct mproof_papi *papi,
                              const struct mproof_counter_plan *plan)
{
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        pid_t *threads = mproof_threads_list();
        bool opened = threads != NULL;
        for (const pid_t *thread = threads; opened && *thread; thread++)
            opened = add_thread(meter, papi, plan, *thread);
        bool settled = opened && !has_newcomer(threads);
        free(threads);
        if (settled)
            return true;
        mproof_meter_close(meter);
        if (!opened)
            return false;
    }
    errno = EAGAIN;
    return false;
}
