/* Other JSON that holds roofs: the Empirical Roofline Toolkit's, and mproof's own analysis. */
#include "roofs/file_formats.h"

#include <math.h>
#include <string.h>

/* ERT moves what both of its measurements agree on up to the metadata of the whole. */
static json_t *ert_fact(json_t *empirical, const char *key)
{
    json_t *of_peak = json_object_get(json_object_get(empirical, "gflops"), "metadata");
    return json_object_get(of_peak, key)
               ?: json_object_get(json_object_get(empirical, "metadata"), key);
}

/* The team that reached the peak; NULL if the file does not say, as for a GPU. */
static json_t *ert_threads(json_t *empirical)
{
    json_t *counts[] = {ert_fact(empirical, "MPI_PROCS"), ert_fact(empirical, "OPENMP_THREADS")};
    if (ert_fact(empirical, "GPU_THREADS") || (!counts[0] && !counts[1]))
        return NULL;
    double threads = 1;
    for (int i = 0; i < 2; i++) {
        if (counts[i] && !json_is_number(counts[i]))
            return json_incref(counts[i]); /* so that it is refused */
        threads *= fmax(json_number_value(counts[i]), 1);
    }
    return json_real(threads);
}

/* Rows are [name, rate]. With several precisions a level comes once for each; the best counts. */
static void add_ert_rows(json_t *roofs, json_t *measurement, const char *rate_key)
{
    size_t index;
    json_t *row;
    json_array_foreach(json_object_get(measurement, "data"), index, row)
    {
        const char *name = json_string_value(json_array_get(row, 0)) ?: "";
        json_t *rate = json_array_get(row, 1);
        if (strcasestr(name, "FP16"))
            continue;
        if (!strcasecmp(name, "GFLOPs")) /* from before it measured anything but doubles */
            name = "FP64 GFLOPs";
        json_t *earlier = json_object_get(json_object_get(roofs, name), rate_key);
        if (json_number_value(rate) >= json_number_value(earlier))
            json_object_set_new(roofs, name, json_pack("{sssO?}", "name", name, rate_key, rate));
    }
}

static json_t *values_of(json_t *object)
{
    json_t *list = json_array(), *value;
    const char *key;
    json_object_foreach(object, key, value) json_array_append(list, value);
    json_decref(object);
    return list;
}

/* `cores` is what a user may have added to the file. */
static json_t *from_ert(json_t *empirical, json_t *cores)
{
    json_t *roofs = json_object();
    add_ert_rows(roofs, json_object_get(empirical, "gbytes"), "gbytes_per_s");
    add_ert_rows(roofs, json_object_get(empirical, "gflops"), "gflops");
    json_t *section = json_pack("{sosO?so?sb}", "roofs", values_of(roofs), "cores", cores,
                                "threads", ert_threads(empirical), "replace", true);
    if (!json_array_size(json_object_get(section, "roofs")))
        json_object_del(section, "roofs"); /* so that it is refused */
    return section;
}

/* Rows of the table "roofs" name their node type, and make a section for each. */
static json_t *from_rows(json_t *rows)
{
    json_t *sections = json_object(), *row;
    size_t index;
    json_array_foreach(rows, index, row)
    {
        const char *type = json_string_value(json_object_get(row, "type")) ?: "";
        if (!json_object_get(sections, type))
            json_object_set_new(sections, type, json_pack("{sss[]}", "type", type, "roofs"));
        json_array_append(json_object_get(json_object_get(sections, type), "roofs"), row);
    }
    return values_of(sections);
}

json_t *mproof_roofs_from_json(json_t *root)
{
    json_t *first = json_array_get(root, 0);
    if (json_object_get(root, "empirical"))
        return from_ert(json_object_get(root, "empirical"), json_object_get(root, "cores"));
    if (json_object_get(root, "schema") && json_object_get(root, "job"))
        return from_rows(json_object_get(root, "roofs"));
    if (json_object_get(first, "name") && !json_object_get(first, "roofs"))
        return from_rows(root);
    /* The job, a node type or a node, with all its other figures. */
    if (json_object_get(root, "flops_source") && json_object_get(root, "roofs"))
        return json_pack("{sOsO?}", "roofs", json_object_get(root, "roofs"), "cores",
                         json_object_get(root, "cores"));
    return json_incref(root);
}
