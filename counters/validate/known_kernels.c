/* Sizes the roofs' kernels for use as known answers. */
#include "counters/validate/known_kernels.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "roofs/node_type.h"
#include "roofs/team.h"

enum {
    REPEATS = 20000,
    STREAMED_BYTES = 768 << 20, /* long enough for multiplexed controllers */
    SCALED_BYTES = 24 << 20,
};

static struct mproof_known_kernels list;

static struct mproof_known_kernel *add(const char *name, const char *place)
{
    struct mproof_known_kernel *known = &list.rows[list.count++];
    snprintf(known->name, sizeof(known->name), "%s%s", name, place);
    return known;
}

/* Some CPUs count an operation again each time that it is retried while it waits for memory. */
static void scale_and_shift(void *buffer, size_t bytes, uint64_t passes)
{
    static volatile double one = 1, zero = 0;
    double *values = buffer, scale = one, shift = zero;
    while (passes--)
        for (size_t i = 0; i < bytes / sizeof(double); i++)
            values[i] = values[i] * scale + shift;
}

static void add_arithmetic_in_memory(void *buffer)
{
    struct mproof_known_kernel *known = add("DP from memory", "");
    known->arithmetic.precision_bits = 64;
    known->stream = scale_and_shift;
    known->buffer = buffer;
    known->bytes = SCALED_BYTES;
    known->repeats = 1;
    known->flops = 2.0 * SCALED_BYTES / sizeof(double);
}

/*
 * Only loads and updates are used. Copies and triads have no known answer, because some CPUs skip
 * the read before a store.
 */
static void add_streams(void *buffer, size_t bytes, bool in_hbm)
{
    const struct mproof_stream_kernel *kernel;
    for (size_t i = 0; (kernel = mproof_stream_kernel(i)); i++) {
        if (strcmp(kernel->name, "load") != 0 && strcmp(kernel->name, "update") != 0)
            continue;
        struct mproof_known_kernel *known = add(kernel->name, in_hbm ? " in HBM" : "");
        known->repeats = (STREAMED_BYTES + bytes - 1) / bytes;
        double passed_bytes = (double)bytes * (double)known->repeats;
        known->stream = kernel->run;
        known->buffer = buffer;
        known->bytes = bytes;
        known->in_hbm = in_hbm;
        known->operand_bytes = kernel->operand_bytes * passed_bytes;
        known->read_bytes = kernel->read_bytes * passed_bytes;
        known->written_bytes = kernel->written_bytes * passed_bytes;
    }
}

static void *map(hwloc_topology_t topology, const struct mproof_team_member *member,
                 enum mproof_level level)
{
    return member->bytes[level] >= SCALED_BYTES ? mproof_team_member_map(topology, member, level)
                                                : NULL;
}

static void add_memory_work(hwloc_topology_t topology)
{
    hwloc_cpuset_t own = hwloc_bitmap_alloc();
    hwloc_bitmap_only(own, (unsigned)sched_getcpu());
    hwloc_cpuset_t candidates = mproof_team_candidates(topology, own);
    struct mproof_team_member *member =
        mproof_team_plan(topology, candidates, 1, mproof_memory_headroom_bytes(""));
    mproof_team_member_pin(member);
    void *buffer = map(topology, member, MPROOF_LEVEL_DRAM);
    if (buffer) {
        add_arithmetic_in_memory(buffer);
        add_streams(buffer, member->bytes[MPROOF_LEVEL_DRAM], false);
    }
    buffer = map(topology, member, MPROOF_LEVEL_HBM);
    if (buffer)
        add_streams(buffer, member->bytes[MPROOF_LEVEL_HBM], true);
    free(member);
    hwloc_bitmap_free(candidates);
    hwloc_bitmap_free(own);
}

const struct mproof_known_kernels *mproof_known_kernels(void)
{
    if (list.count)
        return &list;
    const struct mproof_flop_kernel *kernel;
    for (size_t i = 0; i < MPROOF_MOST_KNOWN_KERNELS / 2 && (kernel = mproof_flop_kernel(i)); i++) {
        struct mproof_known_kernel *known = add(kernel->name, "");
        known->arithmetic = *kernel;
        known->repeats = REPEATS;
        known->flops = (double)kernel->flops * REPEATS;
    }
    hwloc_topology_t topology;
    if (mproof_topology_load(&topology) == MPROOF_OK) {
        add_memory_work(topology);
        hwloc_topology_destroy(topology);
    }
    return &list;
}

void mproof_known_kernel_run(const struct mproof_known_kernel *known)
{
    if (known->stream)
        known->stream(known->buffer, known->bytes, known->repeats);
    else
        known->arithmetic.run(known->repeats);
}
