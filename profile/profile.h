/*
 * A profile in memory: the tables of the HDF5 file. A node's part is a profile of some ranks.
 * Unknown figures are NaN. Text is an index into `strings`, where 0 is the empty string.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/device_record.h"
#include "common/metrics.h"
#include "common/reuse_record.h"
#include "common/status.h"
#include "profile/dependence.h"
#include "roofs/roofs.h"

typedef uint32_t mproof_text;
#define MPROOF_NO_ROW UINT32_MAX
#define MPROOF_UNKNOWN_NUMBER UINT32_MAX /* in a column where 0 is a real answer */

enum {
    MPROOF_SIZE_BINS = 16 /* bin 0: no bytes; bin k: below 4^k bytes; the last: all the rest */
};

struct mproof_type_row {
    mproof_text name, cpu;
    uint32_t cores; /* of a whole node */
    struct mproof_cache caches[MPROOF_SIZED_CACHES];
};

struct mproof_roof_row {
    uint32_t type;
    struct mproof_roof roof;
};

struct mproof_node_row {
    mproof_text name;
    uint32_t type;
    uint32_t cores_used;   /* physical cores on which the job's threads worked */
    uint32_t shared_cores; /* cores to which more than one rank was confined */
    uint32_t
        dram_multiplexed;   /* its memory controllers' bytes are scaled up from part of the time */
    double started_seconds; /* since the Unix epoch */
    uint32_t cpus;          /* on which the job's working threads may run; 0 if not known */
    double peak_memory_bytes, memory_limit_bytes;
    double joules;
    double agent_seconds; /* the CPU time that mproof-agent used while the ranks ran */
};

enum mproof_ending {
    MPROOF_ENDED_FINALIZED,
    MPROOF_ENDED_EARLY, /* without MPI_Finalize */
    MPROOF_STILL_RUNNING,
};

struct mproof_times {
    double seconds;      /* elapsed */
    double mpi_seconds;  /* the part of it inside MPI calls */
    double wait_seconds; /* the part of that spent waiting, not transferring */
};

/* Where a rank's time outside MPI goes when it is not computing. The numbers are in the files. */
enum mproof_time_kind {
    MPROOF_TIME_FILE_IO,
    MPROOF_TIME_SYSTEM_CALLS, /* the others, while they run */
    MPROOF_TIME_PAGE_FAULTS,
    MPROOF_TIME_BLOCKED,
    MPROOF_TIME_DESCHEDULED, /* ready to run, but without a core */
    MPROOF_TIME_DEVICE,
    MPROOF_TIME_KINDS,
};

/* Seconds of the main thread. They do not overlap, and the rest outside MPI is computing. */
struct mproof_stored_split {
    double of[MPROOF_TIME_KINDS];
};

/* Rounds to 2^-30 s, about a nanosecond. Finer digits are noise, and would not compress. */
static inline double mproof_storable_seconds(double seconds)
{
    return __builtin_round(seconds * 0x1p30) * 0x1p-30;
}

/* Keeps 16 bits of an estimate, likewise. */
static inline double mproof_storable_figure(double figure)
{
    int exponent;
    double fraction = __builtin_frexp(figure, &exponent);
    return __builtin_ldexp(__builtin_round(fraction * 0x1p16), exponent - 16);
}

/*
 * The bytes read from and written to DRAM or HBM. Unknown writes mean one of two things: memory
 * controllers have stored both directions as reads, or per-core events have missed the writes.
 */
static inline double mproof_both_ways(double read_bytes, double write_bytes, uint32_t dram_source)
{
    bool undivided = __builtin_isnan(write_bytes) && dram_source == MPROOF_SOURCE_UNCORE;
    return undivided ? read_bytes : read_bytes + write_bytes;
}

/* The reads of the same traffic. Unknown if the stored reads may hold both directions. */
static inline double mproof_reads_alone(double read_bytes, double write_bytes, uint32_t dram_source)
{
    return dram_source == MPROOF_SOURCE_CORE || !__builtin_isnan(write_bytes) ? read_bytes
                                                                              : __builtin_nan("");
}

struct mproof_rank_row {
    uint32_t rank, node;
    uint32_t ending;                    /* enum mproof_ending */
    uint32_t flops_source, dram_source; /* enum mproof_source */
    uint32_t undercounted;              /* counts are lower bounds; a warning says why */
    uint32_t cores;                     /* how many cores its threads kept busy */
    mproof_text current_call;           /* the MPI call that an unfinished rank was in */
    mproof_text program, command;       /* the command is that of the node's first rank to run it */
    struct mproof_times times;
    double counts[MPROOF_METRIC_COUNT];
    struct mproof_stored_split split;
    uint32_t threads, cpus; /* that work, and on how many CPUs they may run; 0 if not known */
    mproof_text cpu_list;   /* those CPUs, as in "0-3,8" */
    double queued_seconds;  /* waiting for a core, inside MPI too: see accounts/split.h */
    double peak_memory_bytes, io_read_bytes, io_write_bytes;
    double page_faults, repeated_page_faults; /* the latter are not first touches of new memory */
};

/* A thread that is active for less of its rank's time than this is a helper or an idle pool's. */
#define MPROOF_IDLE_THREAD_SHARE 0.02

struct mproof_thread_row {
    uint32_t rank; /* here and below: a row of `ranks`, not a rank number */
    uint32_t thread;
    double busy_seconds, wait_seconds;
    double counts[MPROOF_BASIC_METRIC_COUNT];
};

/* Phases are joined by name. Their figures include those of the phases nested inside them. */
struct mproof_phase_row {
    mproof_text name;
    uint32_t parent; /* the phase in which it first began, or MPROOF_NO_ROW */
    uint32_t automatic;
    uint32_t shares_inner; /* a phase that began in it is known to have begun elsewhere too */
};

struct mproof_rank_phase_row {
    uint32_t rank, phase;
    double calls;
    struct mproof_times times;
    double counts[MPROOF_BASIC_METRIC_COUNT];
};

struct mproof_location {
    mproof_text function, object, file;
    uint32_t line;
};

struct mproof_node_phase_row {
    uint32_t node, phase;
    double counts[MPROOF_METRIC_COUNT];
    struct mproof_stored_split split; /* summed over the node's ranks */
};

/* The part of one kind of time that a routine caused, summed over a node's ranks. */
struct mproof_time_routine_row {
    uint32_t node;
    uint32_t kind;                /* enum mproof_time_kind */
    struct mproof_location where; /* the innermost caller outside the system's libraries */
    mproof_text callee;           /* what it called there, if anything */
    double seconds;
};

/* One MPI function at one call site, summed over a node's ranks. */
struct mproof_call_row {
    uint32_t node;
    mproof_text name;
    struct mproof_location site;
    double calls, bytes, seconds, wait_seconds;
    double sizes[MPROOF_SIZE_BINS];
};

/* Rows for the same pair add up: a one-sided get is counted by the receiver's node. */
struct mproof_message_row {
    uint32_t from, to; /* rank numbers in MPI_COMM_WORLD */
    double messages, bytes;
    uint32_t node; /* which counted it */
};

/* One rank's side of a sampled message or collective. Times count from a moment on its node. */
struct mproof_arrival_row {
    uint32_t rank;
    uint32_t call, phase; /* of the call that completed it; either may be MPROOF_NO_ROW */
    uint64_t operation;   /* the same on all of its ranks */
    uint32_t members;     /* how many those are; 0 for a probe, which is not one of them */
    uint32_t parts;       /* how many operations that call waited for */
    uint32_t site;        /* tells the rank's call sites apart */
    uint32_t is_large;    /* too large for MPI to have buffered */
    uint32_t is_ranks_time;
    double stride; /* how many operations it was chosen from */
    double posted_seconds, entered_seconds, left_seconds;
    double guessed_seconds; /* that call's transfer, as the rank guessed it */
    /* Of all the rank's calls at the site. The last is what the other tables take for transfer. */
    double site_seconds, site_guessed_seconds, site_transfer_seconds;

    /* Not stored: mproof_profile_load finds whom the calls that this row stands for waited for. */
    uint32_t awaited_rank; /* a rank number */
    double awaited_seconds;
};

/* What a node did during one interval; times count from the node's `started_seconds`. */
struct mproof_series_row {
    uint32_t node;
    double start_seconds, seconds;
    double flops, dram_bytes, mpi_share;
};

/* How a function's time differs between a node's ranks. A rank's is that of its mean thread. */
struct mproof_code_spread {
    uint32_t busy_threads; /* of the ranks that have any time in it; 0 if not known */
    uint32_t slowest_rank; /* a rank number */
    double longest_seconds, longest_total_seconds;
};

/* An instruction at one end of a dependence. */
struct mproof_dependence_end {
    mproof_text file;
    uint32_t line;
    uint64_t offset; /* in the loop's object; 0 if it lies in another, or is unknown */
};

/* What the watched iterations of a loop needed from each other. */
struct mproof_dependence {
    uint32_t kind, features; /* as in profile/dependence.h */
    double distance;         /* in iterations of the source */
    double iterations;       /* of the machine code, that were watched */
    struct mproof_dependence_end store, load;
    double nest_l3_bytes, nest_dram_bytes; /* with its inner loops */
};

/* A function or a loop, summed over a node's threads. Counts are its own, as self time is. */
struct mproof_code_row {
    uint32_t node;
    uint32_t depth; /* 0 for a function, 1 for an outermost loop, and so on */
    struct mproof_location where;
    mproof_text inlined; /* the routine that a loop is of, if that was put into its function */
    uint64_t offset;     /* in the object: with function, object and depth, the key across nodes */
    uint32_t phase;      /* the marked phase in which it mostly ran, or MPROOF_NO_ROW */
    uint32_t threads;    /* how many of the node's threads ran it */
    double self_seconds, total_seconds; /* sampled; total adds inner loops and callees */
    double entries, iterations;         /* calls of a function; entries and trips of a loop */
    double gathers, divides, square_roots, conversions;         /* instructions executed */
    double unit_accesses, strided_accesses, irregular_accesses; /* as sampled: use as shares */
    struct mproof_dependence dependence;
    struct mproof_code_spread spread;
    double counts[MPROOF_METRIC_COUNT];
};

/* The numbers are in the files. */
enum mproof_tree_kind {
    MPROOF_TREE_PROGRAM,
    MPROOF_TREE_ROUTINE,
    MPROOF_TREE_SYSTEM, /* of the C library or another runtime, and so never a phase */
    MPROOF_TREE_MPI,
    MPROOF_TREE_GROUP, /* stands for callers that are not known */
};

/* The library of the call that stands for Python's imports. */
#define MPROOF_IMPORTS "importlib"

/*
 * A routine under one chain of callers, summed over a node's ranks. Its figures are its own, with
 * those of the callees that were too small for rows.
 */
struct mproof_tree_row {
    uint32_t node;
    uint32_t caller; /* an earlier one of the node's rows, counted from 0; else it is a program */
    uint32_t kind;   /* enum mproof_tree_kind */
    mproof_text name, library;
    double samples, entries;     /* the second: runs of successive samples, callees included */
    double seconds, mpi_seconds; /* elapsed, on the main threads */
    double thread_seconds;       /* of the other threads */
    struct mproof_stored_split split;
    double counts[MPROOF_METRIC_COUNT];
};

/* One rank's part in a row of the tree, with the rows below it that no rank has such a row for. */
struct mproof_rank_tree_row {
    uint32_t rank;
    uint32_t row; /* among those of its node */
    double seconds, mpi_seconds;
    double work_share; /* of the node's counts there */
};

/* A program or library, summed over a node's threads. */
struct mproof_library_row {
    uint32_t node;
    mproof_text name, path;
    double seconds;
    double counts[MPROOF_METRIC_COUNT];
};

/* One bin of the reuse distances of a marked phase or else of a function, in sampled lines. */
struct mproof_reuse_row {
    uint32_t node, phase;
    mproof_text function;              /* empty for all that have no rows of their own */
    double l2_bytes, last_cache_bytes; /* a thread's part of those caches */
    double distance_bytes;
    double counts[MPROOF_REUSE_KINDS];
};

/* A rank that used a device. */
struct mproof_device_row {
    uint32_t rank;
    uint32_t apis;       /* a bit for each enum mproof_device_api */
    mproof_text name;    /* of its first device */
    uint32_t is_host;    /* that device is the host's own cores */
    double busy_seconds; /* with this rank's commands; the mean of its devices */
    double to_bytes, from_bytes;
};

/* A rank's launches of one device kernel. The bytes are the sizes of the buffers bound to it. */
struct mproof_kernel_row {
    uint32_t rank;
    mproof_text name;
    double calls, seconds, queued_seconds, read_bytes, write_bytes;
};

/* A dot that the user supplied in a roofs file, such as an accelerator kernel. */
struct mproof_point_row {
    mproof_text name;
    double flops, bytes, seconds;
};

struct mproof_warning_row {
    mproof_text text;
    uint32_t first_rank, ranks; /* who raised it; MPROOF_NO_ROW and 0 if no rank did */
    uint32_t node;              /* the first that reported it */
};

#define MPROOF_TABLES(X)           \
    X(type, types)                 \
    X(roof, roofs)                 \
    X(node, nodes)                 \
    X(rank, ranks)                 \
    X(thread, threads)             \
    X(phase, phases)               \
    X(rank_phase, rank_phases)     \
    X(node_phase, node_phases)     \
    X(call, calls)                 \
    X(message, messages)           \
    X(arrival, arrivals)           \
    X(series, series)              \
    X(code, code)                  \
    X(tree, tree)                  \
    X(rank_tree, rank_tree)        \
    X(library, libraries)          \
    X(time_routine, time_routines) \
    X(reuse, reuses)               \
    X(device, devices)             \
    X(kernel, kernels)             \
    X(point, points)               \
    X(warning, warnings)

#define MPROOF_TABLE_MEMBER(row, table)  \
    struct {                             \
        struct mproof_##row##_row *rows; \
        size_t count, capacity;          \
    } table;

struct mproof_profile {
    mproof_text job, program, command, mpi_library;
    mproof_text extra_events[MPROOF_EXTRA_COUNT];
    uint32_t world_size;
    struct mproof_keys *strings;
    MPROOF_TABLES(MPROOF_TABLE_MEMBER)
};

/* Building a profile ends the program with a message when memory runs out; no rank links this. */
struct mproof_profile *mproof_profile_new(void);
void mproof_profile_free(struct mproof_profile *profile);

/* Equal strings get equal indices. The bytes are the user's: not always UTF-8, never trusted. */
mproof_text mproof_profile_intern(struct mproof_profile *profile, const char *string);
const char *mproof_profile_text(const struct mproof_profile *profile, mproof_text text);

/* mproof_profile_add_rank(profile) and its kin append a zeroed row, valid until the next one. */
#define MPROOF_TABLE_ADDER(row, table) \
    struct mproof_##row##_row *mproof_profile_add_##row(struct mproof_profile *profile);
MPROOF_TABLES(MPROOF_TABLE_ADDER)

/* Whether every rank of the job is there and reached MPI_Finalize. */
bool mproof_profile_is_complete(const struct mproof_profile *profile);

/* Writes exactly `path`, which appears only once the file is whole. */
mproof_status mproof_profile_write(const struct mproof_profile *profile, const char *path);

/*
 * Reads and joins what the paths name: profiles, loose parts or folders of them. An unfinished
 * profile brings along the parts that its job has saved since. In the result every index is valid,
 * every node has a rank, ranks are in order, and rank_phases and node_phases are in their owners'.
 */
mproof_status mproof_profile_load(const char *const *paths, size_t path_count,
                                  struct mproof_profile **out);
