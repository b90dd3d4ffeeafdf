/* Asks PAPI about event names and presets. No other program of mproof loads it. */
#include "counters/validate/names.h"

#include <dlfcn.h>
#include <linux/perf_event.h>
#include <math.h>
#include <papi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/memory.h"
#include "counters/boxes.h"

enum {
    START_SECONDS = 10,
    /* These two and the struct are libpfm4's, whose headers are not always installed with PAPI. */
    PFM_USER_MODE = 0x8,
    PFM_FOR_PERF_EVENT = 2,
};

struct pfm_request {
    struct perf_event_attr *attributes;
    char **full_name;
    size_t size;
    int index, cpu, flags, padding;
};

/* Of the libpfm4 that PAPI has started. NULL without PAPI. */
static int (*pfm_encode)(const char *name, int modes, int system, struct pfm_request *request);

struct mproof_papi_facts mproof_names_start(bool has_crashed)
{
    struct mproof_papi_facts facts = {.trouble = "it crashed or hung"};
    Dl_info place;
    if (dladdr(dlsym(RTLD_NEXT, "PAPI_library_init"), &place))
        snprintf(facts.library, sizeof(facts.library), "%s", place.dli_fname);
    snprintf(facts.version, sizeof(facts.version), "%d.%d", PAPI_VERSION_MAJOR(PAPI_VERSION),
             PAPI_VERSION_MINOR(PAPI_VERSION));
    if (has_crashed)
        return facts;

    /* PAPI starts all its components, and those of devices may wait for a driver. */
    alarm(START_SECONDS);
    int version = PAPI_library_init(PAPI_VER_CURRENT);
    alarm(0);
    const PAPI_component_info_t *cores =
        version == PAPI_VER_CURRENT
            ? PAPI_get_component_info(PAPI_get_component_index("perf_event"))
            : NULL;
    if (cores && !cores->disabled)
        pfm_encode = dlsym(RTLD_DEFAULT, "pfm_get_os_event_encoding");
    snprintf(facts.trouble, sizeof(facts.trouble), "%.200s",
             !cores            ? "it did not start"
             : cores->disabled ? cores->disabled_reason
             : pfm_encode      ? ""
                               : "it hides its libpfm4");
    return facts;
}

/*
 * Gives an event the encoding that PAPI would open for its name. A memory controller's event is
 * asked for by the name that it has on the first box.
 */
static bool encode(struct mproof_event *event)
{
    struct perf_event_attr attributes = {.size = sizeof(attributes)};
    struct pfm_request request = {.attributes = &attributes, .size = sizeof(request)};
    char *name = mproof_box_numbered(event->name, "0");
    const char *component_end = strstr(name, ":::");
    bool known = pfm_encode && pfm_encode(component_end ? component_end + 3 : name, PFM_USER_MODE,
                                          PFM_FOR_PERF_EVENT, &request) == 0;
    free(name);
    if (!known)
        return false;
    event->has_encoding = true;
    event->type = attributes.type;
    event->config = attributes.config;
    event->config1 = attributes.config1;
    event->counts_kernel = !attributes.exclude_kernel;
    event->skips_user = attributes.exclude_user;
    return true;
}

void mproof_names_resolve(struct mproof_event_list *list, const char *pmu)
{
    for (struct mproof_event *event = list->events; event < list->events + list->count; event++) {
        if (!*event->name)
            continue;
        bool as_it_is = !*pmu || (!*event->box && strstr(event->name, "::"));
        struct mproof_event bare = *event;
        if ((!as_it_is &&
             snprintf(event->name, sizeof(event->name), "%s%s%s", pmu,
                      *event->box ? "_" : "::", bare.name) >= (int)sizeof(bare.name)) ||
            !encode(event))
            *event->name = '\0';
    }
}

static double apply(char operator, double left, double right)
{
    switch (operator) {
    case '+':
        return left + right;
    case '-':
        return left - right;
    case '*':
        return left * right;
    default:
        return operator== '/' ? left / right : NAN;
    }
}

/* PAPI writes a formula as N0|N1|2|*|+|. NaN if this is not one. */
static double evaluate_postfix(const char *formula, const double terms[PAPI_MAX_INFO_TERMS])
{
    double stack[PAPI_2MAX_STR_LEN];
    int depth = 0;
    for (const char *token = formula; *token; token += strspn(token, "|")) {
        size_t length = strcspn(token, "|");
        unsigned long term = strtoul(token + 1, NULL, 10);
        if (*token == 'N' && term < PAPI_MAX_INFO_TERMS) {
            stack[depth++] = terms[term];
        } else if (*token >= '0' && *token <= '9') {
            stack[depth++] = strtod(token, NULL);
        } else if (depth >= 2) {
            depth--;
            stack[depth - 1] = apply(*token, stack[depth - 1], stack[depth]);
        } else {
            return NAN;
        }
        token += length;
    }
    return depth == 1 ? stack[0] : NAN;
}

static double evaluate(const PAPI_event_info_t *preset, const double terms[PAPI_MAX_INFO_TERMS])
{
    if (!strcmp(preset->derived, "DERIVED_POSTFIX") || !strcmp(preset->derived, "DERIVED_INFIX"))
        return evaluate_postfix(preset->postfix, terms);
    double others = 0;
    for (unsigned i = 1; i < preset->count; i++)
        others += terms[i];
    if (!strcmp(preset->derived, "DERIVED_SUB"))
        return terms[0] - others;
    return preset->count == 1 || !strcmp(preset->derived, "DERIVED_ADD") ? terms[0] + others : NAN;
}

static const char *append(struct mproof_event_list *list, const char *name, double weight,
                          enum mproof_metric metric)
{
    if (list->count == MPROOF_LIST_EVENTS || strlen(name) >= sizeof(list->events->name))
        return "it has too many terms, or too long a name";
    struct mproof_event *event = &list->events[list->count++];
    *event = (struct mproof_event){.weight = (int64_t)weight, .adds = MPROOF_METRIC_BIT(metric)};
    snprintf(event->name, sizeof(event->name), "%s", name);
    return encode(event) ? NULL : "libpfm4 cannot encode it";
}

/* Only a sum of counts with whole weights adds up over phases and ranks, as a metric must. */
static const char *append_preset(struct mproof_event_list *list, const PAPI_event_info_t *preset,
                                 enum mproof_metric metric)
{
    static const char NOT_A_SUM[] = "it is a rate or a ratio, not a sum of counts";
    double probe[PAPI_MAX_INFO_TERMS] = {0}, expected = 0;
    for (unsigned i = 0; i < preset->count; i++) {
        double unit[PAPI_MAX_INFO_TERMS] = {0};
        unit[i] = 1;
        double weight = evaluate(preset, unit);
        if (!isfinite(weight) || weight != trunc(weight))
            return NOT_A_SUM;
        probe[i] = 7 + 10 * i;
        expected += weight * probe[i];
        const char *problem = append(list, preset->name[i], weight, metric);
        if (problem)
            return problem;
    }
    return evaluate(preset, probe) == expected ? NULL : NOT_A_SUM;
}

const char *mproof_names_expand(const char *name, enum mproof_metric metric,
                                struct mproof_event_list *list)
{
    /* PAPI takes every name in any case, but for this prefix. */
    char *spelt = strncasecmp(name, "PAPI_", 5) ? mproof_format("%s", name)
                                                : mproof_format("PAPI_%s", name + 5);
    int code, found = PAPI_event_name_to_code(spelt, &code);
    free(spelt);
    PAPI_event_info_t info;
    if (found != PAPI_OK ||
        (IS_PRESET(code) && (PAPI_get_event_info(code, &info) != PAPI_OK || !info.count)))
        return "PAPI has no such event on this CPU (see papi_avail and papi_native_avail)";
    if (PAPI_get_event_component(code) != PAPI_get_component_index("perf_event"))
        return "it is not an event of a core";

    struct mproof_event_list grown = *list;
    const char *problem =
        IS_PRESET(code) ? append_preset(&grown, &info, metric) : append(&grown, name, 1, metric);
    if (!problem)
        *list = grown;
    return problem;
}
