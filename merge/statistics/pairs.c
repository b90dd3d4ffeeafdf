/* Finds the heaviest pairs of ranks, in time that grows with the number of pairs. */
#include "merge/statistics/pairs.h"

#include <stdlib.h>

static int by_rank(const void *key, const void *row)
{
    double rank = *(const uint32_t *)key, other = ((const struct mproof_rank *)row)->rank;
    return (rank > other) - (rank < other);
}

static const char *node_of(const struct mproof_analysis *analysis, uint32_t number)
{
    const struct mproof_rank *rank =
        bsearch(&number, analysis->ranks.rows, analysis->ranks.count, sizeof(*rank), by_rank);
    return rank ? rank->node : NULL;
}

/* `pairs` has room for one more than `most`. */
static void offer(struct mproof_pairs *pairs, struct mproof_pair pair, size_t most)
{
    size_t place = pairs->count;
    for (; place > 0 && pairs->rows[place - 1].bytes < pair.bytes; place--)
        pairs->rows[place] = pairs->rows[place - 1];
    pairs->rows[place] = pair;
    pairs->count += pairs->count < most;
    pairs->count_of_all++;
}

struct mproof_pairs mproof_heaviest_pairs(const struct mproof_analysis *analysis, size_t most)
{
    const struct mproof_profile *profile = analysis->profile;
    const struct mproof_message_row *rows = profile->messages.rows;
    size_t count = profile->messages.count;
    struct mproof_pairs pairs = {.rows = mproof_kept_array(most + 1, struct mproof_pair)};
    if (count == 0)
        return pairs;

    /* Two nodes can count messages of one pair, so sorting brings its rows together. */
    const uint32_t *by_receiver =
        MPROOF_BUCKETS_BY(profile->messages, to, profile->world_size).items;
    const uint32_t *order =
        mproof_buckets_sort(&rows->from, sizeof(*rows), count, profile->world_size, by_receiver)
            .items;
    double all_bytes = 0;
    for (size_t i = 0; i < count;) {
        struct mproof_pair pair = {.from = rows[order[i]].from, .to = rows[order[i]].to};
        for (; i < count && rows[order[i]].from == pair.from && rows[order[i]].to == pair.to; i++) {
            pair.messages += rows[order[i]].messages;
            pair.bytes += rows[order[i]].bytes;
        }
        all_bytes += pair.bytes;
        offer(&pairs, pair, most);
    }
    for (struct mproof_pair *pair = pairs.rows; pair < pairs.rows + pairs.count; pair++) {
        pair->name = mproof_kept_text("%u → %u", pair->from, pair->to);
        pair->from_node = node_of(analysis, pair->from);
        pair->to_node = node_of(analysis, pair->to);
        pair->share = mproof_ratio(pair->bytes, all_bytes);
    }
    return pairs;
}
