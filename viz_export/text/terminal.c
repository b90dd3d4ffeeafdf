/* The roofline in Braille dots and the balance as bars; plain ASCII outside UTF-8 locales. */
#include "viz_export/text/print.h"

#include <langinfo.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "common/memory.h"
#include "common/names.h"
#include "common/text.h"
#include "viz_export/scene/order.h"
#include "viz_export/scene/scene.h"

enum {
    LEAST_WIDTH = 36,
    USUAL_WIDTH = 80,
    MOST_WIDTH = 100,
    MARGIN = 8, /* for the numbers of the y axis */
    ROWS = 12,
    DOTS_ACROSS = 2, /* in one Braille character */
    DOTS_DOWN = 4,
    MOST_PHASES = 6,
};

enum tint {
    PLAIN = 0,
    BOLD = 1,
    FAINT = 2,
    YELLOW = 33,
    CYAN = 36,
};

struct terminal {
    FILE *out;
    int width;
    bool coloured, unicode;
};

struct cell {
    uint8_t dots;
    char letter;
    enum tint tint;
};

struct plot {
    struct mproof_axes axes; /* in Braille dots */
    int columns;
    struct cell cells[ROWS][MOST_WIDTH];
};

static void put(const struct terminal *terminal, enum tint tint, const char *text, int times)
{
    bool tinted = terminal->coloured && tint != PLAIN && times > 0;
    if (tinted)
        fprintf(terminal->out, "\033[%dm", tint);
    for (int i = 0; i < times; i++)
        fputs(text, terminal->out);
    if (tinted)
        fputs("\033[0m", terminal->out);
}

static struct cell *cell_at(struct plot *plot, struct mproof_xy dot)
{
    int column = (int)fmin(fmax(dot.x / DOTS_ACROSS, 0), plot->columns - 1);
    return &plot->cells[(int)fmin(fmax(dot.y / DOTS_DOWN, 0), ROWS - 1)][column];
}

static void plot_line(struct plot *plot, struct mproof_xy from, struct mproof_xy to, enum tint tint)
{
    static const uint8_t bits[DOTS_DOWN][DOTS_ACROSS] = {{1, 8}, {2, 16}, {4, 32}, {64, 128}};
    int steps = (int)hypot(to.x - from.x, to.y - from.y) + 1;
    for (int i = 0; i <= steps; i++) {
        struct mproof_xy dot = {from.x + (to.x - from.x) * i / steps,
                                from.y + (to.y - from.y) * i / steps};
        struct cell *cell = cell_at(plot, dot);
        cell->dots |= bits[abs((int)dot.y) % DOTS_DOWN][abs((int)dot.x) % DOTS_ACROSS];
        cell->tint = tint;
    }
}

/* Writes the words with a free cell on either side, if that many are free from `column` on. */
static bool plot_words(struct plot *plot, int row, int column, const char *words)
{
    int length = (int)strlen(words);
    if (column < 0 || column + length + 2 > plot->columns)
        return false;
    struct cell *cells = &plot->cells[row][column];
    for (int i = 0; i < length + 2; i++)
        if (cells[i].dots || cells[i].letter)
            return false;
    for (int i = 0; i < length; i++)
        cells[1 + i] =
            (struct cell){.letter = (char)(words[i] & 0x80 ? '?' : words[i]), .tint = FAINT};
    return true;
}

static bool roof_dots(const struct plot *plot, const struct mproof_scene_roof *roof,
                      struct mproof_xy ends[2])
{
    for (int i = 0; i < 2; i++)
        ends[i] = mproof_axes_pixel(&plot->axes, roof->ends[i].x, roof->ends[i].y);
    return roof->drawn;
}

/* Within its line, at the right edge. */
static void label_flat_roof(struct plot *plot, const char *label, struct mproof_xy left_end)
{
    int row = (int)fmin(left_end.y / DOTS_DOWN, ROWS - 1), length = (int)strlen(label);
    int column = plot->columns - length - 2;
    struct cell *cells = plot->cells[row];
    if (column < left_end.x / DOTS_ACROSS)
        return;
    for (int i = column; i < plot->columns; i++)
        if (cells[i].letter)
            return;
    memset(&cells[column], 0, (length + 2) * sizeof(*cells));
    plot_words(plot, row, column, label);
}

/* Next to its line: on the left if a row has room there, else on the right. */
static void label_sloped_roof(struct plot *plot, const char *label, const struct mproof_xy ends[2])
{
    double run = (ends[1].x - ends[0].x) / (ends[1].y - ends[0].y);
    for (int right = 0; right < 2; right++)
        for (int row = (int)fmin(ends[0].y / DOTS_DOWN, ROWS - 1); row * DOTS_DOWN > ends[1].y;
             row--) {
            double y = fmin((row + !right) * DOTS_DOWN, ends[0].y);
            int column = (int)((ends[0].x + run * (y - ends[0].y)) / DOTS_ACROSS);
            if (plot_words(plot, row, right ? column + 1 : column - (int)strlen(label) - 2, label))
                return;
        }
}

static char letter_of(size_t dot)
{
    return (char)(dot ? 'a' + dot - 1 : '@');
}

/* Letters that share a cell line up beside each other. */
static void plot_letter(struct plot *plot, struct mproof_xy dot, char letter)
{
    struct cell *cell = cell_at(plot, dot);
    int step = dot.x < plot->axes.box.width / 2 ? 1 : -1;
    while (cell->letter)
        cell += step;
    *cell = (struct cell){.letter = letter, .tint = YELLOW};
}

static void fill_plot(struct plot *plot, const struct mproof_scene *scene, size_t dots)
{
    struct mproof_xy ends[2];
    for (size_t i = 0; i < scene->roofs.count; i++)
        if (roof_dots(plot, &scene->roofs.rows[i], ends))
            plot_line(plot, ends[0], ends[1], scene->roofs.rows[i].applies ? CYAN : FAINT);
    for (size_t i = 0; i < dots; i++) {
        struct mproof_xy at = scene->dots.rows[i].at;
        if (mproof_scene_contains(scene, at))
            plot_letter(plot, mproof_axes_pixel(&plot->axes, at.x, at.y), letter_of(i));
    }
    for (size_t i = scene->roofs.count; i-- > 0;) {
        const struct mproof_scene_roof *roof = &scene->roofs.rows[i];
        if (!roof_dots(plot, roof, ends))
            continue;
        if (roof->flat)
            label_flat_roof(plot, roof->label, ends[0]);
        else
            label_sloped_roof(plot, roof->label, ends);
    }
}

static void put_cell(const struct terminal *terminal, struct cell cell)
{
    char text[4] = {(char)(cell.letter ?: cell.dots ? '.' : ' ')};
    if (terminal->unicode && cell.dots && !cell.letter)
        snprintf(text, sizeof(text), "\xe2%c%c", 0xa0 + (cell.dots >> 6), 0x80 + (cell.dots & 63));
    put(terminal, cell.tint, text, 1);
}

static void put_rows(const struct terminal *terminal, const struct plot *plot)
{
    for (int row = 0; row < ROWS; row++) {
        char number[16] = "";
        for (int power = (int)ceil(log10(plot->axes.y.low)); pow(10, power) <= plot->axes.y.high;
             power++)
            if ((int)(mproof_axes_pixel(&plot->axes, 1, pow(10, power)).y / DOTS_DOWN) == row)
                snprintf(number, sizeof(number), "%g", pow(10, power));
        fprintf(terminal->out, "%*s ", MARGIN - 2, number);
        put(terminal, FAINT, !terminal->unicode ? "|" : *number ? "┤" : "│", 1);
        for (int column = 0; column < plot->columns; column++)
            put_cell(terminal, plot->cells[row][column]);
        fputc('\n', terminal->out);
    }
}

static void put_x_axis(const struct terminal *terminal, const struct plot *plot)
{
    put(terminal, PLAIN, " ", MARGIN - 1);
    put(terminal, FAINT, terminal->unicode ? "└" : "+", 1);
    put(terminal, FAINT, terminal->unicode ? "─" : "-", plot->columns);
    fputc('\n', terminal->out);
    int used = 0;
    for (int power = (int)ceil(log10(plot->axes.x.low)); pow(10, power) <= plot->axes.x.high;
         power++) {
        char number[16];
        int length = snprintf(number, sizeof(number), "%g", pow(10, power));
        int end = MARGIN +
                  (int)(mproof_axes_pixel(&plot->axes, pow(10, power), 1).x / DOTS_ACROSS) + 1 +
                  length / 2;
        if (end - length > used && end <= terminal->width)
            used += fprintf(terminal->out, "%*s", end - used, number);
    }
    fputc('\n', terminal->out);
}

static void put_heading(const struct terminal *terminal, const char *title, const char *rest)
{
    int used = (int)strlen(title) + 1;
    fputc('\n', terminal->out);
    put(terminal, BOLD, title, 1);
    fputc(' ', terminal->out);
    mproof_text_wrap(terminal->out, rest, used, terminal->width);
}

static void put_key(const struct terminal *terminal, const struct mproof_scene *scene, size_t dots)
{
    size_t columns = terminal->width / LEAST_WIDTH;
    int width = (terminal->width - MARGIN) / (int)columns - 3;
    for (size_t i = 0; i < dots; i++) {
        put(terminal, PLAIN, " ", i % columns ? 1 : MARGIN);
        put(terminal, YELLOW, (char[]){letter_of(i), ' ', '\0'}, 1);
        mproof_text_fit(terminal->out, mproof_name_within(scene->dots.rows[i].label, width), width);
        if ((i + 1) % columns == 0 || i + 1 == dots)
            fputc('\n', terminal->out);
    }
}

static void put_roofline(const struct terminal *terminal, const struct mproof_analysis *analysis)
{
    struct mproof_runs runs = {&(struct mproof_run){.analysis = analysis}, .count = 1};
    struct mproof_scene *scene =
        mproof_scene_make(runs, mproof_work_scope(analysis), mproof_default_view(runs));
    size_t dots = 0;
    for (size_t i = 0; i < scene->dots.count && dots <= MOST_PHASES; i++)
        if (!scene->dots.rows[i].minor)
            scene->dots.rows[dots++] = scene->dots.rows[i];
    if (dots == 0)
        return;
    struct plot plot = {.columns = terminal->width - MARGIN};
    plot.axes = (struct mproof_axes){
        {0, 0, plot.columns * DOTS_ACROSS - 1, ROWS * DOTS_DOWN - 1}, scene->x, scene->y, true};
    fill_plot(&plot, scene, dots);
    put_heading(
        terminal, "Roofline",
        scene->view == MPROOF_VIEW_HIERARCHICAL ? "GFLOP/s against FLOP per L3 byte (estimated)"
        : scene->view != MPROOF_VIEW_DRAM       ? "GFLOP/s against FLOP per byte loaded or stored"
        : analysis->job.dot.dram_estimated      ? "GFLOP/s against FLOP per DRAM byte (estimated)"
                                                : "GFLOP/s against FLOP per DRAM byte");
    put_rows(terminal, &plot);
    put_x_axis(terminal, &plot);
    put_key(terminal, scene, dots);
}

static const char *bar_glyph(const struct terminal *terminal, int part)
{
    static const char *const glyphs[2][3] = {{"#", "=", "."}, {"█", "▒", "·"}};
    return glyphs[terminal->unicode][part];
}

/* The bar is the elapsed time: mean work, then the loss to imbalance, then to communication. */
static void put_balance(const struct terminal *terminal, const char *name,
                        const struct mproof_balance *balance)
{
    int names = terminal->width / 3, length = terminal->width - names - 8;
    int work = (int)lround(length * fmin(fmax(balance->parallel_efficiency, 0), 1));
    int busiest = (int)fmax(round(length * fmin(balance->communication_efficiency, 1)), work);
    fputs("  ", terminal->out);
    mproof_text_fit(terminal->out, mproof_name_within(name, names), names);
    fputc(' ', terminal->out);
    put(terminal, CYAN, bar_glyph(terminal, 0), work);
    put(terminal, YELLOW, bar_glyph(terminal, 1), busiest - work);
    put(terminal, FAINT, bar_glyph(terminal, 2), length - busiest);
    fprintf(terminal->out, "%5s\n", mproof_percent(balance->load_balance).text);
}

static void put_balances(const struct terminal *terminal, const struct mproof_analysis *analysis)
{
    size_t rows[MOST_PHASES],
        count = mproof_longest_phases(analysis, MPROOF_MINOR_PHASE, rows, MOST_PHASES);
    const char *key =
        mproof_kept_text("%s work, %s imbalance, %s communication; load balance",
                         bar_glyph(terminal, 0), bar_glyph(terminal, 1), bar_glyph(terminal, 2));
    put_heading(terminal, "Balance", key);
    put_balance(terminal, "whole job", &analysis->job.balance);
    for (size_t i = 0; i < count; i++) {
        const struct mproof_phase *phase = &analysis->phases.rows[rows[i]];
        if (isfinite(phase->balance.parallel_efficiency))
            put_balance(terminal, phase->dot.name, &phase->balance);
    }
}

static bool locale_is_utf8(void)
{
    locale_t locale = newlocale(LC_CTYPE_MASK, "", (locale_t)0);
    bool utf8 = locale && !strcmp(nl_langinfo_l(CODESET, locale), "UTF-8");
    if (locale)
        freelocale(locale);
    return utf8;
}

void mproof_terminal_charts(FILE *out, const struct mproof_analysis *analysis)
{
    struct winsize window = {0};
    ioctl(fileno(out), TIOCGWINSZ, &window);
    int width = window.ws_col ?: USUAL_WIDTH;
    if (!isatty(fileno(out)) || width < LEAST_WIDTH)
        return;
    const char *no_colour = getenv("NO_COLOR"), *kind = getenv("TERM");
    struct terminal terminal = {
        .out = out,
        .width = width < MOST_WIDTH ? width : MOST_WIDTH,
        .coloured = !(no_colour && *no_colour) && !(kind && !strcmp(kind, "dumb")),
        .unicode = locale_is_utf8(),
    };
    put_roofline(&terminal, analysis);
    if (analysis->ranks.count > 1 && isfinite(analysis->job.balance.parallel_efficiency))
        put_balances(&terminal, analysis);
}
