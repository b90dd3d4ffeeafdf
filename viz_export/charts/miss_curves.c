/* The miss-ratio curves. Each step down is a working set that has come to fit. */
#include "merge/statistics/miss_curves.h"

#include "common/text.h"
#include "viz_export/charts/curves.h"
#include "viz_export/scene/order.h"

enum {
    MOST_PHASES = 5,
    FIRST = MPROOF_CURVE_OWN - 4 * MPROOF_CURVE_STEPS, /* a sixteenth of the run's cache */
    POINTS = MPROOF_CURVE_POINTS - FIRST,
};

struct line {
    const char *name;
    const struct mproof_miss_curve *curve;
    double most_bytes;
};

static const char *size_label(double bytes)
{
    return bytes < 0x1p20   ? mproof_kept_text("%g KiB", bytes / 0x1p10)
           : bytes < 0x1p30 ? mproof_kept_text("%g MiB", bytes / 0x1p20)
                            : mproof_kept_text("%g GiB", bytes / 0x1p30);
}

static double size_at(const struct mproof_miss_curve *curve, int point)
{
    return curve->cache_bytes * mproof_curve_relative_size(FIRST + point);
}

/* The job, and the phases that move at least a fiftieth as much. A lone one would only repeat it.
 */
static size_t choose_lines(const struct mproof_analysis *analysis, struct line *lines)
{
    const struct mproof_miss_curve *job = analysis->job.miss_curve;
    lines[0] = (struct line){NULL, job, job->dram_bytes[FIRST].value};
    size_t count = 1, phases = analysis->phases.count;
    struct line *all = mproof_kept_array(phases, struct line);
    for (size_t i = 0; i < phases; i++) {
        const struct mproof_phase *phase = &analysis->phases.rows[i];
        all[i] = (struct line){phase->dot.name, phase->miss_curve,
                               phase->miss_curve->dram_bytes[FIRST].value};
    }
    bool *is_large = MPROOF_LARGEST(all, phases, most_bytes, MOST_PHASES);
    for (size_t i = 0; i < phases; i++)
        if (is_large[i] && all[i].most_bytes > lines->most_bytes / 50 && count <= MOST_PHASES)
            lines[count++] = all[i];
    return count;
}

/* Sizes are those of the job's curve: a phase's threads may have had other parts of the cache. */
static void draw_curve(struct mproof_canvas *canvas, const struct mproof_axes *axes,
                       const struct line *lines, size_t line)
{
    struct mproof_xy middle[POINTS], band[2 * POINTS];
    for (int point = 0; point < POINTS; point++) {
        struct mproof_estimate bytes = lines[line].curve->dram_bytes[FIRST + point];
        double size = size_at(lines->curve, point), top = axes->y.high;
        middle[point] = mproof_doubling_pixel(axes, size, fmin(bytes.value / 1e9, top));
        band[point] = mproof_doubling_pixel(axes, size, fmin(bytes.low / 1e9, top));
        band[2 * POINTS - 1 - point] =
            mproof_doubling_pixel(axes, size, fmin(bytes.high / 1e9, top));
    }
    canvas->enter(canvas, &(struct mproof_group){.role = "curve",
                                                 .details = lines[line].name ?: "Whole job"});
    if (!line)
        canvas->path(canvas, band, sizeof(band) / sizeof(*band),
                     (struct mproof_pen){MPROOF_MUTED, .transparency = 0.85});
    canvas->path(
        canvas, middle, POINTS,
        (struct mproof_pen){.stroke = mproof_curve_colour(line), .width = line ? 1.5 : 2.5});
    canvas->leave(canvas);
}

void mproof_draw_miss_curves(struct mproof_canvas *canvas, const struct mproof_analysis *analysis)
{
    static const char heading[] = "DRAM traffic with other cache sizes";
    const struct mproof_miss_curve *job = analysis->job.miss_curve;
    double width = mproof_chart_width(canvas, MPROOF_CHART_WIDTH);
    if (!job) {
        mproof_draw_heading(canvas, width, MPROOF_CHART_TOP, heading,
                            mproof_kept_text("No curve: %s.", mproof_why_no_miss_curve(analysis)));
        return;
    }
    struct line lines[1 + MOST_PHASES];
    size_t count = choose_lines(analysis, lines);
    double top = MPROOF_CHART_TOP + mproof_curve_legend_height(width, count) + 16;
    double height = fmax(mproof_chart_height(canvas, top + 300), top + 100);
    mproof_draw_heading(
        canvas, width, height, heading,
        "An estimate, with the job's range in grey. Each step down is data that comes to fit.");
    struct mproof_axes axes = {{64, top, width - 64 - 28, height - top - 44},
                               {log2(size_at(job, 0)), log2(size_at(job, POINTS - 1))},
                               .y = mproof_round_range(1.02 * lines->most_bytes / 1e9)};
    double ticks[POINTS];
    size_t tick_count = 0;
    for (int power = (int)ceil(axes.x.low); power <= axes.x.high && tick_count < POINTS; power++)
        ticks[tick_count++] = exp2(power);
    mproof_draw_doubling_axes(canvas, &axes, ticks, tick_count, size_label,
                              "Last cache for each thread", "DRAM traffic (GB)");

    struct mproof_xy own = mproof_doubling_pixel(&axes, job->cache_bytes, 0);
    mproof_draw_line(canvas, own, (struct mproof_xy){own.x, top},
                     (struct mproof_pen){.stroke = MPROOF_MUTED, .width = 1, .dash = 4});
    canvas->text(canvas, (struct mproof_xy){own.x, top - 8}, "this run",
                 MPROOF_SMALL_ALIGNED(MPROOF_MIDDLE));
    for (size_t line = 0; line < count; line++) {
        mproof_draw_curve_legend(canvas, width, line, lines[line].name);
        draw_curve(canvas, &axes, lines, line);
    }
}
