/* Node types, teams and memory limits, on machines that hwloc makes up. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

#include "common/memory.h"
#include "roofs/node_type.h"
#include "roofs/team.h"

#define TWO_SOCKETS                                                                          \
    "pack:2 [numa(memory=64GiB)] l3:2(size=32MiB) l2:4(size=1MiB) l1d:1(size=32KiB) core:1 " \
    "pu:2"
#define PLENTY (UINT64_C(1) << 40)

static hwloc_topology_t machine(const char *description)
{
    hwloc_topology_t topology;
    setenv("HWLOC_SYNTHETIC", description, 1);
    assert_int_equal(mproof_topology_load(&topology), MPROOF_OK);
    return topology;
}

static struct mproof_team_member *plan(hwloc_topology_t topology, const char *cpu_list,
                                       uint32_t size, uint64_t headroom)
{
    hwloc_cpuset_t cpus = hwloc_bitmap_alloc();
    hwloc_bitmap_list_sscanf(cpus, cpu_list);
    hwloc_cpuset_t candidates = mproof_team_candidates(topology, cpus);
    struct mproof_team_member *members = mproof_team_plan(topology, candidates, size, headroom);
    hwloc_bitmap_free(candidates);
    hwloc_bitmap_free(cpus);
    return members;
}

static void a_team_takes_sockets_then_caches_then_cores(void **state)
{
    (void)state;
    hwloc_topology_t topology = machine(TWO_SOCKETS);
    struct mproof_team_member *members = plan(topology, "0-31", 6, PLENTY);
    const unsigned expected[] = {0, 16, 8, 24, 2, 18};
    for (size_t i = 0; i < 6; i++) {
        assert_int_equal(members[i].cpu->os_index, expected[i]);
        assert_int_equal(members[i].memory[MPROOF_LEVEL_DRAM]->os_index, expected[i] / 16);
    }
    free(members);

    members = plan(topology, "3-5", 2, PLENTY);
    assert_int_equal(members[0].cpu->os_index, 3);
    assert_int_equal(members[1].cpu->os_index, 4);
    free(members);
    hwloc_topology_destroy(topology);
}

static void working_sets_lie_between_the_caches(void **state)
{
    (void)state;
    hwloc_topology_t topology = machine(TWO_SOCKETS);
    for (uint32_t size = 1; size <= 16; size *= 2) {
        struct mproof_team_member *members = plan(topology, "0-31", size, PLENTY);
        size_t l3_share = (32 << 20) / ((size + 3) / 4);
        assert_in_range(members->bytes[MPROOF_LEVEL_L1], 8 << 10, 24 << 10);
        assert_in_range(members->bytes[MPROOF_LEVEL_L2], 128 << 10, 512 << 10);
        assert_in_range(members->bytes[MPROOF_LEVEL_L3], 4 << 20, l3_share * 3 / 4);
        assert_in_range(members->bytes[MPROOF_LEVEL_DRAM], 10 * l3_share, 16 * l3_share);
        assert_int_equal(members->bytes[MPROOF_LEVEL_HBM], 0);
        free(members);
    }
    hwloc_topology_destroy(topology);
}

static void a_tight_limit_shrinks_the_dram_set_or_drops_it(void **state)
{
    (void)state;
    hwloc_topology_t topology = machine(TWO_SOCKETS);
    struct mproof_team_member *members = plan(topology, "0", 1, 600 << 20);
    assert_in_range(members->bytes[MPROOF_LEVEL_DRAM], 128 << 20, 200 << 20);
    free(members);
    members = plan(topology, "0", 1, 100 << 20);
    assert_int_equal(members->bytes[MPROOF_LEVEL_DRAM], 0);
    free(members);
    hwloc_topology_destroy(topology);
}

static void hbm_is_told_from_dram(void **state)
{
    (void)state;
    hwloc_topology_t topology =
        machine("pack:1 [numa(memory=16GiB)] [numa(memory=64GiB)] l2:4(size=1MiB) core:1 pu:1");
    hwloc_obj_t hbm = hwloc_get_obj_by_type(topology, HWLOC_OBJ_NUMANODE, 0);
    hbm->subtype = strdup("HBM");
    struct mproof_team_member *members = plan(topology, "0-3", 4, PLENTY);
    assert_ptr_equal(members[3].memory[MPROOF_LEVEL_HBM], hbm);
    assert_ptr_equal(members[3].memory[MPROOF_LEVEL_DRAM], hbm->next_sibling);
    assert_true(members[3].bytes[MPROOF_LEVEL_HBM] > 12 << 20);
    /* This machine has no such memory, and what it gives instead is not measured as HBM. */
    members[3].bytes[MPROOF_LEVEL_HBM] = 1 << 20;
    assert_null(mproof_team_member_map(topology, &members[3], MPROOF_LEVEL_HBM));
    assert_int_equal(members[3].bytes[MPROOF_LEVEL_L3], 0);
    free(members);
    hwloc_topology_destroy(topology);
}

static struct mproof_node_type type_of(const char *description, const char *cpu)
{
    hwloc_topology_t topology = machine(description);
    hwloc_obj_add_info(hwloc_get_root_obj(topology), "CPUModel", cpu);
    struct mproof_node_type type = mproof_node_type_of(topology);
    hwloc_topology_destroy(topology);
    assert_true(mproof_is_node_type_name(type.name));
    return type;
}

static void like_nodes_share_a_type_and_others_do_not(void **state)
{
    (void)state;
    const char *xeon = "Intel(R) Xeon(R) Gold 6148 CPU @ 2.40GHz";
    struct mproof_node_type type = type_of("[numa(memory=187GiB)] core:4 pu:2", xeon);
    assert_memory_equal(type.name, "intel-xeon-gold-6148-4c-", 24);
    assert_int_equal(type.cores, 4);
    assert_string_equal(type.name, type_of("[numa(memory=188GiB)] core:4 pu:2", xeon).name);
    assert_string_not_equal(type.name, type_of("[numa(memory=376GiB)] core:4 pu:2", xeon).name);
    assert_string_not_equal(type.name, type_of("[numa(memory=187GiB)] core:4 pu:1", xeon).name);
    assert_memory_equal(type_of("pu:3", "../../\xff x").name, "x-3c-", 5);
}

static void shell(const char *root, const char *script)
{
    char *command = mproof_format("cd %s && %s", root, script);
    assert_int_equal(system(command), 0);
    free(command);
}

static void headroom_is_the_tightest_limit(void **state)
{
    (void)state;
    char root[] = "/tmp/mproof-test-XXXXXX";
    assert_non_null(mkdtemp(root));
    shell(root, "mkdir -p proc/self sys/fs/cgroup/job/task sys/fs/cgroup/memory/old &&"
                "printf 'MemTotal: 99 kB\\nMemAvailable:   50 kB\\n' >proc/meminfo");
    assert_int_equal(mproof_memory_headroom_bytes(root), 50 * 1024);
    shell(root, "echo 0::/job/task >proc/self/cgroup && cd sys/fs/cgroup &&"
                "echo max >job/task/memory.max && echo 9000 >job/memory.max");
    assert_int_equal(mproof_memory_headroom_bytes(root), 9000);
    shell(root, "printf 'anon_thp 1\\nanon 5000\\nfile 3000\\nshmem 1000\\n' "
                ">sys/fs/cgroup/job/memory.stat");
    assert_int_equal(mproof_memory_headroom_bytes(root), 3000);
    shell(root, "echo 4:memory:/old >>proc/self/cgroup &&"
                "echo 700 >sys/fs/cgroup/memory/old/memory.limit_in_bytes");
    assert_int_equal(mproof_memory_headroom_bytes(root), 700);
    shell(root, "printf 'rss 1\\ntotal_rss 800\\n' >sys/fs/cgroup/memory/old/memory.stat");
    assert_int_equal(mproof_memory_headroom_bytes(root), 0);
    shell(root, "rm -r \"$PWD\"");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_team_takes_sockets_then_caches_then_cores),
        cmocka_unit_test(working_sets_lie_between_the_caches),
        cmocka_unit_test(a_tight_limit_shrinks_the_dram_set_or_drops_it),
        cmocka_unit_test(hbm_is_told_from_dram),
        cmocka_unit_test(like_nodes_share_a_type_and_others_do_not),
        cmocka_unit_test(headroom_is_the_tightest_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
