/* Reads and checks a roofs file. */
#include "roofs/file.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "roofs/fields.h"
#include "roofs/team.h"

#define LEAST_RATE 1e-9
#define MOST_RATE 1e15

enum {
    MOST_FILE_BYTES = 4 << 20,
    MOST_SECTIONS = 256,
    MOST_ROOFS = 256,
    MOST_CURVE_POINTS = 64,
    MOST_POINTS = 10000,
    MOST_CORES = 1 << 20,
};

static void read_measurement(struct mproof_fields *fields, struct mproof_roof *roof)
{
    roof->rate =
        mproof_field_number(fields, mproof_roof_rate_key(roof), LEAST_RATE, MOST_RATE, NAN);
    roof->spread = mproof_field_number(fields, "spread", 0, 1, 0);
    roof->origin =
        mproof_field_flag(fields, "disturbed") ? MPROOF_ROOF_DISTURBED : MPROOF_ROOF_CUSTOM;
}

static void read_kind(struct mproof_fields *fields, struct mproof_roof *roof)
{
    bool compute = mproof_field(fields, "gflops");
    if (compute == !!mproof_field(fields, "gbytes_per_s"))
        mproof_field_fault(fields, NULL, "needs one of \"gbytes_per_s\" and \"gflops\"");
    roof->kind = compute ? MPROOF_ROOF_COMPUTE : MPROOF_ROOF_BANDWIDTH;

    for (int level = 0; level < MPROOF_LEVEL_COUNT; level++) {
        if (strcasecmp(roof->name, mproof_level_names[level]) != 0)
            continue;
        snprintf(roof->name, sizeof(roof->name), "%s", mproof_level_names[level]);
        if (compute)
            mproof_field_fault(fields, "gflops", "is not for a bandwidth; use \"gbytes_per_s\"");
    }

    roof->precision_bits = mproof_field_count(fields, "precision_bits", 0, 64);
    if (roof->precision_bits % 32)
        mproof_field_fault(fields, "precision_bits", "must be 32 or 64");
    roof->vector_bits = mproof_field_count(fields, "vector_bits", 0, UINT16_MAX);
    roof->fused = mproof_field_flag(fields, "fma");
}

static struct mproof_roofs read_curve(struct mproof_fields *fields, struct mproof_roof roof)
{
    static const char *const keys[] = {"cores",  "gbytes_per_s", "gflops",
                                       "spread", "disturbed",    NULL};
    struct mproof_roofs curve = {0};
    size_t count = mproof_field_length(fields, "curve", MOST_CURVE_POINTS);
    for (size_t i = 0; i < count; i++) {
        struct mproof_fields point = mproof_field_item(fields, "curve", i, keys);
        roof.cores = mproof_field_count(&point, "cores", 1, MOST_CORES);
        if (roof.cores <= (i ? curve.rows[i - 1].cores : 0))
            mproof_field_fault(&point, "cores", "must be given, and rise along the curve");
        read_measurement(&point, &roof);
        mproof_roofs_add(&curve, &roof);
    }
    return curve;
}

/* The curve gives only the shape, so that editing the one headline rate is enough. */
static void add_roof(struct mproof_fields *fields, const struct mproof_roof *roof,
                     struct mproof_roofs *roofs)
{
    struct mproof_roofs curve = read_curve(fields, *roof);
    if (curve.count && !roof->cores)
        mproof_field_fault(fields, "curve", "needs \"cores\" beside \"roofs\"");
    if (!curve.count)
        mproof_roofs_add(roofs, roof);

    double scale = roof->rate / mproof_roofs_rate(&curve, roof->name, roof->cores);
    for (size_t i = 0; i < curve.count; i++) {
        curve.rows[i].rate *= scale;
        if (curve.rows[i].rate > MOST_RATE)
            mproof_field_fault(fields, "curve",
                               "rises above %g once it is scaled to the roof's rate", MOST_RATE);
        if (scale != 1)
            curve.rows[i].origin = MPROOF_ROOF_CUSTOM;
        mproof_roofs_add(roofs, &curve.rows[i]);
    }
    mproof_roofs_free(&curve);
}

static void read_roof(struct mproof_fields *parent, size_t index,
                      struct mproof_roofs_section *section)
{
    static const char *const keys[] = {"name",        "gbytes_per_s", "gflops", "precision_bits",
                                       "vector_bits", "fma",          "spread", "disturbed",
                                       "curve",       "hide",         NULL};
    struct mproof_fields fields = mproof_field_item(parent, "roofs", index, keys);
    struct mproof_roof roof = {.cores = section->cores};
    if (!mproof_field_text(&fields, "name", roof.name, sizeof(roof.name)))
        mproof_field_fault(&fields, "name", "is missing");
    if (mproof_roofs_find(&section->roofs, roof.name) ||
        mproof_roofs_find(&section->hidden, roof.name))
        mproof_field_fault(&fields, "name", "repeats an earlier one");

    if (mproof_field_flag(&fields, "hide")) {
        mproof_roofs_add(&section->hidden, &roof);
        return;
    }
    read_kind(&fields, &roof);
    read_measurement(&fields, &roof);
    add_roof(&fields, &roof, &section->roofs);
}

static void read_points(struct mproof_fields *parent, struct mproof_roofs_file *file)
{
    static const char *const keys[] = {"name", "flops", "bytes", "seconds", NULL};
    size_t count = mproof_field_length(parent, "points", MOST_POINTS);
    file->points = mproof_resize(file->points, file->point_count + count, sizeof(*file->points));
    for (size_t i = 0; i < count; i++) {
        struct mproof_fields fields = mproof_field_item(parent, "points", i, keys);
        struct mproof_outside_point *point = &file->points[file->point_count++];
        if (!mproof_field_text(&fields, "name", point->name, sizeof(point->name)))
            mproof_field_fault(&fields, "name", "is missing");
        point->flops = mproof_field_number(&fields, "flops", 1, 1e30, NAN);
        point->bytes = mproof_field_number(&fields, "bytes", 1, 1e30, NAN);
        point->seconds = mproof_field_number(&fields, "seconds", 1e-12, 1e12, NAN);
    }
}

static void read_section(struct mproof_fields *fields, struct mproof_roofs_file *file)
{
    struct mproof_roofs_section *section = &file->sections[file->section_count++];
    mproof_field_text(fields, "type", section->roofs.type, sizeof(section->roofs.type));
    section->cores = mproof_field_count(fields, "cores", 1, MOST_CORES);
    section->replace = mproof_field_flag(fields, "replace");
    if (!mproof_field(fields, "roofs") && !mproof_field(fields, "points"))
        mproof_field_fault(fields, NULL, "needs \"roofs\" or \"points\"");

    size_t count = mproof_field_length(fields, "roofs", MOST_ROOFS);
    for (size_t i = 0; i < count && !*fields->fault; i++)
        read_roof(fields, i, section);
    read_points(fields, file);
}

char *mproof_roofs_file_parse(json_t *root, struct mproof_roofs_file *out)
{
    static const char *const keys[] = {"type",    "cores",   "roofs", "points",
                                       "replace", "comment", NULL};
    size_t count = json_is_array(root) ? json_array_size(root) : 1;
    if (count < 1 || count > MOST_SECTIONS)
        return mproof_format("a list must hold 1 to %d node types", MOST_SECTIONS);

    char *fault = NULL;
    struct mproof_roofs_file file = {.sections = mproof_allocate(count, sizeof(*file.sections))};
    struct mproof_fields whole = {.object = root, .fault = &fault};
    for (size_t i = 0; i < count && !fault; i++) {
        struct mproof_fields fields = json_is_array(root) ? mproof_field_item(&whole, NULL, i, keys)
                                                          : mproof_fields_check(whole, keys);
        read_section(&fields, &file);
    }
    if (fault)
        mproof_roofs_file_free(&file);
    else
        *out = file;
    return fault;
}

static char *parse_text(const char *text, size_t length, struct mproof_roofs_file *out)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    if (length > MOST_FILE_BYTES)
        return mproof_format("too large for a roofs file (over %d MiB)", MOST_FILE_BYTES >> 20);
    if (memchr(text, '\0', length))
        return mproof_format("not UTF-8 text; a roofs file is JSON, saved as UTF-8");
    if (!strncmp(text, byte_order_mark, strlen(byte_order_mark)))
        text += strlen(byte_order_mark);

    json_error_t error;
    json_t *root = json_loads(text, JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL, &error);
    if (!root)
        return mproof_format("line %d: not valid %s: %s", error.line,
                             json_error_code(&error) == json_error_invalid_utf8 ? "UTF-8" : "JSON",
                             error.text);
    char *fault = mproof_roofs_file_parse(root, out);
    json_decref(root);
    return fault;
}

mproof_status mproof_roofs_file_read(const char *path, struct mproof_roofs_file *out)
{
    FILE *stream = fopen(path, "re");
    if (!stream)
        return mproof_fail(MPROOF_ERR_INPUT, "%s: %s", path, strerror(errno));
    char *text = mproof_allocate(MOST_FILE_BYTES + 2, 1);
    size_t length = fread(text, 1, MOST_FILE_BYTES + 1, stream);
    char *fault =
        ferror(stream) ? mproof_format("%s", strerror(errno)) : parse_text(text, length, out);
    fclose(stream);
    free(text);

    mproof_status status = fault ? mproof_fail(MPROOF_ERR_INPUT, "%s: %s", path, fault) : MPROOF_OK;
    free(fault);
    return status;
}

void mproof_roofs_file_free(struct mproof_roofs_file *file)
{
    for (size_t i = 0; i < file->section_count; i++) {
        mproof_roofs_free(&file->sections[i].roofs);
        mproof_roofs_free(&file->sections[i].hidden);
    }
    free(file->sections);
    free(file->points);
    *file = (struct mproof_roofs_file){0};
}
