/* The columns of every table. docs/format.md says what they mean. */
#include "profile/schema.h"

// clang-format off
/* Each macro describes a member of the struct that THIS names. */
#define COLUMN(name, member, kind, detail, unit) \
    {name, offsetof(THIS, member), MPROOF_COLUMN_##kind, detail, unit, false, 0}
#define OPTIONAL_COLUMN(name, member, kind, detail, unit, unknown) \
    {name, offsetof(THIS, member), MPROOF_COLUMN_##kind, detail, unit, true, unknown}

/* Without these, a row means nothing. */
#define NUMBER(member, most) COLUMN(#member, member, NUMBER, most, "")
#define RANK(member) COLUMN(#member, member, RANK, 0, "")
#define NAME(member) COLUMN(#member, member, TEXT, 0, "text")
#define ROW(member, table) COLUMN(#member, member, ROW, MPROOF_TABLE_##table, "row of " #table)

/* These may be unknown. */
#define NUMBER_OR(unknown, member, most) OPTIONAL_COLUMN(#member, member, NUMBER, most, "", unknown)
#define OPTIONAL_ROW(member, table) \
    OPTIONAL_COLUMN(#member, member, ROW, MPROOF_TABLE_##table, "row of " #table, MPROOF_NO_ROW)
#define NAMED_TEXT(name, member) OPTIONAL_COLUMN(name, member, TEXT, 0, "text", 0)
#define TEXT(member) NAMED_TEXT(#member, member)
#define NAMED_FIGURE(name, member, unit) OPTIONAL_COLUMN(name, member, REAL, 0, unit, 0)
#define FIGURE(member, unit) NAMED_FIGURE(#member, member, unit)

#define TIMES                                            \
    COLUMN("seconds", times.seconds, REAL, 0, "s"),      \
    NAMED_FIGURE("mpi_seconds", times.mpi_seconds, "s"), \
    NAMED_FIGURE("wait_seconds", times.wait_seconds, "s")
#define LOCATION(function_member, object_member, file_member, line_member)        \
    NAMED_TEXT("function", function_member), NAMED_TEXT("object", object_member), \
    NAMED_TEXT("file", file_member), OPTIONAL_COLUMN("line", line_member, NUMBER, UINT32_MAX, "", 0)
#define SPLIT                                                                     \
    NAMED_FIGURE("file_io_seconds", split.of[MPROOF_TIME_FILE_IO], "s"),          \
    NAMED_FIGURE("system_call_seconds", split.of[MPROOF_TIME_SYSTEM_CALLS], "s"), \
    NAMED_FIGURE("page_fault_seconds", split.of[MPROOF_TIME_PAGE_FAULTS], "s"),   \
    NAMED_FIGURE("blocked_seconds", split.of[MPROOF_TIME_BLOCKED], "s"),          \
    NAMED_FIGURE("descheduled_seconds", split.of[MPROOF_TIME_DESCHEDULED], "s"),  \
    NAMED_FIGURE("device_seconds", split.of[MPROOF_TIME_DEVICE], "s")
#define METRIC(id, name, unit, meaning) NAMED_FIGURE(name, counts[MPROOF_##id], unit),
#define BASIC_METRICS MPROOF_BASIC_METRICS(METRIC)
#define ALL_METRICS MPROOF_BASIC_METRICS(METRIC) MPROOF_DETAIL_METRICS(METRIC)
#define CACHE(name, level) NAMED_FIGURE(name "_cache_bytes", caches[level].bytes, "B"), \
    OPTIONAL_COLUMN(name "_cache_cores", caches[level].cores, NUMBER, MOST_CORES, "", 0)
#define DEPENDENCE_END(end) NAMED_TEXT(#end "_file", dependence.end.file),             \
    OPTIONAL_COLUMN(#end "_line", dependence.end.line, NUMBER, UINT32_MAX, "", 0), \
    OPTIONAL_COLUMN(#end "_offset", dependence.end.offset, ADDRESS, 0, "", 0)
#define SIZE(bin) NAMED_FIGURE("sizes_" #bin, sizes[bin], "1")

enum { MOST_CORES = 1 << 20, DEEPEST_LOOP = 1 << 10 };

#define THIS struct mproof_type_row
static const struct mproof_column types_columns[] = {
    NAME(name), TEXT(cpu), NUMBER_OR(0, cores, MOST_CORES),
    CACHE("l1", MPROOF_LEVEL_L1), CACHE("l2", MPROOF_LEVEL_L2), CACHE("l3", MPROOF_LEVEL_L3)};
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
    OPTIONAL_COLUMN("showing", roof.showing, NUMBER, MPROOF_SHOWN_ALWAYS, "", 0),
    NAMED_FIGURE("spread", roof.spread, "1")};
#undef THIS

#define THIS struct mproof_node_row
static const struct mproof_column nodes_columns[] = {
    NAME(name), ROW(type, types), NUMBER_OR(0, cores_used, MOST_CORES),
    NUMBER_OR(MPROOF_UNKNOWN_NUMBER, shared_cores, MOST_CORES), FIGURE(started_seconds, "s"),
    NUMBER_OR(0, dram_multiplexed, 1),
    NUMBER_OR(0, cpus, MOST_CORES), FIGURE(peak_memory_bytes, "B"), FIGURE(memory_limit_bytes, "B"),
    FIGURE(joules, "J"), FIGURE(agent_seconds, "s")};
#undef THIS

#define THIS struct mproof_rank_row
static const struct mproof_column ranks_columns[] = {
    RANK(rank), ROW(node, nodes), NUMBER(ending, MPROOF_STILL_RUNNING),
    NUMBER_OR(MPROOF_SOURCE_NONE, flops_source, MPROOF_SOURCE_COUNT - 1),
    NUMBER_OR(MPROOF_SOURCE_NONE, dram_source, MPROOF_SOURCE_COUNT - 1),
    NUMBER(undercounted, 1), NUMBER_OR(0, cores, MOST_CORES), TEXT(current_call), TIMES,
    SPLIT, NUMBER_OR(0, threads, UINT32_MAX), NUMBER_OR(0, cpus, MOST_CORES), TEXT(cpu_list),
    FIGURE(queued_seconds, "s"), FIGURE(peak_memory_bytes, "B"), FIGURE(io_read_bytes, "B"),
    FIGURE(io_write_bytes, "B"), FIGURE(page_faults, "1"), FIGURE(repeated_page_faults, "1"),
    TEXT(program), TEXT(command), ALL_METRICS};
#undef THIS

#define THIS struct mproof_thread_row
static const struct mproof_column threads_columns[] = {
    ROW(rank, ranks), NUMBER(thread, UINT32_MAX), FIGURE(busy_seconds, "s"),
    FIGURE(wait_seconds, "s"), BASIC_METRICS};
#undef THIS

#define THIS struct mproof_phase_row
static const struct mproof_column phases_columns[] = {
    NAME(name), OPTIONAL_ROW(parent, phases), NUMBER(automatic, 1), NUMBER_OR(0, shares_inner, 1)};
#undef THIS

#define THIS struct mproof_rank_phase_row
static const struct mproof_column rank_phases_columns[] = {
    ROW(rank, ranks), ROW(phase, phases), FIGURE(calls, "1"), TIMES, BASIC_METRICS};
#undef THIS

#define THIS struct mproof_node_phase_row
static const struct mproof_column node_phases_columns[] = {
    ROW(node, nodes), ROW(phase, phases), SPLIT, ALL_METRICS};
#undef THIS

#define THIS struct mproof_time_routine_row
static const struct mproof_column time_routines_columns[] = {
    ROW(node, nodes), NUMBER(kind, MPROOF_TIME_KINDS - 1),
    LOCATION(where.function, where.object, where.file, where.line), TEXT(callee),
    FIGURE(seconds, "s")};
#undef THIS

#define THIS struct mproof_call_row
static const struct mproof_column calls_columns[] = {
    ROW(node, nodes), NAME(name), LOCATION(site.function, site.object, site.file, site.line),
    FIGURE(calls, "1"), FIGURE(bytes, "B"), FIGURE(seconds, "s"), FIGURE(wait_seconds, "s"),
    SIZE(0), SIZE(1), SIZE(2), SIZE(3), SIZE(4), SIZE(5), SIZE(6), SIZE(7),
    SIZE(8), SIZE(9), SIZE(10), SIZE(11), SIZE(12), SIZE(13), SIZE(14), SIZE(15)};
#undef THIS

#define THIS struct mproof_message_row
static const struct mproof_column messages_columns[] = {
    RANK(from), RANK(to), FIGURE(messages, "1"), FIGURE(bytes, "B"), ROW(node, nodes)};
#undef THIS

#define THIS struct mproof_arrival_row
#define KNOWN(member, unit) COLUMN(#member, member, REAL, 0, unit)
static const struct mproof_column arrivals_columns[] = {
    ROW(rank, ranks), OPTIONAL_ROW(call, calls), OPTIONAL_ROW(phase, phases),
    COLUMN("operation", operation, ADDRESS, 0, ""), NUMBER(members, UINT32_MAX),
    NUMBER(parts, UINT32_MAX), NUMBER(site, UINT16_MAX), NUMBER(is_large, 1),
    NUMBER(is_ranks_time, 1), KNOWN(stride, "1"), KNOWN(posted_seconds, "s"),
    KNOWN(entered_seconds, "s"), KNOWN(left_seconds, "s"), KNOWN(guessed_seconds, "s"),
    KNOWN(site_seconds, "s"), KNOWN(site_guessed_seconds, "s"), KNOWN(site_transfer_seconds, "s")};
#undef THIS

#define THIS struct mproof_series_row
static const struct mproof_column series_columns[] = {
    ROW(node, nodes), FIGURE(start_seconds, "s"), FIGURE(seconds, "s"), FIGURE(flops, "FLOP"),
    FIGURE(dram_bytes, "B"), FIGURE(mpi_share, "1")};
#undef THIS

#define THIS struct mproof_code_row
static const struct mproof_column code_columns[] = {
    ROW(node, nodes), NUMBER(depth, DEEPEST_LOOP),
    LOCATION(where.function, where.object, where.file, where.line),
    TEXT(inlined), COLUMN("offset", offset, ADDRESS, 0, ""), OPTIONAL_ROW(phase, phases),
    NUMBER(threads, UINT32_MAX), FIGURE(self_seconds, "s"), FIGURE(total_seconds, "s"),
    FIGURE(entries, "1"), FIGURE(iterations, "1"), FIGURE(gathers, "1"),
    FIGURE(divides, "1"), FIGURE(square_roots, "1"), FIGURE(conversions, "1"),
    FIGURE(unit_accesses, "1"), FIGURE(strided_accesses, "1"),
    FIGURE(irregular_accesses, "1"),
    OPTIONAL_COLUMN("dependence", dependence.kind, NUMBER, MPROOF_DEPENDENCE_KINDS - 1, "", 0),
    OPTIONAL_COLUMN("loop_features", dependence.features, NUMBER, MPROOF_LOOP_FEATURES, "", 0),
    NAMED_FIGURE("dependence_distance", dependence.distance, "1"),
    NAMED_FIGURE("watched_iterations", dependence.iterations, "1"),
    DEPENDENCE_END(store), DEPENDENCE_END(load),
    NAMED_FIGURE("nest_l3_bytes", dependence.nest_l3_bytes, "B"),
    NAMED_FIGURE("nest_dram_bytes", dependence.nest_dram_bytes, "B"),
    OPTIONAL_COLUMN("busy_threads", spread.busy_threads, NUMBER, UINT32_MAX, "", 0),
    OPTIONAL_COLUMN("slowest_rank", spread.slowest_rank, NUMBER, UINT32_MAX, "", 0),
    NAMED_FIGURE("longest_seconds", spread.longest_seconds, "s"),
    NAMED_FIGURE("longest_total_seconds", spread.longest_total_seconds, "s"), ALL_METRICS};
#undef THIS

#define SECONDS(member) COLUMN(#member, member, REAL, 0, "s")

#define THIS struct mproof_tree_row
static const struct mproof_column tree_columns[] = {
    ROW(node, nodes), NUMBER(caller, UINT32_MAX), NUMBER(kind, MPROOF_TREE_GROUP), NAME(name),
    TEXT(library), FIGURE(samples, "1"), FIGURE(entries, "1"), SECONDS(seconds),
    SECONDS(mpi_seconds), SECONDS(thread_seconds), SPLIT, ALL_METRICS};
#undef THIS

#define THIS struct mproof_rank_tree_row
static const struct mproof_column rank_tree_columns[] = {
    ROW(rank, ranks), NUMBER(row, UINT32_MAX), SECONDS(seconds), SECONDS(mpi_seconds),
    FIGURE(work_share, "1")};
#undef THIS

#define THIS struct mproof_library_row
static const struct mproof_column libraries_columns[] = {
    ROW(node, nodes), NAME(name), TEXT(path), SECONDS(seconds), ALL_METRICS};
#undef THIS

#define THIS struct mproof_reuse_row
#define REUSES(id, name) NAMED_FIGURE(name, counts[MPROOF_REUSE_##id], "1"),
static const struct mproof_column reuses_columns[] = {
    ROW(node, nodes), OPTIONAL_ROW(phase, phases), TEXT(function), FIGURE(l2_bytes, "B"),
    FIGURE(last_cache_bytes, "B"), FIGURE(distance_bytes, "B"), MPROOF_REUSE_COUNTS(REUSES)};
#undef THIS

#define THIS struct mproof_device_row
static const struct mproof_column devices_columns[] = {
    ROW(rank, ranks), NUMBER(apis, UINT32_MAX), TEXT(name), NUMBER_OR(0, is_host, 1),
    FIGURE(busy_seconds, "s"), FIGURE(to_bytes, "B"), FIGURE(from_bytes, "B")};
#undef THIS

#define THIS struct mproof_kernel_row
static const struct mproof_column kernels_columns[] = {
    ROW(rank, ranks), NAME(name), FIGURE(calls, "1"), FIGURE(seconds, "s"),
    FIGURE(queued_seconds, "s"), FIGURE(read_bytes, "B"), FIGURE(write_bytes, "B")};
#undef THIS

#define THIS struct mproof_point_row
static const struct mproof_column points_columns[] = {
    NAME(name), FIGURE(flops, "FLOP"), FIGURE(bytes, "B"), FIGURE(seconds, "s")};
#undef THIS

#define THIS struct mproof_warning_row
static const struct mproof_column warnings_columns[] = {
    NAME(text), NUMBER(first_rank, UINT32_MAX), NUMBER_OR(0, ranks, UINT32_MAX), ROW(node, nodes)};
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
