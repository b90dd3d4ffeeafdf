/* The one interface to FLOP and byte counts, whichever sources provide them. */
#ifndef MPROOF_COUNTERS_H
#define MPROOF_COUNTERS_H

#include <stdbool.h>
#include <stdint.h>

#include "common/record.h"
#include "wrapper/node.h"

/* The stretch of the run that begins at a reading. */
struct mproof_stretch {
    uint32_t context; /* the innermost marked phase, else the automatic phase that just ended */
    bool marked;      /* the user asked for this boundary, so the reading may not be skipped */
};

struct mproof_counter_source {
    /* Before PMPI_Init, while every thread is the application's. */
    void (*prepare)(void);
    /* After PMPI_Init. Returns which of `wanted` it counts, into the record's thread rows. */
    mproof_metric_set (*start)(struct mproof_record *record, const struct mproof_node_facts *facts,
                               mproof_metric_set wanted);
    /* Brings the thread rows up to date; false if it chose to skip an unmarked boundary. */
    bool (*update)(struct mproof_stretch next);
    /* Before PMPI_Finalize, after the last update. */
    void (*stop)(void);
};

extern const struct mproof_counter_source mproof_engine_source;

/* These choose among the sources by MPROOF_COUNTERS and by what works here, and drive them. */
void mproof_counters_prepare(const struct mproof_node_facts *facts); /* which it keeps */
void mproof_counters_start(struct mproof_record *record, const struct mproof_node_facts *facts);
void mproof_counters_stop(void);

/*
 * The rank's counts since the start, all threads together. One caller at a time. Returns false,
 * leaving `totals` alone, where an unmarked boundary is not worth a reading.
 */
bool mproof_counters_read(struct mproof_stretch next, struct mproof_counts *totals);

/* The row of a thread, made on first use; never NULL once a source was started. Takes no lock. */
struct mproof_record_thread *mproof_counters_thread(struct mproof_record *record, int32_t tid);

/* Adds a warning to the profile, unless it is there already. Takes no lock. */
void mproof_record_note(struct mproof_record *record, const char *text);

#endif
