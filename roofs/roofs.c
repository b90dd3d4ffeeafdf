/* Lists of roofs, and reading a rate off a curve. */
#include "roofs/roofs.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"

const char *const mproof_level_names[MPROOF_LEVEL_COUNT] = {"L1", "L2", "L3", "HBM", "DRAM"};

void mproof_roofs_add(struct mproof_roofs *roofs, const struct mproof_roof *row)
{
    struct mproof_roof copy = *row; /* `row` may be one of those that realloc moves */
    roofs->rows = mproof_resize(roofs->rows, roofs->count + 1, sizeof(copy));
    roofs->rows[roofs->count++] = copy;
}

void mproof_roofs_free(struct mproof_roofs *roofs)
{
    free(roofs->rows);
    roofs->rows = NULL;
    roofs->count = 0;
}

const struct mproof_roof *mproof_roofs_find(const struct mproof_roofs *roofs, const char *name)
{
    for (size_t i = 0; i < roofs->count; i++)
        if (!strcasecmp(roofs->rows[i].name, name))
            return &roofs->rows[i];
    return NULL;
}

bool mproof_roof_is_per_core(const struct mproof_roof *roof)
{
    return roof->kind == MPROOF_ROOF_COMPUTE || !strcasecmp(roof->name, "L1") ||
           !strcasecmp(roof->name, "L2");
}

/* Off either end of the curve this errs on the high side, so that a roof stays a ceiling. */
static struct mproof_roof point_at(const struct mproof_roofs *roofs, const struct mproof_roof *roof,
                                   uint32_t cores)
{
    const struct mproof_roof *below = NULL, *above = NULL;
    for (const struct mproof_roof *row = roof; row < roofs->rows + roofs->count; row++) {
        if (strcasecmp(row->name, roof->name) != 0)
            continue;
        if (row->cores <= cores && (!below || row->cores > below->cores))
            below = row;
        if (row->cores > cores && (!above || row->cores < above->cores))
            above = row;
    }

    struct mproof_roof point = below ? *below : above ? *above : *roof;
    if (below && above && below->cores && below->cores < cores) {
        double share = (double)(cores - below->cores) / (above->cores - below->cores);
        point.rate += share * (above->rate - below->rate);
        point.spread = fmax(below->spread, above->spread);
        if (above->origin == MPROOF_ROOF_DISTURBED)
            point.origin = MPROOF_ROOF_DISTURBED;
    } else if (point.cores && (below || mproof_roof_is_per_core(roof))) {
        point.rate *= (double)cores / point.cores;
    }
    point.cores = cores;
    return point;
}

double mproof_roofs_rate(const struct mproof_roofs *roofs, const char *name, uint32_t cores)
{
    const struct mproof_roof *roof = mproof_roofs_find(roofs, name);
    return roof ? point_at(roofs, roof, cores).rate : NAN;
}

struct mproof_roofs mproof_roofs_at(const struct mproof_roofs *roofs, uint32_t cores)
{
    struct mproof_roofs points = {0};
    memcpy(points.type, roofs->type, sizeof(points.type));
    for (size_t i = 0; i < roofs->count; i++) {
        if (mproof_roofs_find(&points, roofs->rows[i].name))
            continue;
        struct mproof_roof point = point_at(roofs, &roofs->rows[i], cores);
        mproof_roofs_add(&points, &point);
    }
    return points;
}

uint32_t mproof_roofs_most_cores(const struct mproof_roofs *roofs)
{
    uint32_t most = 0;
    for (size_t i = 0; i < roofs->count; i++)
        if (roofs->rows[i].cores > most)
            most = roofs->rows[i].cores;
    return most;
}
