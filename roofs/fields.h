/*
 * Typed access to the fields of a JSON object that a person wrote. Keys match in any case, and null
 * counts as absent. The first fault is kept, with its field's path; after it, results are harmless.
 */
#ifndef MPROOF_ROOFS_FIELDS_H
#define MPROOF_ROOFS_FIELDS_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

struct mproof_fields {
    json_t *object;
    char path[96]; /* such as "roofs[2]"; empty at the top */
    char **fault;  /* points to NULL while all is well; the caller frees the text */
};

/* Checks that it is an object with none but these keys, which end with NULL. */
struct mproof_fields mproof_fields_check(struct mproof_fields fields, const char *const *keys);

/* A NULL key means the object itself. */
void mproof_field_fault(struct mproof_fields *fields, const char *key, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* NULL if absent. */
json_t *mproof_field(const struct mproof_fields *fields, const char *key);

/* A `fallback` of NaN makes the field required. */
double mproof_field_number(struct mproof_fields *fields, const char *key, double least, double most,
                           double fallback);

/* These give 0 or false if the field is absent. Text loses the space around it. */
uint32_t mproof_field_count(struct mproof_fields *fields, const char *key, uint32_t least,
                            uint32_t most);
bool mproof_field_flag(struct mproof_fields *fields, const char *key);
bool mproof_field_text(struct mproof_fields *fields, const char *key, char *out, size_t size);
size_t mproof_field_length(struct mproof_fields *fields, const char *key, size_t most);

/* A checked object from a list; with a NULL key, `fields` is itself the list. */
struct mproof_fields mproof_field_item(struct mproof_fields *fields, const char *key, size_t index,
                                       const char *const *keys);

#endif
