/* A device's busy time, against a timeline on which each moment is marked. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "wrapper/devices/busy.h"

static void overlapping_commands_out_of_order_count_once(void **state)
{
    (void)state;
    enum {
        COMMANDS = 20000,
        STEP = 10,
        DISORDER = 300,
        LONGEST = 12
    };
    static struct mproof_busy busy;
    static bool is_busy[COMMANDS * STEP + DISORDER + LONGEST];
    unsigned seed = 1;
    for (int i = 0; i < COMMANDS; i++) {
        int start = i * STEP + rand_r(&seed) % DISORDER, end = start + rand_r(&seed) % LONGEST;
        int fresh = 0;
        for (int moment = start; moment < end; moment++) {
            fresh += !is_busy[moment];
            is_busy[moment] = true;
        }
        assert_int_equal(mproof_busy_add(&busy, start, end), fresh);
    }
    assert_int_equal(mproof_busy_add(&busy, 0, 1000), 0); /* too old to tell */
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(overlapping_commands_out_of_order_count_once)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
