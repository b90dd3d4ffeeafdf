/* mproof jobs: one row for each of many profiles, and totals by program. */
#include <errno.h>
#include <fts.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>

#include "cli/input.h"
#include "cli/job_reader.h"
#include "profile/keys.h"
#include "profile/parts.h"
#include "viz_export/jobs.h"

typedef MPROOF_LIST(const char *) path_list;

static int in_order(const FTSENT **a, const FTSENT **b)
{
    return strverscmp((*a)->fts_name, (*b)->fts_name);
}

/* An operand that is no folder, and the profiles and folders of parts anywhere below one that is.
 */
static void find_profiles(const char *operand, path_list *paths)
{
    if (!mproof_path_is_folder(operand) || mproof_path_is_parts(operand)) {
        MPROOF_APPEND(*paths, operand);
        return;
    }
    FTS *tree = fts_open((char *[]){(char *)operand, NULL},
                         FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_NOSTAT, in_order);
    for (FTSENT *entry; tree && (entry = fts_read(tree));) {
        bool is_hidden = entry->fts_level > 0 && *entry->fts_name == '.';
        bool is_parts = entry->fts_info == FTS_D && mproof_path_is_parts(entry->fts_name);
        if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR)
            mproof_say("%s cannot be read: %s", entry->fts_path, strerror(entry->fts_errno));
        else if (is_hidden || is_parts)
            fts_set(tree, entry, FTS_SKIP);
        bool is_profile = entry->fts_info != FTS_D && entry->fts_info != FTS_DP &&
                          entry->fts_info != FTS_DNR && mproof_path_has_extension(entry->fts_name);
        if (!is_hidden && (is_parts || is_profile))
            MPROOF_APPEND(*paths, mproof_kept_text("%s", entry->fts_path));
    }
    if (tree)
        fts_close(tree);
}

/* Looking a user up can take a round trip to a server, so each is looked up once. */
static const char *user_name(uid_t user)
{
    static struct mproof_keys users;
    static MPROOF_LIST(const char *) names;
    uint32_t number = mproof_keys_number(&users, &user, sizeof(user));
    if (number == names.count) {
        const struct passwd *entry = getpwuid(user);
        MPROOF_APPEND(names, entry ? mproof_keep(mproof_text_printable(entry->pw_name))
                                   : mproof_kept_text("%u", user));
    }
    return names.rows[number];
}

/* A file counts once, however many links and spellings lead to it. */
static bool is_new_file(struct mproof_keys *seen, const struct stat *file)
{
    uint64_t key[] = {file->st_dev, file->st_ino};
    size_t known = seen->count;
    return !file->st_mode || mproof_keys_number(seen, key, sizeof(key)) == known;
}

static void list_jobs(const path_list *paths, const struct mproof_job_reading *readings,
                      struct mproof_job_list *list)
{
    struct mproof_keys seen = {0};
    /* An unfinished profile brings its folder of parts along, which is then no job of its own. */
    for (size_t i = 0; i < paths->count; i++) {
        const struct mproof_job_reading *reading = &readings[i];
        struct stat parts;
        if (reading->is_read && reading->row.id && !S_ISDIR(reading->file.st_mode) &&
            stat(mproof_keep(mproof_parts_folder(paths->rows[i], reading->row.id)), &parts) == 0)
            is_new_file(&seen, &parts);
    }
    for (size_t i = 0; i < paths->count; i++) {
        const char *path = paths->rows[i];
        if (!is_new_file(&seen, &readings[i].file))
            continue;
        if (readings[i].complaints)
            fputs(readings[i].complaints, stderr);
        if (!readings[i].is_read)
            continue;
        struct mproof_job_row row = readings[i].row;
        row.path = mproof_keep(mproof_text_printable(path));
        row.user = user_name(readings[i].file.st_uid);
        MPROOF_APPEND(list->jobs, row);
    }
    mproof_keys_clear(&seen);
}

static mproof_status run(const struct mproof_arguments *arguments)
{
    static path_list paths;
    static struct mproof_job_list list;
    double most_rows = 1e9;
    const char *table = mproof_argument(arguments, "table");
    bool as_json = mproof_argument(arguments, "json"), as_csv = mproof_argument(arguments, "csv");
    if (as_json && as_csv)
        return mproof_fail(MPROOF_ERR_USAGE, "give either --json or --csv");
    if (table && !as_csv)
        return mproof_fail(MPROOF_ERR_USAGE,
                           "--table goes with --csv; the others show both tables");
    if (mproof_argument_number(arguments, "top", 1, 1e9, &most_rows) != MPROOF_OK)
        return MPROOF_ERR_USAGE;

    for (size_t i = 0; i < arguments->operand_count; i++)
        find_profiles(arguments->operands[i], &paths);
    if (!paths.count)
        return mproof_fail(MPROOF_ERR_INPUT, "there are no profiles (*.h5) in %s%s",
                           *arguments->operands,
                           arguments->operand_count > 1 ? " or the other folders" : "");
    const struct mproof_job_reading *readings = mproof_jobs_read(paths.rows, paths.count);
    if (!readings)
        return MPROOF_ERR_SYSTEM;
    list_jobs(&paths, readings, &list);
    if (!list.jobs.count)
        return MPROOF_ERR_INPUT;

    mproof_job_list_finish(&list);
    struct mproof_page page = mproof_page_for(stdout, (size_t)most_rows);
    if (as_json)
        mproof_json_jobs(stdout, &list);
    else if (as_csv)
        mproof_csv_jobs(stdout, &list, table ? table : "jobs");
    else
        mproof_print_jobs(&page, &list);
    return MPROOF_OK;
}

const struct mproof_command mproof_jobs_command = {
    .name = "jobs",
    .operands = "PATH...",
    .least_operands = 1,
    .most_operands = MPROOF_MANY_OPERANDS,
    .summary = "list many jobs by the core-hours that they could save",
    .description =
        "Gives a row for each profile: its date, user, program, node type, core-hours, parallel "
        "efficiency, share of the roof, first finding, and the core-hours at stake by that "
        "finding. The rows are sorted by the last, and followed by totals for each program.\n"
        "A PATH is a profile, or a folder that is searched for *.h5 at any depth. The user is the "
        "file's owner. A file that cannot be read gets one line and is left out.",
    .example = "mproof jobs /scratch/mproof --top 20\n"
               "mproof jobs /scratch/mproof --csv --table programs",
    .options =
        (const struct mproof_option[]){
            {"json", .help = "Print both tables as JSON instead."},
            {"csv", .help = "Print one table as CSV instead."},
            {"table", .value = "NAME", .choices = "jobs|programs",
             .help = "The table that --csv prints. The default is jobs."},
            {"top", .value = "N", .help = "Show at most this many rows of each table of text."},
            {0},
        },
    .run = run,
};
