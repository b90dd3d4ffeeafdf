/* Narrows an analysis to the nodes, phases and code that the user chose. */
#include "merge/statistics/selection.h"

#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/suggest.h"
#include "merge/workspace.h"

static bool is_given(const char *const *patterns)
{
    return patterns && *patterns;
}

static bool matches(const char *pattern, const char *name)
{
    return name && (!strcmp(pattern, name) || !fnmatch(pattern, name, 0));
}

static bool is_chosen(const char *const *patterns, const char *name)
{
    if (!is_given(patterns))
        return true;
    while (*patterns && !matches(*patterns, name))
        patterns++;
    return *patterns != NULL;
}

/* Every pattern must match one of a table's names, which are `stride` bytes apart. */
static mproof_status check_patterns(const struct mproof_analysis *analysis,
                                    const char *const *patterns, const char *kind,
                                    const void *first_name, size_t stride, size_t count)
{
    for (; is_given(patterns); patterns++) {
        struct mproof_suggestion meant = {.typed = *patterns, .length = strlen(*patterns)};
        bool found = false;
        for (size_t i = 0; i < count && !found; i++) {
            const char *name = mproof_analysis_name(
                analysis, *(const mproof_text *)((const char *)first_name + i * stride));
            found = matches(*patterns, name);
            mproof_suggestion_offer(&meant, name);
        }
        if (!found && meant.best)
            return mproof_fail(MPROOF_ERR_USAGE, "no %s is named \"%s\"; did you mean \"%s\"?",
                               kind, *patterns, meant.best);
        if (!found)
            return mproof_fail(MPROOF_ERR_USAGE, "no %s is named \"%s\"", kind, *patterns);
    }
    return MPROOF_OK;
}

#define CHECK_PATTERNS(analysis, patterns, kind, table)                                  \
    check_patterns(analysis, patterns, kind, (table).count ? &(table).rows->name : NULL, \
                   sizeof(*(table).rows), (table).count)

/* Copies the rows whose member at `offset` is kept in `new_rows`, and renumbers that member. */
static void *keep_rows(struct mproof_workspace *workspace, const void *rows, size_t *count,
                       size_t stride, size_t offset, const uint32_t *new_rows)
{
    char *kept = NULL;
    size_t kept_count = 0, capacity = 0;
    for (size_t i = 0; i < *count; i++) {
        const char *row = (const char *)rows + i * stride;
        uint32_t number = new_rows[*(const uint32_t *)(row + offset)];
        if (number == MPROOF_NO_ROW)
            continue;
        kept = mproof_reserve(kept, &capacity, kept_count + 1, stride);
        char *copy = memcpy(kept + kept_count++ * stride, row, stride);
        *(uint32_t *)(copy + offset) = number;
    }
    *count = kept_count;
    return mproof_workspace_keep(workspace, kept);
}

#define KEEP_ROWS(workspace, table, member, new_rows)                                         \
    ((table).rows = keep_rows(workspace, (table).rows, &(table).count, sizeof(*(table).rows), \
                              offsetof(typeof(*(table).rows), member), new_rows))

/* For each row of the whole profile, its row in the view or MPROOF_NO_ROW. */
struct renumbering {
    uint32_t *types, *nodes, *ranks;
};

static uint32_t *no_rows(struct mproof_workspace *workspace, size_t count)
{
    return memset(mproof_workspace_array(workspace, count, uint32_t), 0xff,
                  count * sizeof(uint32_t));
}

/* A type that is left with no nodes is dropped too. */
static struct renumbering copy_chosen_nodes(const struct mproof_analysis *analysis,
                                            const struct mproof_selection *selection,
                                            struct mproof_profile *view)
{
    const struct mproof_profile *whole = analysis->profile;
    struct mproof_workspace *workspace = analysis->workspace;
    struct renumbering rows = {no_rows(workspace, whole->types.count),
                               no_rows(workspace, whole->nodes.count),
                               no_rows(workspace, whole->ranks.count)};
    view->types.rows =
        mproof_workspace_array(workspace, whole->types.count, struct mproof_type_row);
    view->nodes.rows =
        mproof_workspace_array(workspace, whole->nodes.count, struct mproof_node_row);
    view->types.count = view->nodes.count = 0;
    for (size_t i = 0; i < whole->nodes.count; i++) {
        struct mproof_node_row node = whole->nodes.rows[i];
        const struct mproof_type_row *type = &whole->types.rows[node.type];
        if (!is_chosen(selection->nodes, mproof_analysis_name(analysis, node.name)) ||
            !is_chosen(selection->types, mproof_analysis_name(analysis, type->name)))
            continue;
        if (rows.types[node.type] == MPROOF_NO_ROW) {
            rows.types[node.type] = view->types.count;
            view->types.rows[view->types.count++] = *type;
        }
        node.type = rows.types[node.type];
        rows.nodes[i] = view->nodes.count;
        view->nodes.rows[view->nodes.count++] = node;
    }
    for (size_t i = 0, kept = 0; i < whole->ranks.count; i++)
        if (rows.nodes[whole->ranks.rows[i].node] != MPROOF_NO_ROW)
            rows.ranks[i] = kept++;
    return rows;
}

mproof_status mproof_select_nodes(struct mproof_analysis *analysis,
                                  const struct mproof_selection *selection)
{
    const struct mproof_profile *whole = analysis->profile;
    struct mproof_workspace *workspace = analysis->workspace;
    mproof_status status = CHECK_PATTERNS(analysis, selection->nodes, "node", whole->nodes);
    if (status == MPROOF_OK)
        status = CHECK_PATTERNS(analysis, selection->types, "node type", whole->types);
    if (status != MPROOF_OK)
        return status;

    struct mproof_profile *view = mproof_workspace_array(workspace, 1, struct mproof_profile);
    *view = *whole;
    struct renumbering rows = copy_chosen_nodes(analysis, selection, view);
    if (!view->nodes.count)
        return mproof_fail(MPROOF_ERR_USAGE, "none of those nodes is of those types");
    if (view->nodes.count == whole->nodes.count && view->types.count == whole->types.count)
        return MPROOF_OK;

    KEEP_ROWS(workspace, view->roofs, type, rows.types);
    KEEP_ROWS(workspace, view->ranks, node, rows.nodes);
    KEEP_ROWS(workspace, view->node_phases, node, rows.nodes);
    KEEP_ROWS(workspace, view->calls, node, rows.nodes);
    KEEP_ROWS(workspace, view->series, node, rows.nodes);
    KEEP_ROWS(workspace, view->code, node, rows.nodes);
    KEEP_ROWS(workspace, view->threads, rank, rows.ranks);
    KEEP_ROWS(workspace, view->rank_phases, rank, rows.ranks);
    KEEP_ROWS(workspace, view->messages, node, rows.nodes);
    analysis->profile = view;
    return MPROOF_OK;
}

static bool is_long_enough(const struct mproof_selection *selection, double self_share,
                           double total_share)
{
    return !(self_share < selection->least_self_share) &&
           !(fmax(total_share, self_share) < selection->least_total_share);
}

/* For each listed phase, whether it or one around it is named. The caller frees the result. */
static bool *find_named_phases(const struct mproof_analysis *analysis, const char *const *patterns)
{
    bool *named = mproof_allocate(analysis->phases.count, sizeof(*named));
    double named_depth = INFINITY;
    for (size_t i = 0; i < analysis->phases.count; i++) {
        const struct mproof_phase *phase = &analysis->phases.rows[i];
        if (phase->depth <= named_depth)
            named_depth = is_chosen(patterns, phase->dot.name) ? phase->depth : INFINITY;
        named[i] = phase->depth >= named_depth;
    }
    return named;
}

/* The first `named` keys of `phases` are the chosen phases. */
static size_t keep_code(struct mproof_code *rows, size_t count,
                        const struct mproof_selection *selection, struct mproof_keys *phases,
                        size_t named)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        const char *phase = rows[i].phase;
        bool in_phase = !is_given(selection->phases) ||
                        (phase && mproof_keys_number(phases, phase, strlen(phase)) < named);
        if (in_phase && is_long_enough(selection, rows[i].dot.time_share, rows[i].total_share))
            rows[kept++] = rows[i];
    }
    return kept;
}

static void keep_code_in(struct mproof_analysis *analysis, const struct mproof_selection *selection,
                         const bool *named)
{
    struct mproof_keys phases = {0};
    for (size_t i = 0; i < analysis->phases.count; i++) {
        const char *name = analysis->phases.rows[i].dot.name;
        if (named[i])
            mproof_keys_number(&phases, name, strlen(name));
    }
    size_t named_count = phases.count;
    analysis->functions.count = keep_code(analysis->functions.rows, analysis->functions.count,
                                          selection, &phases, named_count);
    analysis->loops.count =
        keep_code(analysis->loops.rows, analysis->loops.count, selection, &phases, named_count);
    mproof_keys_clear(&phases);
}

static void keep_rank_phases(struct mproof_analysis *analysis, const uint32_t *new_rows)
{
    const struct mproof_profile *profile = analysis->profile;
    struct mproof_workspace *workspace = analysis->workspace;
    for (size_t i = 0; i < profile->phases.count; i++)
        if (workspace->phase_rows[i] != MPROOF_NO_ROW)
            workspace->phase_rows[i] = new_rows[workspace->phase_rows[i]];
    workspace->listed_rank_phases =
        mproof_workspace_array(workspace, profile->rank_phases.count, uint32_t);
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
                        const bool *named)
{
    uint32_t *new_rows = no_rows(analysis->workspace, analysis->phases.count);
    struct mproof_phase *listed =
        mproof_workspace_array(analysis->workspace, analysis->phases.count, struct mproof_phase);
    double job_seconds = mproof_own_seconds(&analysis->job.dot);
    size_t kept = 0;
    for (size_t i = 0; i < analysis->phases.count; i++) {
        const struct mproof_phase *phase = &analysis->phases.rows[i];
        if (named[i] &&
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

mproof_status mproof_select_rows(struct mproof_analysis *analysis,
                                 const struct mproof_selection *selection)
{
    mproof_status status =
        CHECK_PATTERNS(analysis, selection->phases, "phase", analysis->profile->phases);
    if (status != MPROOF_OK)
        return status;
    bool *named = find_named_phases(analysis, selection->phases);
    keep_code_in(analysis, selection, named);
    keep_phases(analysis, selection, named);
    free(named);
    return MPROOF_OK;
}
