/* Roaming, for made-up samples of addresses. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "common/hash.h"
#include "wrapper/engine/traffic/roaming.h"

enum {
    SAMPLES = 2000
};

/* How many of the later samples end in this class. A step of 0 picks addresses at random. */
static int samples_in(enum roaming_class class, struct roaming *roaming, uint64_t cache_bytes,
                      uint64_t data_bytes, uint64_t step)
{
    const uintptr_t start = 0x7f1234567000;
    int count = 0;
    for (int i = -SAMPLES; i < SAMPLES; i++) {
        uint64_t offset = step ? (i + SAMPLES) * step : mproof_hash_word(i) * 64;
        uintptr_t address = start + offset % data_bytes;
        mproof_roaming_sample(roaming, &address, 1, cache_bytes);
        count += i >= 0 && roaming->class == class;
    }
    return count;
}

static void the_class_follows_the_data_from_one_size_to_the_next(void **state)
{
    for (uint64_t cache = 1 << 20; cache < 1 << 29; cache += cache / 2) {
        struct roaming roaming = {.class = ROAMS_NEVER};
        assert_int_equal(samples_in(ROAMS_MOSTLY, &roaming, cache, 8 * cache, cache / 16), SAMPLES);
        assert_int_equal(samples_in(ROAMS_NEVER, &roaming, cache, cache / 2, 0), SAMPLES);
        assert_in_range(samples_in(ROAMS_MOSTLY, &roaming, cache, 8 * cache, 0), SAMPLES * 9 / 10,
                        SAMPLES);
        assert_int_equal(samples_in(ROAMS_SOMETIMES, &roaming, cache, 8 * cache, cache / 1000),
                         SAMPLES);
    }
    (void)state;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_class_follows_the_data_from_one_size_to_the_next),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
