/* Writes roofs and points back in the form in which a roofs file gives them. */
#include "merge/statistics/roof_sections.h"

#include <string.h>

#include "common/text.h"
#include "merge/workspace.h"

/* A file's type is a shell pattern. One that matches a name must not hold a pattern's own signs. */
json_t *mproof_roofs_in_use(const struct mproof_analysis *analysis, size_t type, uint32_t cores)
{
    struct mproof_roofs roofs = analysis->workspace->curves[type];
    for (char *sign = roofs.type; (sign = strpbrk(sign, "*[\\"));)
        *sign = '?';
    return mproof_roofs_to_json(&roofs, cores);
}

json_t *mproof_roofs_as_stored(const struct mproof_analysis *analysis, size_t type, uint32_t cores)
{
    const struct mproof_profile *profile = analysis->profile;
    struct mproof_roofs roofs = {0};
    for (size_t i = 0; i < profile->roofs.count; i++)
        if (profile->roofs.rows[i].type == type)
            mproof_roofs_add(&roofs, &profile->roofs.rows[i].roof);
    json_t *section = mproof_roofs_to_json(&roofs, cores);
    mproof_roofs_free(&roofs);
    return section;
}

json_t *mproof_points_of_file(const struct mproof_analysis *analysis)
{
    json_t *points = json_array();
    for (size_t i = analysis->profile->points.count; i < analysis->points.count; i++) {
        const struct mproof_dot *dot = &analysis->points.rows[i];
        int length =
            mproof_text_whole_bytes(dot->name, sizeof((struct mproof_outside_point){0}.name) - 1);
        json_array_append_new(
            points, json_pack("{ss#sfsfsf}", "name", dot->name, length, "flops", dot->flops,
                              "bytes", dot->at[MPROOF_LEVEL_DRAM].bytes, "seconds", dot->seconds));
    }
    return points;
}
