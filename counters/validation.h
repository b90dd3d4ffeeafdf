/*
 * Counter validation: which hardware events of a node type count kernels of known cost correctly. A
 * helper program finds that out, so that no crash or hang in PAPI or a driver can reach the job.
 */
#pragma once

#include <jansson.h>
#include <limits.h>

#include "counters/plan.h"
#include "counters/system.h"
#include "roofs/file.h"

enum {
    MPROOF_MEMORY_KINDS = 2, /* DRAM and HBM */
    MPROOF_RECIPE_FILES = 2,
};
static const enum mproof_metric mproof_memory_reads[MPROOF_MEMORY_KINDS] = {MPROOF_DRAM_READ_BYTES,
                                                                            MPROOF_HBM_READ_BYTES};

/* What the node agent counts. An empty list: nothing. */
struct mproof_memory_plan {
    struct mproof_event_list list;
    bool undivided; /* its reads are the traffic in both directions */
    /* For each kind of memory, how many channels counted reads while one NUMA node was busy. */
    uint32_t live_channels[MPROOF_MEMORY_KINDS];
};

struct mproof_validation {
    struct mproof_counter_plan ranks;
    struct mproof_memory_plan memory;
    char extra_names[MPROOF_EXTRA_COUNT][192];
};

/* Makes the helper use the recipes' encodings alone. */
#define MPROOF_WITHOUT_PAPI "--without-papi"

/*
 * From the cache, or else made now, which takes a second or two. A machine without counters needs
 * neither. All nodes of a type that name the same `job_folder` get the result of the first to have
 * one. It is NULL for a job on one node.
 */
void mproof_validation_for_job(const char *node_type, const char *job_folder,
                               struct mproof_validation *out);

/*
 * Validates this node now, and replaces what is cached. Returns the helper's report, which the
 * caller owns and docs/counters.md describes; NULL if the helper failed.
 */
json_t *mproof_validation_make(const char *node_type);

/*
 * Runs an installed helper program, with one argument or NULL, until it and its children have
 * closed its standard output. The caller owns its answer, which is NULL if it failed or had to be
 * killed as too slow.
 */
json_t *mproof_helper_run(const char *name, const char *argument);

/* The path of mproof's own recipe file (0) or the site's (1); false if there is none. */
bool mproof_validation_recipe_file(int index, char path[PATH_MAX]);

/* Adds to the warnings that the plan leaves in a profile. */
void mproof_validation_note(struct mproof_validation *validation, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* A source in a report; it works if there is no obstacle. Takes over the two arrays. */
json_t *mproof_source_row(enum mproof_source source, struct mproof_obstacle obstacle,
                          json_t *events, json_t *checks);

/* One line of the table of known answers in a report. */
json_t *mproof_check_row(const char *kernel, const char *metric, double expected, double counted);

json_t *mproof_validation_to_json(struct mproof_validation *validation);
/* False, leaving `out` all zero, if this is not a validation. */
bool mproof_validation_from_json(json_t *json, struct mproof_validation *out);
