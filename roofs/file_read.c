/* Reads and checks a roofs file. */
#include "roofs/file.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "common/suggest.h"
#include "common/text.h"
#include "roofs/file_formats.h"

#define LEAST_RATE 1e-9
#define MOST_RATE 1e15

enum {
    MOST_FILE_BYTES = 4 << 20,
    MOST_SECTIONS = 256,
    MOST_ROOFS = 256,
    MOST_CURVE_POINTS = 64,
    MOST_POINTS = 10000,
    MOST_CORES = MPROOF_MOST_ROOF_CORES,
};

/*
 * A JSON object that a person wrote. Keys match in any case, and null counts as absent. The first
 * fault is kept, with its field's path; after it, results are harmless.
 */
struct fields {
    json_t *object;
    char path[96]; /* such as "roofs[2]"; empty at the top */
    char **fault;  /* points to NULL while all is well; the caller frees the text */
};

static const char *dot(const struct fields *fields, const char *key)
{
    return *fields->path && key ? "." : "";
}

/* A NULL key means the object itself. */
__attribute__((format(printf, 3, 4))) static void
field_fault(struct fields *fields, const char *key, const char *format, ...)
{
    if (*fields->fault)
        return;
    char what[320];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(what, sizeof(what), format, arguments);
    va_end(arguments);
    const char *whole = *fields->path ? "" : "the file";
    *fields->fault =
        mproof_format("%s%s%.80s %s", fields->path, dot(fields, key), key ? key : whole, what);
}

/* NULL if absent. */
static json_t *field(const struct fields *fields, const char *key)
{
    const char *name;
    json_t *value;
    if (*fields->fault)
        return NULL;
    json_object_foreach(fields->object, name,
                        value) if (!strcasecmp(name, key) && !json_is_null(value)) return value;
    return NULL;
}

static void check_key(struct fields *fields, const char *name, const char *const *keys,
                      uint32_t *seen)
{
    struct mproof_suggestion suggestion = {.typed = name, .length = strlen(name)};
    for (size_t i = 0; keys[i]; i++) {
        if (!strcasecmp(name, keys[i])) {
            if (*seen & 1U << i)
                field_fault(fields, name, "is given twice");
            *seen |= 1U << i;
            return;
        }
        mproof_suggestion_offer(&suggestion, keys[i]);
    }
    if (suggestion.best)
        field_fault(fields, name, "is not a known field; did you mean \"%s\"?", suggestion.best);
    field_fault(fields, name, "is not a known field%s",
                *fields->path ? "" : "; " MPROOF_ROOFS_FORMATS);
}

/* Checks that it is an object with none but these keys, which end with NULL. */
static struct fields check_fields(struct fields fields, const char *const *keys)
{
    if (!json_is_object(fields.object))
        field_fault(&fields, NULL, "must be an object, in { }");
    uint32_t seen = 0;
    const char *name;
    json_t *value;
    json_object_foreach(fields.object, name, value) if (!*fields.fault)
        check_key(&fields, name, keys, &seen);
    return fields;
}

/* A `fallback` of NaN makes the field required. */
static double field_number(struct fields *fields, const char *key, double least, double most,
                           double fallback)
{
    json_t *value = field(fields, key);
    double number = json_number_value(value);
    if (!value && !isnan(fallback))
        return fallback;
    if (!value)
        field_fault(fields, key, "is missing");
    else if (!json_is_number(value))
        field_fault(fields, key, "must be a number, without quotes or a unit");
    else if (number < least || number > most)
        field_fault(fields, key, "is %g, but must be from %g to %g", number, least, most);
    return *fields->fault ? least : number;
}

/* This and the next three give 0 or false if the field is absent. */
static uint32_t field_count(struct fields *fields, const char *key, uint32_t least, uint32_t most)
{
    double number = field_number(fields, key, least, most, 0);
    if (number != floor(number))
        field_fault(fields, key, "must be a whole number");
    return (uint32_t)number;
}

static bool field_flag(struct fields *fields, const char *key)
{
    json_t *value = field(fields, key);
    if (value && !json_is_boolean(value))
        field_fault(fields, key, "must be true or false, without quotes");
    return json_is_true(value);
}

/* The text loses the space around it. */
static bool field_text(struct fields *fields, const char *key, char *out, size_t size)
{
    json_t *value = field(fields, key);
    if (value && !json_is_string(value))
        field_fault(fields, key, "must be text, in quotes");
    const char *text = json_is_string(value) ? json_string_value(value) : "";
    while (isspace((unsigned char)*text))
        text++;
    size_t length = strlen(text);
    while (length && isspace((unsigned char)text[length - 1]))
        length--;
    if (length >= size)
        field_fault(fields, key, "is longer than %zu bytes", size - 1);
    snprintf(out, size, "%.*s", (int)length, text);
    return length > 0;
}

static size_t field_length(struct fields *fields, const char *key, size_t most)
{
    json_t *value = field(fields, key);
    if (value && !json_is_array(value))
        field_fault(fields, key, "must be a list, in [ ]");
    if (json_array_size(value) > most)
        field_fault(fields, key, "has more than %zu entries", most);
    return *fields->fault ? 0 : json_array_size(value);
}

/* A checked object from a list; with a NULL key, `fields` is itself the list. */
static struct fields field_item(struct fields *fields, const char *key, size_t index,
                                const char *const *keys)
{
    json_t *list = key ? field(fields, key) : fields->object;
    struct fields item = {.object = json_array_get(list, index), .fault = fields->fault};
    snprintf(item.path, sizeof(item.path), "%.48s%s%s[%zu]", fields->path, dot(fields, key),
             key ? key : "", index);
    return check_fields(item, keys);
}

static void read_measurement(struct fields *fields, struct mproof_roof *roof)
{
    roof->rate = field_number(fields, mproof_roof_rate_key(roof), LEAST_RATE, MOST_RATE, NAN);
    roof->spread = field_number(fields, "spread", 0, 1, 0);
    roof->origin = field_flag(fields, "disturbed") ? MPROOF_ROOF_DISTURBED : MPROOF_ROOF_CUSTOM;
}

static void read_kind(struct fields *fields, struct mproof_roof *roof)
{
    bool compute = field(fields, "gflops");
    if (compute == !!field(fields, "gbytes_per_s"))
        field_fault(fields, NULL, "needs one of \"gbytes_per_s\" and \"gflops\"");
    roof->kind = compute ? MPROOF_ROOF_COMPUTE : MPROOF_ROOF_BANDWIDTH;

    for (int level = 0; level < MPROOF_LEVEL_COUNT; level++) {
        if (strcasecmp(roof->name, mproof_level_names[level]) != 0)
            continue;
        snprintf(roof->name, sizeof(roof->name), "%s", mproof_level_names[level]);
        if (compute)
            field_fault(fields, "gflops", "is not for a bandwidth; use \"gbytes_per_s\"");
    }

    if (compute)
        mproof_peak_describe_by_name(roof);
    if (field(fields, "vector_bits")) {
        roof->vector_bits = field_count(fields, "vector_bits", 0, UINT16_MAX);
        roof->precision_bits = roof->precision_bits ?: 64;
    }
    if (field(fields, "precision_bits"))
        roof->precision_bits = field_count(fields, "precision_bits", 0, 64);
    if (roof->precision_bits % 32)
        field_fault(fields, "precision_bits", "must be 32 or 64");
    if (field(fields, "fma"))
        roof->fused = field_flag(fields, "fma");
}

static struct mproof_roofs read_curve(struct fields *fields, struct mproof_roof roof)
{
    static const char *const keys[] = {"cores",  "gbytes_per_s", "gflops",
                                       "spread", "disturbed",    NULL};
    struct mproof_roofs curve = {0};
    size_t count = field_length(fields, "curve", MOST_CURVE_POINTS);
    for (size_t i = 0; i < count; i++) {
        struct fields point = field_item(fields, "curve", i, keys);
        roof.cores = field_count(&point, "cores", 1, MOST_CORES);
        if (roof.cores <= (i ? curve.rows[i - 1].cores : 0))
            field_fault(&point, "cores", "must be given, and rise along the curve");
        read_measurement(&point, &roof);
        mproof_roofs_add(&curve, &roof);
    }
    return curve;
}

/* The curve gives only the shape, so that editing the one headline rate is enough. */
static void add_roof(struct fields *fields, const struct mproof_roof *roof,
                     struct mproof_roofs *roofs)
{
    struct mproof_roofs curve = read_curve(fields, *roof);
    if (curve.count && !roof->cores)
        field_fault(fields, "curve", "needs \"cores\" beside \"roofs\"");
    if (!curve.count)
        mproof_roofs_add(roofs, roof);

    double scale = roof->rate / mproof_roofs_rate(&curve, roof->name, roof->cores);
    for (size_t i = 0; i < curve.count; i++) {
        curve.rows[i].rate *= scale;
        if (curve.rows[i].rate > MOST_RATE)
            field_fault(fields, "curve", "rises above %g once it is scaled to the roof's rate",
                        MOST_RATE);
        if (scale != 1)
            curve.rows[i].origin = MPROOF_ROOF_CUSTOM;
        mproof_roofs_add(roofs, &curve.rows[i]);
    }
    mproof_roofs_free(&curve);
}

static struct fields roof_fields(struct fields *parent, size_t index)
{
    /* The last four come with roofs that were pasted from mproof merge --json. */
    static const char *const keys[] = {"name",        "gbytes_per_s", "gflops", "precision_bits",
                                       "vector_bits", "fma",          "spread", "disturbed",
                                       "curve",       "hide",         "show",   "cores",
                                       "node_share",  "type",         "origin", NULL};
    return field_item(parent, "roofs", index, keys);
}

/* Of a rate that is the sum over a job's nodes, the part that the fullest of them has. */
static double node_share(struct fields *roof)
{
    return field_number(roof, "node_share", 1e-9, 1, 1);
}

/* The cores that come with such rates are summed too. A peak tells by how much. */
static uint32_t read_cores(struct fields *fields, struct fields *section)
{
    double cores = field_count(fields, "cores", 1, UINT32_MAX);
    for (size_t i = 0; cores && i < field_length(section, "roofs", MOST_ROOFS); i++) {
        struct fields roof = roof_fields(section, i);
        if (field(&roof, "gflops")) {
            cores = fmax(round(cores * node_share(&roof)), 1);
            break;
        }
    }
    if (cores > MOST_CORES)
        field_fault(fields, "cores", "is %g, but must be from 1 to %d", cores, MOST_CORES);
    return (uint32_t)cores;
}

static void read_roof(struct fields *parent, size_t index, struct mproof_roofs_section *section)
{
    struct fields fields = roof_fields(parent, index);
    struct mproof_roof roof = {.cores = read_cores(&fields, parent) ?: section->cores};
    if (!field_text(&fields, "name", roof.name, sizeof(roof.name)))
        field_fault(&fields, "name", "is missing");
    if (mproof_roofs_find(&section->roofs, roof.name) ||
        mproof_roofs_find(&section->hidden, roof.name))
        field_fault(&fields, "name", "repeats an earlier one");

    if (field_flag(&fields, "hide")) {
        mproof_roofs_add(&section->hidden, &roof);
        return;
    }
    if (field(&fields, "show")) {
        roof.showing = field_flag(&fields, "show") ? MPROOF_SHOWN_ALWAYS : MPROOF_SHOWN_NEVER;
        mproof_roofs_add(&section->shown, &roof);
        if (!field(&fields, "gflops") && !field(&fields, "gbytes_per_s"))
            return;
    }
    read_kind(&fields, &roof);
    read_measurement(&fields, &roof);
    roof.rate *= node_share(&fields);
    add_roof(&fields, &roof, &section->roofs);
}

static void read_caches(struct fields *parent, struct mproof_cache *caches)
{
    static const char *const keys[] = {"name", "bytes", "cores", NULL};
    for (size_t i = 0; i < field_length(parent, "caches", MPROOF_SIZED_CACHES); i++) {
        struct fields fields = field_item(parent, "caches", i, keys);
        char name[16];
        field_text(&fields, "name", name, sizeof(name));
        int level = 0;
        while (level < MPROOF_SIZED_CACHES && strcasecmp(name, mproof_level_names[level]) != 0)
            level++;
        if (level == MPROOF_SIZED_CACHES || caches[level].bytes)
            field_fault(&fields, "name", "must be L1, L2 or L3, and each of them only once");
        else
            caches[level] = (struct mproof_cache){field_number(&fields, "bytes", 4096, 1e12, NAN),
                                                  field_count(&fields, "cores", 1, MOST_CORES)};
    }
}

static void read_points(struct fields *parent, struct mproof_roofs_file *file)
{
    static const char *const keys[] = {"name", "flops", "bytes", "seconds", NULL};
    size_t count = field_length(parent, "points", MOST_POINTS);
    file->points = mproof_resize(file->points, file->point_count + count, sizeof(*file->points));
    for (size_t i = 0; i < count; i++) {
        struct fields fields = field_item(parent, "points", i, keys);
        struct mproof_outside_point *point = &file->points[file->point_count++];
        if (!field_text(&fields, "name", point->name, sizeof(point->name)))
            field_fault(&fields, "name", "is missing");
        point->flops = field_number(&fields, "flops", 1, 1e30, NAN);
        point->bytes = field_number(&fields, "bytes", 1, 1e30, NAN);
        point->seconds = field_number(&fields, "seconds", 1e-12, 1e12, NAN);
    }
}

static void read_section(struct fields *fields, struct mproof_roofs_file *file)
{
    struct mproof_roofs_section *section = &file->sections[file->section_count++];
    field_text(fields, "type", section->roofs.type, sizeof(section->roofs.type));
    section->cores = read_cores(fields, fields);
    section->counts_threads = !section->cores && field(fields, "threads");
    section->cores = section->cores ?: field_count(fields, "threads", 1, MOST_CORES);
    section->replace = field_flag(fields, "replace");
    if (!field(fields, "roofs") && !field(fields, "points") && !field(fields, "caches"))
        field_fault(fields, NULL, "needs \"roofs\", \"caches\" or \"points\"");

    size_t count = field_length(fields, "roofs", MOST_ROOFS);
    for (size_t i = 0; i < count && !*fields->fault; i++)
        read_roof(fields, i, section);
    section->cores = section->cores ?: mproof_roofs_most_cores(&section->roofs);
    read_caches(fields, section->roofs.caches);
    read_points(fields, file);
}

char *mproof_roofs_file_parse(json_t *root, struct mproof_roofs_file *out)
{
    static const char *const keys[] = {"type",    "cores",  "roofs",   "points", "replace",
                                       "comment", "caches", "threads", NULL};
    size_t count = json_is_array(root) ? json_array_size(root) : 1;
    if (count < 1 || count > MOST_SECTIONS)
        return mproof_format("a list must hold 1 to %d node types", MOST_SECTIONS);

    char *fault = NULL;
    struct mproof_roofs_file file = {.sections = mproof_allocate(count, sizeof(*file.sections))};
    struct fields whole = {.object = root, .fault = &fault};
    for (size_t i = 0; i < count && !fault; i++) {
        struct fields fields =
            json_is_array(root) ? field_item(&whole, NULL, i, keys) : check_fields(whole, keys);
        read_section(&fields, &file);
    }
    if (fault)
        mproof_roofs_file_free(&file);
    else
        *out = file;
    return fault;
}

/* NULL sets `fault`. */
static json_t *to_json(char *text, char **fault)
{
    if (mproof_is_carm_csv(text))
        return mproof_roofs_from_carm_csv(text, fault);
    json_error_t error;
    json_t *root = json_loads(text, JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL, &error);
    if (!root) {
        bool is_json = strspn(text + strspn(text, " \t\r\n"), "{[");
        *fault =
            mproof_format("line %d: not valid %s: %s%s", error.line,
                          json_error_code(&error) == json_error_invalid_utf8 ? "UTF-8" : "JSON",
                          error.text, is_json ? "" : "; " MPROOF_ROOFS_FORMATS);
        return NULL;
    }
    json_t *converted = mproof_roofs_from_json(root);
    json_decref(root);
    return converted;
}

static char *parse_text(char *text, struct mproof_roofs_file *out)
{
    char *fault = NULL;
    json_t *root = to_json(text, &fault);
    fault = fault ?: mproof_roofs_file_parse(root, out);
    json_decref(root);
    return fault;
}

mproof_status mproof_roofs_file_read(const char *path, struct mproof_roofs_file *out)
{
    char *text = mproof_text_read(path, MOST_FILE_BYTES);
    if (!text && errno == EFBIG)
        return mproof_fail(MPROOF_ERR_INPUT, "%s: too large for a roofs file (over %d MiB)", path,
                           MOST_FILE_BYTES >> 20);
    if (!text)
        return mproof_fail(MPROOF_ERR_INPUT, "%s: %s", path,
                           errno == EILSEQ ? "not UTF-8 text; " MPROOF_ROOFS_FORMATS
                                           : strerror(errno));
    char *fault = parse_text(text, out);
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
        mproof_roofs_free(&file->sections[i].shown);
    }
    free(file->sections);
    free(file->points);
    *file = (struct mproof_roofs_file){0};
}
