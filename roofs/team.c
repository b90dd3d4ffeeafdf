/* Places a team on the topology and gives it its working sets. */
#include "roofs/team.h"

#include <sched.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "common/memory.h"
#include "roofs/kernels.h"

enum {
    BEYOND_CACHE_FACTOR = 12,      /* adaptive caches keep a part of even a far larger set */
    LEAST_MEMORY_BYTES = 384 << 20 /* for the team: a cache may be larger than it is said to be */
};

hwloc_cpuset_t mproof_team_candidates(hwloc_topology_t topology, hwloc_const_cpuset_t cpus)
{
    hwloc_const_cpuset_t known = hwloc_topology_get_topology_cpuset(topology);
    hwloc_cpuset_t candidates = hwloc_bitmap_alloc();
    hwloc_bitmap_and(candidates, cpus, known);
    hwloc_bitmap_singlify_per_core(topology, candidates, 0);
    if (hwloc_bitmap_iszero(candidates)) /* hwloc was given another machine's topology */
        hwloc_bitmap_only(candidates, hwloc_bitmap_first(known));
    return candidates;
}

static int weight_within(hwloc_obj_t object, hwloc_const_cpuset_t cpus)
{
    hwloc_cpuset_t both = hwloc_bitmap_alloc();
    hwloc_bitmap_and(both, object->cpuset, cpus);
    int weight = hwloc_bitmap_weight(both);
    hwloc_bitmap_free(both);
    return weight;
}

/* Descends into whichever package, cache or group has the fewest members so far. */
static hwloc_obj_t loneliest_cpu(hwloc_obj_t object, hwloc_const_cpuset_t candidates,
                                 hwloc_const_cpuset_t taken)
{
    hwloc_obj_t best = NULL;
    int fewest = 0;
    for (hwloc_obj_t child = object->first_child; child; child = child->next_sibling) {
        int members = weight_within(child, taken);
        if (members < weight_within(child, candidates) && (!best || members < fewest)) {
            best = child;
            fewest = members;
        }
    }
    return best ? loneliest_cpu(best, candidates, taken) : object;
}

static bool is_high_bandwidth(hwloc_obj_t node)
{
    return node->subtype && (!strcmp(node->subtype, "HBM") || !strcmp(node->subtype, "MCDRAM"));
}

static hwloc_obj_t nearest_memory(hwloc_obj_t cpu, bool high_bandwidth)
{
    for (hwloc_obj_t object = cpu; object; object = object->parent)
        for (hwloc_obj_t node = object->memory_first_child; node; node = node->next_sibling) {
            bool ordinary = !node->subtype || !strcmp(node->subtype, "DRAM");
            if (node->attr->numanode.local_memory &&
                (high_bandwidth ? is_high_bandwidth(node) : ordinary))
                return node;
        }
    return NULL;
}

/* Returns how much the caches hold for this member. */
static size_t plan_caches(hwloc_topology_t topology, hwloc_const_cpuset_t team,
                          struct mproof_team_member *member)
{
    static const hwloc_obj_type_t types[] = {HWLOC_OBJ_L1CACHE, HWLOC_OBJ_L2CACHE,
                                             HWLOC_OBJ_L3CACHE};
    size_t inner = 0;
    for (int level = MPROOF_LEVEL_L1; level <= MPROOF_LEVEL_L3; level++) {
        hwloc_obj_t cache = hwloc_get_ancestor_obj_by_type(topology, types[level], member->cpu);
        if (!cache || !cache->attr->cache.size)
            continue;
        /* Well beyond the inner caches, and well within this one, which others may be using. */
        size_t share = cache->attr->cache.size / weight_within(cache, team);
        size_t bytes = inner ? MIN(5 * inner, inner + share / 2) : share * 3 / 4;
        member->bytes[level] = bytes - bytes % MPROOF_STREAM_GRAIN;
        inner += share;
    }
    return inner;
}

static size_t beyond_cache(size_t cached_bytes, uint32_t team_size, uint64_t room_bytes)
{
    size_t bytes = MAX(BEYOND_CACHE_FACTOR * cached_bytes, LEAST_MEMORY_BYTES / team_size);
    bytes = roundup(bytes, MPROOF_SLICE_BYTES);
    bytes = MIN(bytes, room_bytes - room_bytes % MPROOF_SLICE_BYTES);
    return bytes >= 4 * cached_bytes ? bytes : 0;
}

struct mproof_team_member *mproof_team_plan(hwloc_topology_t topology,
                                            hwloc_const_cpuset_t candidates, uint32_t size,
                                            uint64_t headroom_bytes)
{
    struct mproof_team_member *members = mproof_allocate(size, sizeof(*members));
    hwloc_cpuset_t team = hwloc_bitmap_alloc();
    for (uint32_t i = 0; i < size; i++) {
        members[i].cpu = loneliest_cpu(hwloc_get_root_obj(topology), candidates, team);
        hwloc_bitmap_set(team, members[i].cpu->os_index);
    }

    for (struct mproof_team_member *member = members; member < members + size; member++) {
        size_t cached = plan_caches(topology, team, member);
        hwloc_obj_t hbm = nearest_memory(member->cpu, true);
        uint64_t room = headroom_bytes / (hbm ? 6 : 3) / size;
        member->memory[MPROOF_LEVEL_DRAM] = nearest_memory(member->cpu, false);
        member->bytes[MPROOF_LEVEL_DRAM] = beyond_cache(cached, size, room);
        member->memory[MPROOF_LEVEL_HBM] = hbm;
        if (hbm) {
            uint64_t share = hbm->attr->numanode.local_memory / 2 / weight_within(hbm, team);
            member->bytes[MPROOF_LEVEL_HBM] = beyond_cache(cached, size, MIN(room, share));
        }
    }
    hwloc_bitmap_free(team);
    return members;
}

/* Not through hwloc, which only pretends to bind when a variable gave it a topology. */
bool mproof_team_member_pin(const struct mproof_team_member *member)
{
    unsigned cpu = member->cpu->os_index;
    size_t bytes = CPU_ALLOC_SIZE(cpu + 1);
    cpu_set_t *set = mproof_allocate(1, bytes);
    CPU_SET_S(cpu, bytes, set);
    bool pinned = sched_setaffinity(0, bytes, set) == 0;
    free(set);
    return pinned;
}

static bool lies_on(hwloc_topology_t topology, const char *buffer, size_t bytes, hwloc_obj_t node)
{
    hwloc_nodeset_t found = hwloc_bitmap_alloc();
    bool lies =
        hwloc_get_area_memlocation(topology, buffer, bytes, found, HWLOC_MEMBIND_BYNODESET) == 0 &&
        hwloc_bitmap_isequal(found, node->nodeset);
    hwloc_bitmap_free(found);
    return lies;
}

char *mproof_team_member_map(hwloc_topology_t topology, const struct mproof_team_member *member,
                             enum mproof_level level)
{
    size_t bytes = member->bytes[level];
    char *buffer = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (buffer == MAP_FAILED)
        return NULL;
    madvise(buffer, bytes, MADV_HUGEPAGE);

    /* Only a preference, as a strict binding to a full node would have a process killed. */
    hwloc_obj_t node = member->memory[level];
    if (node)
        hwloc_set_area_membind(topology, buffer, bytes, node->nodeset, HWLOC_MEMBIND_BIND,
                               HWLOC_MEMBIND_BYNODESET);
    memset(buffer, 1, bytes); /* some CPUs skip writing back lines of zeros */
    /*
     * If the binding is refused the pages land in DRAM, whose rate must not be reported as HBM's.
     */
    if (node && level == MPROOF_LEVEL_HBM && !lies_on(topology, buffer, bytes, node)) {
        munmap(buffer, bytes);
        return NULL;
    }
    return buffer;
}
