/* Learning a price, and its error, from trials. */
#include "wrapper/engine/traffic/price.h"

#include <stdlib.h>

int64_t mproof_square_root(int64_t square)
{
    int64_t root = 0;
    for (int64_t bit = INT64_C(1) << (63 - __builtin_clzll(square | 1)) / 2; bit; bit >>= 1)
        if ((root + bit) * (root + bit) <= square)
            root += bit;
    return root;
}

void mproof_price_try(struct price *price, struct price **tried, int64_t bytes,
                      const int64_t moved[PRICED_KINDS])
{
    if (!price->trial_bytes) {
        price->next_tried = *tried;
        *tried = price;
    }
    price->trial_bytes += bytes;
    for (int kind = 0; kind < PRICED_KINDS; kind++)
        price->trial[kind] += moved[kind];
}

/*
 * The ratios are a weighted mean in which a trial displaces as much old evidence as it brings, up
 * to half. Their error is the same mean of how far each trial was from its forecast. A first trial
 * had only a guess to go by, and is taken to be good to a quarter of the larger of the two.
 */
static void learn(struct price *price, uint32_t cache_lines)
{
    const int64_t bytes = price->trial_bytes, dram_bytes = mproof_dram_of(price->trial);
    bool is_first = !cache_lines || cache_lines != price->cache_lines;
    int64_t forecast = mproof_at_ratio(bytes, mproof_dram_of(price->ratio));
    price->trial[UNCERTAINTY] +=
        is_first ? MPROOF_MAX(dram_bytes, forecast) / 4 : llabs(dram_bytes - forecast);

    /* A trial that is too short to meet one sampled line should not undo even a guess. */
    int64_t kept =
        is_first ? SAMPLE_BYTES : price->evidence - MPROOF_MIN(price->evidence / 2, bytes);
    price->evidence = kept + bytes;
    for (int kind = 0; kind < PRICED_KINDS; kind++)
        price->ratio[kind] = mproof_ratio_of(
            mproof_at_ratio(kept, price->ratio[kind]) + price->trial[kind], price->evidence);
    price->ratio[UNSEEN] = 0;
    int64_t sampled = mproof_at_ratio(price->evidence, mproof_dram_of(price->ratio)) + SAMPLE_BYTES;
    price->ratio[NOISE] = mproof_ratio_of(mproof_sampling_error(sampled), price->evidence);
    price->cache_lines = cache_lines;
}

void mproof_prices_learn(struct price **tried, uint32_t cache_lines)
{
    for (struct price *price; (price = *tried); *tried = price->next_tried) {
        if (cache_lines || !price->cache_lines)
            learn(price, cache_lines);
        price->trial_bytes = 0;
        for (int kind = 0; kind < PRICED_KINDS; kind++)
            price->trial[kind] = 0;
    }
}
