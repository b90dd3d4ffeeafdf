/* Takes a node type's validation from another node of the job or the cache, or has it made. */
#include "counters/validation.h"

#include <glob.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/hash.h"
#include "common/installed.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/settings.h"
#include "common/text.h"
#include "roofs/cache.h"

#define HELPER "mproof-validate"

enum {
    RETRY_WITHIN_MS = 15000 /* later, a second attempt could outlast the ranks' patience */
};

bool mproof_validation_recipe_file(int index, char path[PATH_MAX])
{
    if (index && *mproof_setting(MPROOF_SETTING_RECIPES))
        return snprintf(path, PATH_MAX, "%s", mproof_setting(MPROOF_SETTING_RECIPES)) > 0;
    return mproof_installed_find(MPROOF_THIS_PROGRAM,
                                 index ? "mproof/site-recipes.txt" : "mproof/recipes.txt", path);
}

void mproof_validation_note(struct mproof_validation *validation, const char *format, ...)
{
    int free_row = 0;
    while (free_row < MPROOF_PLAN_NOTES - 1 && *validation->ranks.notes[free_row])
        free_row++;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(validation->ranks.notes[free_row], MPROOF_NOTE_BYTES, format, arguments);
    va_end(arguments);
}

static uint64_t hash_text(uint64_t hash, const char *text)
{
    return mproof_hash(hash, text, strlen(text) + 1);
}

static uint64_t hash_file(uint64_t hash, const char *path)
{
    struct stat status = {0};
    stat(path, &status);
    int64_t version[] = {status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
    return mproof_hash(hash_text(hash, path), version, sizeof(version));
}

/* The name covers everything that could change the outcome. The caller frees it. */
static char *cache_name(const char *node_type)
{
    static const char *const kernel_settings[] = {"osrelease", "perf_event_paranoid",
                                                  "nmi_watchdog"};
    uid_t user = geteuid();
    uint64_t hash = mproof_hash(MPROOF_HASH_START, &user, sizeof(user));
    for (size_t i = 0; i < sizeof(kernel_settings) / sizeof(*kernel_settings); i++)
        hash = hash_text(hash, mproof_text_line("/proc/sys/kernel", kernel_settings[i], "").text);
    hash = hash_text(hash, mproof_text_line("/sys/devices/system/cpu/smt", "active", "").text);
    hash = hash_text(hash, mproof_text_line("/proc/self", "status", "CapEff:").text);
    hash = hash_text(hash, mproof_setting(MPROOF_SETTING_EVENTS));
    /* A cached event names its metrics by their bits, which another build may order otherwise. */
    for (int metric = 0; metric < MPROOF_METRIC_COUNT; metric++)
        hash = hash_text(hash, mproof_metrics[metric].name);
    char path[PATH_MAX];
    if (mproof_installed_find(MPROOF_THIS_PROGRAM, "mproof/" HELPER, path))
        hash = hash_file(hash, path);
    for (int i = 0; i < MPROOF_RECIPE_FILES; i++)
        if (mproof_validation_recipe_file(i, path))
            hash = hash_file(hash, path);

    glob_t pmus = {0};
    glob(MPROOF_PMU_FOLDER "/*", 0, NULL, &pmus);
    for (size_t i = 0; i < pmus.gl_pathc; i++)
        hash = hash_text(hash, strrchr(pmus.gl_pathv[i], '/'));
    globfree(&pmus);
    return mproof_format("counters-%s-%016" PRIx64 ".json", node_type, hash);
}

/* Some builds of PAPI crash as they start. The recipes' encodings do not need it. */
static json_t *run_helper(void)
{
    int64_t began_ms = mproof_monotonic_ms();
    json_t *report = mproof_helper_run(HELPER, NULL);
    if (!report && mproof_monotonic_ms() - began_ms < RETRY_WITHIN_MS)
        report = mproof_helper_run(HELPER, MPROOF_WITHOUT_PAPI);
    return report;
}

/*
 * A check can fail because of another job on the node, or of this job's limits. So only a result
 * without any failure is kept for later jobs.
 */
static json_t *lasting_plan(const json_t *report)
{
    return json_is_false(json_object_get(report, "provisional")) ? json_object_get(report, "plan")
                                                                 : NULL;
}

json_t *mproof_validation_make(const char *node_type)
{
    json_t *report = run_helper(), *nothing = json_object();
    /*
     * Where counters are forbidden, as in a container, the result says nothing about other nodes of
     * this type.
     */
    if (report && !mproof_system_core_obstacle().reason) {
        char *name = cache_name(node_type);
        mproof_cache_store(name, lasting_plan(report) ?: nothing);
        free(name);
    }
    json_decref(nothing);
    return report;
}

/* Takes over the JSON. */
static bool load(json_t *plan, struct mproof_validation *out)
{
    bool loaded = mproof_validation_from_json(plan, out);
    json_decref(plan);
    return loaded;
}

static void count_nothing(struct mproof_validation *validation, const char *reason)
{
    mproof_log(COUNTERS, INFO, "no hardware counters: %s", reason);
    snprintf(validation->ranks.why_no_flops, sizeof(validation->ranks.why_no_flops), "%s", reason);
    if (*mproof_setting(MPROOF_SETTING_EVENTS))
        mproof_validation_note(validation, "the events in MPROOF_EVENTS are unknown: %s", reason);
}

static void load_or_make(const char *name, struct mproof_validation *out)
{
    bool is_cached = load(mproof_cache_load(name), out);
    mproof_log(COUNTERS, INFO, "%s %s", is_cached ? "using the cached" : "no valid cache", name);
    if (is_cached)
        return;
    json_t *report = run_helper();
    if (!mproof_validation_from_json(json_object_get(report, "plan"), out)) {
        count_nothing(out, "the check of the hardware counters did not finish");
        mproof_validation_note(out, "hardware counters are not used, because " HELPER
                                    " failed; run mproof doctor");
    } else if (lasting_plan(report)) {
        mproof_cache_store(name, lasting_plan(report));
    }
    json_decref(report);
}

/* Making a link fails if its name is taken, on network file systems too, so the first node wins. */
static void agree(const char *path, struct mproof_validation *validation)
{
    char *draft = mproof_format("%s.XXXXXX", path);
    json_t *plan = mproof_validation_to_json(validation);
    char *text = json_dumps(plan, JSON_COMPACT);
    int file = text ? mkstemp(draft) : -1;
    if (file >= 0) {
        bool written = dprintf(file, "%s", text) > 0;
        bool is_first = close(file) == 0 && written && link(draft, path) == 0;
        unlink(draft);
        if (!is_first && !load(json_load_file(path, 0, NULL), validation))
            mproof_validation_from_json(plan, validation);
    }
    free(text);
    json_decref(plan);
    free(draft);
}

void mproof_validation_for_job(const char *node_type, const char *job_folder,
                               struct mproof_validation *out)
{
    memset(out, 0, sizeof(*out));
    if (!mproof_setting_is(MPROOF_SETTING_COUNTERS, "auto") &&
        !mproof_setting_is(MPROOF_SETTING_COUNTERS, "papi"))
        return;
    const char *obstacle = mproof_system_core_obstacle().reason;
    if (obstacle) {
        count_nothing(out, obstacle);
        return;
    }
    char *name = cache_name(node_type);
    char *agreed = job_folder ? mproof_format("%s/%s", job_folder, name) : NULL;
    if (!agreed || !load(json_load_file(agreed, 0, NULL), out)) {
        load_or_make(name, out);
        if (agreed)
            agree(agreed, out);
    }
    free(agreed);
    free(name);
}
