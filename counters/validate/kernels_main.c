/*
 * mproof-kernels: a one-rank job that runs each piece of known work as a phase, and lists the
 * answers in JSON. mproof doctor runs it under the preload to check the software engine.
 */
#include <jansson.h>
#include <mpi.h>
#include <mproof.h>
#include <stdlib.h>

#include "counters/validate/known_kernels.h"

int main(int argc, char **argv)
{
    const struct mproof_known_kernels *list = mproof_known_kernels();
    const struct mproof_known_kernel *known, *end = list->rows + list->count;
    MPI_Init(&argc, &argv);
    for (known = list->rows; known < end; known++) {
        mproof_phase_begin(known->name);
        mproof_known_kernel_run(known);
        mproof_phase_end(known->name);
    }
    MPI_Finalize();

    json_t *answers = json_array();
    for (known = list->rows; known < end; known++)
        if (!known->in_hbm && !known->flushes) /* the cache model knows of no flushes */
            json_array_append_new(answers,
                                  json_pack("{s:s, s:f, s:f, s:f, s:f}", "kernel", known->name,
                                            "flops", known->flops, "l1_bytes", known->operand_bytes,
                                            "dram_read_bytes", known->read_bytes,
                                            "dram_write_bytes", known->written_bytes));
    int failed = json_dumpf(answers, stdout, 0);
    json_decref(answers);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
