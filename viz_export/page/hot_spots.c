/* The page's tables of phases, functions, loops and device kernels. */
#include "common/text.h"
#include "viz_export/draw/markup.h"
#include "viz_export/page/sections.h"
#include "viz_export/page/table.h"
#include "viz_export/scene/order.h"
#include "viz_export/summary.h"

#define DOT(member) offsetof(struct mproof_dot, member)
#define PHASE(member) offsetof(struct mproof_phase, member)
#define CODE(member) offsetof(struct mproof_code, member)
#define KERNEL(member) offsetof(struct mproof_kernel, member)
#define ROUTINE(member) offsetof(struct mproof_time_routine, member)

static void write_mix_words(FILE *out, const struct mproof_dot *dot, const char *vectors)
{
    mproof_page_open_cell(out, dot->vector_share, NULL);
    if (isnan(dot->vector_share))
        fputs("-", out);
    else if (dot->vector_share < 0.005)
        fputs("scalar", out);
    else
        fprintf(out, "%s %s", mproof_percent(dot->vector_share).text, vectors);
    if (dot->fma_share >= 0.005)
        fprintf(out, ", %s FMA", mproof_percent(dot->fma_share).text);
    if (dot->single_share >= 0.005)
        fprintf(out, ", %s single", mproof_percent(dot->single_share).text);
}

static void write_mix(FILE *out, const void *row)
{
    write_mix_words(out, row, "vector");
}

static void write_code_mix(FILE *out, const void *row)
{
    static const char *const widths[MPROOF_WIDTHS] = {NULL, "128-bit", "256-bit", "512-bit"};
    const struct mproof_code *code = row;
    const char *vectors = NULL;
    for (int i = 1; i < MPROOF_WIDTHS; i++)
        if (code->counts[mproof_flops_of_width(MPROOF_DOUBLE, i)] +
                code->counts[mproof_flops_of_width(MPROOF_SINGLE, i)] >
            0.01 * code->dot.vector_share * code->dot.flops)
            vectors = vectors ? "vector" : widths[i];
    write_mix_words(out, &code->dot, vectors ?: "vector");
}

static void write_traits(FILE *out, const void *row)
{
    const struct mproof_code *code = row;
    const char *const names[] = {"gathers", "divides", "roots", "conversions"};
    const double counts[] = {code->gathers, code->divides, code->square_roots, code->conversions};
    const char *separator = "";
    mproof_page_open_cell(out, NAN, NULL);
    for (size_t i = 0; i < sizeof(counts) / sizeof(*counts); i++)
        if (counts[i] > 0) {
            fprintf(out, "%s<span data-details=\"%s executed\">%s</span>", separator,
                    mproof_scaled(counts[i], "").text, names[i]);
            separator = ", ";
        }
}

static void write_access(FILE *out, const void *row)
{
    const struct mproof_code *code = row;
    const double shares[] = {code->unit_share, code->strided_share, code->irregular_share};
    const char *details = mproof_kept_text(
        "%s unit stride, %s constant stride, %s irregular", mproof_percent(shares[0]).text,
        mproof_percent(shares[1]).text, mproof_percent(shares[2]).text);
    mproof_page_open_cell(out, code->unit_share, code->access ? details : NULL);
    if (code->access)
        mproof_page_shares(out, shares, 3);
    mproof_markup(out, "%s", code->access ?: "-");
}

static void write_evidence(FILE *out, const void *row)
{
    const struct mproof_code *loop = row;
    const char *hindrance = loop->vector_speedup <= 1 ? NULL : loop->vector_hindrance;
    mproof_markup(out, "<td class=prose>%s %s", loop->dependence_note ?: "", hindrance ?: "");
}

static void write_time_kind(FILE *out, const void *row)
{
    const struct mproof_time_routine *routine = row;
    mproof_page_open_cell(out, NAN, NULL);
    fputs(mproof_time_kind_words(routine->kind_number), out);
}

static void write_parent(FILE *out, const void *row, const struct mproof_export *report)
{
    (void)report;
    const struct mproof_phase *phase = row;
    if (phase->parent)
        mproof_markup(out, "<small>in %s</small>", phase->parent);
}

static void write_source(FILE *out, const void *row, const struct mproof_export *report)
{
    if (report->with_source)
        mproof_page_source(out, row, report->source_folder);
}

#define MIX_MEANING                                                                          \
    "The shares of its FLOPs in vector instructions, in fused multiply-adds, and in single " \
    "precision."

// clang-format off
#define SHARE_COLUMNS                                                                              \
    {"Share", "mean rank", "The share of the job's time in its own instructions.",                 \
     MPROOF_AS_METER, .offset = DOT(time_share)},                                                  \
    {"Total", "slowest rank",                                                                      \
     "The share of the job's time in it, in its inner loops and in all that it calls.",            \
     MPROOF_AS_PERCENT, .offset = CODE(total_share)}
// clang-format on

static const struct mproof_page_column phase_columns[] = {
    {"Phase", NULL, "A part of the run: one that the program marked, or that mproof found.",
     MPROOF_AS_NAME, .offset = DOT(name)},
    {"Total", "longest rank",
     "Elapsed time, with the phases inside it and with MPI. A sampled time (~) is the mean rank's "
     "where the ranks' work differs only by chance.",
     MPROOF_AS_OWN_SECONDS, .offset = PHASE(dot)},
    {"Share", "of the run",
     "Its total time over the job's. For a phase that mproof found, that of the mean rank.",
     MPROOF_AS_METER, .offset = DOT(time_share)},
    {"Self", "longest rank", "Its time without the phases inside it.", MPROOF_AS_SECONDS,
     .offset = PHASE(self_seconds)},
    MPROOF_RATE_COLUMNS("sum of ranks", 0),
    {"Instruction mix", NULL, MIX_MEANING, .write = write_mix},
    {"Calls", "sum of ranks", "How often it began.", MPROOF_AS_COUNT, .offset = PHASE(calls)},
    {0},
};

static const struct mproof_page_column code_columns[] = {
    {"Name", NULL, "A function, or a loop with its place in the source.", MPROOF_AS_NAME,
     .offset = DOT(name)},
    {"Self", "slowest rank",
     "Sampled time in its own instructions. Where ranks differ only by chance, it is their mean.",
     MPROOF_AS_OWN_SECONDS, .offset = CODE(dot)},
    SHARE_COLUMNS,
    MPROOF_RATE_COLUMNS("sum of threads", 0),
    {"Balance", NULL, "The mean rank's time in it over the slowest rank's.", MPROOF_AS_PERCENT,
     .offset = CODE(load_balance)},
    {"Instruction mix", NULL, MIX_MEANING, .write = write_code_mix},
    {"Slow operations", NULL, "Costly kinds of instruction that it executed.",
     .write = write_traits},
    {"Access", NULL,
     "How a sample of its accesses stepped through memory: to the next element (unit), by a "
     "constant stride, or irregularly.",
     .write = write_access},
    {0},
};

static const struct mproof_page_column dependence_columns[] = {
    {"Loop", NULL, "A loop whose loads and stores were watched for a while.", MPROOF_AS_NAME,
     .offset = DOT(name)},
    SHARE_COLUMNS,
    {"Dependence", NULL,
     "Whether its iterations were seen to need each other: none, only through a sum or the like "
     "(reduction), or otherwise (carried). That none was seen is no proof.",
     MPROOF_AS_WORDS, .offset = CODE(dependence)},
    {"~Vectors", "loop", "Its estimated speed-up with the CPU's widest vectors.", MPROOF_AS_NUMBER,
     .offset = CODE(vector_speedup)},
    {"~Vectors", "job", "The job's speed-up from that.", MPROOF_AS_NUMBER,
     .offset = CODE(vector_job_speedup)},
    {"~Threads", "loop",
     "Its estimated speed-up with threads on the node's idle cores; 1 if there are none.",
     MPROOF_AS_NUMBER, .offset = CODE(thread_speedup)},
    {"~Threads", "job", "The job's speed-up from that.", MPROOF_AS_NUMBER,
     .offset = CODE(thread_job_speedup)},
    {"What was seen", NULL, "The evidence, or why there is none, and what may keep it scalar.",
     .write = write_evidence},
    {0},
};

static const struct mproof_page_column kernel_columns[] = {
    {"Kernel", NULL, "Its FLOPs are not counted, so it has no dot.", MPROOF_AS_NAME,
     .offset = KERNEL(name)},
    {"Time", "slowest rank", "Time on the device.", MPROOF_AS_SECONDS, .offset = KERNEL(seconds)},
    {"Share", "of the run", "That time over the job's.", MPROOF_AS_METER,
     .offset = KERNEL(time_share)},
    {"Launches", "sum of ranks", "How often it ran.", MPROOF_AS_COUNT, .offset = KERNEL(calls)},
    {"Queued", "mean rank", "Time from launch to start, over all of a rank's launches.",
     MPROOF_AS_SECONDS, .offset = KERNEL(queued_seconds)},
    {"~Read GB/s", "one device", "While it runs; estimated from the sizes of its buffers.",
     MPROOF_AS_NUMBER, .offset = KERNEL(read_gbytes_per_s)},
    {"~Write GB/s", "one device", "While it runs; estimated from the sizes of its buffers.",
     MPROOF_AS_NUMBER, .offset = KERNEL(write_gbytes_per_s)},
    {"~Of roof", NULL, "That bandwidth over the device's roof, if a roofs file gives one.",
     MPROOF_AS_PERCENT, .offset = KERNEL(roof_share)},
    {"Balance", NULL, "The mean rank's time in it over the slowest rank's.", MPROOF_AS_PERCENT,
     .offset = KERNEL(load_balance)},
    {"Slowest rank", NULL, "The rank with the most time in it.", MPROOF_AS_RANK,
     .offset = KERNEL(slowest_rank)},
    {0},
};

static const struct mproof_page_column routine_columns[] = {
    {"Routine", NULL, "What was called, and after the < by which routine.", MPROOF_AS_NAME,
     .offset = ROUTINE(name)},
    {"Kind", NULL, "The part of the time split to which it belongs.", .write = write_time_kind},
    {"~Time", "mean rank", "Sampled time of that kind in it.", MPROOF_AS_SECONDS,
     .offset = ROUTINE(seconds)},
    {"~Share", "of the run", "That time over the job's.", MPROOF_AS_METER,
     .offset = ROUTINE(time_share)},
    {0},
};

/* A driver such as main has little time of its own, but much in total. */
static const bool *choose_code(const mproof_code_list *list)
{
    bool *chosen = MPROOF_LARGEST(list->rows, list->count, total_seconds, MPROOF_MOST_ROWS);
    for (size_t i = 0; i < list->count; i++) {
        bool was_sampled = list->rows[i].total_seconds != 0;
        chosen[i] = i == 0 || (was_sampled && (chosen[i] || i < MPROOF_MOST_ROWS));
    }
    return chosen;
}

static const bool *choose_phases(const struct mproof_analysis *analysis)
{
    size_t count = analysis->phases.count, longest[MPROOF_MOST_ROWS];
    bool *chosen = MPROOF_LARGEST(analysis->phases.rows, count, self_seconds, MPROOF_MOST_ROWS);
    for (size_t i = mproof_longest_phases(analysis, 0, longest, MPROOF_MOST_ROWS); i-- > 0;)
        chosen[longest[i]] = true;
    return chosen;
}

static void write_code_table(FILE *out, const struct mproof_export *report, const char *id,
                             const char *title, const mproof_code_list *list)
{
    mproof_page_table(out, &(struct mproof_page_table){
                               id, title, code_columns, MPROOF_ROWS_OF(*list),
                               .chosen = choose_code(list), .has_dots = true, .is_work = true,
                               .under_name = write_source, .report = report});
}

static void write_dependences(FILE *out, const mproof_code_list *loops)
{
    bool *chosen = MPROOF_LARGEST(loops->rows, loops->count, total_share, MPROOF_MOST_ROWS);
    for (size_t i = 0; i < loops->count; i++)
        chosen[i] &= loops->rows[i].is_watched && loops->rows[i].total_share > 0;
    mproof_page_table(out, &(struct mproof_page_table){
                               "dependences", "Loop dependences", dependence_columns,
                               MPROOF_ROWS_OF(*loops), .excerpt_of = "loops", .chosen = chosen,
                               .has_dots = true, .is_work = true,
                               .note = "Only hot loops are watched, on the first and last rank."});
}

void mproof_page_hot_spots(FILE *out, const struct mproof_export *report)
{
    const struct mproof_analysis *analysis = report->runs.rows[0].analysis;
    fputs("<section id=work><h2>Hot spots</h2>\n", out);
    if (report->filters)
        mproof_markup(out, "<p>Only what passes <code>%s</code> is listed.</p>\n", report->filters);
    else if (analysis->phases.count + analysis->functions.count + analysis->loops.count == 0)
        fputs("<p>The profile has no phases, functions or loops.</p>\n", out);
    mproof_page_table(out, &(struct mproof_page_table){
                               "phases", "Phases", phase_columns, MPROOF_ROWS_OF(analysis->phases),
                               .chosen = choose_phases(analysis), .has_dots = true, .is_work = true,
                               .under_name = write_parent});
    mproof_page_call_tree(out, analysis);
    write_code_table(out, report, "functions", "Functions", &analysis->functions);
    write_code_table(out, report, "loops", "Loops", &analysis->loops);
    write_dependences(out, &analysis->loops);
    mproof_page_table(out, &(struct mproof_page_table){"kernels", "Device kernels", kernel_columns,
                                                       MPROOF_ROWS_OF(analysis->kernels)});
    mproof_page_table(
        out, &(struct mproof_page_table){"routines", "Time that is neither computing nor MPI",
                                         routine_columns, MPROOF_ROWS_OF(analysis->time_routines)});
    fputs("</section>\n", out);
}
