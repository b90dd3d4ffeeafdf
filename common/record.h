/*
 * A rank's record: a bounded structure in node-local shared memory. The rank updates it as it
 * runs and the node agent reads it at any moment, also after the rank was killed.
 *
 * The mapping is sparse. Only its first MPROOF_RECORD_HEAD_BYTES, and the rows below each table's
 * count, are backed by memory; nothing else may be touched. Tables only grow. A row is filled in
 * before it is counted, unless any thread may add one without a lock: an unfinished thread, object
 * or note reads as empty. Durations are in ticks: see mproof_seconds_per_tick(record->origin).
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/accounts.h"
#include "common/device_record.h"
#include "common/metrics.h"
#include "common/ticks.h"

enum {
    MPROOF_SLOWEST_HOP_US = 20,  /* a small message that takes longer has waited */
    MPROOF_RECORD_THREADS = 512, /* later threads share the last row */
    MPROOF_RECORD_NOTES = 32,
    MPROOF_RECORD_OBJECTS = 1024,
    MPROOF_RECORD_PHASES = 16384,
    MPROOF_RECORD_OPEN_PHASES = 255,
    MPROOF_RECORD_SITES = 8192,
    MPROOF_RECORD_MESSAGES = 65536,
    MPROOF_RECORD_ARRIVALS = 16384,
    MPROOF_RECORD_TEXT_BYTES = 2 << 20,
    MPROOF_NOTE_BYTES = 256,
    MPROOF_SITE_BINS = 16, /* bin 0: no bytes; bin k: below 4^k bytes; the last: all the rest */
    MPROOF_NO_PHASE = 0xffff,
    MPROOF_PAUSED_PHASE = 0xfffe, /* the context of work that MPI_Pcontrol(0) leaves out */
};

/* An offset into the record's `text`; 0 is the empty string. See mproof_record_text. */
typedef uint32_t mproof_record_string;

/* A place in the code that stays meaningful after the process is gone. */
struct mproof_place {
    uint64_t address : 48; /* as in the object's ELF file; the run-time address without an object */
    uint64_t object : 16;  /* a row of the record's objects; 0 for generated code */
};

/* A program or shared library. Row 0, and a row that is still being filled in, has no path. */
struct mproof_record_object {
    _Atomic mproof_record_string path; /* absolute */
    int64_t modified_ns;               /* the file's st_mtim, to notice a rebuild; 0 if unknown */
};

struct mproof_record_thread {
    _Atomic int32_t tid;
    _Atomic bool changed;        /* see mproof_counters_publish */
    uint8_t is_in_team;          /* an OpenMP worker, which waits whenever it does not work */
    struct mproof_counts counts; /* since MPI_Init, kept fresh between phase boundaries */
} __attribute__((aligned(64)));

/* The part that the counter sources write. The sum over threads is the rank's running total. */
struct mproof_record_counters {
    mproof_metric_set known;  /* the others are null in the profile */
    mproof_metric_set pooled; /* counted for all threads together, so null for any one thread */
    uint8_t flops_source, dram_source;
    _Atomic uint8_t undercounted; /* some of the rank's work was missed; a note says which */
    _Atomic bool others_changed;  /* some row but the first has `changed` set */
    _Atomic uint32_t thread_count;
    struct mproof_record_thread threads[MPROOF_RECORD_THREADS];
};

/* What a rank did up to some moment, or between two. */
struct mproof_reading {
    int64_t ticks;                               /* elapsed */
    int64_t mpi_ticks;                           /* the part of it inside MPI */
    int64_t wait_ticks;                          /* the part of that estimated to be waiting */
    int64_t others_mpi_ticks, others_wait_ticks; /* of those two, not the main thread's */
    int64_t device_ticks;                        /* of the main thread in a device's calls */
    struct mproof_counts counts;
};

enum mproof_phase_kind {
    MPROOF_PHASE_MARKED,
    MPROOF_PHASE_UNCONFIRMED, /* named by an MPI_Pcontrol(1) that no -1 has matched yet */
};

/* Read the figures with mproof_record_read_phase. */
struct mproof_record_phase {
    mproof_record_string name;
    uint16_t parent; /* the phase in which it first began, an earlier row; or MPROOF_NO_PHASE */
    uint8_t kind;    /* enum mproof_phase_kind */
    uint8_t shares_inner;     /* a phase that began in it has also begun elsewhere */
    _Atomic uint32_t version; /* odd while the fields below change */
    uint32_t opening;         /* 1 + its row of `openings`; 0 while closed */
    int64_t calls;
    struct mproof_reading closed; /* up to its last end, nested phases included */
};

/*
 * One MPI function at one call site. Threads may each have a row for it; only the sum of those is
 * sure not to be negative. Read the times with mproof_record_read_site.
 */
struct mproof_record_site {
    mproof_record_string name; /* "MPI_Send" */
    int32_t inside;            /* how many threads are in the call */
    int64_t entered_ticks;     /* when the last of them went in */
    int64_t bytes, ticks, wait_ticks;
    struct mproof_place place;       /* inside the call instruction; all 0 for "other sites" */
    int64_t sizes[MPROOF_SITE_BINS]; /* calls that have returned, by their bytes */
} __attribute__((aligned(64)));

/* Point-to-point and one-sided traffic that this rank started, in ranks of MPI_COMM_WORLD. */
struct mproof_record_message {
    int32_t from, to;
    int64_t messages, bytes;
};

/* This rank's side of a sampled message or collective; see wrapper/rank/arrivals.h. */
struct mproof_record_arrival {
    uint64_t operation;   /* the same on all of its ranks */
    int64_t posted_ticks; /* when this rank began it */
    /* The call that completed it, with any polls before, and the rank's guess of its transfer. */
    int64_t entered_ticks, left_ticks, transfer_ticks;
    uint32_t number, stride, members;
    uint32_t parts; /* how many operations that call waited for */
    uint16_t site, phase;
    uint8_t is_large;      /* too large for MPI to have buffered */
    uint8_t is_ranks_time; /* the call's time is part of the rank's */
};

enum mproof_record_state {
    MPROOF_RECORD_STARTING,  /* MPI_Init has not returned: nothing else is valid yet */
    MPROOF_RECORD_RUNNING,   /* or killed */
    MPROOF_RECORD_ABANDONED, /* it called MPI_Abort or exit; the figures are final */
    MPROOF_RECORD_FINALIZED, /* it called MPI_Finalize; the figures are final */
};

/*
 * The low bits of an MPI clock count the threads inside. The others hold the ticks spent there,
 * less the moment of entry while that count is not 0. One word, so that it is always consistent.
 */
enum {
    MPROOF_MPI_CLOCK_SHIFT = 10,
    MPROOF_MPI_CLOCK_THREADS = (1 << MPROOF_MPI_CLOCK_SHIFT) - 1,
};

static inline int64_t mproof_mpi_clock_ticks(uint64_t clock, int64_t now_ticks)
{
    if (clock & MPROOF_MPI_CLOCK_THREADS)
        clock += (uint64_t)now_ticks << MPROOF_MPI_CLOCK_SHIFT;
    return (int64_t)clock >> MPROOF_MPI_CLOCK_SHIFT;
}

struct mproof_record {
    _Atomic uint32_t state; /* enum mproof_record_state */
    int32_t rank, world_size;
    mproof_record_string program, command, mpi_library;
    _Atomic mproof_record_string
        jit_map;                  /* names of generated code, as in a perf map; set at the end */
    struct mproof_instant origin; /* some moment before MPI_Init */
    int64_t started_ticks;        /* when MPI_Init returned */
    int64_t started_unix_ns;
    _Atomic uint32_t object_count, phase_count, site_count, message_count, text_bytes;
    _Atomic uint32_t arrival_count;
    _Atomic uint8_t has_marked_phases;
    _Atomic uint8_t has_paused; /* at any time so far */
    _Atomic uint8_t is_resting; /* between sessions: to end now is as good as to finalize */

    /*
     * The rank is inside MPI while its main thread, which started MPI, or any other is. Once the
     * main one has been there together with another, `follows_main` says that it alone counts, for
     * the whole run: the others are then listening for messages, or work just as it does.
     */
    _Atomic uint64_t mpi_clock __attribute__((aligned(64)));
    int64_t wait_ticks;
    _Atomic uint64_t
        device_clock; /* likewise, of the main thread in a device's calls outside MPI */
    _Atomic uint64_t others_clock __attribute__((aligned(64)));
    int64_t others_wait_ticks;
    _Atomic uint8_t follows_main __attribute__((aligned(64)));
    /* By samples: for how long some thread worked while the main one, or only another, was in MPI.
     */
    int64_t overlap_ns, others_overlap_ns;

    /* While the rank is paused, and once it has ended, its total stands still at `frozen`. */
    _Atomic uint32_t version; /* odd while the next three change */
    uint8_t is_frozen;
    struct mproof_reading frozen;
    struct mproof_reading left_out; /* what pauses have kept out of the total */

    int32_t process, main_thread; /* as the rank's own PID namespace numbers them */
    struct mproof_accounts first_accounts, last_accounts;
    _Atomic int64_t
        own_read_bytes; /* that mproof has read from /proc, which the accounts hold too */
    /* The application's pc, sp and fp at the last system call that the engine made for that thread.
     */
    uint64_t engine_call[3];

    int64_t uncounted_children_ns; /* CPU time of child processes that the counts leave out */
    _Atomic uint8_t has_unchecked_children; /* their time is read only when the rank ends */

    struct mproof_record_devices devices;

    /* These become the profile's warnings. A row's first byte is written last, and is 0 before. */
    char notes[MPROOF_RECORD_NOTES][MPROOF_NOTE_BYTES];
    _Atomic uint8_t lost_notes; /* there were more than fit */
    struct mproof_record_counters counters;

    struct mproof_record_object objects[MPROOF_RECORD_OBJECTS];
    struct mproof_reading openings[MPROOF_RECORD_OPEN_PHASES]; /* the total when each began */
    struct mproof_record_phase phases[MPROOF_RECORD_PHASES];
    struct mproof_record_site sites[MPROOF_RECORD_SITES];
    struct mproof_record_message messages[MPROOF_RECORD_MESSAGES];
    struct mproof_record_arrival arrivals[MPROOF_RECORD_ARRIVALS];
    struct mproof_record_kernel kernels[MPROOF_RECORD_KERNELS];
    char text[MPROOF_RECORD_TEXT_BYTES];
};

_Static_assert(sizeof(struct mproof_record) <= 16 << 20, "the bound that docs/limits.md states");

/* Whoever creates a record commits this much of it. */
#define MPROOF_RECORD_HEAD_BYTES offsetof(struct mproof_record, counters.threads)

/*
 * Readers, for a record that is past MPROOF_RECORD_STARTING. `now_ticks` is mproof_ticks(), or
 * for a rank that was killed its value when that was noticed.
 */

const char *mproof_record_text(const struct mproof_record *record, mproof_record_string string);

/* The rank's total since MPI_Init, without its pauses. */
void mproof_record_read_total(const struct mproof_record *record, int64_t now_ticks,
                              struct mproof_reading *total);

/*
 * A phase's figures, as if it ended at `total`. False for a phase that the profile leaves out:
 * an unconfirmed one or an empty one.
 */
bool mproof_record_read_phase(const struct mproof_record *record, uint32_t phase,
                              const struct mproof_reading *total, struct mproof_reading *figures,
                              int64_t *calls);

struct mproof_site_reading {
    int64_t calls, bytes, ticks, wait_ticks;
    int64_t sizes[MPROOF_SITE_BINS];
};

/* A site's figures, with the calls that have not returned. */
void mproof_record_read_site(const struct mproof_record *record, uint32_t site, int64_t now_ticks,
                             struct mproof_site_reading *figures);

/* The name of the MPI call that the rank has been in for longest; empty if it is in none. */
mproof_record_string mproof_record_current_call(const struct mproof_record *record);

/* sum + plus - minus. It wraps around, because the application may have overwritten a record. */
static inline int64_t mproof_add_difference(int64_t sum, int64_t plus, int64_t minus)
{
    return (int64_t)((uint64_t)sum + (uint64_t)plus - (uint64_t)minus);
}

/* Fills in the times of a reading, as of now and without the pauses so far. */
static inline void mproof_record_read_times(const struct mproof_record *record, int64_t now_ticks,
                                            struct mproof_reading *total)
{
    const struct mproof_reading *out = &record->left_out;
    int64_t others = mproof_mpi_clock_ticks(record->others_clock, now_ticks);
    int64_t others_wait = record->others_wait_ticks;
    total->ticks = mproof_add_difference(
        0, mproof_add_difference(0, now_ticks, record->started_ticks), out->ticks);
    total->mpi_ticks = mproof_add_difference(mproof_mpi_clock_ticks(record->mpi_clock, now_ticks),
                                             others, out->mpi_ticks);
    total->wait_ticks = mproof_add_difference(record->wait_ticks, others_wait, out->wait_ticks);
    total->device_ticks = mproof_add_difference(
        0, mproof_mpi_clock_ticks(record->device_clock, now_ticks), out->device_ticks);
    total->others_mpi_ticks = mproof_add_difference(0, others, out->others_mpi_ticks);
    total->others_wait_ticks = mproof_add_difference(0, others_wait, out->others_wait_ticks);
}

/* sum += plus - minus */
static inline void mproof_reading_add_difference(struct mproof_reading *restrict sum,
                                                 const struct mproof_reading *plus,
                                                 const struct mproof_reading *minus)
{
    sum->ticks = mproof_add_difference(sum->ticks, plus->ticks, minus->ticks);
    sum->mpi_ticks = mproof_add_difference(sum->mpi_ticks, plus->mpi_ticks, minus->mpi_ticks);
    sum->wait_ticks = mproof_add_difference(sum->wait_ticks, plus->wait_ticks, minus->wait_ticks);
    sum->device_ticks =
        mproof_add_difference(sum->device_ticks, plus->device_ticks, minus->device_ticks);
    sum->others_mpi_ticks = mproof_add_difference(sum->others_mpi_ticks, plus->others_mpi_ticks,
                                                  minus->others_mpi_ticks);
    sum->others_wait_ticks = mproof_add_difference(sum->others_wait_ticks, plus->others_wait_ticks,
                                                   minus->others_wait_ticks);
    for (int metric = 0; metric < MPROOF_METRIC_COUNT; metric++)
        sum->counts.of[metric] = mproof_add_difference(
            sum->counts.of[metric], plus->counts.of[metric], minus->counts.of[metric]);
}
