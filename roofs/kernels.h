/* Benchmark kernels. Each declares the work it does, so each is also a known answer. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Arithmetic in registers. It executes no floating-point operation but those it declares. */
struct mproof_flop_kernel {
    const char *name; /* of its roof */
    uint32_t precision_bits, vector_bits /* 0 for scalar */, fused;
    uint32_t flops; /* in one repeat */
    void (*run)(uint64_t repeats);
};

enum {
    MPROOF_STREAM_GRAIN = 12288 /* a buffer is aligned to 64 bytes and a multiple of this long */
};

/* Passes over a buffer. It only moves data, with no arithmetic, so any contents will do. */
struct mproof_stream_kernel {
    const char *name; /* "load", "update", "copy", "triad" and others */
    /* For each byte of the buffer, in one pass. The traffic is that of a buffer beyond the cache.
     */
    double operand_bytes, read_bytes /* write-allocate included */, written_bytes;
    void (*run)(void *buffer, size_t bytes, uint64_t passes);
};

/* The kernels that this CPU can run, by index; NULL past the last. Stream kernel 0 only loads. */
const struct mproof_flop_kernel *mproof_flop_kernel(size_t index);
const struct mproof_stream_kernel *mproof_stream_kernel(size_t index);

/* Writes a buffer back to memory and drops it from every cache. False if this CPU has no way to. */
bool mproof_flush_from_caches(const void *buffer, size_t bytes);
