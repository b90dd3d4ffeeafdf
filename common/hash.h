/* FNV-1a, for names and keys. */
#ifndef MPROOF_COMMON_HASH_H
#define MPROOF_COMMON_HASH_H

#include <stddef.h>
#include <stdint.h>

#define MPROOF_HASH_START UINT64_C(0xcbf29ce484222325)

/* Continues `hash` over more bytes. */
static inline uint64_t mproof_hash(uint64_t hash, const void *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ ((const unsigned char *)bytes)[i]) * UINT64_C(0x100000001b3);
    return hash ^ (hash >> 29);
}

#endif
