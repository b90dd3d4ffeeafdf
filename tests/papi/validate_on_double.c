/* Linked into a copy of mproof-validate: it tells the double of known work instead of doing it. */
#include <stdlib.h>
#include <sys/mman.h>

#include "counters/validate/known_kernels.h"
#include "roofs/team.h"
#include "tests/papi/double.h"

const struct mproof_flop_kernel *
real_flop_kernel(size_t index) __asm__("__real_mproof_flop_kernel");
const struct mproof_flop_kernel *
narrow_flop_kernel(size_t index) __asm__("__wrap_mproof_flop_kernel");
char *pretend_to_map(hwloc_topology_t topology, const struct mproof_team_member *member,
                     enum mproof_level level) __asm__("__wrap_mproof_team_member_map");
void pretend_to_run(const struct mproof_known_kernel *known) __asm__(
    "__wrap_mproof_known_kernel_run");

/* The CPU that is played may lack the wider vectors of the one that plays it. */
const struct mproof_flop_kernel *narrow_flop_kernel(size_t index)
{
    const char *widest = getenv("DOUBLE_VECTOR_BITS");
    const struct mproof_flop_kernel *kernel;
    for (size_t i = 0; (kernel = real_flop_kernel(i)); i++)
        if ((!widest || kernel->vector_bits <= strtoul(widest, NULL, 10)) && !index--)
            break;
    return kernel;
}

char *pretend_to_map(hwloc_topology_t topology, const struct mproof_team_member *member,
                     enum mproof_level level)
{
    (void)topology;
    return mmap(NULL, member->bytes[level], PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

void pretend_to_run(const struct mproof_known_kernel *known)
{
    struct work work = {0};
    const struct mproof_flop_kernel *kernel = &known->arithmetic;
    unsigned bits = kernel->vector_bits, lanes = bits ? bits / kernel->precision_bits : 1;
    int width = bits ? __builtin_ctz(bits / 64) : 0;
    work.amounts[FLOPS_BY_CLASS + 4 * (kernel->precision_bits == 32) + width] = known->flops;
    work.amounts[bits ? PACKED_OPERATIONS : SCALAR_OPERATIONS] =
        known->flops / lanes / (1 + kernel->fused);
    /* Memory sees nothing of a buffer that stays in the cache. */
    const char *cache_bytes = getenv("DOUBLE_CACHE_BYTES");
    if (!known->flops && !known->flushes && cache_bytes &&
        known->bytes <= strtoul(cache_bytes, NULL, 10))
        return;
    work.amounts[BYTES_UPDATED] = known->in_hbm ? 0 : known->written_bytes;
    work.amounts[known->in_hbm ? FAST_BYTES_READ : BYTES_READ] =
        known->flops ? (double)known->bytes : known->read_bytes;
    work.amounts[known->in_hbm ? FAST_BYTES_WRITTEN : BYTES_WRITTEN] = known->written_bytes;
    tell_double(DOUBLE_WORK, &work);
}
