/* How many bytes a call moves, and to whom. */
#pragma once

#include <limits.h>

#include "common/hash.h"
#include "pmpi/requests.h"

enum {
    MPROOF_TYPE_CACHE_BITS = 7
};

/* Each entry is a datatype's handle, with its size in the low byte, or 0 if MPI must be asked. */
extern _Atomic uint64_t mproof_type_sizes[1 << MPROOF_TYPE_CACHE_BITS];

int64_t mproof_payload_ask_size(const struct mproof_call *call, enum mproof_role role,
                                _Atomic uint64_t *slot);

/* The bytes of `count` elements of the datatype that is the argument `role`. */
MPROOF_INLINE int64_t mproof_payload_bytes(const struct mproof_call *call, int64_t count,
                                           enum mproof_role role)
{
    if (count <= 0)
        return 0;
    uint64_t handle = mproof_arg_identity(call, role);
    _Atomic uint64_t *slot = &mproof_type_sizes[mproof_hash_bucket(handle, MPROOF_TYPE_CACHE_BITS)];
    uint64_t entry = *slot;
    bool is_known = entry >> CHAR_BIT == handle && (uint8_t)entry;
    return count * (is_known ? (uint8_t)entry : mproof_payload_ask_size(call, role, slot));
}

MPROOF_INLINE int64_t mproof_payload_buffer_bytes(const struct mproof_call *call)
{
    int64_t count = 1;
    if (mproof_arg_exists(call, MPROOF_ARG_COUNT))
        count = mproof_arg_count(call, MPROOF_ARG_COUNT);
    else if (mproof_arg_exists(call, MPROOF_ARG_PARTITIONS))
        count = mproof_arg_int(call, MPROOF_ARG_PARTITIONS) *
                mproof_arg_count(call, MPROOF_ARG_BIGCOUNT);
    return mproof_payload_bytes(call, count, MPROOF_ARG_TYPE);
}

/*
 * For a call that has succeeded: only then are its handles known to be valid. Fills in `traffic`,
 * which starts out zeroed, and enters the call's messages in the record.
 */
void mproof_payload_measure(const struct mproof_call *call, struct mproof_traffic *traffic);
