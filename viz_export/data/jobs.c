/* The tables of a list of jobs. The names of their columns are a contract with users' scripts. */
#include "viz_export/jobs.h"

#include <string.h>

#include "viz_export/data/formats.h"

// clang-format off
#define COLUMN(kind, member) {#member, MPROOF_CELL_##kind, offsetof(ROW, member)}
#define USAGE(kind, member) {#member, MPROOF_CELL_##kind, offsetof(ROW, usage.member)}
#define USAGE_COLUMNS                                                                         \
    USAGE(NUMBER, core_hours), USAGE(NUMBER, parallel_efficiency), USAGE(NUMBER, roof_share), \
    USAGE(FLAG, roof_share_estimated), USAGE(NUMBER, core_hours_at_stake)

#define ROW struct mproof_job_row
static struct mproof_result_column job_columns[] = {
    COLUMN(TEXT, date), COLUMN(TEXT, user), COLUMN(TEXT, program), COLUMN(TEXT, node_type),
    COLUMN(NUMBER, nodes), COLUMN(NUMBER, ranks), COLUMN(NUMBER, cores), COLUMN(NUMBER, seconds),
    USAGE_COLUMNS, COLUMN(TEXT, finding), COLUMN(TEXT, finding_title), COLUMN(FLAG, complete),
    COLUMN(TEXT, id), COLUMN(TEXT, path)};
#undef ROW

#define ROW struct mproof_program_row
static struct mproof_result_column program_columns[] = {
    COLUMN(TEXT, program), COLUMN(NUMBER, jobs), USAGE_COLUMNS};
#undef ROW

#define TABLE(list, its_columns)                                            \
    (&(struct mproof_result_table){                                         \
        .row_count = (list).count, .rows = (list).rows, .stride = sizeof(*(list).rows), \
        .columns = {.rows = its_columns, .count = sizeof(its_columns) / sizeof(*(its_columns))}})
// clang-format on

void mproof_json_jobs(FILE *out, const struct mproof_job_list *list)
{
    fputs("{\"schema\": 1,\n \"jobs\": ", out);
    mproof_json_table(out, TABLE(list->jobs, job_columns));
    fputs(",\n \"programs\": ", out);
    mproof_json_table(out, TABLE(list->programs, program_columns));
    fputs("}\n", out);
}

void mproof_csv_jobs(FILE *out, const struct mproof_job_list *list, const char *table)
{
    mproof_csv_table(out, !strcmp(table, "jobs") ? TABLE(list->jobs, job_columns)
                                                 : TABLE(list->programs, program_columns));
}
