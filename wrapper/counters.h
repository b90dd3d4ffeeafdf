/* What a source of FLOP and byte counts provides, and where it puts them. */
#ifndef MPROOF_COUNTERS_H
#define MPROOF_COUNTERS_H

#include <stdbool.h>
#include <stdint.h>

#include "wrapper/node/link.h"
#include "wrapper/recording.h"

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
    /* After the last update, and before PMPI_Finalize or some other ending. */
    void (*stop)(bool finalizing);
};

extern const struct mproof_counter_source mproof_engine_source;

/* The row of a thread, made on first use; never NULL once a source was started. Takes no lock. */
struct mproof_record_thread *mproof_counters_thread(struct mproof_record *record, int32_t tid);

/* After each change of a row's counts. The rank sums only rows that have changed. */
static inline void mproof_counters_publish(struct mproof_record *record,
                                           struct mproof_record_thread *row)
{
    if (row == record->counters.threads || atomic_exchange(&row->changed, true))
        return;
    record->counters.others_changed = true;
}

#endif
