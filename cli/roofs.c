/* mproof roofs: measures this node's ceilings. */
#include <sched.h>
#include <stdio.h>
#include <string.h>

#include "cli/command.h"
#include "common/text.h"
#include "roofs/machine.h"

static void print_table(const struct mproof_roofs *roofs, uint32_t cores, const char *cpu)
{
    char *name = mproof_text_printable(cpu);
    printf("Node type %s (%s), %u core%s\n\n", roofs->type, name, cores, cores == 1 ? "" : "s");
    free(name);
    printf("%-16s %10s %10s %-8s %7s\n", "Roof", "One core", "All cores", "", "Spread");

    bool disturbed = false;
    struct mproof_roofs all = mproof_roofs_at(roofs, cores);
    for (const struct mproof_roof *roof = all.rows; roof < all.rows + all.count; roof++) {
        printf("%-16s %10.1f %10.1f %-8s %7s%s\n", roof->name,
               mproof_roofs_rate(roofs, roof->name, 1), roof->rate,
               roof->kind == MPROOF_ROOF_COMPUTE ? "GFLOP/s" : "GB/s",
               mproof_percent(roof->spread).text,
               roof->origin == MPROOF_ROOF_DISTURBED ? "  disturbed" : "");
        disturbed |= roof->origin == MPROOF_ROOF_DISTURBED;
    }
    mproof_roofs_free(&all);
    if (disturbed)
        puts("\nOther work was running, so disturbed roofs may be too low. The next job measures "
             "them again.");
}

static void print_json(const struct mproof_roofs *roofs, uint32_t cores)
{
    json_t *json = mproof_roofs_to_json(roofs, cores);
    json_dumpf(json, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(6));
    putchar('\n');
    json_decref(json);
}

/* Not through hwloc, which knows no bindings when it was given a topology. */
static hwloc_cpuset_t own_cpus(void)
{
    cpu_set_t mask[16] = {0};
    sched_getaffinity(0, sizeof(mask), mask);
    hwloc_cpuset_t cpus = hwloc_bitmap_alloc();
    hwloc_bitmap_from_ulongs(cpus, sizeof(mask) / (sizeof(unsigned long)), (unsigned long *)mask);
    return cpus;
}

static mproof_status run(const struct mproof_arguments *arguments)
{
    hwloc_topology_t topology;
    mproof_status status = mproof_topology_load(&topology);
    if (status != MPROOF_OK)
        return status;

    hwloc_cpuset_t cpus = own_cpus();
    struct mproof_roofs roofs;
    status = mproof_roofs_measure(topology, cpus, &roofs);
    if (status == MPROOF_OK) {
        uint32_t cores = mproof_roofs_most_cores(&roofs);
        struct mproof_node_type type = mproof_node_type_of(topology);
        memcpy(roofs.caches, type.caches, sizeof(roofs.caches));
        if (mproof_argument(arguments, "json"))
            print_json(&roofs, cores);
        else
            print_table(&roofs, cores, type.cpu);
        mproof_roofs_free(&roofs);
    }
    hwloc_bitmap_free(cpus);
    hwloc_topology_destroy(topology);
    return status;
}

const struct mproof_command mproof_roofs_command = {
    .name = "roofs",
    .operands = "",
    .summary = "measure this node's bandwidths and peak FLOP rates",
    .description =
        "Measures every roof on the cores that this command may use, with one pinned thread on "
        "each, and stores them in the cache that later jobs on this node type read. It takes a few "
        "seconds and wants an idle node.\n"
        "The JSON is a roofs file: edit it, and name it in MPROOF_ROOFS or mproof merge --roofs.",
    .example = "mproof roofs\n"
               "srun --exclusive -N 1 mproof roofs --json > compute-node.json",
    .options =
        (const struct mproof_option[]){
            {"json", .help = "Print a roofs file, with each roof's curve over core counts."},
            {0},
        },
    .run = run,
};
