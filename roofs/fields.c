/* Fields of hand-written JSON. */
#include "roofs/fields.h"

#include <ctype.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "common/memory.h"
#include "common/suggest.h"

static const char *dot(const struct mproof_fields *fields, const char *key)
{
    return *fields->path && key ? "." : "";
}

void mproof_field_fault(struct mproof_fields *fields, const char *key, const char *format, ...)
{
    if (*fields->fault)
        return;
    char what[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(what, sizeof(what), format, arguments);
    va_end(arguments);
    const char *whole = *fields->path ? "" : "the file";
    *fields->fault =
        mproof_format("%s%s%.80s %s", fields->path, dot(fields, key), key ? key : whole, what);
}

json_t *mproof_field(const struct mproof_fields *fields, const char *key)
{
    const char *name;
    json_t *value;
    if (*fields->fault)
        return NULL;
    json_object_foreach(fields->object, name,
                        value) if (!strcasecmp(name, key) && !json_is_null(value)) return value;
    return NULL;
}

static void check_key(struct mproof_fields *fields, const char *name, const char *const *keys,
                      uint32_t *seen)
{
    struct mproof_suggestion suggestion = {.typed = name, .length = strlen(name)};
    for (size_t i = 0; keys[i]; i++) {
        if (!strcasecmp(name, keys[i])) {
            if (*seen & 1U << i)
                mproof_field_fault(fields, name, "is given twice");
            *seen |= 1U << i;
            return;
        }
        mproof_suggestion_offer(&suggestion, keys[i]);
    }
    if (suggestion.best)
        mproof_field_fault(fields, name, "is not a known field; did you mean \"%s\"?",
                           suggestion.best);
    mproof_field_fault(fields, name, "is not a known field");
}

struct mproof_fields mproof_fields_check(struct mproof_fields fields, const char *const *keys)
{
    if (!json_is_object(fields.object))
        mproof_field_fault(&fields, NULL, "must be an object, in { }");
    uint32_t seen = 0;
    const char *name;
    json_t *value;
    json_object_foreach(fields.object, name, value) if (!*fields.fault)
        check_key(&fields, name, keys, &seen);
    return fields;
}

double mproof_field_number(struct mproof_fields *fields, const char *key, double least, double most,
                           double fallback)
{
    json_t *value = mproof_field(fields, key);
    double number = json_number_value(value);
    if (!value && !isnan(fallback))
        return fallback;
    if (!value)
        mproof_field_fault(fields, key, "is missing");
    else if (!json_is_number(value))
        mproof_field_fault(fields, key, "must be a number, without quotes or a unit");
    else if (number < least || number > most)
        mproof_field_fault(fields, key, "is %g, but must be from %g to %g", number, least, most);
    return *fields->fault ? least : number;
}

uint32_t mproof_field_count(struct mproof_fields *fields, const char *key, uint32_t least,
                            uint32_t most)
{
    double number = mproof_field_number(fields, key, least, most, 0);
    if (number != floor(number))
        mproof_field_fault(fields, key, "must be a whole number");
    return (uint32_t)number;
}

bool mproof_field_flag(struct mproof_fields *fields, const char *key)
{
    json_t *value = mproof_field(fields, key);
    if (value && !json_is_boolean(value))
        mproof_field_fault(fields, key, "must be true or false, without quotes");
    return json_is_true(value);
}

bool mproof_field_text(struct mproof_fields *fields, const char *key, char *out, size_t size)
{
    json_t *value = mproof_field(fields, key);
    if (value && !json_is_string(value))
        mproof_field_fault(fields, key, "must be text, in quotes");
    const char *text = json_is_string(value) ? json_string_value(value) : "";
    while (isspace((unsigned char)*text))
        text++;
    size_t length = strlen(text);
    while (length && isspace((unsigned char)text[length - 1]))
        length--;
    if (length >= size)
        mproof_field_fault(fields, key, "is longer than %zu bytes", size - 1);
    snprintf(out, size, "%.*s", (int)length, text);
    return length > 0;
}

size_t mproof_field_length(struct mproof_fields *fields, const char *key, size_t most)
{
    json_t *value = mproof_field(fields, key);
    if (value && !json_is_array(value))
        mproof_field_fault(fields, key, "must be a list, in [ ]");
    if (json_array_size(value) > most)
        mproof_field_fault(fields, key, "has more than %zu entries", most);
    return *fields->fault ? 0 : json_array_size(value);
}

struct mproof_fields mproof_field_item(struct mproof_fields *fields, const char *key, size_t index,
                                       const char *const *keys)
{
    json_t *list = key ? mproof_field(fields, key) : fields->object;
    struct mproof_fields item = {.object = json_array_get(list, index), .fault = fields->fault};
    snprintf(item.path, sizeof(item.path), "%.48s%s%s[%zu]", fields->path, dot(fields, key),
             key ? key : "", index);
    return mproof_fields_check(item, keys);
}
