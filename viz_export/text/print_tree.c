/* The hot part of the call tree. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/text.h"
#include "viz_export/text/print.h"

#define COLUMNS " %8s %5s %5s %7s  %s\n"

enum {
    FIGURES_WIDTH = 31,
    LIBRARY_WIDTH = 16,
    ROWS_FOR_EACH_OF_A_TABLE = 2,
};

#define LEAST_SHARE 0.01

static bool is_unnamed(const struct mproof_tree_node *node)
{
    return node->library && strstr(node->library, ".so") && strstr(node->dot.name, "+0x");
}

/* A routine that only leads to one other tells nothing that the next row does not. */
static bool only_passes_on(const struct mproof_tree_node *node, const struct mproof_tree_node *end)
{
    bool begins_phase = node->depth > 0 && node->phase &&
                        !strncmp(node->phase, node->dot.name, strlen(node->dot.name));
    return node + 1 < end && node[1].depth > node->depth && !begins_phase && !node[1].is_mpi &&
           node[1].total_share > node->total_share - LEAST_SHARE && !is_unnamed(&node[1]);
}

/* A stripped library's inner functions say nothing to its user. */
static bool is_obscure(const struct mproof_analysis *analysis, const struct mproof_tree_node *node)
{
    return node->depth > 0 && is_unnamed(node) &&
           analysis->call_tree.rows[(size_t)node->parent_id].library == node->library;
}

static double least_share_to_show(const struct mproof_page *page,
                                  const struct mproof_analysis *analysis)
{
    const struct mproof_tree_node *nodes = analysis->call_tree.rows,
                                  *end = nodes + analysis->call_tree.count;
    double *shares = mproof_allocate(analysis->call_tree.count, sizeof(*shares)),
           least = LEAST_SHARE;
    size_t count = 0, most = ROWS_FOR_EACH_OF_A_TABLE * page->most_rows;
    for (const struct mproof_tree_node *node = nodes; node < end; node++)
        if (!only_passes_on(node, end) && !is_obscure(analysis, node))
            shares[count++] = node->total_share;
    if (count > most)
        least = fmax(least, mproof_select(shares, count, count - most));
    free(shares);
    return least;
}

static size_t shown_caller(const struct mproof_tree_node *nodes, const bool *is_shown, size_t row)
{
    while (nodes[row].depth > 0)
        if (is_shown[row = (size_t)nodes[row].parent_id])
            return row;
    return SIZE_MAX;
}

/* Two calls of a routine would look like one row printed twice. Returns whether it found any. */
static bool show_callers_of_twins(const struct mproof_analysis *analysis, bool *is_shown)
{
    const struct mproof_tree_node *nodes = analysis->call_tree.rows;
    for (size_t i = 0; i < analysis->call_tree.count; i++)
        for (size_t j = 0; is_shown[i] && nodes[i].depth > 0 && j < i; j++) {
            if (!is_shown[j] || nodes[j].depth == 0 || nodes[i].parent_id == nodes[j].parent_id ||
                strcmp(nodes[i].dot.name, nodes[j].dot.name) != 0 ||
                shown_caller(nodes, is_shown, i) != shown_caller(nodes, is_shown, j))
                continue;
            is_shown[(size_t)nodes[i].parent_id] = is_shown[(size_t)nodes[j].parent_id] = true;
            return true;
        }
    return false;
}

/* The caller frees the array. */
static bool *choose_rows(const struct mproof_page *page, const struct mproof_analysis *analysis)
{
    const struct mproof_tree_node *nodes = analysis->call_tree.rows,
                                  *end = nodes + analysis->call_tree.count;
    bool *is_shown = mproof_allocate(analysis->call_tree.count, sizeof(*is_shown));
    if (page->most_rows == SIZE_MAX)
        return memset(is_shown, true, analysis->call_tree.count * sizeof(*is_shown));
    double least = least_share_to_show(page, analysis);
    for (const struct mproof_tree_node *node = nodes; node < end; node++)
        is_shown[node - nodes] =
            node->total_share >= least && !only_passes_on(node, end) && !is_obscure(analysis, node);
    while (show_callers_of_twins(analysis, is_shown))
        continue;
    return is_shown;
}

/* The time of a library's hidden inner functions stands as that of the one which calls them. */
static double *sum_self_shares(const struct mproof_analysis *analysis, const bool *is_shown)
{
    double *shares = mproof_allocate(analysis->call_tree.count, sizeof(*shares));
    for (size_t i = analysis->call_tree.count; i--;) {
        const struct mproof_tree_node *node = &analysis->call_tree.rows[i];
        shares[i] += node->self_share;
        if (!is_shown[i] && is_obscure(analysis, node))
            shares[(size_t)node->parent_id] += shares[i];
    }
    return shares;
}

void mproof_print_call_tree(const struct mproof_page *page, const struct mproof_analysis *analysis)
{
    const struct mproof_tree_node *nodes = analysis->call_tree.rows,
                                  *end = nodes + analysis->call_tree.count;
    if (!analysis->call_tree.count)
        return;
    bool *chosen = choose_rows(page, analysis);
    double *self_shares = sum_self_shares(analysis, chosen);
    int width = page->width - FIGURES_WIDTH - LIBRARY_WIDTH;
    fprintf(page->out, "\n%-*s" COLUMNS, width, "Call tree of the mean rank", "time", "share",
            "self", "balance", "library");
    int *indents = mproof_allocate(analysis->call_tree.count + 1, sizeof(*indents));
    size_t shown = 0;
    for (const struct mproof_tree_node *node = nodes; node < end; node++) {
        bool is_shown = chosen[node - nodes];
        int indent = indents[(size_t)node->depth];
        indents[(size_t)node->depth + 1] = indent + is_shown;
        if (!is_shown)
            continue;
        shown++;
        mproof_print_name(page, 2 + MIN(indent, width / 3), node->dot.name, width);
        fprintf(page->out, COLUMNS, MPROOF_TIME(node->total_seconds),
                mproof_percent(node->total_share).text,
                mproof_percent(self_shares[node - nodes]).text,
                mproof_percent(node->load_balance).text,
                mproof_library_within(node->library, LIBRARY_WIDTH));
    }
    free(indents);
    free(self_shares);
    free(chosen);
    mproof_print_rest(page, shown, analysis->call_tree.count);
}

const char *mproof_library_within(const char *library, int width)
{
    const char *version = library ? strstr(library, ".cpython-") ?: strstr(library, ".so") : NULL;
    int length = version ? (int)(version - library) : INT_MAX;
    return library ? mproof_kept_text("%.*s", mproof_text_whole_bytes(library, MIN(length, width)),
                                      library)
                   : "-";
}
