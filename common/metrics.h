/* Everything that a counter source can count. One list gives the enum and the profile's columns. */
#pragma once

#include <stdint.h>

/*
 * Every metric adds up over threads, ranks and phases. The basic ones are stored for each rank in
 * each phase; to keep large profiles small the rest are stored per rank, and per node and phase.
 *
 * A new row may go anywhere in either list, since files know their columns by name. Code may rely
 * on two facts about the order: the basic metrics come first, and the user's events are adjacent.
 * For any other family of metrics, use the sets and functions below.
 */
#define MPROOF_BASIC_METRICS(X)                                                             \
    X(FLOPS, "flops", "FLOP", "floating-point operations")                                  \
    X(L1_BYTES, "l1_bytes", "B", "operand bytes of loads and stores")                       \
    X(DRAM_READ_BYTES, "dram_read_bytes", "B", "read from memory, write-allocate included") \
    X(DRAM_WRITE_BYTES, "dram_write_bytes", "B", "written to memory")                       \
    X(TOOL_NS, "tool_ns", "ns", "time by which the counter source delayed the rank")

#define MPROOF_DETAIL_METRICS(X)                                                                  \
    X(FLOPS_DP, "flops_dp", "FLOP", "double precision, any width")                                \
    X(FLOPS_SP, "flops_sp", "FLOP", "single precision, any width")                                \
    X(FLOPS_DP_SCALAR, "flops_dp_scalar", "FLOP", "double precision, scalar")                     \
    X(FLOPS_DP_128, "flops_dp_128", "FLOP", "double precision, 128-bit vectors")                  \
    X(FLOPS_DP_256, "flops_dp_256", "FLOP", "double precision, 256-bit vectors")                  \
    X(FLOPS_DP_512, "flops_dp_512", "FLOP", "double precision, 512-bit vectors")                  \
    X(FLOPS_SP_SCALAR, "flops_sp_scalar", "FLOP", "single precision, scalar")                     \
    X(FLOPS_SP_128, "flops_sp_128", "FLOP", "single precision, 128-bit vectors")                  \
    X(FLOPS_SP_256, "flops_sp_256", "FLOP", "single precision, 256-bit vectors")                  \
    X(FLOPS_SP_512, "flops_sp_512", "FLOP", "single precision, 512-bit vectors")                  \
    X(FLOPS_HALF, "flops_half", "FLOP", "16-bit formats, any width")                              \
    X(FLOPS_X87, "flops_x87", "FLOP", "on the x87 unit")                                          \
    X(FLOPS_FMA, "flops_fma", "FLOP", "the part of flops done by fused multiply-adds")            \
    X(FLOPS_MASKED, "flops_masked", "FLOP", "the part of flops on masked-off lanes")              \
    X(INSTRUCTIONS, "instructions", "1", "instructions retired")                                  \
    X(CYCLES, "cycles", "1", "core clock cycles")                                                 \
    X(L2_BYTES, "l2_bytes", "B", "lines moved between L1 and L2")                                 \
    X(L3_BYTES, "l3_bytes", "B", "lines moved between L2 and L3")                                 \
    X(HBM_READ_BYTES, "hbm_read_bytes", "B", "read from high-bandwidth memory")                   \
    X(HBM_WRITE_BYTES, "hbm_write_bytes", "B", "written to high-bandwidth memory")                \
    X(DRAM_ERROR_BYTES, "dram_error_bytes", "B", "uncertainty of modelled DRAM bytes")            \
    X(WATCHED_BYTES, "watched_bytes", "B", "the part of l1_bytes that the cache model saw")       \
    X(UNSEEN_BYTES, "unseen_bytes", "B", "the part of l1_bytes by code that the model never saw") \
    X(THREAD_BUSY_NS, "thread_busy_ns", "ns", "time that threads worked")                         \
    X(THREAD_WAIT_NS, "thread_wait_ns", "ns", "time that threads spun in a threading runtime")    \
    X(COUNTER_ENABLED_NS, "counter_enabled_ns", "ns", "time that events were on, summed")         \
    X(COUNTER_RUNNING_NS, "counter_running_ns", "ns",                                             \
      "the part of it in which they had a counter")                                               \
    X(EXTRA_1, "extra_1", "1", "the first event named by the user")                               \
    X(EXTRA_2, "extra_2", "1", "the second event named by the user")                              \
    X(EXTRA_3, "extra_3", "1", "the third event named by the user")                               \
    X(EXTRA_4, "extra_4", "1", "the fourth event named by the user")                              \
    X(FLOPS_EXTRAPOLATED, "flops_extrapolated", "FLOP",                                           \
      "the part of flops that was not counted but extrapolated")                                  \
    X(FLOPS_ERROR, "flops_error", "FLOP", "half the width of the 95% interval of flops")          \
    X(EXTRAPOLATED_NS, "extrapolated_ns", "ns", "thread time that ran outside the engine")

#define MPROOF_METRIC_ENUMERATOR(id, name, unit, meaning) MPROOF_##id,
#define MPROOF_METRIC_PLUS_ONE(id, name, unit, meaning) +1 // NOLINT(bugprone-macro-parentheses)
enum mproof_metric {
    MPROOF_BASIC_METRICS(MPROOF_METRIC_ENUMERATOR)
    MPROOF_DETAIL_METRICS(MPROOF_METRIC_ENUMERATOR) MPROOF_METRIC_COUNT,
    MPROOF_BASIC_METRIC_COUNT = MPROOF_BASIC_METRICS(MPROOF_METRIC_PLUS_ONE),
    MPROOF_EXTRA_COUNT = 4,
};
_Static_assert(MPROOF_EXTRA_4 + 1 == MPROOF_EXTRA_1 + MPROOF_EXTRA_COUNT,
               "the user's events are indexed from MPROOF_EXTRA_1");

typedef uint64_t mproof_metric_set;
#define MPROOF_METRIC_BIT(metric) (UINT64_C(1) << (metric))
_Static_assert(MPROOF_METRIC_COUNT < 64, "a set has a bit for each metric");

/* The parts of MPROOF_FLOPS by precision and width, and those done by fused multiply-adds. */
#define MPROOF_FLOP_MIX_METRICS                                                              \
    (MPROOF_METRIC_BIT(MPROOF_FLOPS_DP) | MPROOF_METRIC_BIT(MPROOF_FLOPS_SP) |               \
     MPROOF_METRIC_BIT(MPROOF_FLOPS_DP_SCALAR) | MPROOF_METRIC_BIT(MPROOF_FLOPS_SP_SCALAR) | \
     MPROOF_METRIC_BIT(MPROOF_FLOPS_DP_128) | MPROOF_METRIC_BIT(MPROOF_FLOPS_SP_128) |       \
     MPROOF_METRIC_BIT(MPROOF_FLOPS_DP_256) | MPROOF_METRIC_BIT(MPROOF_FLOPS_SP_256) |       \
     MPROOF_METRIC_BIT(MPROOF_FLOPS_DP_512) | MPROOF_METRIC_BIT(MPROOF_FLOPS_SP_512) |       \
     MPROOF_METRIC_BIT(MPROOF_FLOPS_HALF) | MPROOF_METRIC_BIT(MPROOF_FLOPS_X87) |            \
     MPROOF_METRIC_BIT(MPROOF_FLOPS_FMA))

/* These say how exact MPROOF_FLOPS is. A source that never extrapolates may leave them unknown. */
#define MPROOF_EXTRAPOLATION_METRICS                                                        \
    (MPROOF_METRIC_BIT(MPROOF_FLOPS_EXTRAPOLATED) | MPROOF_METRIC_BIT(MPROOF_FLOPS_ERROR) | \
     MPROOF_METRIC_BIT(MPROOF_EXTRAPOLATED_NS))

enum mproof_precision {
    MPROOF_DOUBLE,
    MPROOF_SINGLE,
    MPROOF_PRECISIONS
};

/* A width is an index: 0 for scalar code, then one for each size of vector. */
enum {
    MPROOF_WIDTHS = 4,
    MPROOF_WIDEST = MPROOF_WIDTHS - 1,
};

/* 0 for scalar code, then 128, 256 and 512. */
static inline uint32_t mproof_vector_bits(int width)
{
    return width ? 64U << width : 0;
}

static inline enum mproof_metric mproof_flops_of_precision(enum mproof_precision precision)
{
    return precision == MPROOF_DOUBLE ? MPROOF_FLOPS_DP : MPROOF_FLOPS_SP;
}

static inline enum mproof_metric mproof_flops_of_width(enum mproof_precision precision, int width)
{
    static const enum mproof_metric metrics[MPROOF_PRECISIONS][MPROOF_WIDTHS] = {
        [MPROOF_DOUBLE] = {MPROOF_FLOPS_DP_SCALAR, MPROOF_FLOPS_DP_128, MPROOF_FLOPS_DP_256,
                           MPROOF_FLOPS_DP_512},
        [MPROOF_SINGLE] = {MPROOF_FLOPS_SP_SCALAR, MPROOF_FLOPS_SP_128, MPROOF_FLOPS_SP_256,
                           MPROOF_FLOPS_SP_512},
    };
    return metrics[precision][width];
}

/* Signed, because a model may take back part of an earlier estimate. */
struct mproof_counts {
    int64_t of[MPROOF_METRIC_COUNT];
};

struct mproof_metric_info {
    const char *name, *unit, *meaning;
};
extern const struct mproof_metric_info mproof_metrics[MPROOF_METRIC_COUNT];

/* Where a figure comes from. The numbers are part of the file format. */
enum mproof_source {
    MPROOF_SOURCE_NONE,
    MPROOF_SOURCE_PAPI,     /* FLOPs */
    MPROOF_SOURCE_SOFTWARE, /* FLOPs */
    MPROOF_SOURCE_UNCORE,   /* DRAM bytes */
    MPROOF_SOURCE_CORE,     /* DRAM bytes */
    MPROOF_SOURCE_MODEL,    /* DRAM bytes */
    MPROOF_SOURCE_MIXED,
    MPROOF_SOURCE_COUNT,
};

/* NULL for MPROOF_SOURCE_NONE. */
extern const char *const mproof_source_names[MPROOF_SOURCE_COUNT];
