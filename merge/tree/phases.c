/* Turns routines into rows of the profile's tables of phases, so that they are treated like any. */
#include <stdlib.h>
#include <string.h>

#include "merge/tree/joined.h"
#include "merge/tree/sampling.h"
#include "merge/tree/steps.h"
#include "profile/schema.h"

struct routine_phase {
    const struct joined_call *call; /* the longest in which it begins */
    double seconds, whole_seconds;  /* without and with the phases inside it */
    double entries, samples;
    bool has_inner;
};

/* Marks that come from a library may cover only a moment of the run. */
static bool is_mostly_marked(const struct mproof_profile *profile)
{
    const double least_unmarked_seconds = 1;
    double seconds = 0, marked = 0;
    for (size_t i = 0; i < profile->ranks.count; i++)
        seconds += profile->ranks.rows[i].times.seconds;
    for (size_t i = 0; i < profile->rank_phases.count; i++) {
        const struct mproof_rank_phase_row *row = &profile->rank_phases.rows[i];
        marked += profile->phases.rows[row->phase].parent == MPROOF_NO_ROW ? row->times.seconds : 0;
    }
    return profile->phases.count &&
           seconds - marked < fmax(marked, least_unmarked_seconds * (double)profile->ranks.count);
}

/* All calls of a routine are one phase. Returns how many there are. */
static size_t number_phases(struct mproof_joined_tree *tree, const bool *begins)
{
    uint32_t *of_routine = mproof_kept_array(tree->routine_count, uint32_t), count = 0;
    tree->phases = mproof_kept_array(tree->routine_count, struct routine_phase);
    for (size_t i = 0; i < tree->calls.count; i++) {
        struct joined_call *call = &tree->calls.rows[i];
        uint32_t outer =
            call->caller == MPROOF_NO_ROW ? MPROOF_NO_ROW : tree->calls.rows[call->caller].phase;
        call->phase = outer;
        if (begins[i] || outer == MPROOF_NO_ROW) {
            of_routine[call->routine] = of_routine[call->routine] ?: ++count;
            call->phase = tree->first_phase + of_routine[call->routine] - 1;
        }
        struct routine_phase *phase = &tree->phases[call->phase - tree->first_phase];
        phase->seconds += call->self_seconds;
        if (call->phase == outer)
            continue;
        phase->whole_seconds += call->seconds;
        phase->entries += call->entries;
        if (!phase->call || call->seconds > phase->call->seconds)
            phase->call = call;
        if (outer != MPROOF_NO_ROW)
            tree->phases[outer - tree->first_phase].has_inner = true;
    }
    return count;
}

static const char *name_phase(const struct mproof_joined_tree *tree,
                              const struct routine_phase *phase)
{
    if (phase->call->caller == MPROOF_NO_ROW)
        return "(other)";
    const char *label = mproof_call_label(tree, phase->call);
    return phase->seconds < phase->whole_seconds / 2 ? mproof_kept_text("%s (rest)", label) : label;
}

/* Routines of one name differ in their libraries. */
static void add_names(struct mproof_analysis *analysis, struct mproof_profile *view, size_t count)
{
    const struct mproof_joined_tree *tree = analysis->workspace->tree;
    size_t old_texts = view->strings->count;
    mproof_text *names = mproof_kept_array(count, mproof_text);
    for (size_t i = 0; i < count; i++)
        names[i] = mproof_profile_intern(view, name_phase(tree, &tree->phases[i]));
    uint32_t *uses = mproof_kept_array(view->strings->count, uint32_t);
    for (size_t i = 0; i < tree->first_phase + count; i++)
        uses[i < count ? names[i] : view->phases.rows[i - count].name]++;
    for (size_t i = 0; i < count; i++) {
        mproof_text name = names[i];
        if (uses[name] > 1)
            name = mproof_profile_intern(
                view, mproof_kept_text("%s (%s)", mproof_profile_text(view, name),
                                       tree->phases[i].call->library ?: "?"));
        struct mproof_phase_row row = {.name = name, .parent = MPROOF_NO_ROW, .automatic = true};
        MPROOF_APPEND(view->phases, row);
    }
    analysis->workspace->texts =
        memcpy(mproof_kept_array(view->strings->count, const char *), analysis->workspace->texts,
               old_texts * sizeof(const char *));
}

struct maker {
    struct mproof_profile *view;
    struct mproof_joined_tree *tree;
    size_t count;
    uint32_t node;
    /* For each of the node's rows. */
    struct row {
        uint32_t phase;
        double counts[MPROOF_BASIC_METRIC_COUNT];
    } * rows;
    size_t row_count;
    struct mproof_rank_phase_row *own; /* for each phase */
};

static void add_node(struct maker *maker, uint32_t node)
{
    struct mproof_joined_tree *tree = maker->tree;
    const uint32_t *stored = &tree->of_node.items[tree->of_node.starts[node]];
    maker->node = node;
    maker->row_count = tree->of_node.starts[node + 1] - tree->of_node.starts[node];
    maker->rows = mproof_resize(maker->rows, maker->row_count, sizeof(*maker->rows));
    size_t *places = mproof_allocate(maker->count, sizeof(*places));
    for (size_t i = 0; i < maker->row_count; i++) {
        const struct mproof_tree_row *row = &maker->view->tree.rows[stored[i]];
        uint32_t phase = tree->calls.rows[tree->call_of_row[stored[i]]].phase;
        size_t own = maker->rows[i].phase = phase - tree->first_phase;
        memcpy(maker->rows[i].counts, row->counts, sizeof(maker->rows[i].counts));
        if (!places[own]) {
            MPROOF_APPEND(maker->view->node_phases,
                          ((struct mproof_node_phase_row){.node = node, .phase = phase}));
            places[own] = maker->view->node_phases.count;
        }
        struct mproof_node_phase_row *sum = &maker->view->node_phases.rows[places[own] - 1];
        mproof_add_each(sum->counts, row->counts, MPROOF_METRIC_COUNT);
        mproof_add_each(sum->split.of, row->split.of, MPROOF_TIME_KINDS);
        tree->phases[own].samples += row->samples;
    }
    free(places);
}

/* The stored shares are rounded, and the rank's totals are exact. */
static void fit_counts(struct maker *maker, int metric, double total)
{
    double sum = 0, given = 0;
    struct mproof_rank_phase_row *largest = maker->own;
    for (struct mproof_rank_phase_row *row = maker->own; row < maker->own + maker->count; row++) {
        sum += row->counts[metric];
        largest = row->counts[metric] > largest->counts[metric] ? row : largest;
    }
    if (!(sum > 0))
        return;
    for (struct mproof_rank_phase_row *row = maker->own; row < maker->own + maker->count; row++)
        given += row->counts[metric] = __builtin_trunc(row->counts[metric] * (total / sum));
    largest->counts[metric] += total - given;
}

/* A rank whose work no sample has met is taken to divide it as its node does. */
static void stand_in_for_samples(struct maker *maker, int metric)
{
    for (size_t i = 0; i < maker->count; i++)
        if (maker->own[i].counts[metric] != 0)
            return;
    for (size_t i = 0; i < maker->row_count; i++)
        maker->own[maker->rows[i].phase].counts[metric] += maker->rows[i].counts[metric];
}

static void add_rank(uint32_t rank, struct rank_share *shares, void *argument)
{
    struct maker *maker = argument;
    const struct mproof_rank_row *total = &maker->view->ranks.rows[rank];
    if (!maker->rows || total->node != maker->node)
        add_node(maker, total->node);
    memset(maker->own, 0, maker->count * sizeof(*maker->own));
    double useful = 0, mpi = 0;
    for (size_t i = 0; i < maker->row_count; i++) {
        struct mproof_rank_phase_row *row = &maker->own[maker->rows[i].phase];
        row->times.seconds += shares[i].seconds;
        row->times.mpi_seconds += shares[i].mpi_seconds;
        for (int metric = 0; metric < MPROOF_BASIC_METRIC_COUNT; metric++)
            row->counts[metric] += shares[i].work * maker->rows[i].counts[metric];
    }
    for (size_t i = 0; i < maker->count; i++) {
        mpi += maker->own[i].times.mpi_seconds;
        useful += maker->own[i].times.seconds - maker->own[i].times.mpi_seconds;
    }
    for (int metric = 0; metric < MPROOF_BASIC_METRIC_COUNT; metric++) {
        if (total->counts[metric] > 0)
            stand_in_for_samples(maker, metric);
        fit_counts(maker, metric, total->counts[metric]);
    }

    const struct mproof_times *times = &total->times;
    double mpi_scale = mpi > 0 && times->mpi_seconds >= 0 ? times->mpi_seconds / mpi : 1;
    double useful_scale = useful > 0 ? fmax(times->seconds - mpi * mpi_scale, 0) / useful : 1;
    for (size_t i = 0; i < maker->count; i++) {
        struct mproof_rank_phase_row row = maker->own[i];
        if (row.times.seconds <= 0 && !(row.counts[MPROOF_L1_BYTES] > 0) &&
            !(row.counts[MPROOF_FLOPS] > 0))
            continue;
        double in_mpi = row.times.mpi_seconds * mpi_scale;
        row.rank = rank;
        row.phase = maker->tree->first_phase + i;
        row.calls = NAN;
        row.times = (struct mproof_times){
            fmax(row.times.seconds - row.times.mpi_seconds, 0) * useful_scale + in_mpi,
            isnan(times->mpi_seconds) ? NAN : in_mpi,
            times->mpi_seconds == 0 ? 0 : in_mpi * times->wait_seconds / times->mpi_seconds};
        MPROOF_APPEND(maker->view->rank_phases, row);
    }
}

/* The view gets its own copy of a table, to which rows can then be added. */
#define COPY_TABLE(table)                                                 \
    ((table).capacity = (table).count + 1,                                \
     (table).rows =                                                       \
         memcpy(mproof_allocate((table).capacity, sizeof(*(table).rows)), \
                (table).count ? (void *)(table).rows : "", (table).count * sizeof(*(table).rows)))

/* Tables that merely mention a phase get a copy in which they do not. */
static void drop_phases(struct mproof_profile *view)
{
    for (int id = 0; id < MPROOF_TABLE_COUNT; id++) {
        const struct mproof_table_schema *schema = &mproof_schema[id];
        struct mproof_table *table = mproof_table_of(view, id);
        for (const struct mproof_column *column = schema->columns;
             column < schema->columns + schema->column_count; column++) {
            if (column->kind != MPROOF_COLUMN_ROW || column->detail != MPROOF_TABLE_phases ||
                !table->count)
                continue;
            if (!column->optional || id == MPROOF_TABLE_phases)
                table->count = 0;
            table->rows = memcpy(mproof_keep(mproof_allocate(table->count + 1, schema->row_bytes)),
                                 table->rows, table->count * schema->row_bytes);
            for (size_t row = 0; row < table->count; row++)
                *mproof_cell(table->rows + row * schema->row_bytes, column) = MPROOF_NO_ROW;
        }
    }
}

const char *mproof_add_routine_phases(struct mproof_analysis *analysis,
                                      const struct mproof_selection *selection)
{
    const char *const *patterns = selection->phases_at;
    struct mproof_joined_tree *tree = analysis->workspace->tree;
    bool is_asked = patterns && *patterns, *begins = NULL;
    if (!tree)
        return is_asked ? "--phases-at needs a call tree, and this profile has none" : NULL;
    if (!is_asked && is_mostly_marked(analysis->profile))
        return NULL;
    const char *refusal = is_asked ? mproof_tree_match_phases(analysis, patterns, &begins) : NULL;
    if (refusal)
        return refusal;
    begins = begins ?: mproof_tree_choose_phases(analysis);
    if (selection->peers)
        mproof_tree_add_phases_of_peers(tree, selection->peers, begins);

    struct mproof_profile *view = mproof_kept_array(1, struct mproof_profile);
    *view = *analysis->profile;
    if (is_asked)
        drop_phases(view);
    tree->first_phase = view->phases.count;
    COPY_TABLE(view->phases);
    COPY_TABLE(view->rank_phases);
    COPY_TABLE(view->node_phases);
    struct maker maker = {view, tree, .count = number_phases(tree, begins)};
    maker.own = mproof_kept_array(maker.count, struct mproof_rank_phase_row);
    add_names(analysis, view, maker.count);
    mproof_tree_each_rank(analysis, add_rank, &maker);
    free(maker.rows);
    analysis->profile = view;
    return NULL;
}

/*
 * A sample has the hardware counts of the whole tick before it. Where that is its phase's first,
 * they may be another's.
 */
static void judge_hardware_counts(const struct routine_phase *routine, struct mproof_dot *dot)
{
    double doubt = fmin(mproof_ratio(routine->entries, routine->samples), 1);
    dot->flops_estimated = true;
    dot->flops_error = dot->flops * doubt;
    if (doubt > 0.5 && !isnan(dot->flops)) {
        dot->flops = dot->flops_error = dot->gflops = dot->roof_share = dot->speedup =
            dot->bound_gflops = NAN;
        dot->dram_read_bytes = dot->dram_write_bytes = dot->dram_read_share =
            dot->dram_write_share = NAN;
        for (int level = 0; level < MPROOF_LEVEL_COUNT; level++)
            dot->at[level].bytes = dot->at[level].intensity = dot->at[level].gbytes_per_s = NAN;
        dot->bound = dot->limit = NULL;
        dot->why_null = "it comes and goes faster than hardware counters are read";
    }
}

void mproof_finish_routine_phase(const struct mproof_analysis *analysis, size_t row,
                                 struct mproof_phase *phase)
{
    const struct mproof_joined_tree *tree = analysis->workspace->tree;
    if (!tree || row < tree->first_phase)
        return;
    const struct routine_phase *routine = &tree->phases[row - tree->first_phase];
    struct mproof_balance *balance = &phase->balance;
    struct mproof_dot *dot = &phase->dot;
    phase->library = routine->call->library;
    phase->is_routine = true;
    /* What is left of a routine is entered again after each phase inside it. */
    double runs = routine->has_inner ? NAN : routine->entries,
           mean = balance->rank_seconds / balance->ranks;
    if (!mproof_sampled_excess_is_real(analysis, balance->useful_seconds.mean,
                                       balance->useful_seconds.max, balance->ranks,
                                       runs / balance->ranks) &&
        balance->gain_seconds > 0) {
        balance->gain_seconds = 0;
        balance->cause = NULL;
        if (mean > 0)
            *dot = mproof_dot_retimed(*dot, mean);
    }
    dot->time_share = fmin(mproof_ratio(mean, mproof_own_seconds(&analysis->job.dot)), 1);
    dot->flops_estimated |= dot->flops_error > 0;
    if (dot->flops_source == mproof_source_names[MPROOF_SOURCE_PAPI] &&
        isnan(dot->at[MPROOF_LEVEL_L2].bytes))
        judge_hardware_counts(routine, dot);
    mproof_dot_judge_samples(analysis, dot, balance->rank_seconds, runs);
}
