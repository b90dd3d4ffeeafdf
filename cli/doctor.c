/* mproof doctor: what can be counted on this node, how well, and how to get more. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/command.h"
#include "cli/engine_check.h"
#include "common/memory.h"
#include "common/text.h"
#include "counters/validation.h"
#include "roofs/node_type.h"

enum {
    LABEL_WIDTH = 10,
    LINE_WIDTH = 100,
};

/* In order of trust. */
static const struct {
    enum mproof_source source;
    const char *quantity, *title;
} SOURCES[] = {
    {MPROOF_SOURCE_PAPI, "flops", "FLOPs from hardware counters"},
    {MPROOF_SOURCE_SOFTWARE, "flops", "FLOPs and L1 bytes from the software engine"},
    {MPROOF_SOURCE_UNCORE, "dram", "DRAM bytes from the memory controllers"},
    {MPROOF_SOURCE_CORE, "dram", "DRAM bytes from per-core events"},
    {MPROOF_SOURCE_MODEL, "dram", "DRAM bytes from the engine's cache model"},
};
enum {
    SOURCE_COUNT = sizeof(SOURCES) / sizeof(*SOURCES)
};

/* NULL if there is none. */
static const char *text_of(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

/* Puts the sources in order, and names the first that works for each quantity. */
static void rank_sources(json_t *report)
{
    json_t *ranked = json_array(), *best = json_pack("{s:n, s:n}", "flops", "dram"), *source;
    size_t index;
    for (int i = 0; i < SOURCE_COUNT; i++)
        json_array_foreach(json_object_get(report, "sources"), index, source)
        {
            if (strcmp(text_of(source, "name"), mproof_source_names[SOURCES[i].source]) != 0)
                continue;
            json_array_append(ranked, source);
            if (json_is_true(json_object_get(source, "works")) &&
                !text_of(best, SOURCES[i].quantity))
                json_object_set(best, SOURCES[i].quantity, json_object_get(source, "name"));
        }
    json_object_set_new(report, "sources", ranked);
    json_object_set_new(report, "default", best);
}

/* Prints nothing for NULL. */
static void print_field(const char *label, const char *text)
{
    if (!text)
        return;
    char *printable = mproof_text_printable(text);
    printf("%-*s", LABEL_WIDTH, label);
    mproof_text_wrap(stdout, printable, LABEL_WIDTH, LINE_WIDTH);
    free(printable);
}

static void print_owned_field(const char *label, char *text)
{
    print_field(label, text);
    free(text);
}

static void print_list(const char *label, const json_t *list)
{
    for (size_t i = 0; i < json_array_size(list); i++)
        if (json_string_length(json_array_get(list, i)))
            print_field(i ? "" : label, json_string_value(json_array_get(list, i)));
}

static void print_checks(const json_t *checks)
{
    if (json_array_size(checks))
        printf("  %-22s %-14s %14s %14s %9s\n", "known kernel", "", "expected", "counted", "error");
    for (size_t i = 0; i < json_array_size(checks); i++) {
        const json_t *row = json_array_get(checks, i);
        double expected = json_number_value(json_object_get(row, "expected"));
        double counted = json_number_value(json_object_get(row, "counted"));
        printf("  %-22s %-14s %14.0f %14.0f", text_of(row, "kernel"), text_of(row, "metric"),
               expected, counted);
        if (expected > 0)
            printf(" %+8.2f%%", 100 * (counted / expected - 1));
        putchar('\n');
    }
}

static void print_source(const json_t *source, const char *title)
{
    printf("\n%s (%s): %s\n", title, text_of(source, "name"),
           json_is_true(json_object_get(source, "works")) ? "works" : "does not work");
    print_field("  why", text_of(source, "reason"));
    print_field("  to fix", text_of(source, "remedy"));
    print_list("  events", json_object_get(source, "events"));
    print_checks(json_object_get(source, "checks"));
}

static const char *or_else(const char *text, const char *otherwise)
{
    return text ? text : otherwise;
}

static void print_report(const json_t *report)
{
    const json_t *cpu = json_object_get(report, "cpu"), *papi = json_object_get(report, "papi");
    const json_t *best = json_object_get(report, "default");
    print_owned_field("CPU", mproof_format("%s (%s)", or_else(text_of(cpu, "name"), "unknown"),
                                           or_else(text_of(cpu, "identity"), "unknown")));
    print_field("Recipe", or_else(text_of(cpu, "recipe"), "none"));
    print_field("MPI", or_else(text_of(report, "mpi"), "a one-rank job did not run here"));
    print_owned_field("PAPI",
                      mproof_format("%s, %s", text_of(papi, "version"), text_of(papi, "library")));
    if (text_of(papi, "trouble"))
        print_owned_field("", mproof_format("It cannot count on this CPU (%s), so mproof opens "
                                            "whatever events there are by their encodings.",
                                            text_of(papi, "trouble")));
    print_owned_field("Default", mproof_format("FLOPs: %s; DRAM bytes: %s%s",
                                               or_else(text_of(best, "flops"), "unknown"),
                                               or_else(text_of(best, "dram"), "unknown"),
                                               json_is_true(json_object_get(report, "multiplexed"))
                                                   ? "; the cores' events are multiplexed"
                                                   : ""));
    print_list("Warnings", json_object_get(report, "warnings"));
    for (int i = 0; i < SOURCE_COUNT; i++)
        print_source(json_array_get(json_object_get(report, "sources"), i), SOURCES[i].title);
}

/* Replaces the plan, which is the agent's business, by what a user wants to know of it. */
static void summarize_plan(json_t *report)
{
    static struct mproof_validation validation;
    mproof_validation_from_json(json_object_get(report, "plan"), &validation);
    json_t *warnings = json_array();
    for (int i = 0; i < MPROOF_PLAN_NOTES && *validation.ranks.notes[i]; i++)
        json_array_append_new(warnings, json_string(validation.ranks.notes[i]));
    json_object_set_new(report, "warnings", warnings);
    json_object_set_new(report, "multiplexed", json_boolean(validation.ranks.multiplexed));
    json_object_del(report, "plan");
    json_object_del(report, "check_failed");
    json_object_del(report, "recipe_error");
}

static mproof_status run(const struct mproof_arguments *arguments)
{
    hwloc_topology_t topology;
    mproof_status status = mproof_topology_load(&topology);
    if (status != MPROOF_OK)
        return status;
    struct mproof_node_type type = mproof_node_type_of(topology);
    hwloc_topology_destroy(topology);

    json_t *report = mproof_validation_make(type.name);
    if (!report)
        return mproof_fail(MPROOF_ERR_SYSTEM,
                           "mproof-validate, which checks the hardware counters, "
                           "is missing, crashed or hung");
    if (text_of(report, "recipe_error")) {
        status = mproof_fail(MPROOF_ERR_INPUT, "%s", text_of(report, "recipe_error"));
    } else {
        json_object_set_new(json_object_get(report, "cpu"), "name", json_string(type.cpu));
        json_object_set_new(json_object_get(report, "cpu"), "type", json_string(type.name));
        summarize_plan(report);
        mproof_engine_check(report);
        rank_sources(report);
        if (mproof_argument(arguments, "json")) {
            json_dumpf(report, stdout, JSON_INDENT(2));
            putchar('\n');
        } else {
            print_report(report);
        }
    }
    json_decref(report);
    return status;
}

const struct mproof_command mproof_doctor_command = {
    .name = "doctor",
    .operands = "",
    .summary = "say what can be counted on this node, and how to get more",
    .description =
        "Tries every source of FLOPs and bytes. For one that works it runs kernels whose answers "
        "are known, and prints expected against counted. For one that does not it says why, and "
        "what change would enable it.\n"
        "Run it on a compute node. Later jobs on this node type use the hardware events that "
        "passed here.",
    .example = "mproof doctor\n"
               "srun -N 1 -n 1 mproof doctor --json",
    .options =
        (const struct mproof_option[]){
            {"json", .help = "Print the findings as JSON."},
            {0},
        },
    .run = run,
};
