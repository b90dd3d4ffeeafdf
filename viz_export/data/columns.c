/* The columns of every table. Their names are a contract with users' scripts. */
#include "viz_export/data/columns.h"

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

const struct mproof_field mproof_extra_event_fields[] = {END};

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

const struct mproof_field mproof_point_fields[] = {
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

#define NAME NAMED("name", dot.name)
#define DOT GROUP("", dot, dot)
#define BALANCE GROUP("", balance, balance)

#define ROW struct mproof_job
const struct mproof_field mproof_job_fields[] = {
    FIELD(id), FIELD(program), FIELD(command), FIELD(mpi_library),
    FIELD(world_size), FIELD(nodes), FIELD(cores), DOT, BALANCE,
    NAMED("thread_balance", balance.thread_balance),
    FIELD(phase_load_balance), FIELD(phase_gain_seconds),
    FIELD(watched_share), FIELD(unseen_share), FIELD(counter_running_fraction), FIELD(roofs),
    END};
#undef ROW

#define ROW struct mproof_type
const struct mproof_field mproof_type_fields[] = {
    NAME, FIELD(cpu), FIELD(nodes), FIELD(cores), DOT, BALANCE, FIELD(roofs),
    END};
#undef ROW

#define ROW struct mproof_node_summary
const struct mproof_field mproof_node_fields[] = {
    NAME, FIELD(type), FIELD(cores), FIELD(shared_cores), FIELD(relative_speed), FIELD(slow),
    DOT, BALANCE, FIELD(roofs),
    END};
#undef ROW

#define ROW struct mproof_rank
const struct mproof_field mproof_rank_fields[] = {
    FIELD(rank), FIELD(node), FIELD(useful_seconds), FIELD(mpi_seconds), FIELD(wait_seconds),
    GROUP("", dot, totals),
    FIELD(threads), FIELD(thread_balance), FIELD(ending), FIELD(current_call),
    END};
#undef ROW

#define ROW struct mproof_phase
const struct mproof_field mproof_phase_fields[] = {
    NAME, FIELD(parent), FIELD(depth), FIELD(automatic), FIELD(calls), FIELD(self_seconds),
    DOT, BALANCE,
    END};
#undef ROW

#define ROW struct mproof_type_phase
const struct mproof_field mproof_type_phase_fields[] = {NAME, FIELD(type), DOT, BALANCE, END};
#undef ROW

#define ROW struct mproof_rank_phase
const struct mproof_field mproof_rank_phase_fields[] = {
    FIELD(rank), FIELD(phase), FIELD(calls), FIELD(seconds), FIELD(useful_seconds),
    FIELD(mpi_seconds), FIELD(wait_seconds), FIELD(transfer_seconds), FIELD(tool_seconds),
    FIELD(flops), FIELD(l1_bytes), FIELD(dram_bytes),
    END};
#undef ROW

#define ROW struct mproof_code
const struct mproof_field mproof_code_fields[] = {
    NAME, FIELD(function), FIELD(file), FIELD(line), FIELD(object), FIELD(depth), FIELD(phase),
    FIELD(threads), DOT, FIELD(total_seconds), FIELD(total_share),
    FIELD(entries), FIELD(iterations),
    FIELD(gathers), FIELD(divides), FIELD(square_roots), FIELD(conversions),
    FIELD(access), FIELD(unit_share), FIELD(strided_share), FIELD(irregular_share),
    NAMED("flops_masked", counts[MPROOF_FLOPS_MASKED]),
    END};
#undef ROW

#define ROW struct mproof_call_summary
static const struct mproof_field call_figures[] = {
    FIELD(calls), FIELD(bytes), FIELD(seconds), FIELD(wait_seconds), FIELD(time_share),
    NAMED("empty", sizes[0]),
    NAMED("below_4", sizes[1]), NAMED("below_16", sizes[2]), NAMED("below_64", sizes[3]),
    NAMED("below_256", sizes[4]), NAMED("below_1ki", sizes[5]), NAMED("below_4ki", sizes[6]),
    NAMED("below_16ki", sizes[7]), NAMED("below_64ki", sizes[8]), NAMED("below_256ki", sizes[9]),
    NAMED("below_1mi", sizes[10]), NAMED("below_4mi", sizes[11]), NAMED("below_16mi", sizes[12]),
    NAMED("below_64mi", sizes[13]), NAMED("below_256mi", sizes[14]), NAMED("larger", sizes[15]),
    END};
const struct mproof_field mproof_mpi_fields[] = {FIELD(name), ALSO(call_figures), END};
const struct mproof_field mproof_site_fields[] = {
    FIELD(name), FIELD(site), FIELD(function), FIELD(file), FIELD(line), FIELD(object),
    ALSO(call_figures),
    END};
#undef ROW

#define ROW struct mproof_interval
const struct mproof_field mproof_series_fields[] = {
    FIELD(start_seconds), FIELD(seconds), FIELD(gflops), FIELD(dram_gbytes_per_s),
    FIELD(mpi_share),
    END};
const struct mproof_field mproof_node_series_fields[] = {
    FIELD(node), ALSO(mproof_series_fields),
    END};
#undef ROW

#define ROW struct mproof_advice
const struct mproof_field mproof_advice_fields[] = {
    FIELD(kind), FIELD(subject), FIELD(seconds), FIELD(time_share),
    FIELD(title), FIELD(evidence), FIELD(remedy),
    END};
#undef ROW

#define ROW struct mproof_flat_roof
const struct mproof_field mproof_roof_fields[] = {
    FIELD(type), FIELD(name), FIELD(cores), FIELD(gflops), FIELD(gbytes_per_s), FIELD(spread),
    FIELD(origin),
    END};
#undef ROW

#define ROW struct mproof_flat_message
const struct mproof_field mproof_message_fields[] = {
    FIELD(from), FIELD(to), FIELD(messages), FIELD(bytes),
    END};
#undef ROW

#define ROW struct mproof_flat_count
const struct mproof_field mproof_count_fields[] = {
    FIELD(name), FIELD(count), FIELD(unit), FIELD(meaning),
    END};
#undef ROW

#define ROW struct mproof_flat_thread
const struct mproof_field mproof_thread_fields[] = {
    FIELD(rank), FIELD(thread), FIELD(busy_seconds), FIELD(wait_seconds),
    FIELD(flops), FIELD(l1_bytes), FIELD(dram_bytes),
    END};
#undef ROW

const struct mproof_field mproof_warning_fields[] = {{"text", .kind = MPROOF_CELL_TEXT}, END};

#define ROW struct mproof_change
const struct mproof_field mproof_change_fields[] = {
    FIELD(phase), FIELD(run), FIELD(projected), FIELD(ranks), DOT,
    FIELD(load_balance), FIELD(communication_efficiency),
    NAMED("speedup_over_first", speedup), FIELD(scaling), FIELD(scaling_efficiency),
    FIELD(work_ratio), FIELD(traffic_ratio), FIELD(bandwidth_ratio), FIELD(peak_ratio),
    FIELD(balance_ratio), FIELD(communication_ratio),
    FIELD(cause), FIELD(explanation), FIELD(regression),
    END};
#undef ROW
// clang-format on
