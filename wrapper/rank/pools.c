/* Goes by the names of libraries, since Python loads them privately and wheels rename symbols. */
#include "wrapper/rank/overlap.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

/* How long each spins by default, plus 20 ms for work earlier in the same sampling interval. */
static const struct {
    char name[12];
    int spin_ms;
} pools[] = {{"libgomp", 40}, {"libomp", 240}, {"libiomp", 240}, {"openblas", 160}, {"libtbb", 30}};

static int (*omp_in_parallel)(void);
static bool may_spin_for_good;

void mproof_pools_start(void)
{
    if (!(omp_in_parallel = dlsym(RTLD_DEFAULT, "omp_in_parallel")))
        dlerror();
    const char *policy = getenv("OMP_WAIT_POLICY");
    may_spin_for_good = (policy && strcasestr(policy, "active")) || getenv("GOMP_SPINCOUNT") ||
                        getenv("KMP_BLOCKTIME") || getenv("KMP_LIBRARY");
}

static int spins_longer(struct dl_phdr_info *object, size_t size, void *ms)
{
    (void)size;
    for (size_t i = 0; i < sizeof pools / sizeof *pools; i++)
        if ((may_spin_for_good || pools[i].spin_ms > *(int64_t *)ms) &&
            strstr(object->dlpi_name, pools[i].name))
            return 1;
    return 0;
}

bool mproof_pools_explain(int64_t cpu_ns, int64_t other_threads)
{
    if (other_threads <= 0)
        return false;
    int64_t ms = cpu_ns / other_threads / 1000000;
    return dl_iterate_phdr(spins_longer, &ms) && !(omp_in_parallel && omp_in_parallel());
}
