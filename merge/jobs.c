/* Reduces each job's analysis to a row, and adds the rows up by program. */
#include "merge/jobs.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "profile/keys.h"

#define SECONDS_PER_HOUR 3600.0
#define YEAR_10000_SECONDS 253402300800.0

enum {
    MOST_NAMED_TYPES = 8
};

static double first_start(const struct mproof_profile *profile)
{
    double first = NAN;
    for (size_t i = 0; i < profile->nodes.count; i++)
        if (profile->nodes.rows[i].started_seconds > 0)
            first = fmin(first, profile->nodes.rows[i].started_seconds);
    return first < YEAR_10000_SECONDS ? first : NAN;
}

static const char *utc_date(double seconds)
{
    if (isnan(seconds))
        return NULL;
    char date[32];
    strftime(date, sizeof(date), "%FT%TZ", gmtime_r(&(time_t){(time_t)seconds}, &(struct tm){0}));
    return mproof_kept_text("%s", date);
}

static const char *node_types(const struct mproof_analysis *analysis)
{
    const char *names = NULL;
    for (size_t i = 0; i < analysis->types.count && i <= MOST_NAMED_TYPES; i++) {
        const char *name = i < MOST_NAMED_TYPES ? analysis->types.rows[i].dot.name : "...";
        if (name)
            names = names ? mproof_kept_text("%s, %s", names, name) : name;
    }
    return names;
}

const char *mproof_job_program(const struct mproof_job *job)
{
    if (!job->program || !job->command || fnmatch("python*([0-9.t])", job->program, FNM_EXTMATCH))
        return job->program;
    char *rest = mproof_keep(mproof_format("%s", job->command));
    strsep(&rest, " ");
    for (const char *word; (word = strsep(&rest, " ")) && strcmp(word, "-c") != 0;) {
        if (!strcmp(word, "-X") || !strcmp(word, "-W"))
            strsep(&rest, " ");
        /* The module mpi4py only runs the script that follows it. */
        else if (*word != '-' && *basename(word) && strcmp(word, "mpi4py") != 0)
            return basename(word);
    }
    return job->program;
}

struct mproof_job_row mproof_job_row_of(const struct mproof_analysis *analysis)
{
    const struct mproof_job *job = &analysis->job;
    const struct mproof_advice *first = analysis->advice.count ? analysis->advice.rows : NULL;
    /* A finding that warns of a risk has no time at stake. */
    double seconds_at_stake = first && !isnan(first->seconds) ? first->seconds : 0;
    double started_seconds = first_start(analysis->profile);
    return (struct mproof_job_row){
        .date = utc_date(started_seconds),
        .id = job->id,
        .program = mproof_job_program(job),
        .node_type = node_types(analysis),
        .started_seconds = started_seconds,
        .nodes = job->nodes,
        .ranks = job->balance.ranks,
        .cores = job->cores,
        .seconds = job->dot.seconds,
        .usage =
            {
                .core_hours = job->cores * job->dot.seconds / SECONDS_PER_HOUR,
                .parallel_efficiency = job->balance.parallel_efficiency,
                .roof_share = job->dot.roof_share,
                .core_hours_at_stake = job->cores * seconds_at_stake / SECONDS_PER_HOUR,
                .roof_share_estimated = !isnan(job->dot.roof_share) &&
                                        (job->dot.rate_estimated || job->dot.dram_estimated ||
                                         job->dot.flops_estimated || job->dot.undercounted),
            },
        .finding = first ? first->kind : NULL,
        .finding_title = first ? first->title : NULL,
        .complete = analysis->complete,
    };
}

static int most_at_stake_first(const struct mproof_usage *a, const struct mproof_usage *b)
{
    int order = mproof_larger_first(a->core_hours_at_stake, b->core_hours_at_stake);
    return order ? order : mproof_larger_first(a->core_hours, b->core_hours);
}

static int compare_jobs(const void *first, const void *second)
{
    const struct mproof_job_row *a = first, *b = second;
    int order = most_at_stake_first(&a->usage, &b->usage);
    return order ? order : strverscmp(a->path, b->path);
}

static int compare_programs(const void *first, const void *second)
{
    const struct mproof_program_row *a = first, *b = second;
    int order = most_at_stake_first(&a->usage, &b->usage);
    return order ? order : strcmp(a->program ? a->program : "", b->program ? b->program : "");
}

struct weighted_mean {
    double sum, weight;
};

struct total {
    struct mproof_program_row row;
    struct weighted_mean efficiency, roof_share;
};

/* Returns the mean so far. */
static double add_if_known(struct weighted_mean *mean, double value, double weight)
{
    if (!isnan(value)) {
        mean->sum += value * weight;
        mean->weight += weight;
    }
    return mproof_ratio(mean->sum, mean->weight);
}

static void add_job(struct total *total, const struct mproof_usage *job)
{
    struct mproof_usage *usage = &total->row.usage;
    total->row.jobs++;
    usage->core_hours += job->core_hours;
    usage->core_hours_at_stake += job->core_hours_at_stake;
    usage->parallel_efficiency =
        add_if_known(&total->efficiency, job->parallel_efficiency, job->core_hours);
    usage->roof_share = add_if_known(&total->roof_share, job->roof_share, job->core_hours);
    usage->roof_share_estimated |= job->roof_share_estimated;
}

void mproof_job_list_finish(struct mproof_job_list *list)
{
    qsort(list->jobs.rows, list->jobs.count, sizeof(*list->jobs.rows), compare_jobs);
    struct mproof_keys names = {0};
    struct total all = {0}, *totals = mproof_allocate(list->jobs.count, sizeof(*totals));
    for (size_t i = 0; i < list->jobs.count; i++) {
        const struct mproof_job_row *job = &list->jobs.rows[i];
        const char *name = job->program ? job->program : "";
        struct total *total = &totals[mproof_keys_number(&names, name, strlen(name))];
        total->row.program = job->program;
        add_job(total, &job->usage);
        add_job(&all, &job->usage);
    }
    for (size_t i = 0; i < names.count; i++)
        MPROOF_APPEND(list->programs, totals[i].row);
    qsort(list->programs.rows, names.count, sizeof(*list->programs.rows), compare_programs);
    list->total = all.row;
    mproof_keys_clear(&names);
    free(totals);
}
