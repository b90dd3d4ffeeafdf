/* Loads PAPI into a link namespace of its own, and has it open events. */
#include "counters/library.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <papi.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

/*
 * PAPI_multiplex_init and PAPI_shutdown are left out on purpose: both stop the process's profiling
 * timer, and the second also discards the application's SIGPROF handler.
 */
#define PAPI_CALLS(X)            \
    X(library_init)              \
    X(get_component_index)       \
    X(create_eventset)           \
    X(assign_eventset_component) \
    X(set_opt)                   \
    X(set_multiplex)             \
    X(attach)                    \
    X(add_named_event)           \
    X(cleanup_eventset)          \
    X(destroy_eventset)

#define MEMBER(call) __typeof__(PAPI_##call) *call;
struct mproof_papi {
    void *handle;
    PAPI_CALLS(MEMBER)
};

struct mproof_papi *mproof_papi_load(const char *path)
{
    struct mproof_papi *papi = calloc(1, sizeof(*papi));
    if (!papi)
        return NULL;
    papi->handle = dlmopen(LM_ID_NEWLM, path, RTLD_LAZY);
    bool whole = papi->handle != NULL;
#define FIND(call) whole = whole && (papi->call = dlsym(papi->handle, "PAPI_" #call));
    PAPI_CALLS(FIND)
    if (whole && papi->library_init(PAPI_VER_CURRENT) == PAPI_VER_CURRENT)
        return papi;
    mproof_papi_unload(papi);
    dlerror(); /* or the application would find our error there */
    return NULL;
}

void mproof_papi_unload(struct mproof_papi *papi)
{
    if (papi && papi->handle)
        dlclose(papi->handle);
    free(papi);
}

/*
 * A multiplexed set is one that PAPI does not pin, so it gives way to the application's own
 * events, and whose descriptor tells the running time. The kernel rotates only what does not fit.
 */
static bool follow_thread(struct mproof_papi *papi, int set, pid_t thread)
{
    PAPI_option_t inherit = {.inherit = {.eventset = set, .inherit = PAPI_INHERIT_ALL}};
    return papi->assign_eventset_component(set, papi->get_component_index("perf_event")) ==
               PAPI_OK &&
           papi->set_opt(PAPI_INHERIT, &inherit) == PAPI_OK &&
           papi->set_multiplex(set) == PAPI_OK && papi->attach(set, thread) == PAPI_OK;
}

static int lowest_free_descriptor(void)
{
    int descriptor = eventfd(0, EFD_CLOEXEC);
    if (descriptor >= 0)
        close(descriptor);
    return descriptor;
}

int mproof_papi_open(struct mproof_papi *papi, const char *name, pid_t thread)
{
    int set = PAPI_NULL, copy = -1;
    if (papi->create_eventset(&set) != PAPI_OK)
        return -1;
    bool ready = thread < 0 || follow_thread(papi, set, thread);
    int original = lowest_free_descriptor();
    if (ready && papi->add_named_event(set, name) == PAPI_OK)
        copy = fcntl(original, F_DUPFD_CLOEXEC, 0);
    papi->cleanup_eventset(set);
    papi->destroy_eventset(&set);

    /* A descriptor that PAPI did not close was not PAPI's: another thread took the number first. */
    if (copy >= 0 && fcntl(original, F_GETFD) >= 0) {
        close(copy);
        return -1;
    }
    return copy;
}
