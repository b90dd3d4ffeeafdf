/* Stacked bars of where the time goes: by phase, by rank and by call site. */
#include <math.h>

#include "common/memory.h"
#include "common/text.h"
#include "viz_export/charts/charts.h"
#include "viz_export/draw/labels.h"
#include "viz_export/scene/order.h"
#include "viz_export/summary.h"

/* The parts of the time split, with that of MPI cut in two. */
enum part {
    COMPUTE,
    WAIT,
    TRANSFER = MPROOF_SPLIT_PARTS,
    PART_COUNT,
};

enum {
    MOST_BARS = 16,
    ROW = 21,
};

const enum mproof_colour mproof_split_colours[PART_COUNT] = {
    MPROOF_BLUE,  MPROOF_ORANGE,   MPROOF_BLUE + 3, MPROOF_BLUE + 4,
    MPROOF_MUTED, MPROOF_BLUE + 5, MPROOF_BLUE + 2, MPROOF_PALE_GREEN,
};

struct bar {
    const char *name;
    double seconds; /* unknown if the time in MPI is */
    struct mproof_split_part parts[PART_COUNT];
};

/* What the split does not name of the time outside MPI is computing; mproof's own is in neither. */
static struct bar make_bar(const char *name, const struct mproof_time_split *split,
                           double useful_seconds, double mpi_seconds, double wait_seconds)
{
    struct bar bar = {name, .seconds = useful_seconds + mpi_seconds};
    mproof_split_parts(split, bar.parts);
    for (int part = WAIT + 1; part < MPROOF_SPLIT_PARTS; part++) {
        bar.parts[part].seconds = fmax(mproof_at_most(bar.parts[part].seconds, useful_seconds), 0);
        useful_seconds -= bar.parts[part].seconds;
    }
    wait_seconds = fmax(wait_seconds, 0);
    bar.parts[COMPUTE].seconds = useful_seconds;
    bar.parts[WAIT] =
        (struct mproof_split_part){"MPI: waiting (estimate)", .seconds = wait_seconds};
    bar.parts[TRANSFER] = (struct mproof_split_part){"MPI: transfer (estimate)",
                                                     .seconds = mpi_seconds - wait_seconds};
    return bar;
}

/* The time outside MPI comes first. */
static enum part part_at(int place)
{
    return place == 0                ? COMPUTE
           : place == PART_COUNT - 2 ? WAIT
           : place == PART_COUNT - 1 ? TRANSFER
                                     : place + 1;
}

static void draw_bar(struct mproof_canvas *canvas, const struct mproof_axes *axes,
                     const struct bar *bar, double y)
{
    struct mproof_font font = {.size = 11.5, .colour = MPROOF_INK, .align = MPROOF_END};
    const char *details = bar->name;
    for (int place = 0; place < PART_COUNT; place++) {
        const struct mproof_split_part *part = &bar->parts[part_at(place)];
        if (part->seconds > 0)
            details =
                mproof_kept_text("%s\n%s: %s", details, part->label, MPROOF_TIME(part->seconds));
    }
    canvas->enter(canvas, &(struct mproof_group){.role = "bar", .details = details});
    mproof_draw_fitted(canvas, (struct mproof_xy){axes->box.x - 8, y}, bar->name, font,
                       axes->box.x - 16);
    double seconds = 0;
    for (int place = 0; place < PART_COUNT && isfinite(bar->seconds); place++) {
        double left = mproof_axes_pixel(axes, seconds, 0).x;
        seconds += fmax(bar->parts[part_at(place)].seconds, 0);
        double width = mproof_axes_pixel(axes, seconds, 0).x - left;
        if (width > 0)
            canvas->rectangle(canvas, (struct mproof_box){left, y - 7, width, 14},
                              mproof_split_colours[part_at(place)]);
    }
    canvas->text(canvas, (struct mproof_xy){mproof_axes_pixel(axes, seconds, 0).x + 5, y},
                 isnan(bar->seconds) ? "not known" : MPROOF_TIME(seconds), MPROOF_SMALL_FONT);
    canvas->leave(canvas);
}

static double legend_rows(const struct bar *bar, const bool *in_legend, double width)
{
    struct mproof_xy at = {16, 0};
    for (int place = 0; place < PART_COUNT; place++)
        if (in_legend[part_at(place)])
            mproof_place_legend_swatch(&at, bar->parts[part_at(place)].label, width);
    return 1 + at.y / MPROOF_LEGEND_ROW;
}

static void draw_bars(struct mproof_canvas *canvas, const char *heading, const char *note,
                      struct bar *bars, size_t count)
{
    double most = 0, names = 60;
    bool in_legend[PART_COUNT] = {false};
    for (size_t i = 0; i < count; i++) {
        most = fmax(most, bars[i].seconds);
        names = fmax(names, mproof_label_width(bars[i].name, (struct mproof_font){.size = 11.5}));
        for (int part = 0; part < PART_COUNT; part++)
            in_legend[part] |= bars[i].parts[part].seconds > MPROOF_LEAST_PART * bars[i].seconds;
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
    mproof_draw_heading(canvas, width,
                        legend.y + MPROOF_LEGEND_ROW * legend_rows(bars, in_legend, width), heading,
                        note);
    mproof_draw_axes(canvas, &in_units, units[unit], NULL);
    for (size_t i = 0; i < count; i++)
        draw_bar(canvas, &axes, &bars[i], axes.box.y + ROW * ((double)i + 0.5) + 1);
    for (int place = 0; place < PART_COUNT; place++)
        if (in_legend[part_at(place)])
            mproof_draw_legend_swatch(canvas, &legend, mproof_split_colours[part_at(place)],
                                      bars->parts[part_at(place)].label);
}

static struct bar mean_bar(const char *name, const struct mproof_balance *balance,
                           const struct mproof_time_split *split)
{
    return make_bar(name, split, mproof_mean_outside_mpi(balance), balance->mpi_seconds,
                    balance->wait_seconds);
}

void mproof_draw_phase_times(struct mproof_canvas *canvas, const struct mproof_analysis *analysis)
{
    size_t rows[MOST_BARS - 1];
    size_t count = mproof_longest_phases(analysis, MPROOF_MINOR_PHASE, rows, MOST_BARS - 1);
    struct bar bars[MOST_BARS] = {
        mean_bar("whole job", &analysis->job.balance, &analysis->job.time_split)};
    for (size_t i = 0; i < count; i++) {
        const struct mproof_phase *phase = &analysis->phases.rows[rows[i]];
        bars[i + 1] = mean_bar(phase->dot.name, &phase->balance, &phase->time_split);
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
        bars[i] = make_bar(mproof_kept_text("%s on %s", rank->dot.name, rank->node),
                           &rank->time_split, rank->useful_seconds + rank->idle_seconds,
                           rank->mpi_seconds, rank->wait_seconds);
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
        bars[i] = make_bar(mproof_kept_text("%s in %s", call->name, call->site ?: "unknown code"),
                           &(struct mproof_time_split){0}, 0, call->seconds / ranks,
                           call->wait_seconds / ranks);
    }
    draw_bars(canvas, "MPI call sites",
              count ? "The longest, as means over all ranks." : "The job made no MPI calls.", bars,
              count);
}
