/* Turns run-time code addresses into places that the agent can name later. */
#ifndef MPROOF_OBJECTS_H
#define MPROOF_OBJECTS_H

#include <stdint.h>

#include "common/record.h"

/* A program or library as it is loaded. */
struct mproof_object {
    const char *name;             /* as the loader has it: empty for the program, maybe relative */
    uintptr_t bias;               /* run-time address less ELF address */
    const uint8_t *unwind_header; /* its .eh_frame_hdr, or NULL */
};

/* False for generated code. With glibc 2.35 or later it takes no lock. */
bool mproof_objects_find(uintptr_t address, struct mproof_object *object);

/*
 * Enters the object that holds `address` in the record, if it is new. Takes no lock and no heap
 * memory: the engine calls it between any two instructions of the application.
 */
struct mproof_place mproof_objects_locate(uintptr_t address);

#endif
