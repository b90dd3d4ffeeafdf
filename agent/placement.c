/* Lays the ranks' CPU masks over the node's topology. */
#include "agent/member.h"

#include <stdlib.h>

#include "common/memory.h"

/* A mask may miss the topology altogether when hwloc was given that of another machine. */
static hwloc_bitmap_t read_mask(hwloc_topology_t topology, const struct mproof_link *link)
{
    hwloc_bitmap_t cpus = hwloc_bitmap_alloc();
    hwloc_const_cpuset_t all = hwloc_topology_get_topology_cpuset(topology);
    for (int cpu = hwloc_bitmap_first(all); cpu >= 0; cpu = hwloc_bitmap_next(all, cpu))
        if (CPU_ISSET_S(cpu, sizeof(link->cpus), link->cpus))
            hwloc_bitmap_set(cpus, cpu);
    if (hwloc_bitmap_iszero(cpus))
        hwloc_bitmap_copy(cpus, all);
    return cpus;
}

static void find_caches(hwloc_topology_t topology, struct mproof_member *member, int level)
{
    static const hwloc_obj_type_t types[] = {HWLOC_OBJ_L1CACHE, HWLOC_OBJ_L2CACHE,
                                             HWLOC_OBJ_L3CACHE};
    struct mproof_node_facts *facts = &member->link->facts;
    uint64_t bytes = 0;
    uint32_t instances = 0;
    member->cache_cpus[level] = hwloc_bitmap_alloc();
    for (hwloc_obj_t cache = NULL; (cache = hwloc_get_next_obj_covering_cpuset_by_type(
                                        topology, member->cpus, types[level], cache));) {
        hwloc_bitmap_or(member->cache_cpus[level], member->cache_cpus[level], cache->cpuset);
        bytes += cache->attr->cache.size;
        instances++;
    }
    facts->cache_bytes[level] = instances ? bytes / instances : 0;
    facts->cache_instances[level] = instances;
    facts->cache_ranks[level] = 1;
}

void mproof_placement_add(hwloc_topology_t topology, struct mproof_members *members)
{
    struct mproof_member *newest = &members->rows[members->count - 1];
    newest->cpus = read_mask(topology, newest->link);
    for (int level = 0; level < MPROOF_CACHE_LEVELS; level++) {
        find_caches(topology, newest, level);
        for (struct mproof_member *other = members->rows; other < newest; other++)
            if (hwloc_bitmap_intersects(other->cpus, newest->cache_cpus[level])) {
                other->link->facts.cache_ranks[level]++;
                newest->link->facts.cache_ranks[level]++;
            }
    }
}

hwloc_bitmap_t mproof_placement_cpus(const struct mproof_members *members)
{
    hwloc_bitmap_t cpus = hwloc_bitmap_alloc();
    for (size_t i = 0; i < members->count; i++)
        hwloc_bitmap_or(cpus, cpus, members->rows[i].cpus);
    return cpus;
}

struct claim {
    hwloc_bitmap_t cores; /* by logical index */
    uint32_t wanted;
};

static hwloc_bitmap_t cores_of(hwloc_topology_t topology, hwloc_const_cpuset_t cpus)
{
    hwloc_bitmap_t cores = hwloc_bitmap_alloc();
    int depth = hwloc_get_type_or_below_depth(topology, HWLOC_OBJ_CORE);
    for (hwloc_obj_t core = NULL;
         (core = hwloc_get_next_obj_covering_cpuset_by_depth(topology, cpus, depth, core));)
        hwloc_bitmap_set(cores, core->logical_index);
    return cores;
}

static int narrowest_first(const void *a, const void *b)
{
    return hwloc_bitmap_weight(((const struct claim *)a)->cores) -
           hwloc_bitmap_weight(((const struct claim *)b)->cores);
}

/* Adds up to `wanted` more of the cores to `taken`, and says how many it found. */
static uint32_t take(hwloc_bitmap_t taken, hwloc_const_bitmap_t cores, uint32_t wanted)
{
    uint32_t found = 0;
    for (int core = hwloc_bitmap_first(cores); core >= 0 && found < wanted;
         core = hwloc_bitmap_next(cores, core))
        if (!hwloc_bitmap_isset(taken, core)) {
            hwloc_bitmap_set(taken, core);
            found++;
        }
    return found;
}

/* As the scheduler would: the ranks with least choice go first, and one left with none shares. */
void mproof_placement_count_cores(hwloc_topology_t topology, const struct mproof_member *members,
                                  struct mproof_profile *part)
{
    size_t count = part->ranks.count;
    struct claim *claims = mproof_allocate(count, sizeof(*claims));
    for (size_t i = 0; i < count; i++) {
        uint32_t *cores = &part->ranks.rows[i].cores;
        claims[i].cores = cores_of(topology, members[i].cpus);
        uint32_t allowed = (uint32_t)hwloc_bitmap_weight(claims[i].cores);
        claims[i].wanted = *cores = *cores < allowed ? *cores : allowed;
    }
    qsort(claims, count, sizeof(*claims), narrowest_first);

    hwloc_bitmap_t used = hwloc_bitmap_alloc(), shared = hwloc_bitmap_alloc();
    struct mproof_node_row *node = part->nodes.rows;
    for (size_t i = 0; i < count; i++)
        if (!take(used, claims[i].cores, 1))
            node->shared_cores += take(shared, claims[i].cores, 1);
    for (size_t i = 0; i < count; i++) {
        take(used, claims[i].cores, claims[i].wanted - 1);
        hwloc_bitmap_free(claims[i].cores);
    }
    node->cores_used = (uint32_t)hwloc_bitmap_weight(used);
    hwloc_bitmap_free(used);
    hwloc_bitmap_free(shared);
    free(claims);
}
