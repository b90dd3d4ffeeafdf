/* mproof doctor: what can be counted on this node, how well, and how to get more. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/command.h"
#include "common/folders.h"
#include "common/installed.h"
#include "common/memory.h"
#include "common/text.h"
#include "counters/validation.h"
#include "profile/profile.h"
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
    {MPROOF_SOURCE_CORE, "dram", "Bytes from per-core events"},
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

/* The engine is checked by running mproof-kernels under the preload, as a real one-rank job. */
struct job {
    json_t *answers;
    struct mproof_profile *profile;
    const char *failure; /* where there is no profile */
};

/* The job is to be alone, even inside a step of a launcher, and to have default settings. */
static void clear_launcher_variables(void)
{
    static const char *const prefixes[] = {"MPROOF_", "OMPI_COMM_", "OMPI_MCA_", "ORTE_",
                                           "PMI",     "SLURM_",     "HYDRA_"};
    for (size_t i = 0; i < sizeof(prefixes) / sizeof(*prefixes); i++)
        for (size_t at = 0; environ[at];) {
            char *name = mproof_format("%.*s", (int)strcspn(environ[at], "="), environ[at]);
            bool matches =
                !strncmp(name, prefixes[i], strlen(prefixes[i])) && strchr(environ[at], '=');
            at += !matches || unsetenv(name) != 0;
            free(name);
        }
}

/* By a relative name, because LD_PRELOAD cannot hold a path with a space or a colon. */
static bool preload_library(void)
{
    char path[PATH_MAX];
    if (!mproof_installed_find(MPROOF_THIS_PROGRAM, "libmproof.so", path))
        return false;
    *strrchr(path, '/') = '\0';
    return chdir(path) == 0 && setenv("LD_PRELOAD", "./libmproof.so", 1) == 0;
}

static struct job run_job(const char *output)
{
    static const char *const variables[][2] = {
        {"MPROOF_COUNTERS", "software"}, {"MPROOF_ROOFS", "none"},
        {"MPROOF_QUIET", "1"},           {"OMPI_MCA_ess_singleton_isolated", "1"},
        {"OMPI_MCA_pml", "ob1"},         {"OMPI_MCA_btl", "self"},
    };
    clear_launcher_variables();
    for (size_t i = 0; i < sizeof(variables) / sizeof(*variables); i++)
        setenv(variables[i][0], variables[i][1], 1);
    setenv("MPROOF_OUTPUT", output, 1);

    struct job job = {0};
    if (!preload_library())
        job.failure = "libmproof.so is missing from this install";
    else if (!(job.answers = mproof_helper_run("mproof-kernels", NULL)))
        job.failure = "it could not be checked, because a one-rank MPI job failed here";
    else if (mproof_profile_load(&output, 1, &job.profile) != MPROOF_OK)
        job.failure = "a one-rank MPI job left no profile";
    return job;
}

static double counted(const struct mproof_profile *profile, const char *phase,
                      enum mproof_metric metric)
{
    for (size_t i = 0; i < profile->rank_phases.count; i++) {
        const struct mproof_rank_phase_row *row = &profile->rank_phases.rows[i];
        if (!strcmp(mproof_profile_text(profile, profile->phases.rows[row->phase].name), phase))
            return row->counts[metric];
    }
    return NAN;
}

static void add_checks(const struct job *job, enum mproof_metric metric, const char *title,
                       json_t *checks)
{
    for (size_t i = 0; i < json_array_size(job->answers); i++) {
        const json_t *answer = json_array_get(job->answers, i);
        const char *kernel = text_of(answer, "kernel");
        double expected = json_number_value(json_object_get(answer, mproof_metrics[metric].name));
        double count = counted(job->profile, kernel, metric);
        if (expected > 0 && !isnan(count))
            json_array_append_new(checks, mproof_check_row(kernel, title, expected, count));
    }
}

static json_t *describe(const struct job *job, enum mproof_source source)
{
    json_t *checks = json_array();
    if (job->profile && source == MPROOF_SOURCE_SOFTWARE) {
        add_checks(job, MPROOF_FLOPS, "FLOPs", checks);
        add_checks(job, MPROOF_L1_BYTES, "L1 bytes", checks);
    } else if (job->profile) {
        add_checks(job, MPROOF_DRAM_READ_BYTES, "bytes read", checks);
        add_checks(job, MPROOF_DRAM_WRITE_BYTES, "bytes written", checks);
    }
    enum mproof_metric main =
        source == MPROOF_SOURCE_SOFTWARE ? MPROOF_FLOPS : MPROOF_DRAM_READ_BYTES;
    const char *reason = job->failure;
    if (job->profile && isnan(job->profile->ranks.rows->counts[main]))
        reason = "the software engine runs only on x86-64, and needs executable memory";
    return mproof_source_row(source, (struct mproof_obstacle){reason, NULL}, json_array(), checks);
}

/*
 * Adds "mpi" and the engine's two sources to the report of a validation. It changes this process's
 * environment and working folder.
 */
static void check_engine(json_t *report)
{
    char *folder = mproof_format("%s/mproof-doctor-XXXXXX", mproof_folder_temporary());
    struct job job = {.failure =
                          "it could not be checked, because no folder can be made in TMPDIR"};
    if (mkdtemp(folder)) {
        char *output = mproof_format("%s/kernels.h5", folder);
        job = run_job(output);
        mproof_folder_remove(folder);
        free(output);
    }
    free(folder);

    json_object_set_new(
        report, "mpi",
        job.profile ? mproof_json_text(mproof_profile_text(job.profile, job.profile->mpi_library))
                    : json_null());
    json_array_append_new(json_object_get(report, "sources"),
                          describe(&job, MPROOF_SOURCE_SOFTWARE));
    json_array_append_new(json_object_get(report, "sources"), describe(&job, MPROOF_SOURCE_MODEL));
    mproof_profile_free(job.profile);
    json_decref(job.answers);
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
            const char *quantity =
                strcmp(text_of(source, "level") ?: "", "L3") ? SOURCES[i].quantity : "l3";
            if (json_is_true(json_object_get(source, "works")) && !text_of(best, quantity))
                json_object_set(best, quantity, json_object_get(source, "name"));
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
    print_field("  level", text_of(source, "level"));
    print_field("  misses", text_of(source, "misses"));
    print_list("  events", json_object_get(source, "events"));
    print_checks(json_object_get(source, "checks"));
}

static void print_report(const json_t *report)
{
    const json_t *cpu = json_object_get(report, "cpu"), *papi = json_object_get(report, "papi");
    const json_t *best = json_object_get(report, "default");
    print_owned_field("CPU", mproof_format("%s (%s)", text_of(cpu, "name") ?: "unknown",
                                           text_of(cpu, "identity") ?: "unknown"));
    print_field("Recipe", text_of(cpu, "recipe") ?: "none");
    print_field("MPI", text_of(report, "mpi") ?: "a one-rank job did not run here");
    print_owned_field("PAPI",
                      mproof_format("%s, %s", text_of(papi, "version"), text_of(papi, "library")));
    if (text_of(papi, "trouble"))
        print_owned_field("", mproof_format("It cannot count on this CPU (%s), so mproof opens "
                                            "its recipes' events by their encodings.",
                                            text_of(papi, "trouble")));
    print_owned_field("Default", mproof_format("FLOPs: %s; DRAM bytes: %s%s%s",
                                               text_of(best, "flops") ?: "unknown",
                                               text_of(best, "dram") ?: "unknown",
                                               text_of(best, "l3") ? "; L3 bytes: core" : "",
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
    json_t *plan = json_object_get(report, "plan"), *notes = json_object_get(plan, "notes");
    json_t *warnings = json_array();
    for (size_t i = 0; json_string_length(json_array_get(notes, i)); i++)
        json_array_append(warnings, json_array_get(notes, i));
    json_object_set_new(report, "warnings", warnings);
    json_object_set(report, "multiplexed", json_object_get(plan, "multiplexed"));
    json_object_del(report, "plan");
    json_object_del(report, "provisional");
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
        check_engine(report);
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
