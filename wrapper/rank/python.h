/* Where a Python program is, since all its MPI calls come from the same compiled code. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Looks for an interpreter in the process. */
void mproof_python_look(void);

bool mproof_python_is_mpi4py(uintptr_t address);

/*
 * Describes the calling thread's Python frames, as in "step (heat.py:12) < <module> (heat.py:40)";
 * the same frames give the same pointer. NULL if there are none, or they cannot be read safely. It
 * may run Python code, so the caller holds no lock.
 */
const char *mproof_python_place(bool from_mpi4py);
