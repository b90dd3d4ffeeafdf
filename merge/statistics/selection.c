/* Narrows an analysis to the nodes, phases and code that the user chose. */
#include "merge/statistics/selection.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "common/names.h"
#include "merge/workspace.h"
#include "profile/schema.h"

static bool is_given(const char *const *patterns)
{
    return patterns && *patterns;
}

bool mproof_name_matches(const char *pattern, const char *name)
{
    if (!name || !strcmp(pattern, name) || !fnmatch(pattern, name, 0))
        return name;
    char *brief = mproof_name_brief(name);
    bool found = !strcmp(pattern, brief) || !fnmatch(pattern, brief, 0);
    /* A table adds a remark to a phase that only some ranks enter. */
    const char *forms[] = {name, brief};
    for (int i = 0; i < 2; i++)
        found |=
            !strncmp(pattern, forms[i], strlen(forms[i])) &&
            !fnmatch(" (+([0-9]) of +([0-9]) ranks)", pattern + strlen(forms[i]), FNM_EXTMATCH);
    free(brief);
    return found;
}

const char *mproof_refuse_name(const char *kind, const struct mproof_suggestion *meant)
{
    return meant->best ? mproof_kept_text("no %s is named \"%s\"; did you mean \"%s\"?", kind,
                                          meant->typed, meant->best)
                       : mproof_kept_text("no %s is named \"%s\"", kind, meant->typed);
}

static bool is_chosen(const char *const *patterns, const char *name)
{
    if (!is_given(patterns))
        return true;
    while (*patterns && !mproof_name_matches(*patterns, name))
        patterns++;
    return *patterns != NULL;
}

/* Every pattern must match a name in the table's first column. Returns what does not, or NULL. */
static const char *check_patterns(const struct mproof_analysis *analysis,
                                  const char *const *patterns, const char *kind,
                                  enum mproof_table_id id)
{
    const struct mproof_table *table = mproof_table_of(analysis->profile, id);
    for (; is_given(patterns); patterns++) {
        struct mproof_suggestion meant = {.typed = *patterns, .length = strlen(*patterns)};
        bool found = false;
        for (size_t i = 0; i < table->count && !found; i++) {
            char *row = table->rows + i * mproof_schema[id].row_bytes;
            const char *name =
                mproof_analysis_name(analysis, *mproof_cell(row, mproof_schema[id].columns));
            found = mproof_name_matches(*patterns, name);
            mproof_suggestion_offer(&meant, name);
        }
        if (!found)
            return mproof_refuse_name(kind, &meant);
    }
    return NULL;
}

/* Replaces a table by a copy of the rows whose owner is kept in `new_rows`, and renumbers that. */
static void keep_rows(struct mproof_table *table, size_t row_bytes,
                      const struct mproof_column *owner, const uint32_t *new_rows)
{
    struct mproof_table kept = {0};
    for (size_t i = 0; i < table->count; i++) {
        char *row = table->rows + i * row_bytes;
        uint32_t number = new_rows[*mproof_cell(row, owner)];
        if (number == MPROOF_NO_ROW)
            continue;
        kept.rows = mproof_reserve(kept.rows, &kept.capacity, kept.count + 1, row_bytes);
        *mproof_cell(memcpy(kept.rows + kept.count++ * row_bytes, row, row_bytes), owner) = number;
    }
    *table = kept;
}

static uint32_t *no_rows(size_t count)
{
    return memset(mproof_kept_array(count, uint32_t), 0xff, count * sizeof(uint32_t));
}

/* Fills `new_rows` for types, nodes and ranks. A type that is left with no nodes is dropped too. */
static void copy_chosen_nodes(const struct mproof_analysis *analysis,
                              const struct mproof_selection *selection, struct mproof_profile *view,
                              uint32_t **new_rows)
{
    const struct mproof_profile *whole = analysis->whole;
    uint32_t *types = new_rows[MPROOF_TABLE_types] = no_rows(whole->types.count);
    uint32_t *nodes = new_rows[MPROOF_TABLE_nodes] = no_rows(whole->nodes.count);
    uint32_t *ranks = new_rows[MPROOF_TABLE_ranks] = no_rows(whole->ranks.count);
    memset(&view->types, 0, sizeof(view->types));
    memset(&view->nodes, 0, sizeof(view->nodes));
    for (size_t i = 0; i < whole->nodes.count; i++) {
        const struct mproof_node_row *node = &whole->nodes.rows[i];
        const struct mproof_type_row *type = &whole->types.rows[node->type];
        if (!is_chosen(selection->nodes, mproof_analysis_name(analysis, node->name)) ||
            !is_chosen(selection->types, mproof_analysis_name(analysis, type->name)))
            continue;
        if (types[node->type] == MPROOF_NO_ROW) {
            types[node->type] = view->types.count;
            MPROOF_APPEND(view->types, *type);
        }
        nodes[i] = view->nodes.count;
        MPROOF_APPEND(view->nodes, *node);
    }
    mproof_keep(view->nodes.rows);
    for (size_t i = 0, kept = 0; i < whole->ranks.count; i++)
        if (nodes[whole->ranks.rows[i].node] != MPROOF_NO_ROW)
            ranks[i] = kept++;
}

const char *mproof_select_nodes(struct mproof_analysis *analysis,
                                const struct mproof_selection *selection)
{
    const struct mproof_profile *whole = analysis->whole;
    const char *refusal =
        check_patterns(analysis, selection->nodes, "node", MPROOF_TABLE_nodes)
            ?: check_patterns(analysis, selection->types, "node type", MPROOF_TABLE_types);
    if (refusal)
        return refusal;

    struct mproof_profile *view = mproof_kept_array(1, struct mproof_profile);
    *view = *whole;
    uint32_t *new_rows[MPROOF_TABLE_COUNT] = {NULL}; /* for each row, its row in the view */
    copy_chosen_nodes(analysis, selection, view, new_rows);
    if (!view->nodes.count)
        return "none of those nodes is of those types";
    if (view->nodes.count == whole->nodes.count && view->types.count == whole->types.count)
        return NULL;

    for (int id = 0; id < MPROOF_TABLE_COUNT; id++)
        for (size_t c = 0; c < mproof_schema[id].column_count; c++) {
            const struct mproof_column *column = &mproof_schema[id].columns[c];
            if (column->kind == MPROOF_COLUMN_ROW && new_rows[column->detail])
                keep_rows(mproof_table_of(view, id), mproof_schema[id].row_bytes, column,
                          new_rows[column->detail]);
        }
    analysis->profile = view;
    return NULL;
}

static bool is_long_enough(const struct mproof_selection *selection, double self_share,
                           double total_share)
{
    return !(self_share < selection->least_self_share) &&
           !(fmax(total_share, self_share) < selection->least_total_share);
}

/* The names of the chosen phases, and of all those inside them. */
static struct mproof_keys find_named_phases(const struct mproof_analysis *analysis,
                                            const char *const *patterns)
{
    struct mproof_keys named = {0};
    double named_depth = INFINITY;
    for (size_t i = 0; i < analysis->phases.count; i++) {
        const struct mproof_phase *phase = &analysis->phases.rows[i];
        if (phase->depth <= named_depth)
            named_depth = is_chosen(patterns, phase->dot.name) ? phase->depth : INFINITY;
        if (phase->depth >= named_depth)
            mproof_keys_number(&named, phase->dot.name, strlen(phase->dot.name));
    }
    return named;
}

static bool is_named(const struct mproof_keys *named, const char *phase)
{
    return phase && mproof_keys_find(named, phase, strlen(phase)) != UINT32_MAX;
}

/* The functions of the named phases. Equal texts of one analysis have one address. */
static struct mproof_keys find_functions_of(const struct mproof_analysis *analysis,
                                            const struct mproof_keys *named)
{
    const double least_share = 0.01; /* of the phase's time or of the function's work */
    struct mproof_keys functions = {0};
    for (size_t i = 0; i < analysis->phases.count; i++) {
        const mproof_phase_function_list *list = &analysis->phases.rows[i].functions;
        for (const struct mproof_phase_function *row = list->rows; row < list->rows + list->count;
             row++) {
            const char *key[] = {row->name, row->library};
            if (is_named(named, row->phase) &&
                fmax(row->phase_share, row->function_share) >= least_share)
                mproof_keys_number(&functions, key, sizeof(key));
        }
    }
    return functions;
}

static bool has_function(const struct mproof_keys *functions, const struct mproof_code *code)
{
    const char *key[] = {code->routine, code->object};
    return mproof_keys_find(functions, key, sizeof(key)) != UINT32_MAX;
}

/* An inlined routine has no row of its own, and is a part of that of its loops' function. */
static void add_functions_of_loops(const mproof_code_list *loops, struct mproof_keys *functions)
{
    for (const struct mproof_code *loop = loops->rows; loop < loops->rows + loops->count; loop++) {
        const char *key[] = {loop->function, loop->object};
        if (loop->routine != loop->function)
            mproof_keys_number(functions, key, sizeof(key));
    }
}

/* The nodes of the named phases stay, with their callers. */
static void keep_tree(struct mproof_analysis *analysis, const struct mproof_keys *named)
{
    struct mproof_tree_node *nodes = analysis->call_tree.rows;
    bool *stays = mproof_kept_array(analysis->call_tree.count, bool);
    for (size_t i = analysis->call_tree.count; i-- > 0;)
        if ((stays[i] |= is_named(named, nodes[i].phase)) && nodes[i].depth > 0)
            stays[(size_t)nodes[i].parent_id] = true;
    uint32_t *ids = no_rows(analysis->call_tree.count), kept = 0;
    for (size_t i = 0; i < analysis->call_tree.count; i++)
        if (stays[i]) {
            nodes[i].id = ids[i] = kept;
            nodes[i].parent_id = nodes[i].depth > 0 ? (double)ids[(size_t)nodes[i].parent_id] : NAN;
            nodes[kept++] = nodes[i];
        }
    analysis->call_tree.count = kept;
    mproof_phase_function_list *functions = &analysis->phase_functions;
    kept = 0;
    for (size_t i = 0; i < functions->count; i++)
        if (is_named(named, functions->rows[i].phase))
            functions->rows[kept++] = functions->rows[i];
    functions->count = kept;
}

static void keep_code(mproof_code_list *list, const struct mproof_selection *selection,
                      const struct mproof_keys *named, const struct mproof_keys *functions)
{
    size_t kept = 0;
    for (const struct mproof_code *code = list->rows; code < list->rows + list->count; code++)
        if ((!is_given(selection->phases) || is_named(named, code->phase) ||
             has_function(functions, code)) &&
            is_long_enough(selection, code->dot.time_share, code->total_share))
            list->rows[kept++] = *code;
    list->count = kept;
}

static void keep_rank_phases(struct mproof_analysis *analysis, const uint32_t *new_rows)
{
    const struct mproof_profile *profile = analysis->profile;
    struct mproof_workspace *workspace = analysis->workspace;
    for (size_t i = 0; i < profile->phases.count; i++)
        if (workspace->phase_rows[i] != MPROOF_NO_ROW)
            workspace->phase_rows[i] = new_rows[workspace->phase_rows[i]];
    workspace->listed_rank_phases = mproof_kept_array(profile->rank_phases.count, uint32_t);
    analysis->rank_phase_count = 0;
    for (size_t i = 0; i < profile->rank_phases.count; i++)
        if (workspace->phase_rows[profile->rank_phases.rows[i].phase] != MPROOF_NO_ROW)
            workspace->listed_rank_phases[analysis->rank_phase_count++] = i;
}

static void keep_type_phases(struct mproof_analysis *analysis, const uint32_t *new_rows)
{
    struct mproof_type_phase *rows = analysis->type_phases.rows;
    size_t kept = 0;
    for (size_t i = 0; i < analysis->type_phases.count; i++) {
        rows[i].phase_row = new_rows[rows[i].phase_row];
        if (rows[i].phase_row != MPROOF_NO_ROW)
            rows[kept++] = rows[i];
    }
    analysis->type_phases.count = kept;
}

static void keep_phases(struct mproof_analysis *analysis, const struct mproof_selection *selection,
                        const struct mproof_keys *named)
{
    uint32_t *new_rows = no_rows(analysis->phases.count);
    struct mproof_phase *listed = mproof_kept_array(analysis->phases.count, struct mproof_phase);
    double job_seconds = mproof_own_seconds(&analysis->job.dot);
    size_t kept = 0;
    for (size_t i = 0; i < analysis->phases.count; i++) {
        const struct mproof_phase *phase = &analysis->phases.rows[i];
        if (is_named(named, phase->dot.name) &&
            is_long_enough(selection, phase->self_seconds / job_seconds, phase->dot.time_share)) {
            new_rows[i] = kept;
            listed[kept++] = *phase;
        }
    }
    if (kept < analysis->phases.count) {
        keep_rank_phases(analysis, new_rows);
        keep_type_phases(analysis, new_rows);
    }
    analysis->phases.rows = listed;
    analysis->phases.count = kept;
}

const char *mproof_select_rows(struct mproof_analysis *analysis,
                               const struct mproof_selection *selection)
{
    struct mproof_keys named = find_named_phases(analysis, selection->phases);
    struct mproof_keys functions = find_functions_of(analysis, &named);
    keep_code(&analysis->loops, selection, &named, &functions);
    add_functions_of_loops(&analysis->loops, &functions);
    keep_code(&analysis->functions, selection, &named, &functions);
    mproof_keys_clear(&functions);
    if (is_given(selection->phases))
        keep_tree(analysis, &named);
    keep_phases(analysis, selection, &named);
    mproof_keys_clear(&named);
    return check_patterns(analysis, selection->phases, "phase", MPROOF_TABLE_phases);
}
