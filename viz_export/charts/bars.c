/* Stacked bars of computing, waiting and transferring: by phase, by rank and by call site. */
#include <math.h>

#include "common/memory.h"
#include "common/text.h"
#include "viz_export/charts/charts.h"
#include "viz_export/draw/labels.h"
#include "viz_export/scene/order.h"

enum part {
    COMPUTE,
    WAIT,
    TRANSFER,
    PART_COUNT,
};

enum {
    MOST_BARS = 16,
    ROW = 21,
};

static const struct {
    const char *name;
    enum mproof_colour colour;
} parts[PART_COUNT] = {
    {"computing", MPROOF_BLUE},
    {"waiting (estimate)", MPROOF_ORANGE},
    {"transferring (estimate)", MPROOF_PALE_GREEN},
};

struct bar {
    const char *name;
    double useful_seconds, mpi_seconds, wait_seconds;
};

static double part_seconds(const struct bar *bar, enum part part)
{
    double wait = fmax(bar->wait_seconds, 0);
    return fmax(part == COMPUTE ? bar->useful_seconds
                : part == WAIT  ? wait
                                : bar->mpi_seconds - wait,
                0);
}

static void draw_bar(struct mproof_canvas *canvas, const struct mproof_axes *axes,
                     const struct bar *bar, double y)
{
    struct mproof_font font = {.size = 11.5, .colour = MPROOF_INK, .align = MPROOF_END};
    const char *details =
        mproof_kept_text("%s\ncomputing: %s\nin MPI: %s\nof which waiting: %s", bar->name,
                         MPROOF_TIME(bar->useful_seconds), MPROOF_TIME(bar->mpi_seconds),
                         MPROOF_TIME(bar->wait_seconds));
    canvas->enter(canvas, &(struct mproof_group){.role = "bar", .details = details});
    mproof_draw_fitted(canvas, (struct mproof_xy){axes->box.x - 8, y}, bar->name, font,
                       axes->box.x - 16);
    double seconds = 0;
    for (int part = 0; part < PART_COUNT; part++) {
        double left = mproof_axes_pixel(axes, seconds, 0).x;
        seconds += part_seconds(bar, part);
        double width = mproof_axes_pixel(axes, seconds, 0).x - left;
        canvas->rectangle(canvas, (struct mproof_box){left, y - 7, width, 14}, parts[part].colour);
    }
    canvas->text(canvas, (struct mproof_xy){mproof_axes_pixel(axes, seconds, 0).x + 5, y},
                 isnan(bar->mpi_seconds) ? "not known" : MPROOF_TIME(seconds), MPROOF_SMALL_FONT);
    canvas->leave(canvas);
}

static void draw_bars(struct mproof_canvas *canvas, const char *heading, const char *note,
                      struct bar *bars, size_t count)
{
    double most = 0, names = 60;
    bool computes = false;
    for (size_t i = 0; i < count; i++) {
        most = fmax(most, part_seconds(&bars[i], COMPUTE) + bars[i].mpi_seconds);
        names = fmax(names, mproof_label_width(bars[i].name, (struct mproof_font){.size = 11.5}));
        computes |= !isnan(bars[i].useful_seconds);
    }
    double width = mproof_chart_width(canvas, MPROOF_CHART_WIDTH);
    double left = fmin(names + 24, 0.45 * width);
    struct mproof_axes axes = {
        {left, MPROOF_CHART_TOP, width - left - 64, ROW * (double)count + 4},
        .x = mproof_round_range(most),
        .y = {0, 1},
    };
    struct mproof_axes in_units = axes;
    static const char *const units[] = {"Seconds", "Milliseconds", "Microseconds"};
    int unit = 0;
    for (; unit < 2 && in_units.x.high < 0.1; unit++)
        in_units.x.high *= 1000;
    struct mproof_xy legend = {16, axes.box.y + axes.box.height + 52};
    mproof_draw_heading(canvas, width, legend.y + 18 + mproof_legend_room(width), heading, note);
    mproof_draw_axes(canvas, &in_units, units[unit], NULL);
    for (size_t i = 0; i < count; i++)
        draw_bar(canvas, &axes, &bars[i], axes.box.y + ROW * ((double)i + 0.5) + 1);
    for (int part = computes ? COMPUTE : WAIT; part < PART_COUNT; part++)
        mproof_draw_legend_swatch(canvas, &legend, parts[part].colour, parts[part].name);
}

static struct bar mean_bar(const char *name, const struct mproof_balance *balance)
{
    return (struct bar){name, balance->useful_seconds.mean, balance->mpi_seconds,
                        balance->wait_seconds};
}

void mproof_draw_phase_times(struct mproof_canvas *canvas, const struct mproof_analysis *analysis)
{
    size_t rows[MOST_BARS - 1];
    size_t count = mproof_longest_phases(analysis, MPROOF_MINOR_PHASE, rows, MOST_BARS - 1);
    struct bar bars[MOST_BARS] = {mean_bar("whole job", &analysis->job.balance)};
    for (size_t i = 0; i < count; i++) {
        const struct mproof_phase *phase = &analysis->phases.rows[rows[i]];
        bars[i + 1] = mean_bar(phase->dot.name, &phase->balance);
    }
    draw_bars(canvas, "Time by phase",
              count < analysis->phases.count ? "The longest phases, as means over their ranks."
                                             : "Means over the ranks that took part.",
              bars, count + 1);
}

void mproof_draw_rank_times(struct mproof_canvas *canvas, const struct mproof_analysis *analysis)
{
    size_t ranks = analysis->ranks.count, count = ranks < MOST_BARS ? ranks : MOST_BARS;
    const size_t *order = MPROOF_ORDER(analysis->ranks.rows, ranks, useful_seconds);
    struct bar bars[MOST_BARS];
    for (size_t i = 0; i < count; i++) {
        const struct mproof_rank *rank =
            &analysis->ranks.rows[count < ranks ? order[i * (ranks - 1) / (count - 1)] : i];
        bars[i] = (struct bar){mproof_kept_text("%s on %s", rank->dot.name, rank->node),
                               rank->useful_seconds, rank->mpi_seconds, rank->wait_seconds};
    }
    draw_bars(canvas, "Time by rank",
              count < ranks ? "From the busiest rank to the idlest, at even steps of their order."
                            : "Without mproof's time for translating code and modelling caches.",
              bars, count);
}

void mproof_draw_sites(struct mproof_canvas *canvas, const struct mproof_analysis *analysis)
{
    size_t count = analysis->sites.count < MOST_BARS ? analysis->sites.count : MOST_BARS;
    double ranks = (double)analysis->ranks.count;
    struct bar bars[MOST_BARS];
    for (size_t i = 0; i < count; i++) {
        const struct mproof_call_summary *call = &analysis->sites.rows[i];
        bars[i] =
            (struct bar){mproof_kept_text("%s in %s", call->name, call->site ?: "unknown code"),
                         NAN, call->seconds / ranks, call->wait_seconds / ranks};
    }
    draw_bars(canvas, "MPI call sites",
              count ? "The longest, as means over all ranks." : "The job made no MPI calls.", bars,
              count);
}
