/* Reading rates off curves. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

#include "roofs/measure.h"

static struct mproof_roof point(const char *name, uint32_t cores, double rate, uint32_t origin)
{
    struct mproof_roof roof = {.cores = cores, .rate = rate, .origin = origin};
    roof.kind = *name == 'P' ? MPROOF_ROOF_COMPUTE : MPROOF_ROOF_BANDWIDTH;
    snprintf(roof.name, sizeof(roof.name), "%s", name);
    return roof;
}

static void add(struct mproof_roofs *roofs, const char *name, uint32_t cores, double rate)
{
    struct mproof_roof roof = point(name, cores, rate, MPROOF_ROOF_MEASURED);
    mproof_roofs_add(roofs, &roof);
}

static void expect_rate(const struct mproof_roofs *roofs, const char *name, uint32_t cores,
                        double rate)
{
    assert_true(fabs(mproof_roofs_rate(roofs, name, cores) - rate) < 1e-9);
}

static void a_curve_is_read_between_its_points_in_any_order(void **state)
{
    (void)state;
    struct mproof_roofs roofs = {0};
    add(&roofs, "DRAM", 8, 100);
    add(&roofs, "L3", 6, 999);
    add(&roofs, "DRAM", 1, 20);
    add(&roofs, "DRAM", 4, 80);
    expect_rate(&roofs, "DRAM", 1, 20);
    expect_rate(&roofs, "DRAM", 2, 40);
    expect_rate(&roofs, "dram", 6, 90);
    expect_rate(&roofs, "DRAM", 8, 100);
    expect_rate(&roofs, "DRAM", 16, 200);
    assert_true(isnan(mproof_roofs_rate(&roofs, "HBM", 1)));
    mproof_roofs_free(&roofs);
}

static void one_point_scales_only_what_each_core_owns(void **state)
{
    (void)state;
    struct mproof_roofs roofs = {0};
    add(&roofs, "Peak", 8, 800);
    add(&roofs, "L2", 8, 80);
    add(&roofs, "DRAM", 8, 50);
    add(&roofs, "PCIe peak", 0, 7);
    expect_rate(&roofs, "Peak", 2, 200);
    expect_rate(&roofs, "L2", 2, 20);
    expect_rate(&roofs, "DRAM", 2, 50);
    expect_rate(&roofs, "PCIe peak", 64, 7);
    mproof_roofs_free(&roofs);
}

static void a_disturbed_point_never_displaces_a_good_one(void **state)
{
    (void)state;
    const struct {
        double rate;
        uint32_t origin;
        double kept;
    } steps[] = {{30, MPROOF_ROOF_DISTURBED, 30}, {20, MPROOF_ROOF_DISTURBED, 30},
                 {35, MPROOF_ROOF_DISTURBED, 35}, {50, MPROOF_ROOF_MEASURED, 50},
                 {40, MPROOF_ROOF_DISTURBED, 50}, {48, MPROOF_ROOF_MEASURED, 48}};
    struct mproof_roofs roofs = {0};
    for (size_t i = 0; i < sizeof(steps) / sizeof(*steps); i++) {
        struct mproof_roof next = point("DRAM", 2, steps[i].rate, steps[i].origin);
        mproof_roofs_improve(&roofs, &next);
        expect_rate(&roofs, "DRAM", 2, steps[i].kept);
    }
    assert_int_equal(roofs.count, 1);
    mproof_roofs_free(&roofs);
}

static void dips_in_a_curve_are_filled(void **state)
{
    (void)state;
    struct mproof_roofs roofs = {0};
    add(&roofs, "DRAM", 1, 10);
    add(&roofs, "DRAM", 2, 60);
    add(&roofs, "DRAM", 4, 80);
    add(&roofs, "DRAM", 8, 70);
    add(&roofs, "L3", 1, 999);
    mproof_roofs_fill_dips(&roofs);
    expect_rate(&roofs, "DRAM", 1, 30);
    expect_rate(&roofs, "DRAM", 2, 60);
    expect_rate(&roofs, "DRAM", 8, 80);
    mproof_roofs_free(&roofs);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_curve_is_read_between_its_points_in_any_order),
        cmocka_unit_test(one_point_scales_only_what_each_core_owns),
        cmocka_unit_test(a_disturbed_point_never_displaces_a_good_one),
        cmocka_unit_test(dips_in_a_curve_are_filled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
