/* Brief names, and the reading of perf maps. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "agent/symbols/spans.h"
#include "agent/symbols/spelling.h"
#include "common/memory.h"
#include "common/names.h"

static void assert_spelt(char *(*spell)(const char *), const char *name, const char *expected)
{
    char *spelt = spell(name);
    assert_string_equal(spelt, expected);
    free(spelt);
}

static void a_lambda_keeps_the_function_that_it_stands_in(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"app::Grid::step(double) const::{lambda(int)#2}::operator()", "Grid::step::lambda#2"},
        {"ns::Loop<Policy<int>, push(double*, long)::{lambda(long)#1}, X>::run (omp line 5)",
         "Loop<push::lambda#1>::run (omp line 5)"},
        {"each<Wrap<pull(int)::$_0> >", "each<Wrap<pull::$_0>>"},
        {"(anonymous namespace)::label[abi:cxx11]", "label"},
        {"Matrix<double>::operator()", "Matrix::operator()"},
        {"libfftw3.so.3+0x1f in a::b::c", "libfftw3+0x1f in b::c"},
    };
    for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++)
        assert_spelt(mproof_name_brief, cases[i][0], cases[i][1]);
}

static void names_keep_as_much_as_tells_them_apart(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"k::For<md::Pair<md::A, 3>, k::Range<int> >::execute", "For<md::Pair, k::Range>::execute"},
        {"k::For<md::Bond<md::A, 3>, k::Range<int> >::execute", "For<md::Bond, k::Range>::execute"},
        {"a::Mesh::fill", "a::Mesh::fill"},
        {"b::Mesh::fill", "b::Mesh::fill"},
        {"c::Mesh<2>::read", "Mesh::read"},
    };
    for (size_t i = 0; i < 2 * sizeof(cases) / sizeof(*cases); i++)
        mproof_name_introduce(cases[i / 2][0]);
    for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++)
        assert_spelt(mproof_name_brief, cases[i][0], cases[i][1]);
    mproof_name_introduce("a::Mesh::fill (grid.cpp:9)");
    assert_spelt(mproof_name_brief, "a::Mesh::fill [libgrid]", "a::Mesh::fill [libgrid]");
}

static void no_two_random_names_come_out_alike(void **state)
{
    (void)state;
    static const char *const pieces[] = {
        "a", "b", "::", "<", ">", "(", ")", " ", ", ", "$_0", "+0x1", "{lambda()#1}", "[abi:", "]"};
    enum {
        NAMES = 400
    };
    const char *names[NAMES], *briefs[NAMES];
    unsigned seed = 1;
    for (int i = 0; i < NAMES; i++) {
        names[i] = "";
        for (int length = rand_r(&seed) % 12; length--;)
            names[i] = mproof_kept_text("%s%s", names[i],
                                        pieces[rand_r(&seed) % (sizeof(pieces) / sizeof(*pieces))]);
        mproof_name_introduce(names[i]);
    }
    for (int i = 0; i < NAMES; i++) {
        briefs[i] = mproof_keep(mproof_name_brief(names[i]));
        assert_true(strlen(briefs[i]) <= strlen(names[i]));
        for (int j = 0; j < i; j++)
            assert_int_equal(!strcmp(briefs[i], briefs[j]), !strcmp(names[i], names[j]));
    }
}

static void symbols_are_spelt_as_in_the_source(void **state)
{
    (void)state;
    assert_spelt(mproof_symbol_spell, "_Z4stepi.omp_outlined.3", "step");
    assert_spelt(mproof_symbol_spell, "__grid_MOD_sweep._omp_fn.1", "grid::sweep");
    assert_spelt(mproof_symbol_spell, "exp@@GLIBC_2.29", "exp");
    assert_spelt(mproof_symbol_spell, "_ZN1a1bEv@V1@plt", "a::b@plt");
}

static void a_perf_map_is_read_as_it_grows_and_later_lines_hold(void **state)
{
    (void)state;
    static struct mproof_spans functions;
    static char text[] =
        "1000 20 old\r\nnonsense\n0x1020 0x10 older\n2000 8 JS:f a.js\n1000 40 new\n";
    int64_t offset = 0;
    for (size_t length = 1; length < sizeof(text); length++) {
        FILE *map = fmemopen(text, length, "r");
        mproof_spans_read_perf_map(&functions, map, &offset);
        fclose(map);
        if (length == strlen("1000 20 old\r\n"))
            assert_string_equal(mproof_spans_before(&functions, 0x1008)->symbol, "old");
    }
    assert_int_equal(functions.count, 2);
    assert_string_equal(mproof_spans_before(&functions, 0x1028)->symbol, "new");
    assert_string_equal(mproof_spans_before(&functions, 0x2000)->symbol, "JS:f a.js");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_lambda_keeps_the_function_that_it_stands_in),
        cmocka_unit_test(names_keep_as_much_as_tells_them_apart),
        cmocka_unit_test(no_two_random_names_come_out_alike),
        cmocka_unit_test(symbols_are_spelt_as_in_the_source),
        cmocka_unit_test(a_perf_map_is_read_as_it_grows_and_later_lines_hold),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
