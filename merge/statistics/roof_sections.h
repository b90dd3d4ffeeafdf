/* The roofs and points of an analysis as parts of a roofs file, so that the page can save one. */
#pragma once

#include "merge/results.h"
#include "roofs/file.h"

/* A node type's section, with the rates of `cores` cores. The caller owns each result. */
json_t *mproof_roofs_in_use(const struct mproof_analysis *analysis, size_t type, uint32_t cores);

/* The same before any roofs file changed them. */
json_t *mproof_roofs_as_stored(const struct mproof_analysis *analysis, size_t type, uint32_t cores);

/* The list of the points that came from a roofs file, and not from the profile. */
json_t *mproof_points_of_file(const struct mproof_analysis *analysis);
