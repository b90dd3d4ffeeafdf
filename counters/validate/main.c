/* mproof-validate: finds out which hardware counters can be believed here, and answers in JSON. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "common/memory.h"
#include "common/settings.h"
#include "counters/validate/choose.h"
#include "counters/validate/names.h"

static void take_field(const char *key, const char *value, struct mproof_cpu *cpu)
{
    unsigned long number = strtoul(value, NULL, 0);
    const char *version_register = strstr(value, "(pvr ");
    if (!strcmp(key, "vendor_id")) {
        snprintf(cpu->vendor, sizeof(cpu->vendor), "%s", value);
    } else if (!strcmp(key, "cpu family")) {
        cpu->family = number;
    } else if (!strcmp(key, "model") || !strcmp(key, "CPU part")) {
        cpu->model = number;
    } else if (!strcmp(key, "stepping")) {
        cpu->stepping = number;
    } else if (!strcmp(key, "CPU implementer")) {
        snprintf(cpu->vendor, sizeof(cpu->vendor), "arm");
        cpu->family = number;
    } else if (!strcmp(key, "revision") && version_register) {
        snprintf(cpu->vendor, sizeof(cpu->vendor), "power");
        cpu->model = strtoul(version_register + strlen("(pvr "), NULL, 16);
    }
}

/* From the first processor of /proc/cpuinfo. */
static struct mproof_cpu identify_cpu(void)
{
    struct mproof_cpu cpu = {.vendor = "unknown"};
    FILE *file = fopen("/proc/cpuinfo", "re");
    if (!file)
        return cpu;
    char *line = NULL, key[32], value[32];
    size_t capacity = 0;
    while (getline(&line, &capacity, file) > 1)
        if (sscanf(line, "%31[^\t:] : %31[^\n]", key, value) == 2)
            take_field(key, value, &cpu);
    free(line);
    (void)fclose(file);
    return cpu;
}

/* A file with a mistake is left out, so a job still has the rest. Returns the error or null. */
static json_t *read_recipes(struct mproof_recipes *recipes, const struct mproof_cpu *cpu,
                            struct mproof_validation *validation)
{
    char path[PATH_MAX], *message = NULL;
    for (int i = 0; i < MPROOF_RECIPE_FILES && !message; i++)
        if (mproof_validation_recipe_file(i, path))
            message = mproof_recipes_read(recipes, path, cpu);
    if (!message)
        return json_null();
    mproof_validation_note(validation, "a recipe file was ignored: %s", message);
    json_t *error = mproof_json_text(message);
    free(message);
    return error;
}

/* An event's column is its place in the list, so it is the same on nodes that lack others. */
static const char *add_extra(struct mproof_chooser *chooser, const char *name, int place)
{
    if (place >= MPROOF_EXTRA_COUNT)
        return "at most 4 events can be named";
    struct mproof_event_list grown = chooser->extras;
    const char *problem = mproof_names_expand(name, MPROOF_EXTRA_1 + place, &grown);
    if (problem)
        return problem;
    if (mproof_check_fit(&grown) == MPROOF_FIT_REFUSED)
        return "the kernel refuses it";
    chooser->extras = grown;
    snprintf(chooser->validation.extra_names[place], sizeof(*chooser->validation.extra_names), "%s",
             name);
    return NULL;
}

static void add_extras(struct mproof_chooser *chooser, const struct mproof_papi_facts *papi)
{
    const char *setting = mproof_setting(MPROOF_SETTING_EVENTS);
    char *list = mproof_format("%s", *setting ? setting : chooser->recipes->extras), *rest = list;
    int count = 0;
    for (const char *name; (name = strsep(&rest, ", \t\r\n"));) {
        if (!*name)
            continue;
        const char *problem =
            *papi->trouble ? "PAPI cannot count on this CPU" : add_extra(chooser, name, count++);
        if (problem)
            mproof_validation_note(&chooser->validation, "the event %.100s is not recorded: %s",
                                   name, problem);
    }
    free(list);
}

static json_t *describe_cpu(const struct mproof_cpu *cpu, const struct mproof_recipe *recipe)
{
    return json_pack(
        "{s:o?, s:s?}", "identity",
        json_sprintf("%s %#lx %#lx %lu", cpu->vendor, cpu->family, cpu->model, cpu->stepping),
        "recipe", recipe ? recipe->name : NULL);
}

int main(int argc, char **argv)
{
    static struct mproof_chooser chooser;
    bool papi_has_crashed = argc > 1 && !strcmp(argv[1], MPROOF_WITHOUT_PAPI);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}); /* a dump would land in the job's folder */
    struct mproof_cpu cpu = identify_cpu();
    struct mproof_recipes recipes = {0};
    json_t *error = read_recipes(&recipes, &cpu, &chooser.validation);

    struct mproof_papi_facts papi = mproof_names_start(papi_has_crashed);
    chooser.recipes = &recipes;
    chooser.obstacle = mproof_system_core_obstacle();
    if (!chooser.obstacle.reason)
        add_extras(&chooser, &papi);
    chooser.is_provisional = papi_has_crashed && *chooser.validation.ranks.notes[0];
    mproof_choose(&chooser);

    json_t *report = json_pack("{s:o, s:{s:s, s:s, s:s?}, s:o, s:o, s:b, s:o}", "cpu",
                               describe_cpu(&cpu, mproof_recipes_match(&recipes)), "papi",
                               "version", papi.version, "library", papi.library, "trouble",
                               *papi.trouble ? papi.trouble : NULL, "recipe_error", error,
                               "sources", chooser.sources, "provisional", chooser.is_provisional,
                               "plan", mproof_validation_to_json(&chooser.validation));
    int failed = json_dumpf(report, stdout, 0) || fflush(stdout);
    json_decref(report);
    mproof_recipes_free(&recipes);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
