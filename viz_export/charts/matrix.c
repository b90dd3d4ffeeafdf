/* The communication matrix: bytes sent from rank to rank, on a logarithmic colour scale. */
#include <math.h>

#include "common/memory.h"
#include "common/text.h"
#include "viz_export/charts/charts.h"

enum {
    HEIGHT = 446,
    MOST_TICKS = 8,
};

static const char *bin_name(const struct mproof_matrix *matrix, size_t bin)
{
    size_t first = bin * matrix->ranks_per_bin;
    return mproof_kept_text(matrix->ranks_per_bin > 1 ? "%zu…" : "%zu", first);
}

static void draw_cell(struct mproof_canvas *canvas, struct mproof_box grid,
                      const struct mproof_matrix *matrix, size_t from, size_t to,
                      struct mproof_range bytes)
{
    size_t cell = from * matrix->bins + to;
    double side = grid.width / (double)matrix->bins;
    double share = log(matrix->bytes[cell] / bytes.low) / log(bytes.high / bytes.low);
    const char *details =
        mproof_kept_text("%s → %s\n%s in %s messages", bin_name(matrix, from), bin_name(matrix, to),
                         mproof_scaled(matrix->bytes[cell], "B").text,
                         mproof_scaled(matrix->messages[cell], "").text);
    canvas->enter(canvas, &(struct mproof_group){.role = "cell", .details = details});
    struct mproof_box box = {grid.x + side * (double)to, grid.y + side * (double)from, side, side};
    canvas->rectangle(canvas, box, mproof_ramp_colour(share));
    if (side >= 60)
        canvas->text(canvas, (struct mproof_xy){box.x + side / 2, box.y + side / 2},
                     mproof_scaled(matrix->bytes[cell], "B").text,
                     (struct mproof_font){12, share > 0.55 ? MPROOF_PAPER : MPROOF_INK,
                                          .align = MPROOF_MIDDLE});
    canvas->leave(canvas);
}

static void draw_frame(struct mproof_canvas *canvas, struct mproof_box grid,
                       const struct mproof_matrix *matrix)
{
    double right = grid.x + grid.width, bottom = grid.y + grid.width;
    struct mproof_xy outline[] = {
        {grid.x, grid.y}, {right, grid.y}, {right, bottom}, {grid.x, bottom}};
    canvas->path(canvas, outline, 4, (struct mproof_pen){MPROOF_PAPER, MPROOF_MUTED, .width = 1});
    struct mproof_font font = MPROOF_SMALL_FONT;
    size_t most = matrix->bins * matrix->ranks_per_bin > 1000 ? MOST_TICKS / 2 : MOST_TICKS;
    for (size_t bin = 0; bin < matrix->bins; bin += (matrix->bins + most - 1) / most) {
        double along = grid.width * ((double)bin + 0.5) / (double)matrix->bins;
        const char *rank = mproof_kept_text("%zu", bin * matrix->ranks_per_bin);
        font.align = MPROOF_END;
        canvas->text(canvas, (struct mproof_xy){grid.x - 6, grid.y + along}, rank, font);
        font.align = MPROOF_MIDDLE;
        canvas->text(canvas, (struct mproof_xy){grid.x + along, bottom + 12}, rank, font);
    }
    font = (struct mproof_font){.size = 12, .colour = MPROOF_INK, .align = MPROOF_MIDDLE};
    canvas->text(canvas, (struct mproof_xy){grid.x + grid.width / 2.0, bottom + 31}, "Receiver",
                 font);
    font.radians = -M_PI_2;
    canvas->text(canvas, (struct mproof_xy){grid.x - 64, grid.y + grid.width / 2.0}, "Sender",
                 font);
}

void mproof_draw_matrix(struct mproof_canvas *canvas, const struct mproof_analysis *analysis)
{
    static const char heading[] = "Communication matrix";
    const struct mproof_matrix *matrix = &analysis->matrix;
    double width = mproof_chart_width(canvas, MPROOF_CHART_WIDTH);
    double side = fmin(width - 92, mproof_chart_height(canvas, HEIGHT) - MPROOF_CHART_TOP - 70);
    struct mproof_box grid = {fmax((width - side) / 2, 76), MPROOF_CHART_TOP, side, side};
    if (matrix->bins == 0) {
        mproof_draw_heading(canvas, width, MPROOF_CHART_TOP, heading,
                            "The job sent no point-to-point messages.");
        return;
    }
    size_t cells = matrix->bins * matrix->bins;
    struct mproof_range bytes = {INFINITY, 1};
    for (size_t i = 0; i < cells; i++)
        if (matrix->bytes[i] > 0)
            bytes = (struct mproof_range){fmin(bytes.low, matrix->bytes[i]),
                                          fmax(bytes.high, matrix->bytes[i])};
    /* Else tiny differences would span all the colours. */
    bytes.low = fmin(bytes.low, bytes.high / 10);

    struct mproof_xy legend = {fmin(grid.x, width - 320), grid.y + grid.width + 52};
    const char *note = matrix->ranks_per_bin > 1
                           ? mproof_kept_text("Point-to-point bytes between groups of %zu ranks.",
                                              matrix->ranks_per_bin)
                           : "Point-to-point bytes from rank to rank.";
    mproof_draw_heading(canvas, width, legend.y + 18, heading, note);
    draw_frame(canvas, grid, matrix);
    for (size_t i = 0; i < cells; i++)
        if (matrix->messages[i] > 0)
            draw_cell(canvas, grid, matrix, i / matrix->bins, i % matrix->bins, bytes);
    mproof_draw_legend_ramp(canvas, &legend, MPROOF_RAMP, mproof_scaled(bytes.low, "B").text,
                            mproof_scaled(bytes.high, "B").text);
    mproof_draw_legend_text(canvas, &legend, "(log scale)");
}
