/* Seeded properties of selection, number formatting and text handling, against libc. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdlib.h>
#include <string.h>

#include "common/text.h"
#include "merge/arithmetic.h"
#include "viz_export/data/formats.h"

static int ascending(const void *a, const void *b)
{
    return mproof_larger_first(*(const double *)b, *(const double *)a);
}

static void median_equals_that_of_sorting(void **state)
{
    (void)state;
    srand48(1);
    for (int trial = 0; trial < 2000; trial++) {
        double values[70], sorted[70];
        size_t count = 1 + trial % 70;
        for (size_t i = 0; i < count; i++)
            values[i] = sorted[i] = (double)(lrand48() % (trial % 3 ? 1000 : 3));
        qsort(sorted, count, sizeof(*sorted), ascending);
        assert_true(mproof_median(values, count) ==
                    (sorted[count / 2] + sorted[(count - 1) / 2]) / 2);
    }
}

static void numbers_read_back(void **state)
{
    (void)state;
    srand48(2);
    for (int trial = 0; trial < 200000; trial++) {
        double value = (drand48() - 0.5) * pow(10, drand48() * 60 - 30);
        if (trial % 4 == 0)
            value = round(value);
        if (trial % 4 == 1)
            value = pow(10, trial % 37 - 18) * (1 - drand48() * 1e-12);
        char text[MPROOF_NUMBER_BYTES], *end;
        *mproof_json_number(text, value) = '\0';
        double tolerance = value == round(value) ? 0 : fabs(value) * 6e-12;
        assert_true(fabs(strtod(text, &end) - value) <= tolerance && !*end && end[-1] != '.');
    }
}

static void any_bytes_fit_any_width(void **state)
{
    (void)state;
    static const char *const pieces[] = {"a", "\x1b", "\xff",    "\xe6\xb1",
                                         "é", "求",   "e\u0301", "😀"};
    srand48(3);
    for (int trial = 0; trial < 5000; trial++) {
        char bytes[128] = "", *end = bytes, *fitted;
        for (int i = trial % 20; i > 0; i--)
            end = stpcpy(end, pieces[lrand48() % 8]);
        char *text = mproof_text_printable(bytes);
        int width = 4 + trial % 31;
        size_t length;
        FILE *out = open_memstream(&fitted, &length);
        mproof_text_fit(out, text, width);
        fclose(out);

        char *again = mproof_text_printable(fitted);
        assert_string_equal(again, fitted);
        assert_int_equal(mproof_text_width(fitted), width);
        free(again);
        free(fitted);
        free(text);
    }
}

static void figures_for_people(void **state)
{
    (void)state;
    assert_string_equal(mproof_rounded(99.96).text, "100");
    assert_string_equal(mproof_rounded(0.01234).text, "0.0123");
    assert_string_equal(mproof_rounded(119925).text, "120000");
    assert_string_equal(mproof_rounded(0.00022).text, "2.2e-4");
    assert_string_equal(mproof_rounded(NAN).text, "-");
    assert_string_equal(mproof_scaled(999.7e6, "B").text, "1.00 GB");
    assert_string_equal(mproof_scaled(0.00456, "s").text, "4.56 ms");
    assert_string_equal(mproof_scaled(7200, "s").text, "7200 s");
    assert_string_equal(mproof_scaled(12, "").text, "12");
    assert_string_equal(mproof_percent(0.004).text, "0.4%");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(median_equals_that_of_sorting),
        cmocka_unit_test(numbers_read_back),
        cmocka_unit_test(any_bytes_fit_any_width),
        cmocka_unit_test(figures_for_people),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
