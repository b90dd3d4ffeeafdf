/* A validation as it passes from the helper to the cache and the agent. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/text.h"
#include "counters/validation.h"

#define EVENT_FORMAT "{s:s, s:s, s:b, s:b, s:I, s:I, s:I, s:I, s:I, s:I}"
#define VALIDATION_FORMAT "{s:s, s:o, s:b, s:b, s:s, s:s, s:o, s:o, s:b, s:[I, I], s:o}"

static json_t *list_to_json(const struct mproof_event_list *list)
{
    json_t *events = json_array();
    for (const struct mproof_event *event = list->events; event < list->events + list->count;
         event++)
        json_array_append_new(
            events,
            json_pack(EVENT_FORMAT, "name", event->name, "box", event->box, "has_encoding",
                      event->has_encoding, "per_128_bits", event->per_128_bits, "type",
                      (json_int_t)event->type, "config", (json_int_t)event->config, "config1",
                      (json_int_t)event->config1, "weight", (json_int_t)event->weight, "adds",
                      (json_int_t)event->adds, "subtracts", (json_int_t)event->subtracts));
    return events;
}

json_t *mproof_report_text(const char *bytes)
{
    char *printable = mproof_text_printable(bytes);
    json_t *text = json_string(printable);
    free(printable);
    return text;
}

/* Rows of `bytes` each. */
static json_t *texts_to_json(const char *rows, size_t count, size_t bytes)
{
    json_t *texts = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(texts, mproof_report_text(rows + i * bytes));
    return texts;
}

json_t *mproof_validation_to_json(const struct mproof_validation *validation)
{
    const struct mproof_counter_plan *ranks = &validation->ranks;
    const struct mproof_memory_plan *memory = &validation->memory;
    return json_pack(VALIDATION_FORMAT, "papi_library", ranks->papi_library, "events",
                     list_to_json(&ranks->list), "multiplexed", ranks->multiplexed,
                     "encodings_checked", ranks->encodings_checked, "why_no_flops",
                     ranks->why_no_flops, "core_misses", ranks->core_misses, "notes",
                     texts_to_json(ranks->notes[0], MPROOF_PLAN_NOTES, sizeof(*ranks->notes)),
                     "memory_events", list_to_json(&memory->list), "undivided", memory->undivided,
                     "live_channels", (json_int_t)memory->live_channels[0],
                     (json_int_t)memory->live_channels[1], "extra_names",
                     texts_to_json(validation->extra_names[0], MPROOF_EXTRA_COUNT,
                                   sizeof(*validation->extra_names)));
}

static bool event_from_json(json_t *json, struct mproof_event *event)
{
    const char *name, *box;
    int has_encoding, per_128_bits;
    json_int_t type, config, config1, weight, adds, subtracts;
    if (json_unpack(json, EVENT_FORMAT, "name", &name, "box", &box, "has_encoding", &has_encoding,
                    "per_128_bits", &per_128_bits, "type", &type, "config", &config, "config1",
                    &config1, "weight", &weight, "adds", &adds, "subtracts", &subtracts) != 0)
        return false;
    *event = (struct mproof_event){.has_encoding = has_encoding,
                                   .per_128_bits = per_128_bits,
                                   .type = (uint32_t)type,
                                   .config = (uint64_t)config,
                                   .config1 = (uint64_t)config1,
                                   .weight = weight,
                                   .adds = (mproof_metric_set)adds,
                                   .subtracts = (mproof_metric_set)subtracts};
    snprintf(event->name, sizeof(event->name), "%s", name);
    snprintf(event->box, sizeof(event->box), "%s", box);
    return (event->adds | event->subtracts) < MPROOF_METRIC_BIT(MPROOF_METRIC_COUNT);
}

static bool list_from_json(const json_t *events, struct mproof_event_list *list)
{
    bool whole = json_is_array(events) && json_array_size(events) <= MPROOF_LIST_EVENTS;
    for (; whole && list->count < json_array_size(events); list->count++)
        whole = event_from_json(json_array_get(events, list->count), &list->events[list->count]);
    return whole;
}

static bool texts_from_json(const json_t *texts, char *rows, size_t count, size_t bytes)
{
    for (size_t i = 0; i < count; i++) {
        const char *text = json_string_value(json_array_get(texts, i));
        if (!text)
            return false;
        snprintf(rows + i * bytes, bytes, "%s", text);
    }
    return true;
}

bool mproof_validation_from_json(json_t *json, struct mproof_validation *out)
{
    const char *library, *why_no_flops, *core_misses;
    json_t *events, *notes, *memory_events, *extra_names;
    int multiplexed, encodings_checked, undivided;
    json_int_t live[MPROOF_MEMORY_KINDS];
    struct mproof_counter_plan *ranks = &out->ranks;
    memset(out, 0, sizeof(*out));
    if (json_unpack(json, VALIDATION_FORMAT, "papi_library", &library, "events", &events,
                    "multiplexed", &multiplexed, "encodings_checked", &encodings_checked,
                    "why_no_flops", &why_no_flops, "core_misses", &core_misses, "notes", &notes,
                    "memory_events", &memory_events, "undivided", &undivided, "live_channels",
                    &live[0], &live[1], "extra_names", &extra_names) != 0 ||
        !list_from_json(events, &ranks->list) ||
        !list_from_json(memory_events, &out->memory.list) ||
        !texts_from_json(notes, ranks->notes[0], MPROOF_PLAN_NOTES, sizeof(*ranks->notes)) ||
        !texts_from_json(extra_names, out->extra_names[0], MPROOF_EXTRA_COUNT,
                         sizeof(*out->extra_names))) {
        memset(out, 0, sizeof(*out));
        return false;
    }
    snprintf(ranks->papi_library, sizeof(ranks->papi_library), "%s", library);
    snprintf(ranks->why_no_flops, sizeof(ranks->why_no_flops), "%s", why_no_flops);
    snprintf(ranks->core_misses, sizeof(ranks->core_misses), "%s", core_misses);
    ranks->multiplexed = multiplexed;
    ranks->encodings_checked = encodings_checked;
    out->memory.undivided = undivided;
    for (int kind = 0; kind < MPROOF_MEMORY_KINDS; kind++)
        out->memory.live_channels[kind] = (uint32_t)live[kind];
    return true;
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
