/* The frames of a Python program, whose native stack shows only the interpreter. */
#pragma once

#include "common/record.h"

enum {
    MPROOF_DEEPEST_PYTHON = 128
};

struct mproof_python_frame {
    uintptr_t function;       /* the same for all frames of one function */
    bool was_called_natively; /* it is the outermost that its call of the interpreter runs */
};

/* Looks for CPython 3.9 to 3.14 in the process. */
void mproof_python_start(void);

/* The rest is safe in a signal handler, and needs no lock of the interpreter. */

/* The start of the interpreter's loop, if `pc` lies in it; else 0. */
uintptr_t mproof_python_loop_at(uintptr_t pc);

/* Stores the calling thread's frames, innermost first, and returns how many. */
int mproof_python_read(struct mproof_python_frame frames[MPROOF_DEEPEST_PYTHON]);

void mproof_python_names(uintptr_t function, mproof_record_string *name,
                         mproof_record_string *file);
