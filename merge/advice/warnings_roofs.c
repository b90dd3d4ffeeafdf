/* Warnings about roofs that are missing, doubtful, or lower than the dots under them. */
#include <string.h>

#include "merge/advice/steps.h"
#include "merge/tree/sampling.h"

enum {
    MOST_DOTS_NAMED = 3
};

#define ROOF_TOLERANCE 1.1 /* roofs are measured too */

static bool has_origin(const struct mproof_ceilings *roofs, const char *name, uint32_t origin)
{
    for (size_t i = 0; i < roofs->count; i++)
        if (roofs->rows[i].origin == origin && name && !strcasecmp(roofs->rows[i].name, name))
            return true;
    return false;
}

/* Once for each type, and only of a roof that bounds much of its time. */
static void warn_if_disturbed(struct mproof_analysis *analysis, size_t type_row,
                              const struct mproof_dot *dot, bool *warned)
{
    const struct mproof_type *type = &analysis->types.rows[type_row];
    if (warned[type_row] || dot->time_share < 0.05 ||
        !has_origin(&type->roofs, dot->limit, MPROOF_ROOF_DISTURBED))
        return;
    warned[type_row] = true;
    MPROOF_WARN(
        analysis,
        "The roof \"%s\" of node type %s was measured while other work ran, and may be too low. "
        "Save mproof roofs --json on an idle node, and give that to --roofs.",
        dot->limit, type->dot.name);
}

static void warn_of_doubtful_roofs(struct mproof_analysis *analysis)
{
    bool *warned = mproof_kept_array(analysis->types.count, bool);
    for (size_t i = 0; i < analysis->types.count; i++) {
        const struct mproof_type *type = &analysis->types.rows[i];
        if (!type->roofs.count && analysis->types.count > 1)
            MPROOF_WARN(analysis, "Node type %s has no roofs. Give some with --roofs.",
                        type->dot.name);
        warn_if_disturbed(analysis, i, &type->dot, warned);
    }
    for (size_t i = 0; i < analysis->type_phases.count; i++) {
        const struct mproof_type_phase *phase = &analysis->type_phases.rows[i];
        warn_if_disturbed(analysis, phase->type_row, &phase->dot, warned);
    }
}

static const char *likely_cause(const struct mproof_analysis *analysis,
                                const struct mproof_dot *dot)
{
    const struct mproof_ceilings *roofs = &analysis->job.roofs;
    bool at_dram = !strcmp(dot->limit, mproof_level_names[MPROOF_LEVEL_DRAM]);
    if (has_origin(roofs, dot->limit, MPROOF_ROOF_CUSTOM))
        return "that roof comes from a roofs file, and is too low for these cores";
    if (has_origin(roofs, dot->limit, MPROOF_ROOF_DISTURBED))
        return "that roof was measured while other work ran";
    if (at_dram && dot->dram_source == mproof_source_names[MPROOF_SOURCE_UNCORE])
        return "the memory controllers also counted other programs on the node";
    if (dot->time_estimated &&
        !mproof_sampled_excess_is_real(analysis, dot->seconds, dot->seconds * dot->roof_share,
                                       (double)analysis->profile->ranks.count, NAN))
        return "its time is sampled, and got too few samples";
    if (!strcmp(dot->bound, "memory") && strcmp(dot->limit, "L1") != 0)
        return "the caches held more of its data than the estimate of its bytes assumes, or the "
               "memory was slower when that roof was measured (mproof roofs measures it anew)";
    return "it ran on more cores or at a higher clock than the roof was measured with";
}

/* Allows for the error of modelled bytes, and ignores dots too short to be timed well. */
static void check_dot(struct mproof_analysis *analysis, const char *kind,
                      const struct mproof_dot *dot, size_t *found)
{
    if (!dot->bound || !dot->limit)
        return;
    double error = mproof_dram_uncertainty(dot);
    bool modelled = !strcmp(dot->bound, "memory") && error > 0;
    double tolerance = ROOF_TOLERANCE + (modelled ? error : 0);
    bool long_enough = dot->time_estimated ? dot->seconds >= 0.1 : dot->seconds >= 1e-3;
    if (!(dot->roof_share > tolerance) || dot->time_share < 0.01 || !long_enough ||
        ++*found > MOST_DOTS_NAMED)
        return;
    MPROOF_WARN(analysis, "%s %s is above its roof, at %s of \"%s\". Most likely %s.", kind,
                dot->name, mproof_percent(dot->roof_share).text, dot->limit,
                likely_cause(analysis, dot));
}

static void warn_of_dots_above_roofs(struct mproof_analysis *analysis)
{
    size_t found = 0;
    check_dot(analysis, "The", &analysis->job.dot, &found);
    for (size_t i = 0; i < analysis->phases.count; i++)
        check_dot(analysis, "Phase", &analysis->phases.rows[i].dot, &found);
    for (size_t i = 0; analysis->nodes.count > 1 && i < analysis->nodes.count; i++)
        check_dot(analysis, "Node", &analysis->nodes.rows[i].dot, &found);
    for (size_t i = 0; i < analysis->functions.count; i++)
        check_dot(analysis, "Function", &analysis->functions.rows[i].dot, &found);
    for (size_t i = 0; i < analysis->loops.count; i++)
        check_dot(analysis, "Loop", &analysis->loops.rows[i].dot, &found);
    if (found > MOST_DOTS_NAMED)
        MPROOF_WARN(analysis, "%zu more dots are above their roofs.", found - MOST_DOTS_NAMED);
}

void mproof_warn_of_roofs(struct mproof_analysis *analysis)
{
    warn_of_doubtful_roofs(analysis);
    warn_of_dots_above_roofs(analysis);
}
