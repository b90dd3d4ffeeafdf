/* The recipe parser on the built-in file, and on seeded damage to it. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "counters/validate/recipes.h"

/* The copy at the top of the build tree, where tests are run. */
static const char RECIPES[] = "recipes.txt";

static const char *matched(const char *vendor, unsigned family, unsigned model, unsigned stepping)
{
    static struct mproof_recipe found;
    struct mproof_cpu cpu = {.family = family, .model = model, .stepping = stepping};
    snprintf(cpu.vendor, sizeof(cpu.vendor), "%s", vendor);
    struct mproof_recipes recipes = {0};
    assert_null(mproof_recipes_read(&recipes, RECIPES, &cpu));
    const struct mproof_recipe *recipe = mproof_recipes_match(&recipes);
    found = recipe ? *recipe : (struct mproof_recipe){.name = "none"};
    mproof_recipes_free(&recipes);
    return found.name;
}

static void cpus_are_told_apart_at_the_edges_of_their_ranges(void **state)
{
    (void)state;
    assert_string_equal(matched("GenuineIntel", 6, 85, 4), "Intel Skylake SP");
    assert_string_equal(matched("GenuineIntel", 6, 85, 5), "Intel Cascade Lake");
    assert_string_equal(matched("GenuineIntel", 15, 85, 5), "none");
    assert_string_equal(matched("AuthenticAMD", 23, 47, 0), "AMD Zen 1");
    assert_string_equal(matched("AuthenticAMD", 23, 48, 0), "AMD Zen 2");
    assert_string_equal(matched("AuthenticAMD", 25, 15, 0), "AMD Zen 3");
    assert_string_equal(matched("AuthenticAMD", 25, 16, 0), "AMD Zen 4");
    assert_string_equal(matched("AuthenticAMD", 25, 33, 0), "AMD Zen 3");
    assert_string_equal(matched("AuthenticAMD", 25, 160, 0), "AMD Zen 4");
    assert_string_equal(matched("AuthenticAMD", 26, 80, 0), "none");
    assert_string_equal(matched("power", 0, 0x80, 0), "IBM POWER10");
}

static void a_damaged_file_is_taken_whole_or_not_at_all(void **state)
{
    (void)state;
    static char whole[1 << 16], damaged[1 << 16];
    FILE *file = fopen(RECIPES, "re");
    assert_non_null(file);
    size_t length = fread(whole, 1, sizeof(whole), file);
    (void)fclose(file);
    int scratch = memfd_create("recipes", 0), taken = 0, refused = 0;
    char path[64];
    snprintf(path, sizeof(path), "/proc/self/fd/%d", scratch);

    unsigned seed = 7;
    for (int round = 0; round < 300; round++) {
        static const char bytes[] = " ,-#\n\r\t*0x9a:\xc2\xa0";
        memcpy(damaged, whole, length);
        for (int left = 1 + round % 3; left; left--)
            memset(damaged + (size_t)rand_r(&seed) % (length - 300),
                   bytes[(size_t)rand_r(&seed) % (sizeof(bytes) - 1)], round % 10 ? 1 : 300);
        assert_int_equal(pwrite(scratch, damaged, length, 0), length);

        struct mproof_recipes recipes = {0};
        char *message = mproof_recipes_read(&recipes, path, &(struct mproof_cpu){.vendor = "arm"});
        assert_true(message ? !recipes.recipe_count && !recipes.set_count && strstr(message, path)
                            : recipes.recipe_count > 20);
        *(message ? &refused : &taken) += 1;
        free(message);
        mproof_recipes_free(&recipes);
    }
    assert_true(taken > 20 && refused > 20);
    close(scratch);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cpus_are_told_apart_at_the_edges_of_their_ranges),
        cmocka_unit_test(a_damaged_file_is_taken_whole_or_not_at_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
