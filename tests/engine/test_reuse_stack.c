/* The stack's depths against a plain list, through evictions and several renumberings. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "wrapper/engine/traffic/reuse_stack.h"

enum {
    CAPACITY = 300
};

static void depths_are_those_of_a_list(void **state)
{
    (void)state;
    static struct reuse_stack stack = {.capacity = CAPACITY};
    uint64_t list[CAPACITY + 1] = {0};
    uint32_t moved = 0;
    srandom(1);
    for (int i = 0; i < 3 * STACK_STAMPS; i++) {
        uint64_t line = 1 + random() % (i % 50000 < 25000 ? CAPACITY + 40 : 100);
        uint32_t depth, place = 0;
        while (place < CAPACITY && list[place] != line)
            place++;
        assert_int_equal(mproof_reuse_stack_touch(&stack, line, &depth)->tag, line);
        if (depth == 1) {
            assert_in_range(place, 0, TOP_STAMPS - 1);
            continue;
        }
        assert_int_equal(depth, place < CAPACITY ? place + 1 : 0);
        memmove(list + 1, list, place * sizeof(*list));
        list[0] = line;
        moved++;
    }
    assert_true(moved > 2 * STACK_STAMPS);
}

static void a_full_stack_keeps_its_order(void **state)
{
    (void)state;
    static struct reuse_stack stack = {.capacity = MOST_STACK_LINES};
    for (uint32_t i = 0; i < 5 * MOST_STACK_LINES; i++) {
        uint32_t depth;
        mproof_reuse_stack_touch(&stack, i % MOST_STACK_LINES, &depth);
        assert_int_equal(depth, i < MOST_STACK_LINES ? 0 : MOST_STACK_LINES);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(depths_are_those_of_a_list),
        cmocka_unit_test(a_full_stack_keeps_its_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
