/* Runs each kernel once, and prints the FLOPs and operand bytes that it declares. It needs no MPI.
 */
#include <stdio.h>

#include "roofs/kernels.h"

enum {
    REPEATS = 3
};

/* Its address in a trace of instructions shows where one kernel ends and the next begins. */
__attribute__((noinline)) static void boundary(void)
{
    __asm__ volatile("");
}

int main(void)
{
    static _Alignas(64) char buffer[MPROOF_STREAM_GRAIN];
    const struct mproof_flop_kernel *arithmetic;
    for (size_t i = 0; (arithmetic = mproof_flop_kernel(i)); i++) {
        boundary();
        arithmetic->run(REPEATS);
        printf("%s,%u,%u,0\n", arithmetic->name, arithmetic->vector_bits,
               REPEATS * arithmetic->flops);
    }
    const struct mproof_stream_kernel *stream;
    for (size_t i = 0; (stream = mproof_stream_kernel(i)); i++) {
        boundary();
        stream->run(buffer, sizeof(buffer), 1);
        printf("%s,0,0,%.0f\n", stream->name, stream->operand_bytes * sizeof(buffer));
    }
    return !mproof_flush_from_caches(buffer, 256);
}
