/* A validation as it passes from the helper to the cache and the agent. */
#include <stdio.h>
#include <string.h>

#include "counters/validation.h"

/* A JSON object or array. The same functions fill it from a validation and read it into one. */
struct container {
    json_t *json;
    bool *is_whole; /* NULL while writing. Reading clears it where something is missing */
    size_t next;    /* in an array, whose keys are NULL */
};

/* Writing adds `value` and returns it. Reading returns what is stored, which must be of its type.
 */
static json_t *transfer(struct container *in, const char *key, json_t *value)
{
    if (!in->is_whole) {
        if (key)
            json_object_set_new(in->json, key, value);
        else
            json_array_append_new(in->json, value);
        return value;
    }
    json_t *stored = key ? json_object_get(in->json, key) : json_array_get(in->json, in->next++);
    *in->is_whole &= json_is_boolean(value) ? json_is_boolean(stored)
                                            : stored && json_typeof(stored) == json_typeof(value);
    json_decref(value);
    return stored;
}

#define FLAG(in, key, field) ((field) = json_is_true(transfer(in, key, json_boolean(field))))
#define NUMBER(in, key, field) \
    ((field) = json_integer_value(transfer(in, key, json_integer(field))))
#define TEXT(in, key, field)             \
    snprintf(field, sizeof(field), "%s", \
             json_string_value(transfer(in, key, mproof_json_text(field))) ?: "")

static struct container nested(struct container *in, const char *key, json_t *empty)
{
    return (struct container){transfer(in, key, empty), in->is_whole, 0};
}

static void transfer_list(struct container *in, const char *key, struct mproof_event_list *list)
{
    struct container events = nested(in, key, json_array());
    if (in->is_whole) {
        *in->is_whole &= json_array_size(events.json) <= MPROOF_LIST_EVENTS;
        list->count = *in->is_whole ? json_array_size(events.json) : 0;
    }
    for (struct mproof_event *event = list->events; event < list->events + list->count; event++) {
        struct container row = nested(&events, NULL, json_object());
        TEXT(&row, "name", event->name);
        TEXT(&row, "box", event->box);
        FLAG(&row, "has_encoding", event->has_encoding);
        FLAG(&row, "per_128_bits", event->per_128_bits);
        FLAG(&row, "counts_kernel", event->counts_kernel);
        FLAG(&row, "skips_user", event->skips_user);
        NUMBER(&row, "type", event->type);
        NUMBER(&row, "config", event->config);
        NUMBER(&row, "config1", event->config1);
        NUMBER(&row, "weight", event->weight);
        NUMBER(&row, "adds", event->adds);
        NUMBER(&row, "subtracts", event->subtracts);
        if (in->is_whole)
            *in->is_whole &= !((event->adds | event->subtracts) >> MPROOF_METRIC_COUNT);
    }
}

static json_t *transfer_validation(struct container *in, struct mproof_validation *validation)
{
    struct mproof_counter_plan *ranks = &validation->ranks;
    transfer_list(in, "events", &ranks->list);
    FLAG(in, "multiplexed", ranks->multiplexed);
    TEXT(in, "why_no_flops", ranks->why_no_flops);
    TEXT(in, "core_misses", ranks->core_misses);
    struct container notes = nested(in, "notes", json_array());
    for (int i = 0; i < MPROOF_PLAN_NOTES; i++)
        TEXT(&notes, NULL, ranks->notes[i]);
    transfer_list(in, "memory_events", &validation->memory.list);
    FLAG(in, "undivided", validation->memory.undivided);
    struct container channels = nested(in, "live_channels", json_array());
    for (int kind = 0; kind < MPROOF_MEMORY_KINDS; kind++)
        NUMBER(&channels, NULL, validation->memory.live_channels[kind]);
    struct container names = nested(in, "extra_names", json_array());
    for (int i = 0; i < MPROOF_EXTRA_COUNT; i++)
        TEXT(&names, NULL, validation->extra_names[i]);
    return in->json;
}

json_t *mproof_validation_to_json(struct mproof_validation *validation)
{
    return transfer_validation(&(struct container){.json = json_object()}, validation);
}

bool mproof_validation_from_json(json_t *json, struct mproof_validation *out)
{
    bool is_whole = true;
    transfer_validation(&(struct container){json, &is_whole, 0}, memset(out, 0, sizeof(*out)));
    if (!is_whole)
        memset(out, 0, sizeof(*out));
    return is_whole;
}

json_t *mproof_source_row(enum mproof_source source, struct mproof_obstacle obstacle,
                          json_t *events, json_t *checks)
{
    return json_pack("{s:s, s:b, s:s?, s:s?, s:o, s:o}", "name", mproof_source_names[source],
                     "works", !obstacle.reason, "reason", obstacle.reason, "remedy",
                     obstacle.remedy, "events", events, "checks", checks);
}

json_t *mproof_check_row(const char *kernel, const char *metric, double expected, double counted)
{
    return json_pack("{s:s, s:s, s:f, s:f}", "kernel", kernel, "metric", metric, "expected",
                     expected, "counted", counted);
}
