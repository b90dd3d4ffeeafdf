/* One line for each call path: its routines with semicolons between, and its own microseconds. */
#include <stdlib.h>

#include "viz_export/data/formats.h"

static void write_path(FILE *out, const struct mproof_tree_node *const *path, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        for (const char *next = path[i]->dot.name; *next; next++)
            fputc(*next == ';' ? ',' : *next, out);
        fputc(i + 1 < length ? ';' : ' ', out);
    }
}

void mproof_folded_stacks(FILE *out, const struct mproof_analysis *analysis)
{
    const struct mproof_tree_node **path =
        mproof_allocate(analysis->call_tree.count + 1, sizeof(const struct mproof_tree_node *));
    for (size_t i = 0; i < analysis->call_tree.count; i++) {
        const struct mproof_tree_node *node = &analysis->call_tree.rows[i];
        path[(size_t)node->depth] = node;
        double microseconds = round(1e6 * node->self_seconds);
        if (microseconds > 0) {
            write_path(out, path, (size_t)node->depth + 1);
            fprintf(out, "%.0f\n", microseconds);
        }
    }
    free(path);
}
