/* The heat map of ranks by phases. With many ranks, a cell shows the busiest of those in it. */
#include <math.h>
#include <stdlib.h>

#include "common/memory.h"
#include "common/text.h"
#include "viz_export/charts/charts.h"
#include "viz_export/draw/labels.h"
#include "viz_export/order.h"

enum {
    MOST_COLUMNS = 100,
    MOST_PHASES = 20,
    LEFT = 180,
    GRID_WIDTH = MPROOF_CHART_WIDTH - LEFT - 70,
    GRID_TOP = MPROOF_CHART_TOP + 20,
    ROW = 18,
};

struct cell {
    const struct mproof_rank *rank; /* NULL if none of its ranks took part */
    double seconds;
};

struct heatmap {
    const struct mproof_analysis *analysis;
    struct mproof_keyed_row *by_node;
    size_t columns, phase_count;
    size_t phases[MOST_PHASES];
    struct cell cells[1 + MOST_PHASES][MOST_COLUMNS]; /* the whole job comes first */
};

static void offer(struct cell *cell, const struct mproof_rank *rank, double seconds)
{
    if (!cell->rank || seconds > cell->seconds)
        *cell = (struct cell){rank, seconds};
}

static void fill_cells(struct heatmap *map)
{
    const struct mproof_analysis *analysis = map->analysis;
    size_t ranks = analysis->ranks.count;
    uint8_t *column_of = mproof_allocate(ranks, 1);
    uint8_t *line_of = mproof_allocate(analysis->phases.count + 1, 1);
    for (size_t i = 0; i < ranks; i++) {
        const struct mproof_rank *rank = &analysis->ranks.rows[map->by_node[i].row];
        size_t column = column_of[map->by_node[i].row] = i * map->columns / ranks;
        offer(&map->cells[0][column], rank, rank->useful_seconds);
    }
    for (size_t i = 0; i < map->phase_count; i++)
        line_of[map->phases[i]] = i + 1;
    for (size_t i = 0; i < analysis->rank_phase_count; i++) {
        struct mproof_rank_phase spent = mproof_analysis_rank_phase(analysis, i);
        if (line_of[spent.phase_row])
            offer(&map->cells[line_of[spent.phase_row]][column_of[spent.rank_row]],
                  &analysis->ranks.rows[spent.rank_row], spent.useful_seconds);
    }
    free(line_of);
    free(column_of);
}

static enum mproof_colour excess_colour(double excess)
{
    static const double steps[MPROOF_RAMP_COLOURS / 2] = {0.02, 0.08, 0.2, 0.4};
    int step = 0;
    while (step < MPROOF_RAMP_COLOURS / 2 && fabs(excess) >= steps[step])
        step++;
    return MPROOF_DIVERGING + MPROOF_RAMP_COLOURS / 2 + (excess > 0 ? step : -step);
}

static void draw_row(struct mproof_canvas *canvas, const struct heatmap *map, size_t line,
                     const char *name, const struct mproof_balance *balance)
{
    struct mproof_font font = {.size = 11.5, .colour = MPROOF_INK, MPROOF_END, .bold = line == 0};
    double top = GRID_TOP + ROW * (double)line, width = GRID_WIDTH / (double)map->columns;
    canvas->enter(canvas, &(struct mproof_group){.details = name});
    mproof_draw_fitted(canvas, (struct mproof_xy){LEFT - 8, top + ROW / 2.0}, name, font,
                       LEFT - 16);
    canvas->leave(canvas);
    canvas->text(canvas, (struct mproof_xy){MPROOF_CHART_WIDTH - 16, top + ROW / 2.0},
                 mproof_percent(balance->load_balance).text, font);
    for (size_t column = 0; column < map->columns; column++) {
        const struct cell *cell = &map->cells[line][column];
        if (!cell->rank)
            continue;
        double mean = balance->useful_seconds.mean;
        double excess = mean > 0 ? cell->seconds / mean - 1 : 0;
        char *details = mproof_format("%s on %.64s\n%s outside MPI, %+.1f%% from the mean",
                                      cell->rank->dot.name, cell->rank->node,
                                      mproof_scaled(cell->seconds, "s").text, 100 * excess);
        canvas->enter(canvas, &(struct mproof_group){.role = "cell", .details = details});
        canvas->rectangle(
            canvas,
            (struct mproof_box){LEFT + width * (double)column, top, width - (width > 12), ROW - 1},
            excess_colour(excess));
        canvas->leave(canvas);
        free(details);
    }
}

/* Brackets over the nodes; where they are narrow, one for each run of nodes, named by its first. */
static void draw_nodes(struct mproof_canvas *canvas, const struct heatmap *map)
{
    const struct mproof_rank *ranks = map->analysis->ranks.rows;
    size_t count = map->analysis->ranks.count, first = 0;
    double per_rank = GRID_WIDTH / (double)count;
    for (size_t end = 1; end <= count; end++) {
        double left = LEFT + per_rank * (double)first, right = LEFT + per_rank * (double)end;
        if (end < count &&
            (map->by_node[end].key == map->by_node[end - 1].key || right - left < 76))
            continue;
        bool several = map->by_node[first].key != map->by_node[end - 1].key;
        char *name = mproof_format("%s%s", ranks[map->by_node[first].row].node, several ? "…" : "");
        if (right - left > 24)
            mproof_draw_fitted(canvas, (struct mproof_xy){left + 4, GRID_TOP - 11}, name,
                               MPROOF_SMALL_FONT, right - left - 6);
        canvas->path(canvas,
                     (struct mproof_xy[]){
                         {left, GRID_TOP - 18}, {left, GRID_TOP - 3}, {right - 2, GRID_TOP - 3}},
                     3, (struct mproof_pen){.stroke = MPROOF_MUTED, .width = 1});
        free(name);
        first = end;
    }
}

static void draw_rank_numbers(struct mproof_canvas *canvas, const struct heatmap *map, double y)
{
    size_t count = map->analysis->ranks.count;
    size_t step = count <= 12 ? 1 : (count + 5) / 6;
    struct mproof_font font = MPROOF_SMALL_FONT;
    font.align = MPROOF_END;
    canvas->text(canvas, (struct mproof_xy){LEFT - 8, y}, "rank", font);
    font.align = MPROOF_MIDDLE;
    for (size_t i = 0; i < count; i += step) {
        char number[24];
        snprintf(number, sizeof(number), "%.0f",
                 map->analysis->ranks.rows[map->by_node[i].row].rank);
        canvas->text(canvas,
                     (struct mproof_xy){LEFT + GRID_WIDTH * ((double)i + 0.5) / (double)count, y},
                     number, font);
    }
}

static void draw_map(struct mproof_canvas *canvas, const struct heatmap *map)
{
    const struct mproof_analysis *analysis = map->analysis;
    double bottom = GRID_TOP + ROW * (1 + (double)map->phase_count);
    struct mproof_xy legend = {LEFT, bottom + 32};
    struct mproof_font font = MPROOF_SMALL_FONT;
    font.align = MPROOF_END;
    mproof_draw_heading(
        canvas, (struct mproof_xy){MPROOF_CHART_WIDTH, legend.y + 18}, "Load by rank and phase",
        map->columns < analysis->ranks.count
            ? "Time outside MPI against the phase's mean. A cell shows its busiest rank."
            : "Time outside MPI against the phase's mean, with ranks grouped by node.");
    canvas->text(canvas, (struct mproof_xy){MPROOF_CHART_WIDTH - 16, GRID_TOP - 11}, "balance",
                 font);
    draw_nodes(canvas, map);
    draw_row(canvas, map, 0, "whole job", &analysis->job.balance);
    for (size_t i = 0; i < map->phase_count; i++) {
        const struct mproof_phase *phase = &analysis->phases.rows[map->phases[i]];
        draw_row(canvas, map, i + 1, phase->dot.name, &phase->balance);
    }
    draw_rank_numbers(canvas, map, bottom + 10);
    mproof_draw_legend_ramp(canvas, &legend, MPROOF_DIVERGING, "40% less",
                            "40% more than the mean");
}

void mproof_draw_heatmap(struct mproof_canvas *canvas, const struct mproof_analysis *analysis)
{
    size_t ranks = analysis->ranks.count;
    struct heatmap *map = mproof_allocate(1, sizeof(*map));
    map->analysis = analysis;
    map->columns = ranks < MOST_COLUMNS ? ranks : MOST_COLUMNS;
    map->phase_count = mproof_longest_phases(analysis, map->phases, MOST_PHASES);
    map->by_node = mproof_allocate(ranks, sizeof(*map->by_node));
    for (size_t i = 0; i < ranks; i++)
        map->by_node[i] = (struct mproof_keyed_row){(double)analysis->ranks.rows[i].node_row, i};
    mproof_order_rows(map->by_node, ranks);
    fill_cells(map);
    draw_map(canvas, map);
    free(map->by_node);
    free(map);
}
