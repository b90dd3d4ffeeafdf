/* A hash set of byte strings. */
#include "profile/keys.h"

#include <stdlib.h>
#include <string.h>

#include "common/hash.h"
#include "common/memory.h"

struct mproof_key {
    uint64_t hash;
    size_t length;
    char bytes[];
};

static uint32_t *find_slot(const struct mproof_keys *keys, uint64_t hash, const void *bytes,
                           size_t length)
{
    for (size_t i = hash;; i++) {
        uint32_t *slot = &keys->slots[i & (2 * keys->capacity - 1)];
        if (!*slot)
            return slot;
        const struct mproof_key *key = keys->list[*slot - 1];
        if (key->hash == hash && key->length == length && !memcmp(key->bytes, bytes, length))
            return slot;
    }
}

static void grow(struct mproof_keys *keys)
{
    keys->capacity = keys->capacity ? 2 * keys->capacity : 32;
    keys->list = mproof_resize(keys->list, keys->capacity, sizeof(struct mproof_key *));
    free(keys->slots);
    keys->slots = mproof_allocate(2 * keys->capacity, sizeof(*keys->slots));
    for (uint32_t i = 0; i < keys->count; i++) {
        const struct mproof_key *key = keys->list[i];
        *find_slot(keys, key->hash, key->bytes, key->length) = i + 1;
    }
}

uint32_t mproof_keys_number(struct mproof_keys *keys, const void *bytes, size_t length)
{
    if (keys->count == keys->capacity)
        grow(keys);
    uint64_t hash = mproof_hash(MPROOF_HASH_START, bytes, length);
    uint32_t *slot = find_slot(keys, hash, bytes, length);
    if (!*slot) {
        struct mproof_key *key = mproof_allocate(1, sizeof(*key) + length + 1);
        key->hash = hash;
        key->length = length;
        memcpy(key->bytes, bytes, length);
        keys->list[keys->count++] = key;
        *slot = (uint32_t)keys->count;
    }
    return *slot - 1;
}

uint32_t mproof_keys_find(const struct mproof_keys *keys, const void *bytes, size_t length)
{
    return keys->count
               ? *find_slot(keys, mproof_hash(MPROOF_HASH_START, bytes, length), bytes, length) - 1
               : UINT32_MAX;
}

const char *mproof_keys_bytes(const struct mproof_keys *keys, uint32_t number)
{
    return keys->list[number]->bytes;
}

void mproof_keys_clear(struct mproof_keys *keys)
{
    for (size_t i = 0; i < keys->count; i++)
        free(keys->list[i]);
    free(keys->list);
    free(keys->slots);
    *keys = (struct mproof_keys){0};
}
