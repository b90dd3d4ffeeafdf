/* Roofs files: what they do, what they are refused for, and a seeded fuzz of the reader. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "roofs/file.h"

static const char measured[] =
    "{'type': 'zen-8c-12ab34', 'cores': 8, 'roofs': ["
    " {'name': 'L2', 'gbytes_per_s': 800},"
    " {'name': 'DRAM', 'gbytes_per_s': 100, 'curve': [{'cores': 1, 'gbytes_per_s': 20},"
    "  {'cores': 8, 'gbytes_per_s': 100, 'spread': 0.5, 'disturbed': true}]},"
    " {'name': 'DP AVX FMA', 'gflops': 400, 'precision_bits': 64, 'vector_bits': 256,"
    "  'fma': true}],"
    " 'points': [{'name': 'gpu', 'flops': 1e12, 'bytes': 1e11, 'seconds': 0.5}]}";

/* With ' for ", to be readable. */
static json_t *json_of(const char *text)
{
    char *copy = strdup(text);
    for (char *quote = copy; (quote = strchr(quote, '\''));)
        *quote = '"';
    json_t *json = json_loads(copy, JSON_DECODE_ANY, NULL);
    free(copy);
    assert_non_null(json);
    return json;
}

static bool apply(const char *text, struct mproof_roofs *roofs)
{
    struct mproof_roofs_file file;
    json_t *json = json_of(text);
    char *fault = mproof_roofs_file_parse(json, &file);
    assert_string_equal(fault ? fault : "", "");
    json_decref(json);
    bool applied = mproof_roofs_file_apply(&file, roofs);
    mproof_roofs_file_free(&file);
    return applied;
}

static int set_up(void **state)
{
    *state = calloc(1, sizeof(struct mproof_roofs));
    return !apply(measured, *state);
}

static int tear_down(void **state)
{
    mproof_roofs_free(*state);
    free(*state);
    return 0;
}

static void adds_overrides_and_hides(void **state)
{
    assert_true(apply("{'cores': 4, 'roofs': [{'name': ' dp avx fma ', 'GFLOPS': 100},"
                      "{'name': 'l2', 'hide': true}, {'name': 'PCIe', 'gbytes_per_s': 32}]}",
                      *state));
    const struct mproof_roof *peak = mproof_roofs_find(*state, "DP AVX FMA");
    assert_string_equal(peak->name, "DP AVX FMA");
    assert_true(peak->origin == MPROOF_ROOF_CUSTOM && peak->vector_bits == 256 && peak->fused);
    assert_true(mproof_roofs_rate(*state, "DP AVX FMA", 8) == 200);
    assert_null(mproof_roofs_find(*state, "L2"));
    assert_true(mproof_roofs_rate(*state, "PCIe", 4) == 32);
    assert_true(mproof_roofs_rate(*state, "DRAM", 1) == 20);
}

static void replace_drops_the_rest(void **state)
{
    apply("{'replace': true, 'roofs': [{'name': 'dram', 'gbytes_per_s': 7}]}", *state);
    assert_int_equal(((struct mproof_roofs *)*state)->count, 1);
    assert_string_equal(((struct mproof_roofs *)*state)->rows->name, "DRAM");
    assert_true(mproof_roofs_rate(*state, "DRAM", 3) == 7);
}

static void an_edited_rate_carries_its_curve_along(void **state)
{
    json_t *json = mproof_roofs_to_json(*state, 8);
    json_t *dram = json_array_get(json_object_get(json, "roofs"), 1);
    assert_true(json_is_true(json_object_get(dram, "disturbed")));
    json_object_set_new(dram, "gbytes_per_s", json_integer(300));
    char *text = json_dumps(json, 0);
    assert_true(apply(text, *state));
    assert_true(mproof_roofs_rate(*state, "DRAM", 8) == 300);
    assert_true(mproof_roofs_rate(*state, "DRAM", 1) == 60);
    assert_true(mproof_roofs_rate(*state, "L2", 8) == 800);
    free(text);
    json_decref(json);
}

static void a_scaled_rate_is_not_saved_as_a_measured_one(void **state)
{
    json_t *json = mproof_roofs_to_json(*state, 16);
    char *text = json_dumps(json, 0);
    assert_true(apply(text, *state));
    assert_int_equal(mproof_roofs_most_cores(*state), 8);
    assert_true(mproof_roofs_find(*state, "L2")->rate == 800);
    free(text);
    json_decref(json);
}

static void sections_find_their_node_type(void **state)
{
    assert_true(apply("{'type': 'ZEN-8c-12AB34', 'roofs': []}", *state));
    assert_true(apply("{'type': 'zen*', 'roofs': []}", *state));
    assert_true(apply("{'type': 'my laptop', 'roofs': []}", *state));
    assert_false(apply("{'type': 'zen-8c-ffffff', 'roofs': []}", *state));
    assert_false(apply("{'type': 'intel*', 'roofs': []}", *state));
    assert_true(apply("[{'type': 'zen*', 'roofs': [{'name': 'DRAM', 'gbytes_per_s': 1}]},"
                      " {'type': 'other', 'roofs': [{'name': 'DRAM', 'gbytes_per_s': 2}]}]",
                      *state));
    assert_true(mproof_roofs_rate(*state, "DRAM", 8) == 1);
}

static void faults_name_the_field(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"3", "the file must be an object"},
        {"[]", "a list must hold"},
        {"{}", "the file needs \"roofs\""},
        {"{'rofs': []}", "rofs is not a known field; did you mean \"roofs\"?"},
        {"{'roofs': [], 'Roofs': []}", "Roofs is given twice"},
        {"{'roofs': {}}", "roofs must be a list"},
        {"{'roofs': [], 'cores': 0}", "cores is 0, but"},
        {"{'roofs': [], 'cores': 1.5}", "cores must be a whole number"},
        {"[{'roofs': []}, {'roofs': [7]}]", "[1].roofs[0] must be an object"},
        {"{'roofs': [{'gflops': 1}]}", "roofs[0].name is missing"},
        {"{'roofs': [{'name': 'a'}]}", "roofs[0] needs one of"},
        {"{'roofs': [{'name': 'a', 'gflops': '12'}]}", "roofs[0].gflops must be a number"},
        {"{'roofs': [{'name': 'a', 'gflops': -1}]}", "roofs[0].gflops is -1, but"},
        {"{'roofs': [{'name': 'DRAM', 'gflops': 1}]}", "roofs[0].gflops is not for a bandwidth"},
        {"{'roofs': [{'name': 'a', 'hide': 'yes'}]}", "roofs[0].hide must be true or false"},
        {"{'roofs': [{'name': 'a', 'hide': true}, {'name': 'A'}]}", "roofs[1].name repeats"},
        {"{'roofs': [{'name': 'a', 'gflops': 1, 'curve': [{'gflops': 1}]}]}",
         "roofs[0].curve[0].cores must be given"},
        /* A profile could not hold these two. */
        {"{'roofs': [{'name': 'a', 'gflops': 1, 'vector_bits': 65536}]}",
         "roofs[0].vector_bits is 65536"},
        {"{'cores': 1, 'roofs': [{'name': 'a', 'gflops': 1e15, 'curve': [{'cores': 1, 'gflops': "
         "1e-9},"
         " {'cores': 2, 'gflops': 1e15}]}]}",
         "roofs[0].curve rises above"},
        {"{'points': [{'name': 'a', 'flops': 1, 'bytes': 1}]}", "points[0].seconds is missing"},
    };
    for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
        json_t *json = json_of(cases[i][0]);
        char *fault = mproof_roofs_file_parse(json, &(struct mproof_roofs_file){0});
        if (!fault || strncmp(fault, cases[i][1], strlen(cases[i][1])) != 0)
            fail_msg("%s gave: %s", cases[i][0], fault ? fault : "no fault");
        free(fault);
        json_decref(json);
    }
}

/* Walks to a random place, and drops what is there or puts something odd in its stead. */
static void mutate(json_t *json, json_t *oddities)
{
    size_t size = json_array_size(json) + json_object_size(json);
    if (!size)
        return;
    size_t index = random() % size;
    void *field = json_object_iter(json);
    for (size_t i = 0; field && i < index; i++)
        field = json_object_iter_next(json, field);
    json_t *child = field ? json_object_iter_value(field) : json_array_get(json, index);
    json_t *oddity = json_array_get(oddities, random() % json_array_size(oddities));

    if ((json_is_array(child) || json_is_object(child)) && random() % 8)
        mutate(child, oddities);
    else if (random() % 4 == 0)
        field ? json_object_del(json, json_object_iter_key(field)) : json_array_remove(json, index);
    else
        field ? json_object_iter_set_new(json, field, json_deep_copy(oddity))
              : json_array_set_new(json, index, json_deep_copy(oddity));
}

static void whatever_is_accepted_gives_finite_positive_rates(void **state)
{
    (void)state;
    json_t *oddities = json_of("[null, true, 0, 1, -1, 32, 0.5, 1e-9, 1e15, 1e308, 4294967296, '',"
                               " 'DRAM', '*', [], {}, [[]], {'name': 'L2', 'hide': true}]");
    int accepted = 0;
    srandom(1);
    for (int round = 0; round < 5000; round++) {
        json_t *json = json_of(measured);
        for (long changes = 1 + random() % 3; changes; changes--)
            mutate(json, oddities);
        struct mproof_roofs_file file = {0};
        struct mproof_roofs roofs = {0};
        free(mproof_roofs_file_parse(json, &file));
        accepted += mproof_roofs_file_apply(&file, &roofs);
        for (size_t i = 0; i < roofs.count; i++) {
            double rate = mproof_roofs_rate(&roofs, roofs.rows[i].name, 1 + random() % 16);
            assert_true(isfinite(rate) && rate > 0);
        }
        json_decref(mproof_roofs_to_json(&roofs, 4));
        mproof_roofs_free(&roofs);
        mproof_roofs_file_free(&file);
        json_decref(json);
    }
    assert_in_range(accepted, 200, 4000);
    json_decref(oddities);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(adds_overrides_and_hides, set_up, tear_down),
        cmocka_unit_test_setup_teardown(replace_drops_the_rest, set_up, tear_down),
        cmocka_unit_test_setup_teardown(an_edited_rate_carries_its_curve_along, set_up, tear_down),
        cmocka_unit_test_setup_teardown(sections_find_their_node_type, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_scaled_rate_is_not_saved_as_a_measured_one, set_up,
                                        tear_down),
        cmocka_unit_test(faults_name_the_field),
        cmocka_unit_test(whatever_is_accepted_gives_finite_positive_rates),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
