/* The names of functions that JITs have announced to debuggers, as LLVM does for Numba and Julia.
 */
#pragma once

/* Writes them into the record as the text of a perf map. It uses the heap, and keeps errno. */
void mproof_jit_names_record(void);
