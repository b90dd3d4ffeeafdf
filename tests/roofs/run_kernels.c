/* Runs each kernel in a phase of its name, and prints the FLOPs and operand bytes it declares. */
#include <mpi.h>
#include <stdio.h>

#include <mproof.h>

#include "roofs/kernels.h"

enum {
    REPEATS = 10000
};

int main(int argc, char **argv)
{
    static _Alignas(64) char buffer[2 * MPROOF_STREAM_GRAIN];
    MPI_Init(&argc, &argv);

    const struct mproof_flop_kernel *arithmetic;
    for (size_t i = 0; (arithmetic = mproof_flop_kernel(i)); i++) {
        mproof_phase_begin(arithmetic->name);
        arithmetic->run(REPEATS);
        mproof_phase_end(arithmetic->name);
        printf("%s,%u,0\n", arithmetic->name, REPEATS * arithmetic->flops);
    }

    const struct mproof_stream_kernel *stream;
    for (size_t i = 0; (stream = mproof_stream_kernel(i)); i++) {
        mproof_phase_begin(stream->name);
        stream->run(buffer, sizeof(buffer), REPEATS);
        mproof_phase_end(stream->name);
        printf("%s,0,%.0f\n", stream->name, stream->operand_bytes * sizeof(buffer) * REPEATS);
    }
    return MPI_Finalize();
}
