/* Checks the software engine, and with it the MPI library, on a real one-rank job. */
#ifndef MPROOF_ENGINE_CHECK_H
#define MPROOF_ENGINE_CHECK_H

#include <jansson.h>

/*
 * Adds "mpi" and the engine's two sources to the report of a validation. It changes this process's
 * environment and working folder.
 */
void mproof_engine_check(json_t *report);

#endif
