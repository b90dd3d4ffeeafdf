/* The page's section on MPI: functions, call sites, and who sends most to whom. */
#include "common/text.h"
#include "merge/statistics/pairs.h"
#include "viz_export/page/sections.h"
#include "viz_export/page/table.h"
#include "viz_export/summary.h"

enum {
    MOST_PAIRS = 50
};

#define CALL(member) offsetof(struct mproof_call_summary, member)
#define WAIT(member) offsetof(struct mproof_awaited, member)
#define PAIR(member) offsetof(struct mproof_pair, member)

static const char *power_of_four(int exponent)
{
    static const char *const units[] = {"B", "KiB", "MiB"};
    return mproof_kept_text("%d %s", 1 << 2 * (exponent % 5), units[exponent / 5]);
}

/* A histogram of message sizes; the bins are those of the profile. */
static void write_sizes(FILE *out, const void *row)
{
    const struct mproof_call_summary *call = row;
    int usual = 0;
    double calls = 0; /* unknown if any bin is */
    for (int bin = 0; bin < MPROOF_SIZE_BINS; bin++) {
        calls += call->sizes[bin];
        usual = call->sizes[bin] > call->sizes[usual] ? bin : usual;
    }
    mproof_page_open_cell(out, usual, NULL);
    if (!(call->bytes > 0 && calls > 0))
        return;
    fputs("<span class=histogram>", out);
    for (int bin = 0; bin < MPROOF_SIZE_BINS; bin++)
        fprintf(out, "<i style=height:%.0f%%></i>",
                ceil(100 * call->sizes[bin] / call->sizes[usual]));
    fputs("</span>", out);
    if (usual > 0 && usual < MPROOF_SIZE_BINS - 1)
        fprintf(out, "most often %s to %s", power_of_four(usual - 1), power_of_four(usual));
}

// clang-format off
#define CALL_COLUMNS                                                                               \
    {"Time", "sum of ranks", "Time inside these calls.", MPROOF_AS_SECONDS,                        \
     .offset = CALL(seconds)},                                                                     \
    {"Share", "mean rank", "That time over the time of all ranks.", MPROOF_AS_METER,               \
     .offset = CALL(time_share)},                                                                  \
    {"~Waiting", "sum of ranks", "An estimate of the part spent waiting for other ranks.",         \
     MPROOF_AS_SECONDS, .offset = CALL(wait_seconds)},                                             \
    {"For rank", NULL, "The rank that was waited for longest here.", MPROOF_AS_RANK,               \
     .offset = CALL(awaited.rank)},                                                                \
    {"Calls", "sum of ranks", "How many were made.", MPROOF_AS_COUNT, .offset = CALL(calls)},      \
    {"Bytes", "sum of ranks", "The data that these calls were given.", MPROOF_AS_BYTES,            \
     .offset = CALL(bytes)},                                                                       \
    {"Sizes", NULL, "Calls by their bytes. Each bar is for four times the size of the one before.",\
     .write = write_sizes}
// clang-format on

static const struct mproof_page_column function_columns[] = {
    {"Function", NULL, "An MPI function, wherever it was called.", MPROOF_AS_NAME,
     .offset = CALL(name)},
    CALL_COLUMNS,
    {0},
};

static const struct mproof_page_column site_columns[] = {
    {"Called from", NULL, "The place in the program that makes the call.", MPROOF_AS_NAME,
     .offset = CALL(site)},
    {"Function", NULL, "The MPI function that it calls.", .offset = CALL(name)},
    CALL_COLUMNS,
    {0},
};

static void write_awaited_rank(FILE *out, const void *row)
{
    mproof_page_name(out,
                     mproof_kept_text("rank %.0f", ((const struct mproof_awaited *)row)->rank));
}

static const struct mproof_page_column wait_columns[] = {
    {"Waited for", NULL, "A rank that came late to calls in which others waited.",
     .write = write_awaited_rank},
    {"On node", NULL, "Where it ran.", .offset = WAIT(node)},
    {"~Waiting", "sum of ranks", "How long the others waited for it.", MPROOF_AS_SECONDS,
     .offset = WAIT(seconds)},
    {"~Share", "of all waiting", "That time over all waiting in MPI.", MPROOF_AS_METER,
     .offset = WAIT(wait_share)},
    {"Meanwhile in", NULL, "The phase in which it works longest beyond the mean rank.",
     .offset = WAIT(phase)},
    {"Mostly at", NULL, "The call in which the others waited longest for it.",
     .offset = WAIT(call)},
    {0},
};

static const struct mproof_page_column pair_columns[] = {
    {"Ranks", NULL, "The sender and the receiver, by their numbers in MPI_COMM_WORLD.",
     MPROOF_AS_NAME, .offset = PAIR(name)},
    {"From node", NULL, "Where the sender ran.", .offset = PAIR(from_node)},
    {"To node", NULL, "Where the receiver ran.", .offset = PAIR(to_node)},
    {"Bytes", "sum", "All that the one sent to the other, point to point.", MPROOF_AS_BYTES,
     .offset = PAIR(bytes)},
    {"Share", "of all pairs", "Those bytes over all point-to-point bytes.", MPROOF_AS_METER,
     .offset = PAIR(share)},
    {"Messages", "sum", "In how many messages.", MPROOF_AS_COUNT, .offset = PAIR(messages)},
    {0},
};

void mproof_page_mpi(FILE *out, const struct mproof_analysis *analysis)
{
    struct mproof_pairs pairs = mproof_heaviest_pairs(analysis, MOST_PAIRS);
    fputs("<section id=mpi><h2>MPI</h2><p>", out);
    struct mproof_summary says = mproof_summarise(analysis);
    mproof_page_sentence(out, says.communication);
    mproof_page_sentence(out, says.awaited);
    fputs("</p><div class=pair>\n", out);
    mproof_page_chart(out, "sites", mproof_draw_sites, analysis);
    mproof_page_chart(out, "matrix", mproof_draw_matrix, analysis);
    fputs("</div>\n", out);
    mproof_page_table(out,
                      &(struct mproof_page_table){"waits", "Who was waited for", wait_columns,
                                                  MPROOF_ROWS_OF(analysis->waits),
                                                  .note = "Estimated from a sample of the calls."});
    mproof_page_table(out, &(struct mproof_page_table){"mpi", "MPI functions", function_columns,
                                                       MPROOF_ROWS_OF(analysis->mpi)});
    mproof_page_table(out, &(struct mproof_page_table){"sites", "Call sites", site_columns,
                                                       MPROOF_ROWS_OF(analysis->sites)});
    mproof_page_table(out,
                      &(struct mproof_page_table){
                          "pairs", "Heaviest pairs of ranks", pair_columns, MPROOF_ROWS_OF(pairs),
                          .note = mproof_kept_text("%zu of the %zu that exchanged messages.",
                                                   pairs.count, pairs.count_of_all)});
    fputs("</section>\n", out);
}
