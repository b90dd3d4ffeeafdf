/* The cache model against three separate caches, each a plain array in order of use. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "wrapper/engine/traffic/cache_model.h"

struct plain_cache {
    int size, held;
    struct {
        uint64_t line;
        bool dirty;
    } ways[64];
    uint32_t fills, write_backs;
};

static void touch_plainly(struct plain_cache *cache, uint64_t line, enum touch touch)
{
    int way = 0;
    while (way < cache->held && cache->ways[way].line != line)
        way++;
    bool dirty = way < cache->held && cache->ways[way].dirty;
    if (way == cache->held) {
        cache->fills += touch != TOUCH_OVERWRITE;
        if (cache->held == cache->size)
            cache->write_backs += cache->ways[--way].dirty;
        else
            cache->held++;
    }
    memmove(cache->ways + 1, cache->ways, way * sizeof(*cache->ways));
    cache->ways[0].line = line;
    cache->ways[0].dirty = dirty || touch != TOUCH_LOAD;
}

static void random_accesses_move_the_same_lines(void **state)
{
    static struct cache_model model;
    for (unsigned round = 0, seed = 7; round < 200; round++) {
        struct plain_cache caches[CACHE_LEVELS] = {{0}};
        uint64_t bytes[CACHE_LEVELS];
        for (int level = 0, size = 1; level < CACHE_LEVELS; level++) {
            caches[level].size = size += 1 + rand_r(&seed) % 20;
            bytes[level] = (uint64_t)size * SAMPLE_BYTES;
        }
        mproof_cache_model_empty(&model);
        mproof_cache_model_resize(&model, bytes);

        uint32_t moved[ESTIMATED_KINDS] = {0};
        for (int i = 0; i < 3000; i++) {
            uint64_t line = (uint64_t)(rand_r(&seed) % (1 + round / 2)) << round % 40;
            enum touch touch = rand_r(&seed) % 3;
            mproof_cache_model_touch(&model, line, touch, moved);
            if (i % 1000 == 500) /* It must keep the lines, and their order. */
                mproof_cache_model_resize(&model, bytes);
            for (int level = 0; level < CACHE_LEVELS; level++)
                touch_plainly(&caches[level], line, touch);
        }
        for (int level = 0; level < CACHE_LEVELS; level++)
            for (int way = 0; way < caches[level].held; way++)
                caches[level].write_backs += caches[level].ways[way].dirty;
        assert_int_equal(moved[TRAFFIC_L2], caches[0].fills + caches[0].write_backs);
        assert_int_equal(moved[TRAFFIC_L3], caches[1].fills + caches[1].write_backs);
        assert_int_equal(moved[TRAFFIC_DRAM_READ], caches[2].fills);
        assert_int_equal(moved[TRAFFIC_DRAM_WRITE], caches[2].write_backs);
    }
    (void)state;
}

static void the_sample_is_even_and_can_be_walked(void **state)
{
    const uint64_t length = 1000L * SAMPLE_RATIO;
    for (unsigned round = 0, seed = 3; round < 20; round++) {
        uint64_t start = (uint64_t)rand_r(&seed) << 9, sampled = 0;
        uint64_t next = mproof_next_sampled_line(start, UINT64_MAX);
        for (uint64_t line = start; line < start + length; line++) {
            assert_true(mproof_line_is_sampled(line) == (line == next));
            if (line == next && ++sampled)
                next = mproof_next_sampled_line(line + 1, UINT64_MAX);
        }
        assert_in_range(sampled, 995, 1005);
    }
    (void)state;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_accesses_move_the_same_lines),
        cmocka_unit_test(the_sample_is_even_and_can_be_walked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
