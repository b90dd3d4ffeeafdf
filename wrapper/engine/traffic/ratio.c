/* Learning a ratio, and its error, from trials. */
#include "wrapper/engine/traffic/ratio.h"

#include <stdlib.h>

void mproof_ratio_try(struct traffic_ratio *ratio, struct traffic_ratio **tried, int64_t bytes,
                      const int64_t moved[ESTIMATED_KINDS])
{
    if (!ratio->trial_bytes) {
        ratio->next_tried = *tried;
        *tried = ratio;
    }
    ratio->trial_bytes += bytes;
    for (int kind = 0; kind < ESTIMATED_KINDS; kind++)
        ratio->trial[kind] += moved[kind];
}

/*
 * The ratios are a weighted mean in which a trial displaces as much old evidence as it brings, up
 * to half. Their error is the same mean of how far each trial was from its forecast. A first trial
 * had only a guess to go by, and is taken to be good to a quarter of the larger of the two.
 */
static void learn(struct traffic_ratio *ratio, uint32_t cache_lines)
{
    const int64_t bytes = ratio->trial_bytes, dram_bytes = mproof_dram_of(ratio->trial);
    bool is_first = !cache_lines || cache_lines != ratio->cache_lines;
    int64_t forecast = mproof_at_ratio(bytes, mproof_dram_of(ratio->of));
    ratio->trial[UNCERTAINTY] +=
        is_first ? MPROOF_MAX(dram_bytes, forecast) / 4 : llabs(dram_bytes - forecast);

    /* A trial that is too short to meet one sampled line should not undo even a guess. */
    int64_t kept =
        is_first ? SAMPLE_BYTES : ratio->evidence - MPROOF_MIN(ratio->evidence / 2, bytes);
    ratio->evidence = kept + bytes;
    for (int kind = 0; kind < ESTIMATED_KINDS; kind++)
        ratio->of[kind] = mproof_ratio_of(
            mproof_at_ratio(kept, ratio->of[kind]) + ratio->trial[kind], ratio->evidence);
    ratio->of[UNSEEN] = 0;
    int64_t sampled = mproof_at_ratio(ratio->evidence, mproof_dram_of(ratio->of)) + SAMPLE_BYTES;
    ratio->of[NOISE] = mproof_ratio_of(mproof_sampling_error(sampled), ratio->evidence);
    ratio->cache_lines = cache_lines;
    ratio->is_glimpse = is_first && bytes < (int64_t)cache_lines * SAMPLE_BYTES;
}

void mproof_ratios_learn(struct traffic_ratio **tried, uint32_t cache_lines)
{
    for (struct traffic_ratio *ratio; (ratio = *tried); *tried = ratio->next_tried) {
        if (cache_lines || !ratio->cache_lines)
            learn(ratio, cache_lines);
        ratio->trial_bytes = 0;
        for (int kind = 0; kind < ESTIMATED_KINDS; kind++)
            ratio->trial[kind] = 0;
    }
}
