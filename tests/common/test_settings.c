/* The MPROOF_* variables as people type them. They are read once, so one environment serves all. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

#include "common/settings.h"

static char *typed[] = {"MPROOF_COUNTERS= Software\r\n",
                        "MPROOF_ROOFS= My Roofs.json ",
                        "MPROOF_QUIET=True",
                        "MPROOF_MODEL=alway",
                        "MPROOF_OUPUT=run.h5",
                        "mproof_output=run.h5",
                        "MPROOF_XYZZY_PLUGH=1",
                        "MPROOFING=1",
                        NULL};

static void choices_ignore_case_and_space_but_paths_keep_their_case(void **state)
{
    (void)state;
    assert_string_equal(mproof_setting(MPROOF_SETTING_COUNTERS), "software");
    assert_string_equal(mproof_setting(MPROOF_SETTING_ROOFS), "My Roofs.json");
    assert_string_equal(mproof_setting(MPROOF_SETTING_QUIET), "1");
}

static void unset_and_bad_values_give_the_default(void **state)
{
    (void)state;
    assert_string_equal(mproof_setting(MPROOF_SETTING_OUTPUT), "");
    assert_string_equal(mproof_setting(MPROOF_SETTING_MODEL), "sampled");
}

static void each_mistake_gets_one_line(void **state)
{
    (void)state;
    int ends[2], saved = dup(STDERR_FILENO);
    assert_int_equal(pipe(ends), 0);
    dup2(ends[1], STDERR_FILENO);
    mproof_settings_complain();
    dup2(saved, STDERR_FILENO);

    char said[1024] = "";
    assert_true(read(ends[0], said, sizeof(said) - 1) > 0);
    assert_string_equal(said,
                        "mproof: MPROOF_OUPUT is not a setting; did you mean MPROOF_OUTPUT?\n"
                        "mproof: mproof_output is not a setting; did you mean MPROOF_OUTPUT?\n"
                        "mproof: MPROOF_XYZZY_PLUGH is not a setting; `mproof help` lists them\n"
                        "mproof: MPROOF_MODEL is \"alway\" but must be one of sampled|always|none; "
                        "using sampled\n");
}

int main(void)
{
    environ = typed;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(choices_ignore_case_and_space_but_paths_keep_their_case),
        cmocka_unit_test(unset_and_bad_values_give_the_default),
        cmocka_unit_test(each_mistake_gets_one_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
