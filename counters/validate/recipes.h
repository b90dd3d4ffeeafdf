/* Recipe files: which events to use on which CPU. counters/recipes.txt describes the format. */
#pragma once

#include <stddef.h>

#include "counters/plan.h"

enum mproof_purpose {
    MPROOF_FOR_FLOPS,
    MPROOF_FOR_CORE_TRAFFIC,
    MPROOF_FOR_MEMORY,
    MPROOF_PURPOSE_COUNT,
};

enum {
    MPROOF_RECIPE_CHOICES = 4,
    MPROOF_RECIPE_WORD_BYTES = 64,
};

/* As in a "match" row. On Arm: the implementer and the part; on POWER the model is the PVR's. */
struct mproof_cpu {
    char vendor[32]; /* as x86 CPUs give it, "arm" or "power"; else "unknown" */
    unsigned long family, model, stepping;
};

struct mproof_recipe_set {
    char name[MPROOF_RECIPE_WORD_BYTES];
    char misses[128];
    bool undivided; /* its reads are the traffic in both directions */
    struct mproof_event_list list;
};

struct mproof_recipe {
    char name[MPROOF_RECIPE_WORD_BYTES];
    bool has_match, matches;
    char core_pmu[MPROOF_RECIPE_WORD_BYTES], memory_pmu[MPROOF_RECIPE_WORD_BYTES];
    /* Names of sets, best first; the rest are empty. */
    char choices[MPROOF_PURPOSE_COUNT][MPROOF_RECIPE_CHOICES][MPROOF_RECIPE_WORD_BYTES];
};

/* All zero is empty. */
struct mproof_recipes {
    size_t recipe_count, set_count;
    struct mproof_recipe *recipes;
    struct mproof_recipe_set *sets;
    char extras[512]; /* event names, separated by spaces */
};

/*
 * Adds a file's contents, which then take precedence. Returns NULL, or adds nothing and returns a
 * message with the file and line, which the caller frees.
 */
char *mproof_recipes_read(struct mproof_recipes *recipes, const char *path,
                          const struct mproof_cpu *cpu);
void mproof_recipes_free(struct mproof_recipes *recipes);

/* NULL if there is none. */
const struct mproof_recipe *mproof_recipes_match(const struct mproof_recipes *recipes);
const struct mproof_recipe_set *mproof_recipes_set(const struct mproof_recipes *recipes,
                                                   const char *name);
