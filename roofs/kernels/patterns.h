/* What the kernels of all architectures have in common. */
#pragma once

#include "roofs/kernels.h"

#define FLOP_ROW(name, bits, vector_bits, fused, instructions, function)                   \
    {                                                                                      \
        name, bits, vector_bits, fused,                                                    \
            (instructions) * ((vector_bits) ? (vector_bits) / (bits) : 1) * (1 + (fused)), \
            function                                                                       \
    }

/*
 * X(name, arrays, loaded, stored, accesses). The buffer is cut into up to four arrays, a to d, and
 * LOAD and STORE move one vector. No one pattern is fastest at every level on every CPU.
 */
#define STREAMS(X)                                         \
    X(load, 1, 1, 0, LOAD(a))                              \
    X(load4, 4, 4, 0, LOAD(a) LOAD(b) LOAD(c) LOAD(d))     \
    X(store, 1, 0, 1, STORE(a))                            \
    X(update, 1, 1, 1, LOAD(a) STORE(a))                   \
    X(update2, 2, 2, 2, LOAD(a) STORE(a) LOAD(b) STORE(b)) \
    X(copy, 2, 1, 1, LOAD(b) STORE(a))                     \
    X(axpy, 2, 2, 1, LOAD(a) LOAD(b) STORE(a))             \
    X(triad, 3, 2, 1, LOAD(b) LOAD(c) STORE(a))

/* Every array is read from memory, if only to allocate its lines. */
#define STREAM_ROW(name, arrays, loaded, stored, function)                                        \
    {                                                                                             \
#name, (double)((loaded) + (stored)) / (arrays), 1, (double)(stored) / (arrays), function \
    }

/* Defines a kernel around a statement that makes one pass of `length` bytes over a to d. */
#define STREAM_FUNCTION(function, arrays, pass)                                  \
    static void function(void *buffer, size_t bytes, uint64_t passes)            \
    {                                                                            \
        const size_t part = bytes / (arrays);                                    \
        while (passes--) {                                                       \
            size_t length = part;                                                \
            char *a = buffer, *b = a + part * (1 % (arrays));                    \
            char *c = a + part * (2 % (arrays)), *d = a + part * (3 % (arrays)); \
            pass;                                                                \
        }                                                                        \
    }
