/* Tables as Markdown and as LaTeX, which needs no package. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "common/suggest.h"
#include "common/text.h"
#include "viz_export/data/excerpt.h"
#include "viz_export/summary.h"

enum {
    MOST_USUAL_COLUMNS = 9 /* about what fits across a page */
};

const char *const *mproof_usual_columns(const struct mproof_result_table *table)
{
    static const char *const usual[] = {"run",
                                        "rank",
                                        "site",
                                        "seconds",
                                        "time_share",
                                        "speedup_over_first",
                                        "gflops",
                                        "intensity",
                                        "roof_share",
                                        "bound",
                                        "efficiency",
                                        "load_balance",
                                        "communication_efficiency",
                                        "mpi_seconds",
                                        "wait_seconds",
                                        "bytes",
                                        "flops",
                                        "dram_bytes"};
    const char **names = mproof_kept_array(MOST_USUAL_COLUMNS + 1, const char *);
    if (table->columns.count <= MOST_USUAL_COLUMNS)
        return names;
    if (!strcmp(table->name, "scaling"))
        *names = "phase,ranks,seconds,speedup,efficiency,load_balance,communication_efficiency";
    if (*names)
        return names;
    size_t count = 0;
    names[count++] = strcmp(table->name, "job") ? table->columns.rows->name : "program";
    if (mproof_table_column(table, "phase") && !mproof_table_column(table, "name"))
        names[count++] = "phase";
    for (size_t i = 0; i < sizeof(usual) / sizeof(*usual) && count < MOST_USUAL_COLUMNS - 1; i++)
        if (mproof_table_column(table, usual[i]))
            names[count++] = usual[i];
    return names;
}

static bool is_estimate(const struct mproof_result_table *whole, const void *row, const char *name)
{
    static const struct {
        const char *flag, *columns;
    } flags[] = {
        {"time_estimated",
         "seconds|time_share|total_seconds|total_share|gflops|roof_share|speedup_over_first"},
        {"flops_estimated", "flops|gflops|intensity|l1_intensity"},
        {"rate_estimated", "gflops|roof_share"},
        {"dram_estimated",
         "dram_bytes|dram_read_bytes|dram_write_bytes|dram_gbytes_per_s|intensity"},
    };
    for (size_t i = 0; i < sizeof(flags) / sizeof(*flags); i++) {
        const struct mproof_result_column *flag = mproof_table_column(whole, flags[i].flag);
        if (flag && MPROOF_CELL(bool, row, flag) &&
            mproof_choice_find(flags[i].columns, name, strlen(name)))
            return true;
    }
    return !strcmp(whole->name, "miss_curves") && (strstr(name, "dram") || strstr(name, "miss"));
}

struct syntax {
    void (*write_text)(FILE *out, const char *text);
    const char *row_start, *between, *row_end;
    const char *unknown, *estimate;
    const char *before_power, *after_power;
};

static void write_markdown_text(FILE *out, const char *text)
{
    for (const char *at = text; *at; at++) {
        bool is_inside_word =
            at > text && isalnum((unsigned char)at[-1]) && isalnum((unsigned char)at[1]);
        if (strchr("\\`*[]<>|&~$@", *at) || (*at == '_' && !is_inside_word))
            fputc('\\', out);
        fputc(*at, out);
    }
}

static void write_latex_text(FILE *out, const char *text)
{
    static const char *const commands[128] = {
        ['\\'] = "textbackslash", ['~'] = "textasciitilde", ['^'] = "textasciicircum",
        ['<'] = "textless",       ['>'] = "textgreater",    ['|'] = "textbar"};
    for (const char *at = text; *at; at++) {
        if (isascii(*at) && commands[(int)*at])
            fprintf(out, "\\%s{}", commands[(int)*at]);
        else if (strchr("&%$#_{}", *at))
            fprintf(out, "\\%c", *at);
        /* These would be read as arguments of the line break before, or join into ligatures. */
        else if (strchr("[]*`", *at) || (strchr("-',", *at) && at[1] == *at))
            fprintf(out, "{%c}", *at);
        else
            fputc(*at, out);
    }
}

static void write_number(FILE *out, const struct syntax *syntax, double value)
{
    double size = fabs(value);
    if (size < 1e6 && value == floor(value)) {
        fprintf(out, "%.0f", value);
    } else if (size >= 1e-3 && size < 1e6) {
        fprintf(out, "%s%s", value < 0 ? "-" : "", mproof_rounded(size).text);
    } else {
        char text[32];
        snprintf(text, sizeof(text), "%.2e", value);
        const char *power = strchr(text, 'e');
        fprintf(out, "%.*s%s%ld%s", (int)(power - text), text, syntax->before_power,
                strtol(power + 1, NULL, 10), syntax->after_power);
    }
}

/* NULL for a table whose rows are no dots. */
static const struct mproof_dot *dot_of(const struct mproof_result_table *whole, const void *row)
{
    const struct mproof_result_column *member = mproof_table_column(whole, "rate_estimated");
    return member ? (const void *)((const char *)row + member->offset -
                                   offsetof(struct mproof_dot, rate_estimated))
                  : NULL;
}

/* As in the terminal, a time leaves out mproof's own, and an intensity may be only a bound. */
static void write_figure(FILE *out, const struct syntax *syntax,
                         const struct mproof_result_table *whole, const void *row,
                         const struct mproof_result_column *column)
{
    const struct mproof_dot *dot = dot_of(whole, row);
    double value = MPROOF_CELL(double, row, column);
    if (dot && !strcmp(column->name, "seconds"))
        value = mproof_own_seconds(dot);
    if (dot && !strcmp(column->name, "intensity") && value > 0 &&
        isnan(mproof_intensity_uncertainty(dot))) {
        syntax->write_text(out, mproof_marked_intensity(dot).text);
        return;
    }
    fputs(is_estimate(whole, row, column->name) ? syntax->estimate : "", out);
    write_number(out, syntax, value);
}

static void write_cell(FILE *out, const struct syntax *syntax,
                       const struct mproof_result_table *whole, const void *row,
                       const struct mproof_result_column *column)
{
    if (column->kind == MPROOF_CELL_FLAG) {
        fputs(MPROOF_CELL(bool, row, column) ? "yes" : "no", out);
    } else if (column->kind == MPROOF_CELL_TEXT && MPROOF_CELL(char *, row, column)) {
        syntax->write_text(out, MPROOF_CELL(char *, row, column));
    } else if (column->kind == MPROOF_CELL_NUMBER && isfinite(MPROOF_CELL(double, row, column))) {
        write_figure(out, syntax, whole, row, column);
    } else {
        bool is_job =
            column->offset == whole->columns.rows->offset && !strcmp(column->name, "phase");
        fputs(is_job ? "whole job" : syntax->unknown, out);
    }
}

/* The header, if `row` is NULL. */
static void write_row(FILE *out, const struct syntax *syntax,
                      const struct mproof_result_table *table,
                      const struct mproof_result_table *whole, const void *row)
{
    for (size_t i = 0; i < table->columns.count; i++) {
        fputs(i ? syntax->between : syntax->row_start, out);
        if (row)
            write_cell(out, syntax, whole, row, &table->columns.rows[i]);
        else
            syntax->write_text(out, table->columns.rows[i].name);
    }
    fputs(syntax->row_end, out);
}

void mproof_markdown_table(FILE *out, struct mproof_result_table *table,
                           const struct mproof_result_table *whole)
{
    static const struct syntax markdown = {
        write_markdown_text, "| ", " | ", " |\n", "-", "~", "e", ""};
    write_row(out, &markdown, table, whole, NULL);
    for (size_t i = 0; i < table->columns.count; i++)
        fputs(table->columns.rows[i].kind == MPROOF_CELL_NUMBER ? "|---:" : "|---", out);
    fputs("|\n", out);
    for (size_t i = 0; i < table->row_count; i++)
        write_row(out, &markdown, table, whole, mproof_table_row(table, i));
}

void mproof_latex_table(FILE *out, struct mproof_result_table *table,
                        const struct mproof_result_table *whole)
{
    static const struct syntax latex = {write_latex_text, "",  " & ", " \\\\\n", "--", "$\\sim$",
                                        "$\\times10^{",   "}$"};
    fputs("\\begin{tabular}{", out);
    for (size_t i = 0; i < table->columns.count; i++)
        fputc(table->columns.rows[i].kind == MPROOF_CELL_NUMBER ? 'r' : 'l', out);
    fputs("}\n\\hline\n", out);
    write_row(out, &latex, table, whole, NULL);
    fputs("\\hline\n", out);
    for (size_t i = 0; i < table->row_count; i++)
        write_row(out, &latex, table, whole, mproof_table_row(table, i));
    fputs("\\hline\n\\end{tabular}\n", out);
}
