/* Applies a roofs file to the roofs of a node type. */
#include "roofs/file.h"

#include <fnmatch.h>
#include <string.h>

#include "roofs/node_type.h"

static bool is_meant_for(const struct mproof_roofs_file *file,
                         const struct mproof_roofs_section *section, const char *type)
{
    const char *wanted = section->roofs.type;
    /* A file with a single section may give its node type any name that the user likes. */
    bool label =
        file->section_count == 1 && !strpbrk(wanted, "*?[") && !mproof_is_node_type_name(wanted);
    return !*wanted || label || !fnmatch(wanted, type, FNM_CASEFOLD);
}

static bool settles(const struct mproof_roofs_section *section, const char *name)
{
    return section->replace || mproof_roofs_find(&section->roofs, name) ||
           mproof_roofs_find(&section->hidden, name);
}

bool mproof_roofs_file_settles(const struct mproof_roofs_file *file, const char *type,
                               const char *name)
{
    for (size_t i = 0; i < file->section_count; i++)
        if (is_meant_for(file, &file->sections[i], type) && settles(&file->sections[i], name))
            return true;
    return false;
}

void mproof_roof_inherit(struct mproof_roof *row, const struct mproof_roof *overridden)
{
    if (!overridden || overridden->kind != row->kind)
        return;
    memcpy(row->name, overridden->name, sizeof(row->name));
    if (row->precision_bits && (row->vector_bits != MPROOF_UNSTATED_WIDTH ||
                                row->precision_bits != overridden->precision_bits))
        return;
    row->precision_bits = overridden->precision_bits;
    row->vector_bits = overridden->vector_bits;
    row->fused = overridden->fused;
}

static void apply_section(const struct mproof_roofs_section *section, struct mproof_roofs *roofs)
{
    struct mproof_roofs before = mproof_roofs_at(roofs, 1);
    size_t kept = 0;
    for (size_t i = 0; i < roofs->count; i++)
        if (!settles(section, roofs->rows[i].name))
            roofs->rows[kept++] = roofs->rows[i];
    roofs->count = kept;
    for (size_t i = 0; i < section->roofs.count; i++) {
        struct mproof_roof row = section->roofs.rows[i];
        mproof_roof_inherit(&row, mproof_roofs_find(&before, row.name));
        mproof_roofs_add(roofs, &row);
    }
    mproof_roofs_free(&before);
    for (int level = 0; level < MPROOF_SIZED_CACHES; level++)
        if (section->roofs.caches[level].bytes)
            roofs->caches[level] = section->roofs.caches[level];
    for (struct mproof_roof *row = roofs->rows; row < roofs->rows + roofs->count; row++) {
        const struct mproof_roof *shown = mproof_roofs_find(&section->shown, row->name);
        row->showing = shown ? shown->showing : row->showing;
    }
}

bool mproof_roofs_file_apply(const struct mproof_roofs_file *file, struct mproof_roofs *roofs)
{
    if (!*roofs->type && file->section_count) {
        memcpy(roofs->type, file->sections->roofs.type, sizeof(roofs->type));
        apply_section(file->sections, roofs);
        return true;
    }
    bool applied = false;
    for (size_t i = 0; i < file->section_count; i++)
        if (is_meant_for(file, &file->sections[i], roofs->type)) {
            apply_section(&file->sections[i], roofs);
            applied = true;
        }
    return applied;
}

bool mproof_roofs_file_node_type(const struct mproof_roofs_file *file, size_t section,
                                 struct mproof_roofs_section *out)
{
    const char *type = file->sections[section].roofs.type;
    *out = (struct mproof_roofs_section){0};
    for (size_t i = 0; i < file->section_count; i++) {
        const char *other = file->sections[i].roofs.type;
        if (strcasecmp(other, type) ? is_meant_for(file, &file->sections[section], other) && *other
                                    : i < section)
            return false;
    }
    memcpy(out->roofs.type, type, sizeof(out->roofs.type));
    for (const struct mproof_roofs_section *part = file->sections;
         part < file->sections + file->section_count; part++) {
        if (strcasecmp(part->roofs.type, type) != 0 && !is_meant_for(file, part, type))
            continue;
        apply_section(part, &out->roofs);
        out->cores = part->cores ?: out->cores;
        out->counts_threads |= part->counts_threads;
    }
    return true;
}
