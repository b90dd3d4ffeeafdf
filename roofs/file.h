/* Roofs files: JSON that adds, overrides or hides roofs, and adds points. See docs/roofs.md. */
#ifndef MPROOF_ROOFS_FILE_H
#define MPROOF_ROOFS_FILE_H

#include <jansson.h>

#include "roofs/roofs.h"

/* A dot measured elsewhere, such as an accelerator kernel. */
struct mproof_outside_point {
    char name[128];
    double flops, bytes, seconds;
};

struct mproof_roofs_file {
    size_t section_count, point_count;
    struct mproof_roofs_section *sections; /* one for each node type that the file speaks of */
    struct mproof_outside_point *points;
};

/* Checks the whole file. A failure is reported with the file's name and the line or field. */
mproof_status mproof_roofs_file_read(const char *path, struct mproof_roofs_file *out);
void mproof_roofs_file_free(struct mproof_roofs_file *file); /* the contents, not the struct */

/* Changes `roofs` as the file says. False if no part of the file is meant for `roofs->type`. */
bool mproof_roofs_file_apply(const struct mproof_roofs_file *file, struct mproof_roofs *roofs);

/* A roofs file, { "type", "cores", "roofs" }, with the rates of `cores` cores. Caller owns it. */
json_t *mproof_roofs_to_json(const struct mproof_roofs *roofs, uint32_t cores);

#endif
