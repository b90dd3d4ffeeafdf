/* Numbers byte strings 0, 1, 2, ... in the order in which they are first seen. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* All zeros is an empty set. */
struct mproof_keys {
    struct mproof_key **list;
    size_t count, capacity;
    uint32_t *slots; /* open addressing, with twice the capacity; a key's number plus one */
};

/* A new key gets the number `count`. Ends the program if memory runs out. */
uint32_t mproof_keys_number(struct mproof_keys *keys, const void *bytes, size_t length);

/* UINT32_MAX if the key has not been seen. */
uint32_t mproof_keys_find(const struct mproof_keys *keys, const void *bytes, size_t length);

/* The bytes, followed by a NUL. They stay in place until the set is cleared. */
const char *mproof_keys_bytes(const struct mproof_keys *keys, uint32_t number);

void mproof_keys_clear(struct mproof_keys *keys);
