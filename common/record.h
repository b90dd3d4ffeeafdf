/*
 * A rank's record: a bounded structure in node-local shared memory. The rank updates it as it
 * runs and the node agent reads it at any moment, also after the rank was killed.
 */
#ifndef MPROOF_RECORD_H
#define MPROOF_RECORD_H

#include <stdatomic.h>
#include <stdint.h>

#include "common/metrics.h"

enum {
    MPROOF_RECORD_THREADS = 512, /* later threads share the last row */
    MPROOF_RECORD_NOTES = 16,
    MPROOF_NOTE_BYTES = 256,
};

/* A place in the code that stays meaningful after the process is gone. */
struct mproof_place {
    uint64_t address : 48; /* as in the object's ELF file; the run-time address without an object */
    uint64_t object : 16;  /* a row of the record's objects; 0 for generated code */
};

struct mproof_record_thread {
    _Atomic int32_t tid;
    struct mproof_counts counts; /* since MPI_Init, kept fresh between phase boundaries */
} __attribute__((aligned(64)));

/* The part that the counter sources write. The sum over threads is the rank's running total. */
struct mproof_record_counters {
    mproof_metric_set known; /* the others are null in the profile */
    uint8_t flops_source, dram_source;
    _Atomic uint8_t undercounted; /* some of the rank's work was missed; a note says which */
    _Atomic uint32_t thread_count;
    struct mproof_record_thread threads[MPROOF_RECORD_THREADS];
};

struct mproof_record {
    int32_t rank, world_size;
    _Atomic uint32_t note_count;
    char notes[MPROOF_RECORD_NOTES][MPROOF_NOTE_BYTES]; /* become the profile's warnings */
    struct mproof_record_counters counters;
};

#endif
