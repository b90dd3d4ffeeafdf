/* Turns run-time code addresses into places that the agent can name later. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#include "common/record.h"

enum {
    /* Linkers put the program headers and the build ID within this many bytes of the start. */
    MPROOF_OBJECT_HEADER_BYTES = 1024
};

/* A program or library as it is loaded. */
struct mproof_loaded_object {
    const char *name;             /* as the loader has it: empty for the program, maybe relative */
    uintptr_t bias;               /* run-time address less ELF address */
    const void *first_page;       /* it begins with the ELF header */
    const void *dynamic;          /* its dynamic section, which is data of the same file */
    const uint8_t *unwind_header; /* its .eh_frame_hdr, or NULL */
};

/* False for generated code. Before glibc 2.35 it takes a lock while a library is being closed. */
bool mproof_objects_find(uintptr_t address, struct mproof_loaded_object *object);

/*
 * Keeps dlclose waiting until the release, so that an object can be read to which only a stale word
 * on a stack points. False, and not to be released, while one is being closed. It never waits.
 */
bool mproof_objects_hold(void);
void mproof_objects_release(void);

/* Around dlclose. A forked child has none of the threads that were holding. */
void mproof_objects_begin_closing(bool may_have_holders);
void mproof_objects_end_closing(void);

/* For an object that has gone unnoticed. */
void mproof_objects_note_change(void);

/*
 * Enters the object that holds `address` in the record, if it is new. Takes no lock and no heap
 * memory: the engine calls it between any two instructions of the application. A library that is
 * closed and opened again keeps its row, unless its file has changed.
 */
struct mproof_place mproof_objects_locate(uintptr_t address);

/*
 * Once a library is closed, another may take its addresses. So whatever is cached by address keeps
 * a stamp, taken before the look-up, and is looked up again when that is no longer current.
 */
extern _Atomic uint64_t mproof_objects_version __attribute__((visibility("hidden")));

uint64_t mproof_objects_stamp(void);

/* What the library does in place of dlclose. The engine exports it, as it has to see that too. */
int mproof_objects_close(void *handle);

static inline bool mproof_objects_stamp_is_current(uint64_t stamp)
{
    return stamp == atomic_load_explicit(&mproof_objects_version, memory_order_relaxed);
}

static inline bool mproof_place_is(struct mproof_place a, struct mproof_place b)
{
    return a.address == b.address && a.object == b.object;
}
