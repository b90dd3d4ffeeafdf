/*
 * Everything that is worked out from a profile. Outputs draw these figures and compute none.
 *
 * An unknown figure is NaN and unknown text is NULL. All text is printable (common/text.h) and
 * lasts until the program ends. Shares run from 0 to 1. docs/numbers.md defines each figure.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "common/memory.h"
#include "merge/arithmetic.h"
#include "merge/devices.h"
#include "profile/profile.h"

#define MPROOF_LIST(type)       \
    struct {                    \
        type *rows;             \
        size_t count, capacity; \
    }

/* For a list that started as all zeros. */
#define MPROOF_APPEND(list, row)                                                                \
    ((list).rows =                                                                              \
         mproof_reserve((list).rows, &(list).capacity, (list).count + 1, sizeof(*(list).rows)), \
     (list).rows[(list).count++] = (row))

/* The roofs of some cores, all together. Each row's `cores` says how many. */
struct mproof_ceilings {
    struct mproof_roof *rows;
    size_t count;
    struct mproof_roof *of_fullest_node; /* the same roofs for the node with the most cores */
};

/* Written beside a sum over nodes, so that it still describes a node when pasted as a roofs file.
 */
static inline double mproof_node_share(const struct mproof_ceilings *roofs, size_t row)
{
    return roofs->of_fullest_node[row].rate / roofs->rows[row].rate;
}

/* What a dot moved at one level of the memory hierarchy. */
struct mproof_level_traffic {
    double bytes;
    double intensity; /* FLOP per byte; unknown if no bytes moved */
    double gbytes_per_s;
    double roof_gbytes_per_s; /* of the cores that the dot used */
};

/* FLOPs by the compute roof that applies to them. */
struct mproof_flop_mix {
    double flops[MPROOF_PRECISIONS][MPROOF_WIDTHS];
    bool fused;
};

/* A dot is a point of the roofline chart: some work, and its place under the roofs. */
struct mproof_dot {
    const char *name;
    double seconds;      /* elapsed */
    double tool_seconds; /* the part of it that mproof caused; rates leave it out */
    double time_share;   /* of the job's */
    double flops, gflops;
    double flops_error; /* half the width of their 95% interval; 0 for an exact count */
    /* DRAM gives the classic roofline, and L1 the cache-aware one. */
    struct mproof_level_traffic at[MPROOF_LEVEL_COUNT];
    double dram_read_bytes, dram_write_bytes;
    double dram_read_share, dram_write_share;     /* of the DRAM roof */
    double dram_error_bytes;                      /* the uncertainty of modelled bytes */
    double vector_share, single_share, fma_share; /* of the FLOPs */
    struct mproof_flop_mix mix;
    double instructions, cycles;
    double extra_events[MPROOF_EXTRA_COUNT]; /* named by the profile */

    double peak_gflops;  /* the compute roof for its mix of precisions and widths */
    double top_gflops;   /* the same with the widest vectors and FMA */
    double bound_gflops; /* the lowest of the roofs at its intensities */
    double roof_share;   /* of the roof that it is closest to; also known for work without FLOPs */
    double speedup;      /* if it reached that roof */
    const char *bound;   /* "memory" or "compute" */
    const char *limit;   /* the name of that roof */
    const char *peak;    /* the name of the compute roof for most of its FLOPs */

    const char *flops_source, *dram_source;
    const char *why_null; /* why the FLOPs, the intensity, the bound or the balance is unknown */
    bool flops_estimated; /* some were extrapolated */
    bool rate_estimated;  /* too low: the software engine slowed the work notably */
    bool dram_estimated;  /* anything but the memory controllers' total of whole nodes */
    bool time_estimated;  /* sampled */
    bool undercounted;    /* the counts are lower bounds */
};

/* The dot as it would be if the same work took `seconds`, none of them mproof's. */
struct mproof_dot mproof_dot_retimed(struct mproof_dot dot, double seconds);

/* The error of extrapolated FLOPs as a share of them; unknown if there are none. */
static inline double mproof_flops_uncertainty(const struct mproof_dot *dot)
{
    return mproof_ratio(dot->flops_error, dot->flops);
}

/* The error of modelled DRAM bytes as a share of them; unknown for other bytes, or none. */
static inline double mproof_dram_uncertainty(const struct mproof_dot *dot)
{
    return mproof_ratio(dot->dram_error_bytes, dot->at[MPROOF_LEVEL_DRAM].bytes);
}

/* The elapsed time that the program itself needed. */
static inline double mproof_own_seconds(const struct mproof_dot *dot)
{
    return dot->seconds - dot->tool_seconds;
}

/* How a quantity differs between ranks. */
struct mproof_spread {
    double min, mean, median, max, deviation;
    double max_rank; /* who holds the max */
    const char *max_node;
    double imbalance_percent;
};

#define MPROOF_WHY_NO_BALANCE "threads worked while another was in MPI"

/* Over the ranks that took part. Unknown, for that reason, if the MPI time of one of them is. */
struct mproof_balance {
    double ranks;
    double rank_seconds; /* summed over them, without mproof's */
    double load_balance, communication_efficiency, parallel_efficiency, imbalance_percent;
    /* Their product is communication_efficiency: what is lost to waiting, and to moving data. */
    double serialisation_efficiency, transfer_efficiency;
    double between_nodes, within_nodes; /* their product is load_balance */
    double thread_balance;              /* of the threads within ranks; known for the job only */
    double gain_seconds;                /* elapsed time that an even load would save */
    double mpi_seconds, wait_seconds, transfer_seconds; /* means; wait + transfer = MPI */
    struct mproof_spread useful_seconds, flops, dram_bytes;
    const char *cause; /* of imbalance: "work" (the slowest rank has more), "speed" or "both" */
};

/* The mean rank's useful and idle seconds. */
static inline double mproof_mean_outside_mpi(const struct mproof_balance *balance)
{
    return mproof_at_least(balance->rank_seconds / balance->ranks - balance->mpi_seconds,
                           balance->useful_seconds.mean);
}

/* Seconds of a rank, or of the mean rank of a group. The first seven add up to `seconds`. */
struct mproof_time_split {
    double compute, mpi, file_io, kernel, blocked, descheduled, device;
    double seconds;
    double page_faults; /* the part of `kernel` */
};

/* The time outside MPI that is known to go to something else than computing or waiting for a core.
 */
static inline double mproof_seconds_not_computing(const struct mproof_time_split *split)
{
    return fmax(split->file_io, 0) + fmax(split->kernel, 0) + fmax(split->blocked, 0) +
           fmax(split->device, 0);
}

/* From this share of a roof, that roof is what bounds the work. */
#define MPROOF_NEAR_ROOF 0.5

/* What some ranks used of their nodes. */
struct mproof_resources {
    double threads; /* that work */
    double peak_memory_bytes, page_faults, io_read_bytes, io_write_bytes;
    double joules; /* of whole nodes; a rank has its cores' share */
    double gflop_per_joule;
};

/* A routine in which time other than computing and MPI is spent. */
struct mproof_time_routine {
    const char *kind; /* a key of the split, or "page_faults" */
    const char *name; /* as in "usleep < wait_for_input at io.c:12" */
    const char *function, *callee, *object, *file;
    double line;
    double seconds, time_share; /* of the mean rank */
    enum mproof_time_kind kind_number;
};

struct mproof_job {
    struct mproof_dot dot;
    struct mproof_balance balance;
    struct mproof_ceilings roofs; /* those that all nodes have, summed */
    const char *id, *program, *command, *mpi_library;
    double idle_cpu_share; /* of the ranks' CPUs, because their threads work unevenly */
    double world_size, nodes, cores;
    double phase_load_balance; /* does not let the imbalances of phases cancel */
    double phase_gain_seconds; /* what balancing every phase would save */
    bool imbalances_cancel;    /* so that load_balance flatters the job */
    struct mproof_time_split time_split;
    struct mproof_resources usage;
    struct mproof_device_use device_use;
    struct mproof_devices devices;
    const struct mproof_node_summary *fullest_node; /* by memory_share; NULL if none is known */
    double computing_seconds;                       /* of the mean rank, without mproof's */
    double computing_roof_share;                    /* the dot's roof_share, for that time alone */
    double peak_share;                              /* the rate over the dot's top_gflops */
    double watched_share, unseen_share;             /* of the L1 bytes, by the cache model */
    double counter_running_fraction;                /* below 1, hardware counts were scaled up */
    double counts[MPROOF_METRIC_COUNT];
    const struct mproof_miss_curve *miss_curve; /* NULL if there is none; so are the phases' then */
};

struct mproof_type {
    struct mproof_dot dot;
    struct mproof_balance balance;
    struct mproof_ceilings roofs; /* of all its nodes together */
    const char *cpu;
    double nodes, cores;
};

struct mproof_node_summary {
    struct mproof_dot dot;
    struct mproof_balance balance;
    struct mproof_ceilings roofs;
    const char *type;
    size_t type_row;
    double cores, shared_cores;
    struct mproof_time_split time_split;
    struct mproof_resources usage;
    struct mproof_device_use device_use;
    double cpus, memory_limit_bytes; /* that its ranks may use */
    double memory_share;             /* their peak over that limit */
    double relative_speed; /* work per useful second, against the median node of its type */
    bool slow;
};

struct mproof_rank {
    struct mproof_dot dot; /* named as "rank 3" */
    double rank;
    const char *node, *program;
    size_t node_row;
    double useful_seconds, mpi_seconds, wait_seconds;
    double idle_seconds; /* asleep outside MPI while busier ranks work, and so not useful */
    double thread_balance, busiest_thread_seconds;
    struct mproof_time_split time_split;
    struct mproof_resources usage;
    struct mproof_device_use device_use;
    const char *cpus;         /* on which its threads may run, as in "0-3,8" */
    const char *ending;       /* "finalized", "early" or "running" */
    const char *current_call; /* the MPI call that an unfinished rank was in */
};

/* A function's part in an automatic phase. */
struct mproof_phase_function {
    const char *phase, *name, *library;
    double seconds;        /* its own there, on all threads of the mean rank */
    double phase_share;    /* of the phase's time */
    double function_share; /* of the function's instructions, or else of its time */
};
typedef MPROOF_LIST(struct mproof_phase_function) mproof_phase_function_list;

struct mproof_phase {
    struct mproof_dot dot;
    struct mproof_balance balance;
    const char *parent;
    double depth;        /* 0 at the top */
    double calls;        /* summed over ranks */
    double self_seconds; /* without inner phases and without mproof's time */
    struct mproof_time_split time_split;
    const struct mproof_miss_curve *miss_curve;
    bool automatic;
    bool is_routine; /* an automatic one that is cut from the call tree; only these have the rest */
    const char *library;
    mproof_phase_function_list functions; /* the longest first */
};

/* A routine under one chain of callers. Its dot includes its callees. */
struct mproof_tree_node {
    struct mproof_dot dot;
    const char *parent, *library;
    const char *phase;           /* the automatic one that has its own time */
    double id, parent_id, depth; /* an id is a row; a program has no parent, and the depth 0 */
    double total_seconds, self_seconds, mpi_seconds; /* elapsed, of the mean rank */
    double thread_seconds;                           /* of that rank's other threads */
    double total_share, self_share;
    double ranks, load_balance, longest_seconds, slowest_rank; /* by total time */
    bool is_mpi;
};

/* A program or library. Its share is of the time of all threads. */
struct mproof_library {
    struct mproof_dot dot;
    const char *path;      /* with links resolved */
    double thread_seconds; /* summed over all ranks */
};

/* A phase on the nodes of one type on which it ran. */
struct mproof_type_phase {
    struct mproof_dot dot;
    struct mproof_balance balance;
    const char *type;
    size_t type_row, phase_row;
};

/* What one rank spent in one phase. useful + wait + transfer + tool = seconds. */
struct mproof_rank_phase {
    size_t rank_row, phase_row;
    double rank;
    const char *phase;
    double calls, seconds, useful_seconds, mpi_seconds, wait_seconds, transfer_seconds;
    double tool_seconds, flops, l1_bytes, dram_bytes;
};

/* A function or a loop, joined over nodes. Its dot holds its own time and counts. */
struct mproof_code {
    struct mproof_dot dot; /* a loop is named as "spmv at cg.c:41" */
    const char *function, *object, *file, *phase;
    const char *routine; /* as in the call tree: its function, or one that was inlined there */
    double line, depth, threads;
    double total_seconds, total_share; /* with inner loops and callees */
    double load_balance, slowest_rank; /* of a function's own time */
    double entries, iterations;
    double gathers, divides, square_roots, conversions;
    double unit_share, strided_share, irregular_share; /* of its memory accesses */
    const char *access;                                /* "unit", "strided" or "irregular" */
    const char *dependence;                            /* "none", "reduction" or "carried" */
    const char *dependence_note; /* a sentence: what was seen, or why that is unknown */
    const char *dependence_store, *dependence_load; /* as in "cg.c:41" */
    const char *vector_hindrance; /* a sentence for scalar code; NULL unless it can be vectorised */
    double dependence_distance, watched_iterations;
    double vector_speedup, thread_speedup, vector_job_speedup, thread_job_speedup;
    double threads_per_rank;          /* with which `thread_speedup` reckons */
    bool is_watched, has_inner_loops; /* the second is known only with the first */
    double counts[MPROOF_METRIC_COUNT];
};
typedef MPROOF_LIST(struct mproof_code) mproof_code_list;
#define MPROOF_MOSTLY_SCALAR 0.25 /* code with a `vector_share` below this */

/* A rank that others waited for, as estimated from a sample of their calls. */
struct mproof_awaited {
    double rank;       /* unknown if no rank is known to have been waited for */
    const char *node;  /* NULL if it is not among the chosen ones */
    const char *phase; /* in which it was meanwhile: where it works longest beyond the mean rank */
    const char *call;  /* the label of the site at which it was waited for longest */
    double seconds;    /* summed over the ranks that waited */
    double wait_share; /* of all their waiting */
};

/* An MPI function, or one site that calls it. Figures are summed over ranks. */
struct mproof_call_summary {
    const char *name;
    const char *site;  /* as in "exchange at halo.c:12" */
    const char *label; /* the name and the site */
    const char *function, *object, *file;
    double line;
    double calls, bytes, seconds, wait_seconds;
    double time_share;             /* of all ranks' time */
    struct mproof_awaited awaited; /* the rank that was waited for longest here */
    double sizes[MPROOF_SIZE_BINS];
};
typedef MPROOF_LIST(struct mproof_call_summary) mproof_call_list;

/* Traffic between groups of `ranks_per_bin` consecutive ranks, as [from * bins + to]. */
struct mproof_matrix {
    size_t bins, ranks_per_bin; /* no bins without point-to-point messages */
    double *messages, *bytes;
};

/* An interval of the run; time counts from the start of the first node. */
struct mproof_interval {
    const char *node; /* NULL for the whole job */
    size_t node_row;
    double start_seconds, seconds;
    double gflops, dram_gbytes_per_s, mpi_share;
};

struct mproof_advice {
    const char *kind;    /* a fixed word for scripts, such as "imbalance" */
    const char *subject; /* the phase, loop, node or call site */
    const char *title, *evidence, *remedy;
    double seconds; /* at stake, in elapsed time */
    double time_share;
};

struct mproof_analysis {
    const struct mproof_profile *profile; /* what was analysed: only the chosen nodes */
    const struct mproof_profile *whole;   /* with all its nodes */
    bool complete;
    struct mproof_job job;
    MPROOF_LIST(const char *) warnings;
    MPROOF_LIST(struct mproof_type) types;         /* as in the profile */
    MPROOF_LIST(struct mproof_node_summary) nodes; /* as in the profile */
    MPROOF_LIST(struct mproof_rank) ranks;         /* as in the profile: in order */
    MPROOF_LIST(struct mproof_phase) phases;       /* each after its parent, the longest first */
    MPROOF_LIST(struct mproof_type_phase) type_phases;
    mproof_code_list functions, loops;              /* the longest first */
    MPROOF_LIST(struct mproof_tree_node) call_tree; /* depth first, the longest callee first */
    MPROOF_LIST(struct mproof_library) libraries;   /* the longest first */
    mproof_phase_function_list phase_functions;     /* each phase's hot ones */
    MPROOF_LIST(struct mproof_time_routine) time_routines; /* the longest first */
    MPROOF_LIST(struct mproof_kernel) kernels;             /* of devices; the longest first */
    MPROOF_LIST(struct mproof_dot) points;                 /* from roofs files */
    mproof_call_list mpi, sites;                           /* the longest first */
    MPROOF_LIST(struct mproof_awaited) waits;              /* the longest first */
    MPROOF_LIST(struct mproof_interval) series;            /* the whole job on an even grid */
    MPROOF_LIST(struct mproof_interval) node_series;
    MPROOF_LIST(struct mproof_advice) advice; /* the most seconds first */
    struct mproof_matrix matrix;
    size_t rank_phase_count;
    struct mproof_workspace *workspace;
};

/* There can be millions of these, so they are made on demand. `index` < rank_phase_count. */
struct mproof_rank_phase mproof_analysis_rank_phase(const struct mproof_analysis *analysis,
                                                    size_t index);
