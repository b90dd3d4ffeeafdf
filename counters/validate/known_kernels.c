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
    SMALL_BYTES = 24 << 20,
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

static void add_arithmetic_in_memory(void *buffer, bool flushes)
{
    struct mproof_known_kernel *known = add("DP from memory", "");
    known->arithmetic.precision_bits = 64;
    known->stream = scale_and_shift;
    known->buffer = buffer;
    known->bytes = SMALL_BYTES;
    known->repeats = 1;
    known->flushes = flushes;
    known->flops = 2.0 * SMALL_BYTES / sizeof(double);
}

/*
 * Only loads and updates are used. Copies and triads have no known answer, because some CPUs skip
 * the read before a store.
 */
static void add_streams(void *buffer, size_t bytes, bool in_hbm, bool flushes)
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
        known->flushes = flushes;
        known->operand_bytes = kernel->operand_bytes * passed_bytes;
        known->read_bytes = kernel->read_bytes * passed_bytes;
        known->written_bytes = kernel->written_bytes * passed_bytes;
    }
}

/*
 * A buffer far larger than the caches is the surer check, as it is how programs come to use memory.
 * That takes gigabytes on some CPUs. Where the job has no such room, a small one is flushed
 * instead.
 */
static void add_level(hwloc_topology_t topology, struct mproof_team_member *member,
                      enum mproof_level level, uint64_t headroom_bytes)
{
    bool flushes = member->bytes[level] < SMALL_BYTES;
    if (flushes)
        member->bytes[level] = SMALL_BYTES;
    void *buffer = headroom_bytes >= (uint64_t)3 * SMALL_BYTES
                       ? mproof_team_member_map(topology, member, level)
                       : NULL;
    if (!buffer || (flushes && !mproof_flush_from_caches(buffer, SMALL_BYTES))) {
        list.lacks_room = true;
        return;
    }
    if (level == MPROOF_LEVEL_DRAM)
        add_arithmetic_in_memory(buffer, flushes);
    add_streams(buffer, member->bytes[level], level == MPROOF_LEVEL_HBM, flushes);
}

static void add_memory_work(hwloc_topology_t topology)
{
    hwloc_cpuset_t own = hwloc_bitmap_alloc();
    hwloc_bitmap_only(own, (unsigned)sched_getcpu());
    hwloc_cpuset_t candidates = mproof_team_candidates(topology, own);
    uint64_t headroom_bytes = mproof_memory_headroom_bytes("");
    struct mproof_team_member *member = mproof_team_plan(topology, candidates, 1, headroom_bytes);
    mproof_team_member_pin(member);
    list.has_hbm = member->memory[MPROOF_LEVEL_HBM];
    add_level(topology, member, MPROOF_LEVEL_DRAM, headroom_bytes);
    if (list.has_hbm)
        add_level(topology, member, MPROOF_LEVEL_HBM, headroom_bytes);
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
    if (!known->stream) {
        known->arithmetic.run(known->repeats);
        return;
    }
    for (uint64_t pass = 0; pass < known->repeats; pass++) {
        known->stream(known->buffer, known->bytes, 1);
        if (known->flushes)
            mproof_flush_from_caches(known->buffer, known->bytes);
    }
}
