/* The tables of results and their columns, whose names are a contract with users' scripts. */
#include "viz_export/data/tables.h"

#include <string.h>

#include "merge/statistics/miss_curves.h"
#include "viz_export/data/fields.h"
#include "viz_export/data/flat_rows.h"

/* ROW is the struct whose members a list describes. A column's kind follows from its C type. */
#define KIND_OF(member) \
    _Generic(((ROW *)0)->member, double: MPROOF_CELL_NUMBER, const char *: MPROOF_CELL_TEXT,      \
             bool: MPROOF_CELL_FLAG, struct mproof_ceilings: MPROOF_CELL_ROOFS)
// clang-format off
#define NAMED(name, member) {name, offsetof(ROW, member), KIND_OF(member), NULL}
#define FIELD(member) NAMED(#member, member)
#define GROUP(prefix, member, fields) {prefix, offsetof(ROW, member), .group = (fields)}
#define ALSO(fields) {"", .group = (fields)}
#define END {0}

#define ROW struct mproof_dot
static const struct mproof_field totals[] = {
    FIELD(seconds), FIELD(flops),
    NAMED("l1_bytes", at[MPROOF_LEVEL_L1].bytes),
    NAMED("dram_bytes", at[MPROOF_LEVEL_DRAM].bytes),
    FIELD(gflops),
    NAMED("intensity", at[MPROOF_LEVEL_DRAM].intensity),
    FIELD(flops_source), FIELD(dram_source),
    NAMED("dram_gbytes_per_s", at[MPROOF_LEVEL_DRAM].gbytes_per_s),
    NAMED("l1_intensity", at[MPROOF_LEVEL_L1].intensity),
    NAMED("l2_bytes", at[MPROOF_LEVEL_L2].bytes),
    NAMED("l3_bytes", at[MPROOF_LEVEL_L3].bytes),
    NAMED("hbm_bytes", at[MPROOF_LEVEL_HBM].bytes),
    FIELD(dram_read_bytes), FIELD(dram_write_bytes), FIELD(dram_error_bytes),
    FIELD(dram_read_share), FIELD(dram_write_share),
    FIELD(bound), FIELD(limit), FIELD(bound_gflops), FIELD(roof_share), FIELD(speedup),
    FIELD(peak_gflops), FIELD(vector_share), FIELD(tool_seconds),
    FIELD(flops_estimated), FIELD(flops_error), FIELD(rate_estimated),
    FIELD(dram_estimated), FIELD(undercounted), FIELD(why_null),
    FIELD(instructions), FIELD(cycles),
    GROUP("event_", extra_events, mproof_extra_event_fields),
    END};

/* Ranks are too many for these, which follow from the rest and from their nodes' roofs. */
static const struct mproof_field dot[] = {
    ALSO(totals),
    FIELD(time_share), FIELD(time_estimated),
    NAMED("l2_intensity", at[MPROOF_LEVEL_L2].intensity),
    NAMED("l3_intensity", at[MPROOF_LEVEL_L3].intensity),
    NAMED("hbm_intensity", at[MPROOF_LEVEL_HBM].intensity),
    NAMED("l1_roof_gbytes_per_s", at[MPROOF_LEVEL_L1].roof_gbytes_per_s),
    NAMED("l2_roof_gbytes_per_s", at[MPROOF_LEVEL_L2].roof_gbytes_per_s),
    NAMED("l3_roof_gbytes_per_s", at[MPROOF_LEVEL_L3].roof_gbytes_per_s),
    NAMED("hbm_roof_gbytes_per_s", at[MPROOF_LEVEL_HBM].roof_gbytes_per_s),
    NAMED("dram_roof_gbytes_per_s", at[MPROOF_LEVEL_DRAM].roof_gbytes_per_s),
    FIELD(peak), FIELD(top_gflops), FIELD(single_share), FIELD(fma_share),
    END};

static const struct mproof_field point_fields[] = {
    FIELD(name), FIELD(seconds), FIELD(flops),
    NAMED("bytes", at[MPROOF_LEVEL_DRAM].bytes),
    FIELD(gflops),
    NAMED("intensity", at[MPROOF_LEVEL_DRAM].intensity),
    END};
#undef ROW

#define ROW struct mproof_spread
static const struct mproof_field spread[] = {
    FIELD(min), FIELD(mean), FIELD(median), FIELD(max), FIELD(deviation),
    FIELD(max_rank), FIELD(max_node), FIELD(imbalance_percent),
    END};
#undef ROW

#define ROW struct mproof_balance
static const struct mproof_field balance[] = {
    FIELD(ranks), FIELD(load_balance), FIELD(communication_efficiency),
    FIELD(parallel_efficiency), FIELD(imbalance_percent),
    FIELD(serialisation_efficiency), FIELD(transfer_efficiency),
    FIELD(between_nodes), FIELD(within_nodes), FIELD(gain_seconds),
    NAMED("imbalance_cause", cause),
    NAMED("mpi_seconds_mean", mpi_seconds),
    NAMED("wait_seconds_mean", wait_seconds),
    NAMED("transfer_seconds_mean", transfer_seconds),
    GROUP("useful_seconds_", useful_seconds, spread),
    GROUP("flops_", flops, spread),
    GROUP("dram_bytes_", dram_bytes, spread),
    END};
#undef ROW

#define ROW struct mproof_time_split
static const struct mproof_field time_split[] = {
    FIELD(compute), FIELD(mpi), FIELD(file_io), FIELD(kernel), FIELD(blocked), FIELD(descheduled),
    FIELD(device),
    END};
#undef ROW

#define ROW struct mproof_device_use
static const struct mproof_field device_use[] = {
    FIELD(to_device_bytes), FIELD(from_device_bytes), NAMED("device_busy_share", busy_share),
    END};
#undef ROW

#define ROW struct mproof_kernel
static const struct mproof_field kernel_fields[] = {
    FIELD(name), FIELD(calls), FIELD(seconds), FIELD(time_share), FIELD(mean_seconds),
    FIELD(queued_seconds), FIELD(ranks), FIELD(load_balance), FIELD(slowest_rank),
    FIELD(bytes), FIELD(read_bytes), FIELD(write_bytes), FIELD(bytes_estimated),
    FIELD(gbytes_per_s), FIELD(read_gbytes_per_s), FIELD(write_gbytes_per_s),
    FIELD(roof_gbytes_per_s), FIELD(roof_share), FIELD(read_share), FIELD(write_share),
    END};
#undef ROW

#define ROW struct mproof_resources
static const struct mproof_field usage[] = {
    FIELD(threads), FIELD(peak_memory_bytes), FIELD(page_faults), FIELD(io_read_bytes),
    FIELD(io_write_bytes), FIELD(joules), FIELD(gflop_per_joule),
    END};
#undef ROW

#define ROW struct mproof_time_routine
static const struct mproof_field time_routine_fields[] = {
    FIELD(kind), FIELD(name), FIELD(function), FIELD(callee), FIELD(file), FIELD(line),
    FIELD(object), FIELD(seconds), FIELD(time_share),
    END};
#undef ROW

#define TIME_SPLIT \
    GROUP(MPROOF_SPLIT_OBJECT ".", time_split, time_split), \
    NAMED("page_fault_seconds", time_split.page_faults)
#define USAGE GROUP("", usage, usage), GROUP("", device_use, device_use)
#define NAME NAMED("name", dot.name)
#define DOT GROUP("", dot, dot)
#define BALANCE GROUP("", balance, balance)

#define ROW struct mproof_job
static const struct mproof_field job_fields[] = {
    FIELD(id), FIELD(program), FIELD(command), FIELD(mpi_library),
    FIELD(world_size), FIELD(nodes), FIELD(cores), DOT, BALANCE,
    NAMED("thread_balance", balance.thread_balance),
    FIELD(phase_load_balance), FIELD(phase_gain_seconds), TIME_SPLIT, USAGE,
    NAMED("device_name", devices.name), NAMED("device_apis", devices.apis),
    FIELD(computing_roof_share), FIELD(peak_share),
    FIELD(watched_share), FIELD(unseen_share), FIELD(counter_running_fraction), FIELD(roofs),
    END};
#undef ROW

#define ROW struct mproof_type
static const struct mproof_field type_fields[] = {
    NAME, FIELD(cpu), FIELD(nodes), FIELD(cores), DOT, BALANCE, FIELD(roofs),
    END};
#undef ROW

#define ROW struct mproof_node_summary
static const struct mproof_field node_fields[] = {
    NAME, FIELD(type), FIELD(cores), FIELD(shared_cores), FIELD(relative_speed), FIELD(slow),
    TIME_SPLIT, USAGE, FIELD(cpus), FIELD(memory_limit_bytes),
    DOT, BALANCE, FIELD(roofs),
    END};
#undef ROW

#define ROW struct mproof_rank
static const struct mproof_field rank_fields[] = {
    FIELD(rank), FIELD(node), FIELD(useful_seconds), FIELD(mpi_seconds), FIELD(wait_seconds),
    GROUP("", dot, totals),
    TIME_SPLIT, USAGE, FIELD(cpus), FIELD(thread_balance), FIELD(ending), FIELD(current_call),
    FIELD(program),
    END};
#undef ROW

#define ROW struct mproof_phase
static const struct mproof_field phase_fields[] = {
    NAME, FIELD(parent), FIELD(depth), FIELD(automatic), FIELD(library), FIELD(calls), FIELD(self_seconds),
    DOT, BALANCE, TIME_SPLIT,
    END};
#undef ROW

#define ROW struct mproof_type_phase
static const struct mproof_field type_phase_fields[] = {NAME, FIELD(type), DOT, BALANCE, END};
#undef ROW

#define ROW struct mproof_rank_phase
static const struct mproof_field rank_phase_fields[] = {
    FIELD(rank), FIELD(phase), FIELD(calls), FIELD(seconds), FIELD(useful_seconds),
    FIELD(mpi_seconds), FIELD(wait_seconds), FIELD(transfer_seconds), FIELD(tool_seconds),
    FIELD(flops), FIELD(l1_bytes), FIELD(dram_bytes),
    END};
#undef ROW

#define ROW struct mproof_code
static const struct mproof_field code_fields[] = {
    NAME, FIELD(function), FIELD(file), FIELD(line), FIELD(object), FIELD(depth), FIELD(phase),
    FIELD(threads), DOT, FIELD(total_seconds), FIELD(total_share),
    NAMED("library", object), FIELD(load_balance), FIELD(slowest_rank),
    FIELD(entries), FIELD(iterations),
    FIELD(gathers), FIELD(divides), FIELD(square_roots), FIELD(conversions),
    FIELD(access), FIELD(unit_share), FIELD(strided_share), FIELD(irregular_share),
    FIELD(dependence), FIELD(dependence_distance), FIELD(dependence_note), FIELD(dependence_store),
    FIELD(dependence_load), FIELD(watched_iterations), FIELD(vector_speedup), FIELD(thread_speedup),
    FIELD(vector_job_speedup), FIELD(thread_job_speedup), FIELD(threads_per_rank), FIELD(vector_hindrance),
    NAMED("flops_masked", counts[MPROOF_FLOPS_MASKED]),
    END};
#undef ROW

#define ROW struct mproof_awaited
static const struct mproof_field wait_fields[] = {
    FIELD(rank), FIELD(node), FIELD(phase), FIELD(call), FIELD(seconds), FIELD(wait_share),
    END};
#undef ROW

#define ROW struct mproof_tree_node
static const struct mproof_field tree_fields[] = {
    NAME, FIELD(parent), FIELD(library), FIELD(phase), FIELD(id), FIELD(parent_id), FIELD(depth),
    FIELD(total_seconds), FIELD(self_seconds), FIELD(mpi_seconds), FIELD(thread_seconds),
    FIELD(total_share), FIELD(self_share),
    FIELD(ranks), FIELD(load_balance), FIELD(longest_seconds), FIELD(slowest_rank), DOT,
    END};
#undef ROW

#define ROW struct mproof_library
static const struct mproof_field library_fields[] = {
    NAME, FIELD(path), FIELD(thread_seconds), DOT,
    END};
#undef ROW

#define ROW struct mproof_phase_function
static const struct mproof_field phase_function_fields[] = {
    FIELD(phase), FIELD(name), FIELD(library), FIELD(seconds), FIELD(phase_share),
    FIELD(function_share),
    END};
#undef ROW

#define ROW struct mproof_call_summary
static const struct mproof_field call_figures[] = {
    FIELD(calls), FIELD(bytes), FIELD(seconds), FIELD(wait_seconds), FIELD(time_share),
    NAMED("awaited_rank", awaited.rank), NAMED("awaited_phase", awaited.phase),
    NAMED("awaited_seconds", awaited.seconds),
    NAMED("empty", sizes[0]),
    NAMED("below_4", sizes[1]), NAMED("below_16", sizes[2]), NAMED("below_64", sizes[3]),
    NAMED("below_256", sizes[4]), NAMED("below_1ki", sizes[5]), NAMED("below_4ki", sizes[6]),
    NAMED("below_16ki", sizes[7]), NAMED("below_64ki", sizes[8]), NAMED("below_256ki", sizes[9]),
    NAMED("below_1mi", sizes[10]), NAMED("below_4mi", sizes[11]), NAMED("below_16mi", sizes[12]),
    NAMED("below_64mi", sizes[13]), NAMED("below_256mi", sizes[14]), NAMED("larger", sizes[15]),
    END};
static const struct mproof_field mpi_fields[] = {FIELD(name), ALSO(call_figures), END};
static const struct mproof_field site_fields[] = {
    FIELD(name), FIELD(site), FIELD(function), FIELD(file), FIELD(line), FIELD(object),
    ALSO(call_figures),
    END};
#undef ROW

#define ROW struct mproof_interval
static const struct mproof_field series_fields[] = {
    FIELD(start_seconds), FIELD(seconds), FIELD(gflops), FIELD(dram_gbytes_per_s),
    FIELD(mpi_share),
    END};
static const struct mproof_field node_series_fields[] = {
    FIELD(node), ALSO(series_fields),
    END};
#undef ROW

#define ROW struct mproof_advice
static const struct mproof_field advice_fields[] = {
    FIELD(kind), FIELD(subject), FIELD(seconds), FIELD(time_share),
    FIELD(title), FIELD(evidence), FIELD(remedy),
    END};
#undef ROW

#define ROW struct mproof_flat_roof
static const struct mproof_field roof_fields[] = {
    FIELD(type), FIELD(name), FIELD(cores), FIELD(gflops), FIELD(gbytes_per_s), FIELD(spread),
    FIELD(origin), FIELD(node_share),
    END};
#undef ROW

#define ROW struct mproof_flat_message
static const struct mproof_field message_fields[] = {
    FIELD(from), FIELD(to), FIELD(messages), FIELD(bytes),
    END};
#undef ROW

#define ROW struct mproof_flat_count
static const struct mproof_field count_fields[] = {
    FIELD(name), FIELD(count), FIELD(unit), FIELD(meaning),
    END};
#undef ROW

#define ROW struct mproof_flat_thread
static const struct mproof_field thread_fields[] = {
    FIELD(rank), FIELD(thread), FIELD(busy_seconds), FIELD(wait_seconds),
    FIELD(flops), FIELD(l1_bytes), FIELD(dram_bytes),
    END};
#undef ROW

static const struct mproof_field warning_fields[] = {{"text", .kind = MPROOF_CELL_TEXT}, END};

#define ROW struct mproof_miss_point
static const struct mproof_field miss_point_fields[] = {
    FIELD(phase), FIELD(relative_size), FIELD(cache_bytes), FIELD(miss_ratio),
    NAMED("dram_bytes", dram_bytes.value),
    NAMED("dram_bytes_low", dram_bytes.low), NAMED("dram_bytes_high", dram_bytes.high),
    END};
#undef ROW

#define ROW struct mproof_outlook
static const struct mproof_field outlook[] = {
    FIELD(seconds_low), FIELD(seconds_high), FIELD(dram_bytes_low), FIELD(dram_bytes_high),
    FIELD(bandwidth_share), FIELD(peak_share), FIELD(other_share),
    END};
#undef ROW

#define ROW struct mproof_change
static const struct mproof_field difference[] = {
    NAMED("speedup_over_first", speedup), FIELD(added_seconds),
    FIELD(work_ratio), FIELD(traffic_ratio), FIELD(bandwidth_ratio), FIELD(peak_ratio),
    FIELD(cause), FIELD(explanation),
    END};
static const struct mproof_field change_fields[] = {
    FIELD(phase), FIELD(run), FIELD(projected), NAMED("ranks", balance.ranks), DOT,
    NAMED("load_balance", balance.load_balance),
    NAMED("communication_efficiency", balance.communication_efficiency),
    ALSO(difference), FIELD(balance_ratio), FIELD(communication_ratio),
    FIELD(scaling), FIELD(scaling_efficiency), FIELD(regression), FIELD(relation), FIELD(verdict),
    GROUP("", outlook, outlook),
    END};
static const struct mproof_field code_change_fields[] = {NAME, FIELD(run), DOT, ALSO(difference), END};
#undef ROW

#define ROW struct mproof_scaling_point
static const struct mproof_field scaling_fields[] = {
    FIELD(phase), FIELD(run), FIELD(ranks), FIELD(seconds), FIELD(time_share), FIELD(speedup),
    FIELD(efficiency), FIELD(computation_scaling),
    NAMED("parallel_efficiency", balance.parallel_efficiency),
    NAMED("load_balance", balance.load_balance),
    NAMED("communication_efficiency", balance.communication_efficiency),
    NAMED("serialisation_efficiency", balance.serialisation_efficiency),
    NAMED("transfer_efficiency", balance.transfer_efficiency),
    FIELD(stops_first),
    END};
#undef ROW
// clang-format on

#define HELD(list) (list).count, .rows = (list).rows, .stride = sizeof(*(list).rows)
#define MADE(count, function) (count), .make_row = (function)

/* The name is NULL past the last table. */
static struct mproof_result_table describe(const struct mproof_analysis *analysis, size_t index)
{
    const struct mproof_profile *profile = analysis->profile;
    const struct mproof_result_table all[] = {
        {"job", job_fields, 1, .rows = &analysis->job},
        {"warnings", warning_fields, HELD(analysis->warnings)},
        {"advice", advice_fields, HELD(analysis->advice)},
        {"types", type_fields, HELD(analysis->types)},
        {"nodes", node_fields, HELD(analysis->nodes)},
        {"ranks", rank_fields, HELD(analysis->ranks)},
        {"phases", phase_fields, HELD(analysis->phases)},
        {"type_phases", type_phase_fields, HELD(analysis->type_phases)},
        {"functions", code_fields, HELD(analysis->functions)},
        {"loops", code_fields, HELD(analysis->loops)},
        {"time_routines", time_routine_fields, HELD(analysis->time_routines)},
        {"kernels", kernel_fields, HELD(analysis->kernels)},
        {"call_tree", tree_fields, HELD(analysis->call_tree)},
        {"libraries", library_fields, HELD(analysis->libraries)},
        {"phase_functions", phase_function_fields, HELD(analysis->phase_functions)},
        {"points", point_fields, HELD(analysis->points)},
        {"mpi", mpi_fields, HELD(analysis->mpi)},
        {"sites", site_fields, HELD(analysis->sites)},
        {"waits", wait_fields, HELD(analysis->waits)},
        {"series", series_fields, HELD(analysis->series)},
        {"roofs", roof_fields, MADE(mproof_count_roof_rows(analysis), mproof_make_roof_row)},
        {"counts", count_fields,
         MADE(mproof_count_listed_metrics(analysis), mproof_make_count_row)},
        {"rank_phases", rank_phase_fields,
         MADE(analysis->rank_phase_count, mproof_make_rank_phase_row), .bulky = true},
        {"threads", thread_fields, MADE(profile->threads.count, mproof_make_thread_row),
         .bulky = true},
        {"messages", message_fields, MADE(profile->messages.count, mproof_make_message_row),
         .bulky = true},
        {"miss_curves", miss_point_fields,
         MADE(mproof_miss_point_count(analysis), mproof_miss_point), .bulky = true},
        {"node_series", node_series_fields, HELD(analysis->node_series), .bulky = true},
    };
    return index < sizeof(all) / sizeof(*all) ? all[index] : (struct mproof_result_table){0};
}

const char *mproof_table_name(size_t index)
{
    return describe(&(struct mproof_analysis){.profile = &(struct mproof_profile){0}}, index).name;
}

static struct mproof_result_table *open_table(struct mproof_result_table description)
{
    struct mproof_result_table *table = mproof_kept_array(1, struct mproof_result_table);
    *table = description;
    mproof_table_add_columns(table);
    return table;
}

struct mproof_result_table *mproof_table_open(const struct mproof_analysis *analysis,
                                              const char *name)
{
    struct mproof_result_table description = describe(analysis, 0);
    for (size_t i = 1; strcmp(description.name, name) != 0; i++)
        description = describe(analysis, i);
    description.analysis = analysis;
    return open_table(description);
}

struct mproof_result_table *mproof_table_open_compared(const struct mproof_comparison *comparison,
                                                       size_t index)
{
    const struct mproof_result_table all[] = {
        {"changes", change_fields, HELD(comparison->changes)},
        {"functions", code_change_fields, HELD(comparison->functions)},
        {"libraries", code_change_fields, HELD(comparison->libraries)},
        {"scaling", scaling_fields, HELD(comparison->scaling.points)},
    };
    return index < sizeof(all) / sizeof(*all) ? open_table(all[index]) : NULL;
}

const void *mproof_table_row(struct mproof_result_table *table, size_t index)
{
    return table->make_row ? table->make_row(table->analysis, index)
                           : (const char *)table->rows + index * table->stride;
}
