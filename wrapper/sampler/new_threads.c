/* A new thread begins its own sampling, and then jumps to its routine. */
#include "wrapper/sampler/new_threads.h"

#include <dlfcn.h>
#include <stdlib.h>

#include "wrapper/recording.h"
#include "wrapper/sampler/own_signal.h"
#include "wrapper/sampler/sampler.h"

static __typeof__(pthread_create) *next_pthread_create;
static __typeof__(thrd_create) *next_thrd_create;
static __typeof__(sigaltstack) *next_sigaltstack;

static bool (*caller_is_mpi)(void);
static pthread_key_t ending_key;

/* Later, a look-up would clear the caller's dlerror, and is not safe in a signal handler. */
__attribute__((constructor)) static void look_up(void)
{
    next_thrd_create = dlsym(RTLD_NEXT, "thrd_create");
    next_sigaltstack = dlsym(RTLD_NEXT, "sigaltstack");
    next_pthread_create = dlsym(RTLD_NEXT, "pthread_create");
    dlerror();
}

static void end_thread(void *unused)
{
    (void)unused;
    mproof_sampler_end_thread();
}

void mproof_sampler_follow_threads(bool (*is_mpis)(void))
{
    if (!pthread_key_create(&ending_key, end_thread))
        caller_is_mpi = is_mpis;
}

struct start {
    void *routine, *argument;
};

/* NULL if the new thread is not to be sampled. */
static struct start *prepare(void *routine, void *argument)
{
    if (!next_pthread_create)
        look_up(); /* another library's constructor may run before ours */
    struct start *start = caller_is_mpi && mproof_recording.running && !caller_is_mpi()
                              ? malloc(sizeof(*start))
                              : NULL;
    if (start)
        *start = (struct start){routine, argument};
    return start;
}

static struct start begin(struct start *prepared)
{
    struct start start = *prepared;
    free(prepared);
    if (!pthread_setspecific(ending_key, &ending_key))
        mproof_sampler_begin_thread();
    return start;
}

static void *run_pthread(void *prepared)
{
    struct start start = begin(prepared);
    return ((void *(*)(void *))start.routine)(start.argument);
}

static int run_thrd(void *prepared)
{
    struct start start = begin(prepared);
    return ((thrd_start_t)start.routine)(start.argument);
}

/* Both kinds of creation return 0 for success. */
static int finish(int result, struct start *start)
{
    if (result)
        free(start);
    mproof_own_signal_keep();
    return result;
}

int mproof_sampler_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                                  void *(*routine)(void *), void *argument)
{
    struct start *start = prepare(routine, argument);
    return finish(next_pthread_create(thread, attributes, start ? run_pthread : routine,
                                      start ? start : argument),
                  start);
}

int mproof_sampler_thrd_create(thrd_t *thread, thrd_start_t routine, void *argument)
{
    struct start *start = prepare(routine, argument);
    return finish(next_thrd_create(thread, start ? run_thrd : routine, start ? start : argument),
                  start);
}

int mproof_sampler_sigaltstack(const stack_t *stack, stack_t *old)
{
    if (!next_sigaltstack)
        look_up();
    if (!stack || !caller_is_mpi || !mproof_sampler_suspend_thread())
        return next_sigaltstack(stack, old);
    int result = next_sigaltstack(stack, old);
    mproof_sampler_begin_thread();
    return result;
}
