/*
 * The CARM Tool's NAME_roofline.csv: a line with the machine's name and cache sizes in KiB, a line
 * of headings, and then a line for each run of its benchmarks, with 0 for what that run left out.
 */
#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "roofs/file.h"
#include "roofs/file_formats.h"

enum column {
    ISA = 1,
    PRECISION,
    THREADS,
    INSTRUCTION = 8,
    L1_RATE, /* each rate is followed by its instructions per cycle */
    L2_RATE = 11,
    L3_RATE = 13,
    DRAM_RATE = 15,
    INSTRUCTION_RATE = 17,
    FMA_RATE = 19,
    COLUMNS,

    L1_SIZE = 3, /* in the first line, where each size follows its label */
    MOST_LINES = 4096,
};

struct line {
    char *cells[COLUMNS];
    int count;
    bool is_faulty;
};

static const char blanks[] = " \t\r\n\"";

bool mproof_is_carm_csv(const char *text)
{
    return !strncasecmp(text + strspn(text, blanks), "Name:", strlen("Name:"));
}

static struct line split(char *text, char separator)
{
    struct line line = {0};
    for (char *cell; line.count < COLUMNS && (cell = strsep(&text, (char[]){separator, 0}));) {
        cell += strspn(cell, blanks);
        for (size_t end = strlen(cell); end && strchr(blanks, cell[end - 1]);)
            cell[--end] = '\0';
        line.cells[line.count++] = cell;
    }
    return line;
}

/* A spreadsheet that separates cells by semicolons also writes decimal commas. */
static double number(struct line *line, int column)
{
    char *cell = line->cells[column], *end = cell;
    if (cell && strchr(cell, ','))
        *strchr(cell, ',') = '.';
    double value = cell ? strtod(cell, &end) : 0;
    line->is_faulty |= end == cell || *end || !(value >= 0 && value < 1e15);
    return line->is_faulty ? 0 : value;
}

/* Of the runs that measured a roof with as many threads, the best counts. */
static void add_point(struct mproof_roofs *roofs, struct mproof_roof point, double rate)
{
    point.rate = rate;
    point.origin = MPROOF_ROOF_CUSTOM;
    for (struct mproof_roof *row = roofs->rows; row < roofs->rows + roofs->count; row++)
        if (row->cores == point.cores && !strcasecmp(row->name, point.name)) {
            row->rate = fmax(row->rate, rate);
            return;
        }
    if (rate > 0)
        mproof_roofs_add(roofs, &point);
}

static void add_peak(struct mproof_roofs *roofs, struct line *line, bool fused, int column)
{
    struct mproof_roof peak = {.kind = MPROOF_ROOF_COMPUTE, .cores = number(line, THREADS)};
    snprintf(peak.name, sizeof(peak.name), "%s %.32s%s",
             strcasecmp(line->cells[PRECISION], "sp") ? "DP" : "SP", line->cells[ISA],
             fused ? " FMA" : "");
    for (char *letter = peak.name; *letter; letter++)
        *letter = (char)toupper((unsigned char)*letter);
    mproof_peak_describe_by_name(&peak);
    peak.fused = fused;
    add_point(roofs, peak, number(line, column));
}

static void add_run(struct mproof_roofs *roofs, struct line *line)
{
    static const enum mproof_level levels[] = {MPROOF_LEVEL_L1, MPROOF_LEVEL_L2, MPROOF_LEVEL_L3,
                                               MPROOF_LEVEL_DRAM};
    double threads = number(line, THREADS);
    line->is_faulty |= line->count < COLUMNS || threads < 1 || threads > MPROOF_MOST_ROOF_CORES;
    if (line->is_faulty)
        return;
    for (int i = 0; i < 4; i++) {
        struct mproof_roof roof = {.kind = MPROOF_ROOF_BANDWIDTH, .cores = (uint32_t)threads};
        snprintf(roof.name, sizeof(roof.name), "%s", mproof_level_names[levels[i]]);
        add_point(roofs, roof, number(line, L1_RATE + 2 * i));
    }
    const char *instruction = line->cells[INSTRUCTION];
    if (strcasecmp(instruction, "div") != 0) /* no ceiling for other arithmetic */
        add_peak(roofs, line, !strcasecmp(instruction, "fma"), INSTRUCTION_RATE);
    add_peak(roofs, line, true, FMA_RATE);
}

/* The tool's memory curves, and its roofs of GPUs, begin alike but have other columns. */
static void read_first_line(struct mproof_roofs *roofs, struct line *line)
{
    line->is_faulty = line->count < COLUMNS || strcasecmp(line->cells[DRAM_RATE], "DRAM") != 0;
    /* It gives L1 and L2 for each core, and L3 without saying how many share it. */
    for (int level = 0; level < MPROOF_SIZED_CACHES; level++)
        roofs->caches[level] = (struct mproof_cache){1024 * number(line, L1_SIZE + 2 * level),
                                                     level != MPROOF_LEVEL_L3};
}

/* Lines end with LF, CRLF or CR. */
static char *next_line(char **text)
{
    bool is_crlf = *text && !strncmp(*text + strcspn(*text, "\r\n"), "\r\n", 2);
    return strsep(text, is_crlf ? "\n" : "\r\n");
}

json_t *mproof_roofs_from_carm_csv(char *text, char **fault)
{
    char separator = text[strcspn(text, ",;\t")];
    struct mproof_roofs roofs = {0};
    int lines = 0, rows = 0;
    for (char *next; !*fault && (next = next_line(&text));) {
        lines++;
        if (!next[strspn(next, " \t\r,;")])
            continue;
        struct line line = split(next, separator);
        if (++rows == 1)
            read_first_line(&roofs, &line);
        else if (rows > 2)
            add_run(&roofs, &line);
        if (line.is_faulty)
            *fault = mproof_format(
                "line %d is not as in the CARM Tool's NAME_roofline.csv for a CPU, which "
                "has %s",
                lines,
                rows == 1 ? "three cache sizes there, and DRAM in column 16"
                          : "threads in column 4 and rates in 10 to 20");
        else if (rows > MOST_LINES)
            *fault = mproof_format("has more than %d lines", MOST_LINES);
    }
    if (!*fault && !roofs.count)
        *fault = mproof_format("this file of the CARM Tool holds no rates");
    json_t *section = *fault ? NULL : mproof_roofs_to_json(&roofs, mproof_roofs_most_cores(&roofs));
    if (section) {
        json_object_set(section, "threads", json_object_get(section, "cores"));
        json_object_del(section, "cores");
        json_object_set_new(section, "replace", json_true());
    }
    mproof_roofs_free(&roofs);
    return section;
}
