/* Picks the newest of several jobs. */
#include "cli/newest.h"

#include <stdlib.h>
#include <sys/param.h>
#include <time.h>

#include "agent/publish.h"
#include "cli/job_reader.h"
#include "common/clock.h"
#include "common/text.h"
#include "profile/parts.h"

enum {
    MOST_LISTED = 10
};

struct candidate {
    const char *path;
    const struct mproof_job_reading *reading;
    double started_seconds; /* or else when the file was written */
};

static int newest_first(const void *first, const void *second)
{
    const struct candidate *a = first, *b = second;
    int order = mproof_larger_first(a->started_seconds, b->started_seconds);
    int64_t later_ns =
        mproof_timespec_ns(b->reading->file.st_mtim) - mproof_timespec_ns(a->reading->file.st_mtim);
    return order ? order : later_ns ? (later_ns > 0 ? 1 : -1) : strverscmp(b->path, a->path);
}

/* The programs of one job step share its name, but each has a whole profile and its own start. */
static bool are_one_job(const struct candidate *a, const struct candidate *b)
{
    const struct mproof_job_row *first = &a->reading->row, *second = &b->reading->row;
    return first->id && second->id && !strcmp(first->id, second->id) &&
           (!(first->complete || second->complete) || a->started_seconds == b->started_seconds);
}

static void list_job(const struct candidate *job)
{
    const struct mproof_job_row *row = &job->reading->row;
    char date[32];
    strftime(date, sizeof(date), "%F %T",
             localtime_r(&(time_t){(time_t)job->started_seconds}, &(struct tm){0}));
    if (job->reading->is_read)
        mproof_say("  %s  %s  %.0f rank%s, %s%s", date, job->path, row->ranks,
                   mproof_plural(row->ranks), MPROOF_TIME(row->seconds),
                   row->complete ? "" : ", incomplete");
    else
        mproof_say("  %s  %s  failed, and not yet saved", date, job->path);
}

size_t mproof_keep_newest_job(const char **paths, size_t count)
{
    /* Parts are meant to be joined, so one of another job is a mistake, which loading reports. */
    for (size_t i = 0; i < count; i++)
        if (mproof_path_is_folder(paths[i]) || mproof_path_is_part(paths[i]))
            return count;
    const struct mproof_job_reading *readings = count > 1 ? mproof_jobs_read(paths, count) : NULL;
    struct candidate *files = mproof_kept_array(count, struct candidate);
    size_t found = 0, kept = 0;
    for (size_t i = 0; readings && i < count; i++)
        if (readings[i].is_read || *mproof_placeholder_read(paths[i]).job)
            files[found++] =
                (struct candidate){paths[i], &readings[i],
                                   readings[i].row.date ? readings[i].row.started_seconds
                                                        : (double)readings[i].file.st_mtime};
    qsort(files, found, sizeof(*files), newest_first);
    for (size_t i = 0; i < found; i++)
        kept += !i || are_one_job(files, &files[i]);
    if (kept == found)
        return count;

    for (size_t i = 0; i < count; i++)
        if (!readings[i].is_read && readings[i].complaints && !S_ISLNK(readings[i].file.st_mode))
            fputs(readings[i].complaints, stderr);
    mproof_say("these profiles are from different jobs; showing the newest, %s", files->path);
    for (size_t i = 0; i < MIN(found, MOST_LISTED); i++)
        list_job(&files[i]);
    mproof_say(
        "%smproof jobs lists them with their findings; mproof compare sets them side by side",
        found > MOST_LISTED ? mproof_kept_text("and %zu older; ", found - MOST_LISTED) : "");
    kept = 0;
    for (size_t i = 0; i < found; i++)
        if (!i || are_one_job(files, &files[i]))
            paths[kept++] = files[i].path;
    return kept;
}
