/* Shortening names and placing labels, under the sanitizers. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/names.h"
#include "common/text.h"
#include "viz_export/draw/labels.h"

static const struct mproof_font font = {.size = 12};

static void brief_names_keep_what_tells_code_apart(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"ns::Grid<3, std::pair<a, b>>::sweep+0x1f", "Grid::sweep"},
        {"a::b::C::f+0x87 < a::D::g+0x41: MPI_Bcast", "C::f < D::g: MPI_Bcast"},
        {"a::B::compute at pair.cpp:80", "B::compute at pair.cpp:80"},
        {"lmp+0x11fc", "lmp+0x11fc"},
        {"libp.so.3+0x7b < Dot+0x90 < libp.so.3+0xe9 < main (a.py:2)", "Dot+0x90 < main (a.py:2)"},
        {"libp.so.3+0x7b < libp.so.3+0xe9: MPI_Bcast", "libp+0xe9: MPI_Bcast"},
        {"Vector::operator<", "Vector::operator<"},
        {"", ""},
    };
    for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
        char *brief = mproof_name_brief(cases[i][0]);
        assert_string_equal(brief, cases[i][1]);
        free(brief);
    }
}

static void any_bytes_fit_and_stay_printable(void **state)
{
    (void)state;
    static const char *const pieces[] = {"::", "<", ">", " < ", "+0x", "W", "i", "求", "\xff", "é"};
    unsigned short seed[3] = {1, 2, 3};
    for (int round = 0; round < 5000; round++) {
        char bytes[256] = "", *end = bytes;
        for (long count = nrand48(seed) % 60; count > 0; count--)
            end = stpcpy(end, pieces[nrand48(seed) % (sizeof(pieces) / sizeof(*pieces))]);
        double width = 15 + 300 * erand48(seed);
        const char *fitted = mproof_label_fit(bytes, font, width);
        char *again = mproof_text_printable(fitted);
        assert_true(mproof_label_width(fitted, font) <= width + 1e-9);
        assert_string_equal(again, fitted);
        free(again);
    }
}

static void labels_of_a_crowd_stay_inside_and_apart(void **state)
{
    (void)state;
    enum {
        DOTS = 200
    };
    struct mproof_room room = {.bounds = {0, 0, 400, 300}};
    struct mproof_xy centres[DOTS];
    double width = mproof_label_width("label", font);
    unsigned short seed[3] = {4, 5, 6};
    size_t placed = 0;
    for (int i = 0; i < DOTS; i++) {
        struct mproof_xy dot = {400 * erand48(seed), 300 * erand48(seed)};
        struct mproof_label label = mproof_label_dot(&room, "label", font, dot, 5);
        if (!label.placed)
            continue;
        struct mproof_xy centre = {label.at.x + width * (1 - (int)label.font.align) / 2,
                                   label.at.y};
        assert_true(fabs(centre.x - 200) + width / 2 <= 200 && fabs(centre.y - 150) + 6 <= 150);
        for (size_t other = 0; other < placed; other++)
            assert_true(fabs(centres[other].x - centre.x) >= width ||
                        fabs(centres[other].y - centre.y) >= font.size);
        centres[placed++] = centre;
    }
    assert_in_range(placed, 50, DOTS - 1);
    free(room.taken);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(brief_names_keep_what_tells_code_apart),
        cmocka_unit_test(any_bytes_fit_and_stay_printable),
        cmocka_unit_test(labels_of_a_crowd_stay_inside_and_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
