/* Runs mproof-kernels under the preload, and compares its profile with the known answers. */
#include "cli/engine_check.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/folders.h"
#include "common/installed.h"
#include "common/memory.h"
#include "counters/helper.h"
#include "counters/validation.h"
#include "profile/profile.h"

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
    else if (!(job.answers = mproof_helper_run("mproof-kernels")))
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
        const char *kernel = json_string_value(json_object_get(answer, "kernel"));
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

void mproof_engine_check(json_t *report)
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
        job.profile ? mproof_report_text(mproof_profile_text(job.profile, job.profile->mpi_library))
                    : json_null());
    json_array_append_new(json_object_get(report, "sources"),
                          describe(&job, MPROOF_SOURCE_SOFTWARE));
    json_array_append_new(json_object_get(report, "sources"), describe(&job, MPROOF_SOURCE_MODEL));
    mproof_profile_free(job.profile);
    json_decref(job.answers);
}
