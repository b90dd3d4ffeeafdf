/* Hashing, for tables and names. It needs neither the C library nor vector registers. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define MPROOF_HASH_START UINT64_C(0xcbf29ce484222325)
#define MPROOF_HASH_FACTOR UINT64_C(0x9e3779b97f4a7c15)

/* A slot among 2^bits for an address, a handle or a hash, in one multiplication. */
static inline uint64_t mproof_hash_bucket(uint64_t key, int bits)
{
    return key * MPROOF_HASH_FACTOR >> (64 - bits);
}

/* Continues `hash` over one more word. */
static inline uint64_t mproof_hash_add(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * MPROOF_HASH_FACTOR;
    return hash ^ hash >> 32;
}

/* 32 bits that each depend on all of the key's, so a counter's hashes pass for random. */
static inline uint64_t mproof_hash_word(uint64_t key)
{
    return mproof_hash_add(0, key) * UINT64_C(0xd6e8feb86659fd93) >> 32;
}

/* Continues `hash` over more bytes. */
static inline uint64_t mproof_hash(uint64_t hash, const void *bytes, size_t length)
{
    const unsigned char *next = bytes;
    uint64_t word;
    for (; length >= sizeof word; next += sizeof word, length -= sizeof word) {
        __builtin_memcpy(&word, next, sizeof word);
        hash = mproof_hash_add(hash, word);
    }
    for (word = 1; length; length--)
        word = word << 8 | *next++;
    return mproof_hash_add(mproof_hash_add(hash, word), 0);
}
