/* Roofs as the JSON of a roofs file. */
#include "roofs/file.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/text.h"

const char *mproof_roof_rate_key(const struct mproof_roof *roof)
{
    return roof->kind == MPROOF_ROOF_COMPUTE ? "gflops" : "gbytes_per_s";
}

json_t *mproof_json_text(const char *bytes)
{
    char *printable = mproof_text_printable(bytes);
    json_t *text = json_string(printable);
    free(printable);
    return text;
}

static void set_measurement(json_t *object, const struct mproof_roof *roof)
{
    json_object_set_new(object, mproof_roof_rate_key(roof), json_real(roof->rate));
    if (roof->origin != MPROOF_ROOF_CUSTOM)
        json_object_set_new(object, "spread", json_real(round(roof->spread * 1e3) / 1e3));
    if (roof->origin == MPROOF_ROOF_DISTURBED)
        json_object_set_new(object, "disturbed", json_true());
}

static json_t *curve_to_json(const struct mproof_roofs *roofs, const char *name)
{
    json_t *curve = json_array();
    for (const struct mproof_roof *row = roofs->rows; row < roofs->rows + roofs->count; row++) {
        if (strcasecmp(row->name, name) != 0)
            continue;
        json_t *point = json_pack("{sI}", "cores", (json_int_t)row->cores);
        set_measurement(point, row);
        size_t place = json_array_size(curve);
        while (place && json_integer_value(json_object_get(json_array_get(curve, place - 1),
                                                           "cores")) > row->cores)
            place--;
        json_array_insert_new(curve, place, point);
    }
    return curve;
}

static json_t *roof_to_json(const struct mproof_roofs *roofs, const struct mproof_roof *roof)
{
    json_t *object = json_pack("{so}", "name", mproof_json_text(roof->name));
    set_measurement(object, roof);
    if (roof->precision_bits)
        json_object_update_new(
            object, json_pack("{sIsIsb}", "precision_bits", (json_int_t)roof->precision_bits,
                              "vector_bits", (json_int_t)roof->vector_bits, "fma", roof->fused));
    if (roof->vector_bits == MPROOF_UNSTATED_WIDTH)
        json_object_del(object, "vector_bits");
    if (roof->showing)
        json_object_set_new(object, "show", json_boolean(roof->showing == MPROOF_SHOWN_ALWAYS));
    json_t *curve = curve_to_json(roofs, roof->name);
    /* Even a curve of one point tells a rate that was measured from one that was scaled. */
    uint32_t first_cores = mproof_roofs_find(roofs, roof->name)->cores;
    if (json_array_size(curve) > 1 || (first_cores && first_cores != roof->cores))
        json_object_set(object, "curve", curve);
    json_decref(curve);
    return object;
}

/* NULL if none is known. */
static json_t *caches_to_json(const struct mproof_cache caches[MPROOF_SIZED_CACHES])
{
    json_t *list = json_array();
    for (int level = 0; level < MPROOF_SIZED_CACHES; level++)
        if (caches[level].bytes > 0)
            json_array_append_new(
                list, json_pack("{sssIso*}", "name", mproof_level_names[level], "bytes",
                                (json_int_t)caches[level].bytes, "cores",
                                caches[level].cores ? json_integer(caches[level].cores) : NULL));
    if (json_array_size(list))
        return list;
    json_decref(list);
    return NULL;
}

json_t *mproof_roofs_to_json(const struct mproof_roofs *roofs, uint32_t cores)
{
    struct mproof_roofs points = mproof_roofs_at(roofs, cores);
    json_t *list = json_array();
    for (size_t i = 0; i < points.count; i++)
        json_array_append_new(list, roof_to_json(roofs, &points.rows[i]));
    mproof_roofs_free(&points);
    return json_pack("{sosIsoso*}", "type", mproof_json_text(roofs->type), "cores",
                     (json_int_t)cores, "roofs", list, "caches", caches_to_json(roofs->caches));
}
