/* Turns run-time code addresses into places that the agent can name later. */
#ifndef MPROOF_OBJECTS_H
#define MPROOF_OBJECTS_H

#include <stdint.h>

#include "common/record.h"

/*
 * Enters the object that holds `address` in the record, if it is new. Takes no lock and no heap
 * memory: the engine calls it between any two instructions of the application.
 */
struct mproof_place mproof_objects_locate(uintptr_t address);

#endif
