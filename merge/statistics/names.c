/* Names the programs of a coupled job, and gives rows with equal names what tells them apart. */
#include <stdlib.h>
#include <string.h>

#include "common/names.h"
#include "merge/statistics/steps.h"

enum {
    MOST_LISTED_PROGRAMS = 8
};

/* What may tell rows apart, in the order in which it is tried. */
enum {
    OBJECT,
    PLACE,
    PHASE,
    REMARKS,
};

struct named_row {
    const char **name;
    const char *remarks[REMARKS]; /* NULL if not known */
    size_t order;
};
typedef MPROOF_LIST(struct named_row) named_rows;

static const char *join(const char *list, const char *separator, const char *item)
{
    return list && item ? mproof_kept_text("%s%s%s", list, separator, item) : list ?: item;
}

/* Fills `programs` with their names. The commands are written as mpirun takes them. */
static void name_programs(struct mproof_analysis *analysis, struct mproof_keys *programs)
{
    const char *names = NULL, *commands = NULL;
    for (size_t i = 0; i < analysis->ranks.count; i++) {
        const struct mproof_rank_row *row = &analysis->profile->ranks.rows[i];
        const char *name = mproof_analysis_text(analysis, row->program);
        analysis->ranks.rows[i].program = name;
        size_t known = programs->count;
        if (!name || mproof_keys_number(programs, name, strlen(name)) < known ||
            known > MOST_LISTED_PROGRAMS)
            continue;
        bool is_listed = known < MOST_LISTED_PROGRAMS;
        names = join(names, " + ", is_listed ? name : "...");
        commands =
            join(commands, " : ", is_listed ? mproof_analysis_text(analysis, row->command) : "...");
    }
    if (names) {
        analysis->job.program = names;
        analysis->job.command = commands;
    }
}

static void add_remark(const struct named_row *row, const char *remark)
{
    if (remark)
        *row->name = mproof_kept_text("%s (%s)", *row->name, remark);
}

static int by_name(const void *left, const void *right)
{
    const struct named_row *a = left, *b = right;
    return strcmp(*a->name, *b->name) ?: (a->order > b->order) - (a->order < b->order);
}

static void add_remarks_that_differ(const struct named_row *rows, size_t count, int remark)
{
    bool helps = false;
    for (size_t i = 1; i < count; i++)
        helps |= strcmp(rows[i].remarks[remark] ?: "", rows->remarks[remark] ?: "") != 0;
    for (size_t i = 0; helps && i < count; i++)
        add_remark(&rows[i], rows[i].remarks[remark]);
}

/* The compiler makes several loops of one line, and several versions of one function. */
static void number_the_rest(const struct named_row *rows, size_t count)
{
    for (size_t i = 1; i < count; i++)
        *rows[i].name = mproof_kept_text("%s #%zu", *rows[i].name, i + 1);
}

/* Frees the list. */
static void tell_apart(named_rows list, const struct mproof_keys *programs)
{
    struct named_row *rows = list.rows;
    for (size_t i = 0; programs->count > 1 && i < list.count; i++)
        if (rows[i].remarks[OBJECT] && !strstr(*rows[i].name, "+0x") &&
            mproof_keys_find(programs, rows[i].remarks[OBJECT], strlen(rows[i].remarks[OBJECT])) !=
                UINT32_MAX)
            add_remark(&rows[i], rows[i].remarks[OBJECT]);
    for (int remark = 0; list.count && remark <= REMARKS; remark++) {
        qsort(rows, list.count, sizeof(*rows), by_name);
        for (size_t first = 0, end = 0; first < list.count; first = end) {
            while (end < list.count && !strcmp(*rows[end].name, *rows[first].name))
                end++;
            if (remark < REMARKS)
                add_remarks_that_differ(&rows[first], end - first, remark);
            else
                number_the_rest(&rows[first], end - first);
        }
    }
    for (size_t i = 0; i < list.count; i++)
        mproof_name_introduce(*rows[i].name);
    free(rows);
}

static named_rows rows_of_code(const mproof_code_list *list)
{
    named_rows rows = {0};
    for (size_t i = 0; i < list->count; i++) {
        struct mproof_code *code = &list->rows[i];
        const char *place = code->file && code->line > 0
                                ? mproof_kept_text("%s:%.0f", basename(code->file), code->line)
                                : NULL;
        MPROOF_APPEND(rows,
                      ((struct named_row){&code->dot.name, {code->object, place, code->phase}, i}));
    }
    return rows;
}

static named_rows rows_of_sites(const mproof_call_list *list)
{
    named_rows rows = {0};
    for (size_t i = 0; i < list->count; i++)
        MPROOF_APPEND(rows, ((struct named_row){&list->rows[i].label, {list->rows[i].object}, i}));
    return rows;
}

void mproof_tell_names_apart(struct mproof_analysis *analysis)
{
    struct mproof_keys programs = {0};
    name_programs(analysis, &programs);
    tell_apart(rows_of_code(&analysis->functions), &programs);
    tell_apart(rows_of_code(&analysis->loops), &programs);
    tell_apart(rows_of_sites(&analysis->sites), &programs);
    for (size_t i = 0; i < analysis->phases.count; i++)
        mproof_name_introduce(analysis->phases.rows[i].dot.name);
    mproof_keys_clear(&programs);
}
