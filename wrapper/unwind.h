/* A stack walker that is fast enough for every collective call and cannot crash the job. */
#ifndef MPROOF_UNWIND_H
#define MPROOF_UNWIND_H

#include <stdbool.h>
#include <stdint.h>

struct mproof_frame {
    uintptr_t pc, sp, fp;
    bool interrupted; /* pc is the next instruction to run, not a return address */
};

/*
 * Stores up to `most` return addresses of the callers of `frame`, innermost first, and returns how
 * many. It reads no stack at or above `stack_end`, and stops early where unwind tables are missing
 * or wrong. Takes no lock and no heap memory, like mproof_objects_locate.
 */
int mproof_unwind(struct mproof_frame frame, uintptr_t stack_end, uintptr_t *callers, int most);

#endif
