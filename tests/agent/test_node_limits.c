/* Memory limits and energy meters, in a made-up /proc and /sys. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <ftw.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "agent/accounts/node.h"

static char root[32];

static int make_root(void **state)
{
    (void)state;
    snprintf(root, sizeof(root), "node-limits-XXXXXX");
    return !mkdtemp(root);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static int remove_root(void **state)
{
    (void)state;
    return nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void put(const char *name, const char *text)
{
    char path[256];
    snprintf(path, sizeof(path), "%s/%s", root, name);
    for (char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

static long limit_of_both(void)
{
    put("proc/meminfo", "MemTotal:  1000 kB\nMemFree: 1 kB\n");
    return lround(mproof_node_memory_limit(root, (pid_t[]){1, 2}, 2));
}

static void the_tightest_group_above_counts_once(void **state)
{
    (void)state;
    assert_int_equal(limit_of_both(), 1024000);
    put("proc/1/cgroup", "0::/job/step/task1\n");
    put("proc/2/cgroup", "0::/job/step/task2\n");
    put("sys/fs/cgroup/job/step/task1/memory.max", "max\n");
    put("sys/fs/cgroup/job/step/memory.max", "700000\n");
    put("sys/fs/cgroup/job/memory.max", "600000\n");
    assert_int_equal(limit_of_both(), 600000);
    put("sys/fs/cgroup/job/step/task1/memory.max", "200000\n");
    put("sys/fs/cgroup/job/step/task2/memory.max", "200000\n");
    assert_int_equal(limit_of_both(), 400000);
}

static void version_1_has_a_huge_number_for_no_limit(void **state)
{
    (void)state;
    put("proc/1/cgroup", "5:cpu,cpuacct:/\n4:memory:/hidden/by/container\n0::/\n");
    put("proc/2/cgroup", "4:memory:/hidden/by/container\n");
    put("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
    assert_int_equal(limit_of_both(), 1024000);
    put("sys/fs/cgroup/memory/memory.limit_in_bytes", "500000\n");
    assert_int_equal(limit_of_both(), 500000);
}

#define ZONE "sys/class/powercap/intel-rapl:"

/* The agent never closes its meter. */
static struct mproof_energy *volatile meters[2];

static void rapl_adds_packages_and_memory_across_a_wrap(void **state)
{
    (void)state;
    assert_null(mproof_energy_open(root));
    put(ZONE "0/name", "package-0\n");
    put(ZONE "0/max_energy_range_uj", "100000000\n");
    put(ZONE "0:0/name", "core\n");
    put(ZONE "0:0/energy_uj", "0\n");
    put(ZONE "0:1/name", "dram\n");
    put(ZONE "0:1/energy_uj", "0\n");
    assert_null(mproof_energy_open(root)); /* a part is not the whole */
    put(ZONE "0/energy_uj", "90000000\n");
    meters[0] = mproof_energy_open(root);
    put(ZONE "0/energy_uj", "20000000\n");
    put(ZONE "0:0/energy_uj", "25000000\n");
    put(ZONE "0:1/energy_uj", "4000000\n");
    assert_int_equal(lround(mproof_energy_read(meters[0])), 34);
    put(ZONE "0:1/energy_uj", "");
    assert_true(isnan(mproof_energy_read(meters[0])));
}

static void crays_meter_of_the_whole_node_comes_first(void **state)
{
    (void)state;
    put(ZONE "0/name", "package-0\n");
    put(ZONE "0/energy_uj", "1\n");
    put("sys/cray/pm_counters/energy", "1000 J 1700000000000000 us\n");
    meters[1] = mproof_energy_open(root);
    put("sys/cray/pm_counters/energy", "1250 J 1700000001000000 us\n");
    assert_int_equal(lround(mproof_energy_read(meters[1])), 250);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, make_root, remove_root)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_tightest_group_above_counts_once),
        TEST(version_1_has_a_huge_number_for_no_limit),
        TEST(rapl_adds_packages_and_memory_across_a_wrap),
        TEST(crays_meter_of_the_whole_node_comes_first),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
