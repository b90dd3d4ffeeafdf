/* Chooses, among a node type's roofs, the one for each kind of work. */
#include "merge/statistics/node_roofs.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "common/text.h"

void mproof_node_roofs_prepare(struct mproof_analysis *analysis,
                               const struct mproof_roofs_file *file)
{
    const struct mproof_profile *profile = analysis->profile;
    struct mproof_workspace *workspace = analysis->workspace;
    workspace->curves = mproof_kept_array(profile->types.count, struct mproof_roofs);
    for (size_t i = 0; i < profile->roofs.count; i++)
        mproof_roofs_add(&workspace->curves[profile->roofs.rows[i].type],
                         &profile->roofs.rows[i].roof);

    bool applied = false;
    for (size_t type = 0; type < profile->types.count; type++) {
        struct mproof_roofs *curves = &workspace->curves[type];
        snprintf(curves->type, sizeof(curves->type), "%s",
                 mproof_profile_text(profile, profile->types.rows[type].name));
        memcpy(curves->caches, profile->types.rows[type].caches, sizeof(curves->caches));
        applied |= mproof_roofs_file_apply(file, curves);
    }
    if (file->section_count && !applied)
        MPROOF_WARN(analysis,
                    "The roofs file changes no roof: it is meant for another node type "
                    "than \"%s\".",
                    mproof_analysis_name(analysis, profile->types.rows[0].name));
}

/* How far a roof is from the one asked for. Wider is better than narrower: it stays a ceiling. */
static int misfit(const struct mproof_roof *roof, uint32_t precision_bits, uint32_t vector_bits,
                  bool fused)
{
    enum {
        WRONG_FMA = 1,
        NARROWER = 1 << 14,
        ANY_WIDTH = 1 << 15,
        ANY_PRECISION = 1 << 16,
        OTHER_PRECISION = 1 << 17,
    };
    if (!roof->precision_bits)
        return ANY_PRECISION;
    int gap = (int)fmin(fabs((double)roof->vector_bits - vector_bits), 4096);
    return (roof->precision_bits != precision_bits) * OTHER_PRECISION +
           (roof->vector_bits == MPROOF_UNSTATED_WIDTH
                ? ANY_WIDTH
                : (roof->vector_bits < vector_bits) * NARROWER + 2 * gap) +
           (!!roof->fused != fused) * WRONG_FMA;
}

static struct mproof_peak choose_peak(const struct mproof_ceilings *roofs, uint32_t precision_bits,
                                      uint32_t vector_bits, bool fused)
{
    const struct mproof_roof *best = NULL;
    int least_misfit = 0;
    for (size_t i = 0; i < roofs->count; i++) {
        const struct mproof_roof *roof = &roofs->rows[i];
        int its_misfit = misfit(roof, precision_bits, vector_bits, fused);
        if (roof->kind == MPROOF_ROOF_COMPUTE &&
            (!best || its_misfit < least_misfit ||
             (its_misfit == least_misfit && roof->rate > best->rate))) {
            best = roof;
            least_misfit = its_misfit;
        }
    }
    if (!best)
        return (struct mproof_peak){NAN, NULL};
    /* A vector holds twice as many lanes of half the size. */
    double lanes = best->precision_bits && best->vector_bits
                       ? (double)best->precision_bits / precision_bits
                       : 1;
    return (struct mproof_peak){best->rate * lanes, best->name};
}

const struct mproof_node_roofs *mproof_node_roofs_of(const struct mproof_roofs *curves,
                                                     uint32_t cores)
{
    struct mproof_roofs points = mproof_roofs_at(curves, cores);
    struct mproof_node_roofs *machine = mproof_kept_array(1, struct mproof_node_roofs);
    machine->roofs = (struct mproof_ceilings){points.rows, points.count, points.rows};
    for (int level = 0; level < MPROOF_LEVEL_COUNT; level++) {
        const struct mproof_roof *roof = mproof_roofs_find(&points, mproof_level_names[level]);
        machine->gbytes_per_s[level] =
            roof && roof->kind == MPROOF_ROOF_BANDWIDTH ? roof->rate : NAN;
    }
    for (size_t i = 0; i < points.count; i++) {
        char *name = points.rows[i].name;
        const char *printable = mproof_keep(mproof_text_printable(name));
        snprintf(name, sizeof(points.rows[i].name), "%.*s",
                 mproof_text_whole_bytes(printable, sizeof(points.rows[i].name) - 1), printable);
    }
    for (int precision = 0; precision < MPROOF_PRECISIONS; precision++)
        for (int width = 0; width < MPROOF_WIDTHS; width++)
            for (int fused = 0; fused < 2; fused++)
                machine->peaks[precision][width][fused] =
                    choose_peak(&machine->roofs, precision == MPROOF_DOUBLE ? 64 : 32,
                                mproof_vector_bits(width), fused);
    return machine;
}

const struct mproof_node_roofs *mproof_node_roofs_at(const struct mproof_analysis *analysis,
                                                     uint32_t node, uint32_t cores)
{
    struct mproof_workspace *workspace = analysis->workspace;
    uint32_t type = analysis->profile->nodes.rows[node].type;
    uint32_t key[] = {type, cores};
    uint32_t number = mproof_keys_number(&workspace->node_roofs_keys, key, sizeof(key));
    if (number == workspace->node_roofs.count)
        MPROOF_APPEND(workspace->node_roofs, mproof_node_roofs_of(&workspace->curves[type], cores));
    return workspace->node_roofs.rows[number];
}

void mproof_ceilings_add(struct mproof_ceilings *sum, const struct mproof_ceilings *node)
{
    if (!sum->rows) {
        sum->rows = mproof_kept_array(node->count, struct mproof_roof);
        sum->of_fullest_node = mproof_kept_array(node->count, struct mproof_roof);
        for (; sum->count < node->count; sum->count++) {
            sum->rows[sum->count] = node->rows[sum->count];
            sum->of_fullest_node[sum->count] = node->of_fullest_node[sum->count];
        }
        return;
    }
    const struct mproof_roofs added = {.rows = node->rows, .count = node->count};
    size_t kept = 0;
    for (size_t i = 0; i < sum->count; i++) {
        struct mproof_roof roof = sum->rows[i];
        const struct mproof_roof *same = mproof_roofs_find(&added, roof.name);
        if (!same || same->kind != roof.kind)
            continue;
        roof.rate += same->rate;
        roof.cores += same->cores;
        roof.spread = fmax(roof.spread, same->spread);
        if (roof.origin == MPROOF_ROOF_MEASURED)
            roof.origin = same->origin;
        roof.showing = MAX(roof.showing, same->showing);
        const struct mproof_roof *fullest = &node->of_fullest_node[same - node->rows];
        sum->of_fullest_node[kept] =
            fullest->cores > sum->of_fullest_node[i].cores ? *fullest : sum->of_fullest_node[i];
        sum->rows[kept++] = roof;
    }
    sum->count = kept;
}
