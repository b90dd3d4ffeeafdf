/* What a source of FLOP and byte counts provides, and where it puts them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "wrapper/node/link.h"
#include "wrapper/recording.h"

/* The stretch of the run that begins at a reading. */
struct mproof_stretch {
    uint32_t context; /* the innermost marked phase, else MPROOF_NO_PHASE */
    bool marked;      /* the user asked for this boundary, so the reading may not be skipped */
    uint16_t outer;   /* a hash of the marked phases around that one; 0 if there are none */
};

/* A source of counts. wrapper/rank/sources.c lists them, and chooses among them. */
struct mproof_counter_source {
    const char *name;                  /* the value of MPROOF_COUNTERS that asks for it alone */
    uint8_t flops_source, dram_source; /* how the profile labels its figures: enum mproof_source */
    bool pools_threads;                /* it counts all threads together, in the first row */
    /* The metrics of other sources that would include its own work. */
    mproof_metric_set disturbs;
    /*
     * For a source that disturbs others: why it would slow the whole run here, or NULL if it needs
     * only short bursts. A slow one is used by "auto" only where those before it do not suffice.
     */
    const char *(*why_slow)(void);

    /*
     * Before PMPI_Init, while every thread is the application's. Returns the metrics on offer;
     * after 0 it is neither started nor stopped. `facts` lasts as long as the process.
     */
    mproof_metric_set (*prepare)(const struct mproof_node_facts *facts);
    /* After PMPI_Init. Returns which of `wanted` it counts, into the record's thread rows. */
    mproof_metric_set (*start)(struct mproof_record *record, const struct mproof_node_facts *facts,
                               mproof_metric_set wanted);
    /* Optional, and called even if it is unused: once the record says which metrics are known. */
    void (*after_choice)(struct mproof_record *record, const struct mproof_node_facts *facts);
    /* Brings the thread rows up to date; false if it chose to skip an unmarked boundary. */
    bool (*update)(struct mproof_stretch next);
    /* After the last update, before PMPI_Finalize or another ending; or as soon as it is unused. */
    void (*stop)(bool finalizing);
};

extern const struct mproof_counter_source mproof_papi_source, mproof_engine_source;

/* Adds a note to the profile. */
void mproof_counters_note(struct mproof_record *record, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* The row of a thread, made on first use; never NULL once a source was started. Takes no lock. */
struct mproof_record_thread *mproof_counters_thread(struct mproof_record *record, int32_t tid);

/* Whether a child process that the application started after MPI_Init still exists. */
bool mproof_counters_has_children(void);

/* After each change of a row's counts. The rank sums only rows that have changed. */
static inline void mproof_counters_publish(struct mproof_record *record,
                                           struct mproof_record_thread *row)
{
    if (row == record->counters.threads || atomic_exchange(&row->changed, true))
        return;
    record->counters.others_changed = true;
}
