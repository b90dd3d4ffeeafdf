/* The columns of every table. docs/format.md says what they mean. */
#include "profile/schema.h"

/* Each macro describes a member of the struct that THIS names. */
#define COLUMN(name, member, kind, detail, unit)                         \
    {                                                                    \
        name, offsetof(THIS, member), MPROOF_COLUMN_##kind, detail, unit \
    }
#define NUMBER(member, most) COLUMN(#member, member, NUMBER, most, "")
#define RANK(member) COLUMN(#member, member, RANK, 0, "")
#define TEXT(member) COLUMN(#member, member, TEXT, 0, "text")
#define ROW(member, table) COLUMN(#member, member, ROW, MPROOF_TABLE_##table, "row of " #table)
#define OPTIONAL_ROW(member, table) \
    COLUMN(#member, member, OPTIONAL_ROW, MPROOF_TABLE_##table, "row of " #table)
#define REAL(member, unit) COLUMN(#member, member, REAL, 0, unit)
#define OPTIONAL(member, unit) COLUMN(#member, member, OPTIONAL_REAL, 0, unit)
// clang-format off
#define TIMES                                                        \
    COLUMN("seconds", times.seconds, REAL, 0, "s"),                  \
    COLUMN("mpi_seconds", times.mpi_seconds, OPTIONAL_REAL, 0, "s"), \
    COLUMN("wait_seconds", times.wait_seconds, OPTIONAL_REAL, 0, "s")
#define LOCATION(function_member, object_member, file_member, line_member) \
    COLUMN("function", function_member, TEXT, 0, "text"),                  \
    COLUMN("object", object_member, TEXT, 0, "text"),                      \
    COLUMN("file", file_member, TEXT, 0, "text"),                          \
    COLUMN("line", line_member, NUMBER, UINT32_MAX, "")
#define METRIC(id, name, unit, meaning) COLUMN(name, counts[MPROOF_##id], OPTIONAL_REAL, 0, unit),
#define BASIC_METRICS MPROOF_BASIC_METRICS(METRIC)
#define ALL_METRICS MPROOF_BASIC_METRICS(METRIC) MPROOF_DETAIL_METRICS(METRIC)
#define SIZE(bin) COLUMN("sizes_" #bin, sizes[bin], REAL, 0, "1")

enum { MOST_CORES = 1 << 20, DEEPEST_LOOP = 1 << 10 };

#define THIS struct mproof_type_row
static const struct mproof_column types_columns[] = {
    TEXT(name), TEXT(cpu), NUMBER(cores, MOST_CORES)};
#undef THIS

#define THIS struct mproof_roof_row
static const struct mproof_column roofs_columns[] = {
    ROW(type, types),
    COLUMN("name", roof.name, CHARACTERS, sizeof(((THIS *)0)->roof.name), ""),
    COLUMN("kind", roof.kind, NUMBER, MPROOF_ROOF_COMPUTE, ""),
    COLUMN("origin", roof.origin, NUMBER, MPROOF_ROOF_CUSTOM, ""),
    COLUMN("precision_bits", roof.precision_bits, NUMBER, UINT16_MAX, "bit"),
    COLUMN("vector_bits", roof.vector_bits, NUMBER, UINT16_MAX, "bit"),
    COLUMN("fused", roof.fused, NUMBER, 1, ""),
    COLUMN("cores", roof.cores, NUMBER, MOST_CORES, ""),
    COLUMN("rate", roof.rate, REAL, 0, "GB/s or GFLOP/s"),
    COLUMN("spread", roof.spread, OPTIONAL_REAL, 0, "1")};
#undef THIS

#define THIS struct mproof_node_row
static const struct mproof_column nodes_columns[] = {
    TEXT(name), ROW(type, types), NUMBER(cores_used, MOST_CORES), NUMBER(shared_cores, MOST_CORES),
    REAL(started_seconds, "s")};
#undef THIS

#define THIS struct mproof_rank_row
static const struct mproof_column ranks_columns[] = {
    RANK(rank), ROW(node, nodes), NUMBER(ending, MPROOF_STILL_RUNNING),
    NUMBER(flops_source, MPROOF_SOURCE_COUNT - 1), NUMBER(dram_source, MPROOF_SOURCE_COUNT - 1),
    NUMBER(undercounted, 1), NUMBER(cores, MOST_CORES), TEXT(current_call), TIMES, ALL_METRICS};
#undef THIS

#define THIS struct mproof_thread_row
static const struct mproof_column threads_columns[] = {
    ROW(rank, ranks), NUMBER(thread, UINT32_MAX), OPTIONAL(busy_seconds, "s"),
    OPTIONAL(wait_seconds, "s"), BASIC_METRICS};
#undef THIS

#define THIS struct mproof_phase_row
static const struct mproof_column phases_columns[] = {
    TEXT(name), OPTIONAL_ROW(parent, phases), NUMBER(automatic, 1),
    COLUMN("shares_inner", shares_inner, OPTIONAL_FLAG, 1, "")};
#undef THIS

#define THIS struct mproof_rank_phase_row
static const struct mproof_column rank_phases_columns[] = {
    ROW(rank, ranks), ROW(phase, phases), REAL(calls, "1"), TIMES, BASIC_METRICS};
#undef THIS

#define THIS struct mproof_node_phase_row
static const struct mproof_column node_phases_columns[] = {
    ROW(node, nodes), ROW(phase, phases), ALL_METRICS};
#undef THIS

#define THIS struct mproof_call_row
static const struct mproof_column calls_columns[] = {
    ROW(node, nodes), TEXT(name), LOCATION(site.function, site.object, site.file, site.line),
    REAL(calls, "1"), OPTIONAL(bytes, "B"), REAL(seconds, "s"), OPTIONAL(wait_seconds, "s"),
    SIZE(0), SIZE(1), SIZE(2), SIZE(3), SIZE(4), SIZE(5), SIZE(6), SIZE(7),
    SIZE(8), SIZE(9), SIZE(10), SIZE(11), SIZE(12), SIZE(13), SIZE(14), SIZE(15)};
#undef THIS

#define THIS struct mproof_message_row
static const struct mproof_column messages_columns[] = {
    RANK(from), RANK(to), REAL(messages, "1"), REAL(bytes, "B"), ROW(node, nodes)};
#undef THIS

#define THIS struct mproof_series_row
static const struct mproof_column series_columns[] = {
    ROW(node, nodes), REAL(start_seconds, "s"), REAL(seconds, "s"), OPTIONAL(flops, "FLOP"),
    OPTIONAL(dram_bytes, "B"), OPTIONAL(mpi_share, "1")};
#undef THIS

#define THIS struct mproof_code_row
static const struct mproof_column code_columns[] = {
    ROW(node, nodes), NUMBER(depth, DEEPEST_LOOP),
    LOCATION(where.function, where.object, where.file, where.line),
    COLUMN("offset", offset, ADDRESS, 0, ""), OPTIONAL_ROW(phase, phases),
    NUMBER(threads, UINT32_MAX), OPTIONAL(self_seconds, "s"), OPTIONAL(total_seconds, "s"),
    OPTIONAL(entries, "1"), OPTIONAL(iterations, "1"), OPTIONAL(gathers, "1"),
    OPTIONAL(divides, "1"), OPTIONAL(square_roots, "1"), OPTIONAL(conversions, "1"),
    OPTIONAL(unit_accesses, "1"), OPTIONAL(strided_accesses, "1"),
    OPTIONAL(irregular_accesses, "1"), ALL_METRICS};
#undef THIS

#define THIS struct mproof_point_row
static const struct mproof_column points_columns[] = {
    TEXT(name), REAL(flops, "FLOP"), REAL(bytes, "B"), REAL(seconds, "s")};
#undef THIS

#define THIS struct mproof_warning_row
static const struct mproof_column warnings_columns[] = {
    TEXT(text), NUMBER(first_rank, UINT32_MAX), NUMBER(ranks, UINT32_MAX), ROW(node, nodes)};
#undef THIS
// clang-format on

#define SCHEMA(row, table)                                                              \
    {#table, sizeof(struct mproof_##row##_row), offsetof(struct mproof_profile, table), \
     table##_columns, sizeof(table##_columns) / sizeof(struct mproof_column)},
const struct mproof_table_schema mproof_schema[MPROOF_TABLE_COUNT] = {MPROOF_TABLES(SCHEMA)};

struct mproof_table *mproof_table_of(const struct mproof_profile *profile,
                                     enum mproof_table_id table)
{
    return (struct mproof_table *)((const char *)profile + mproof_schema[table].offset);
}

const char *const mproof_job_text_names[MPROOF_JOB_TEXTS] = {
    "job", "program", "command", "mpi_library", "extra_1", "extra_2", "extra_3", "extra_4"};

mproof_text *mproof_job_text(const struct mproof_profile *profile, int which)
{
    const mproof_text *const named[] = {&profile->job, &profile->program, &profile->command,
                                        &profile->mpi_library};
    int extra = which - (MPROOF_JOB_TEXTS - MPROOF_EXTRA_COUNT);
    return (mproof_text *)(extra < 0 ? named[which] : &profile->extra_events[extra]);
}
