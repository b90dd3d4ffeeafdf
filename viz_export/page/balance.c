/* The page's section on balance: between the ranks of each phase, node types, nodes and ranks. */
#include <string.h>

#include "viz_export/page/sections.h"
#include "viz_export/page/table.h"
#include "viz_export/scene/order.h"

#define DOT(member) offsetof(struct mproof_dot, member)
#define PHASE(member) offsetof(struct mproof_phase, balance.member)
#define TYPE(member) offsetof(struct mproof_type, member)
#define NODE(member) offsetof(struct mproof_node_summary, member)
#define RANK(member) offsetof(struct mproof_rank, member)

// clang-format off
#define BALANCE_COLUMNS(row)                                                                       \
    {"Outside MPI", "slowest rank", "The longest time that one of its ranks spent outside MPI.",   \
     MPROOF_AS_SECONDS, .offset = offsetof(row, balance.useful_seconds.max)},                      \
    {"Outside MPI", "mean rank", "The mean time that its ranks spent outside MPI.",                \
     MPROOF_AS_SECONDS, .offset = offsetof(row, balance.useful_seconds.mean)},                     \
    {"Balance", NULL, "The mean rank's time outside MPI over the slowest rank's. 100% is even.",   \
     MPROOF_AS_PERCENT, .offset = offsetof(row, balance.load_balance)}
// clang-format on

static void write_cause(FILE *out, const void *row)
{
    const char *cause = ((const struct mproof_phase *)row)->balance.cause;
    mproof_page_open_cell(out, NAN, NULL);
    if (cause)
        fputs(!strcmp(cause, "work")    ? "has more work"
              : !strcmp(cause, "speed") ? "runs slower"
                                        : "has more work, runs slower",
              out);
}

static void write_slow(FILE *out, const void *row, const struct mproof_export *report)
{
    (void)report;
    if (((const struct mproof_node_summary *)row)->slow)
        fputs("<small><mark>slow</mark></small>", out);
}

static const struct mproof_page_column phase_columns[] = {
    {"Phase", NULL, "It is judged over the ranks that entered it.", MPROOF_AS_NAME,
     .offset = DOT(name)},
    {"Gain", "elapsed",
     "The time that an even load would save: the slowest rank's time outside MPI less the mean. "
     "It is 0 where sampling cannot tell the two apart.",
     MPROOF_AS_SECONDS, .offset = PHASE(gain_seconds)},
    {"Slowest rank", NULL, "The rank with the most time outside MPI in this phase.", MPROOF_AS_RANK,
     .offset = PHASE(useful_seconds.max_rank)},
    {"On node", NULL, "Where that rank ran.", .offset = PHASE(useful_seconds.max_node)},
    {"Why", NULL, "That rank's extra FLOPs or bytes, set against its extra time.",
     .write = write_cause},
    BALANCE_COLUMNS(struct mproof_phase),
    {"In MPI", "mean rank", "Time in MPI calls during this phase.", MPROOF_AS_SECONDS,
     .offset = PHASE(mpi_seconds)},
    {0},
};

static const struct mproof_page_column type_columns[] = {
    {"Type", NULL, "Nodes with the same CPU and memory.", MPROOF_AS_NAME, .offset = DOT(name)},
    {"Nodes", NULL, "How many the job used.", MPROOF_AS_COUNT, .offset = TYPE(nodes)},
    {"Cores", "sum of nodes", "Those that the job used.", MPROOF_AS_COUNT, .offset = TYPE(cores)},
    BALANCE_COLUMNS(struct mproof_type),
    MPROOF_RATE_COLUMNS("sum of nodes", 0),
    {0},
};

static const struct mproof_page_column node_columns[] = {
    {"Node", NULL, "Its host name.", MPROOF_AS_NAME, .offset = DOT(name)},
    {"Type", NULL, "Nodes with the same CPU and memory share a type.", .offset = NODE(type)},
    {"Ranks", NULL, "How many ran on it.", MPROOF_AS_COUNT, .offset = NODE(balance.ranks)},
    BALANCE_COLUMNS(struct mproof_node_summary),
    {"Speed", "over median",
     "Its work per second outside MPI, over that of the median node of its type.", MPROOF_AS_NUMBER,
     .offset = NODE(relative_speed)},
    MPROOF_RATE_COLUMNS("sum of ranks", 0),
    {"Memory", "peak", "The most that its ranks held together.", MPROOF_AS_BYTES,
     .offset = NODE(usage.peak_memory_bytes)},
    {0},
};

static const struct mproof_page_column rank_columns[] = {
    {"Rank", NULL, "Its number in MPI_COMM_WORLD.", MPROOF_AS_NAME, .offset = DOT(name)},
    {"Node", NULL, "Where it ran.", .offset = RANK(node)},
    {"Outside MPI", NULL, "Its time outside MPI calls.", MPROOF_AS_SECONDS,
     .offset = RANK(useful_seconds)},
    {"In MPI", NULL, "Its time in MPI calls.", MPROOF_AS_SECONDS, .offset = RANK(mpi_seconds)},
    {"~Waiting", NULL, "An estimate of the part of that in which it waited for other ranks.",
     MPROOF_AS_SECONDS, .offset = RANK(wait_seconds)},
    MPROOF_RATE_COLUMNS("sum of threads", 0),
    {"Threads", NULL, "Those that worked.", MPROOF_AS_COUNT, .offset = RANK(usage.threads)},
    {"CPUs", NULL, "Those on which its threads may run.", MPROOF_AS_WORDS, .offset = RANK(cpus)},
    {"Memory", "peak", "The most that it held at one time.", MPROOF_AS_BYTES,
     .offset = RANK(usage.peak_memory_bytes)},
    {0},
};

/* In the order of mproof merge. A slow node is listed even if a type of slower nodes precedes it.
 */
static void write_nodes(FILE *out, const struct mproof_analysis *analysis)
{
    const struct mproof_node_summary *nodes = analysis->nodes.rows;
    size_t count = analysis->nodes.count, slow = 0;
    const size_t *order = MPROOF_ORDER(nodes, count, balance.useful_seconds.max);
    bool *chosen = mproof_first_rows(order, count, MPROOF_MOST_ROWS);
    for (size_t i = 0; i < count; i++)
        if (nodes[order[i]].slow && slow++ < MPROOF_MOST_ROWS)
            chosen[order[i]] = true;
    mproof_page_table(out, &(struct mproof_page_table){
                               "nodes", "Nodes", node_columns, MPROOF_ROWS_OF(analysis->nodes),
                               order, chosen, .note = "The one with the slowest rank comes first.",
                               .under_name = write_slow});
}

static void write_tables(FILE *out, const struct mproof_analysis *analysis)
{
    const size_t *by_gain =
        MPROOF_ORDER(analysis->phases.rows, analysis->phases.count, balance.gain_seconds);
    const size_t *by_load =
        MPROOF_ORDER(analysis->ranks.rows, analysis->ranks.count, useful_seconds);
    mproof_page_table(out, &(struct mproof_page_table){
                               "gains", "Balance of phases", phase_columns,
                               MPROOF_ROWS_OF(analysis->phases), by_gain, .has_dots = true,
                               .note = "The one with most to gain comes first."});
    if (analysis->types.count > 1)
        mproof_page_table(out,
                          &(struct mproof_page_table){
                              "types", "Node types", type_columns, MPROOF_ROWS_OF(analysis->types),
                              .note = "Rates here are over the whole run, with the time in MPI."});
    if (analysis->nodes.count > 1)
        write_nodes(out, analysis);
    mproof_page_table(out, &(struct mproof_page_table){"ranks", "Ranks", rank_columns,
                                                       MPROOF_ROWS_OF(analysis->ranks), by_load,
                                                       .note = "The slowest comes first."});
}

void mproof_page_balance(FILE *out, const struct mproof_analysis *analysis)
{
    bool several = analysis->ranks.count > 1;
    fputs("<section id=balance><h2>Balance</h2><div class=pair><div>\n", out);
    if (several)
        mproof_page_chart(out, "heatmap", mproof_draw_heatmap, analysis);
    mproof_page_chart(out, "efficiency", mproof_draw_efficiency, analysis);
    fputs("</div><div>\n", out);
    mproof_page_chart(out, "phase-times", mproof_draw_phase_times, analysis);
    if (several)
        mproof_page_chart(out, "rank-times", mproof_draw_rank_times, analysis);
    fputs("</div></div>\n", out);
    if (several)
        write_tables(out, analysis);
    fputs("</section>\n", out);
}
