/* Roofs files: JSON that adds, overrides or hides roofs, and adds points. See docs/roofs.md. */
#pragma once

#include <jansson.h>

#include "roofs/roofs.h"

/* A dot measured elsewhere, such as an accelerator kernel. */
struct mproof_outside_point {
    char name[128];
    double flops, bytes, seconds;
};

/* What a file says of one node type. */
struct mproof_roofs_section {
    struct mproof_roofs roofs;  /* `type` is a name, a shell pattern, or empty for any */
    struct mproof_roofs hidden; /* only their names count */
    struct mproof_roofs shown;  /* only their names and `showing` count */
    uint32_t cores;             /* 0 if not given */
    bool counts_threads; /* `cores` may be hardware threads, of which a core can have several */
    bool replace;        /* drop the roofs that it does not name */
};

struct mproof_roofs_file {
    size_t section_count, point_count;
    struct mproof_roofs_section *sections;
    struct mproof_outside_point *points;
};

/* Checks the whole file. A failure is reported with the file's name and the line or field. */
mproof_status mproof_roofs_file_read(const char *path, struct mproof_roofs_file *out);
void mproof_roofs_file_free(struct mproof_roofs_file *file); /* the contents, not the struct */

/* The same from JSON, but silent: NULL, or what is wrong, which the caller frees. */
char *mproof_roofs_file_parse(json_t *root, struct mproof_roofs_file *out);

/* Whether the file decides this roof of this node type, so that measuring it would be in vain. */
bool mproof_roofs_file_settles(const struct mproof_roofs_file *file, const char *type,
                               const char *name);

/*
 * Changes `roofs` as the file says. False if no part of the file is meant for `roofs->type`. Roofs
 * with no type take on that of the file's first section.
 */
bool mproof_roofs_file_apply(const struct mproof_roofs_file *file, struct mproof_roofs *roofs);

/*
 * The file's sections for the same type as `section`, as one. False if an earlier section has stood
 * for that type, or if this one only adds to those that name a type. The caller frees `out->roofs`.
 */
bool mproof_roofs_file_node_type(const struct mproof_roofs_file *file, size_t section,
                                 struct mproof_roofs_section *out);

/* An override need not repeat which instructions its roof is for. `overridden` may be NULL. */
void mproof_roof_inherit(struct mproof_roof *row, const struct mproof_roof *overridden);

/* Sets a peak's precision, width and FMA to what its name says of them. */
void mproof_peak_describe_by_name(struct mproof_roof *roof);

/* Any bytes as a JSON string, which must be UTF-8. */
json_t *mproof_json_text(const char *bytes);

/* "gflops" or "gbytes_per_s". */
const char *mproof_roof_rate_key(const struct mproof_roof *roof);

/* A roofs file, { "type", "cores", "roofs", "caches" }, with the rates of `cores` cores. Caller
 * owns it. */
json_t *mproof_roofs_to_json(const struct mproof_roofs *roofs, uint32_t cores);
