/* Hashing for the rank's small tables. */
#ifndef MPROOF_HASH_H
#define MPROOF_HASH_H

#include <stdint.h>
#include <string.h>

#define MPROOF_HASH_FACTOR UINT64_C(0x9e3779b97f4a7c15)

static inline uint64_t mproof_hash_bucket(uint64_t key, int bits)
{
    return key * MPROOF_HASH_FACTOR >> (64 - bits);
}

static inline uint64_t mproof_hash_add(uint64_t hash, uint64_t word)
{
    return (hash << 23 | hash >> 41) + word;
}

static inline uint64_t mproof_hash_text(const char *text, size_t length)
{
    uint64_t hash = 0, word;
    for (; length >= sizeof word; text += sizeof word, length -= sizeof word) {
        memcpy(&word, text, sizeof word);
        hash = mproof_hash_add(hash * MPROOF_HASH_FACTOR, word);
    }
    for (word = 0; length; length--)
        word = word << 8 | (unsigned char)*text++;
    return mproof_hash_add(hash * MPROOF_HASH_FACTOR, word);
}

#endif
