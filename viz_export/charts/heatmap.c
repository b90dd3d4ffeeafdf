/* The heat map of ranks by phases. A cell of many ranks shows their mean and their busiest. */
#include <math.h>

#include "common/memory.h"
#include "common/text.h"
#include "viz_export/charts/charts.h"
#include "viz_export/draw/labels.h"
#include "viz_export/scene/order.h"

enum {
    MOST_COLUMNS = 100,
    MOST_PHASES = 20,
    LEAST_COLUMN_WIDTH = 3,
    LEAST_BRACKET_WIDTH = 40,
    GRID_MARGIN = 110, /* these three count from the right edge */
    TIME_MARGIN = 68,
    BALANCE_MARGIN = 12,
    GRID_TOP = MPROOF_CHART_TOP + 36,
    ROW = 19,
    STRIP = 4,
};

struct cell {
    const struct mproof_rank *busiest; /* NULL if none of its ranks took part */
    double most_seconds, sum_seconds, ranks;
};

struct heatmap {
    const struct mproof_analysis *analysis;
    const size_t *by_node; /* ranks by node type, then by node */
    double left, width, chart_width;
    size_t columns, phase_count;
    size_t phases[MOST_PHASES];
    struct cell cells[1 + MOST_PHASES][MOST_COLUMNS]; /* the whole job comes first */
};

static void offer(struct cell *cell, const struct mproof_rank *rank, double seconds)
{
    if (!cell->busiest || seconds > cell->most_seconds) {
        cell->busiest = rank;
        cell->most_seconds = seconds;
    }
    cell->sum_seconds += seconds;
    cell->ranks++;
}

static void fill_cells(struct heatmap *map)
{
    const struct mproof_analysis *analysis = map->analysis;
    size_t ranks = analysis->ranks.count;
    uint8_t *column_of = mproof_kept_array(ranks, uint8_t);
    uint8_t *line_of = mproof_kept_array(analysis->phases.count, uint8_t);
    for (size_t i = 0; i < ranks; i++) {
        const struct mproof_rank *rank = &analysis->ranks.rows[map->by_node[i]];
        size_t column = column_of[map->by_node[i]] = i * map->columns / ranks;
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
}

static enum mproof_colour excess_colour(double excess)
{
    static const double steps[MPROOF_RAMP_COLOURS / 2] = {0.02, 0.08, 0.2, 0.4};
    int step = 0;
    while (step < MPROOF_RAMP_COLOURS / 2 && fabs(excess) >= steps[step])
        step++;
    return MPROOF_DIVERGING + MPROOF_RAMP_COLOURS / 2 + (excess > 0 ? step : -step);
}

static void draw_cell(struct mproof_canvas *canvas, const struct heatmap *map,
                      const struct cell *cell, struct mproof_box box, double mean_seconds)
{
    double excess = mean_seconds > 0 ? cell->most_seconds / mean_seconds - 1 : 0;
    double mean_excess = mean_seconds > 0 ? cell->sum_seconds / cell->ranks / mean_seconds - 1 : 0;
    const char *others = "";
    if (cell->ranks > 1)
        others = mproof_kept_text("\nthe busiest of %.0f, which average %+.1f%%", cell->ranks,
                                  100 * mean_excess);
    if (map->analysis->types.count > 1)
        others = mproof_kept_text("%s\nnode type %s", others,
                                  map->analysis->nodes.rows[cell->busiest->node_row].type);
    const char *details = mproof_kept_text("%s on %s\n%s outside MPI, %+.1f%% from the mean%s",
                                           cell->busiest->dot.name, cell->busiest->node,
                                           MPROOF_TIME(cell->most_seconds), 100 * excess, others);
    canvas->enter(canvas, &(struct mproof_group){.role = "cell", .details = details});
    canvas->rectangle(canvas, box, excess_colour(mean_excess));
    box.height = STRIP;
    if (cell->ranks > 1)
        canvas->rectangle(canvas, box, excess_colour(excess));
    canvas->leave(canvas);
}

static void draw_row(struct mproof_canvas *canvas, const struct heatmap *map, size_t line,
                     const struct mproof_dot *dot, const struct mproof_balance *balance)
{
    const char *name = line == 0 ? "whole job" : dot->name;
    struct mproof_font font = {.size = 11.5, .colour = MPROOF_INK, MPROOF_END, .bold = line == 0};
    double top = GRID_TOP + ROW * (double)line, middle = top + ROW / 2.0;
    canvas->enter(canvas, &(struct mproof_group){.details = name});
    mproof_draw_fitted(canvas, (struct mproof_xy){map->left - 8, middle}, name, font,
                       map->left - 16);
    canvas->leave(canvas);
    canvas->text(canvas, (struct mproof_xy){map->chart_width - TIME_MARGIN, middle},
                 mproof_percent(dot->time_share).text, font);
    canvas->text(canvas, (struct mproof_xy){map->chart_width - BALANCE_MARGIN, middle},
                 mproof_percent(balance->load_balance).text, font);

    double step = map->width / (double)map->columns;
    double width = step > 12 ? step - 1 : step + 0.5; /* small cells get no gap between them */
    for (size_t column = 0; column < map->columns; column++)
        if (map->cells[line][column].busiest && !isnan(balance->mpi_seconds))
            draw_cell(canvas, map, &map->cells[line][column],
                      (struct mproof_box){map->left + step * (double)column, top, width, ROW - 2},
                      balance->useful_seconds.mean);
}

static const struct mproof_node_summary *node_at(const struct heatmap *map, size_t position)
{
    const struct mproof_analysis *analysis = map->analysis;
    return &analysis->nodes.rows[analysis->ranks.rows[map->by_node[position]].node_row];
}

/* Over the ranks from `first` up to `end`. */
static void draw_bracket(struct mproof_canvas *canvas, const struct heatmap *map, size_t first,
                         size_t end, double y, const char *name)
{
    double step = map->width / (double)map->analysis->ranks.count;
    double left = map->left + step * (double)first, right = map->left + step * (double)end;
    struct mproof_xy line[] = {{left, y - 7}, {left, y + 7}, {fmax(left, right - 2), y + 7}};
    canvas->enter(canvas, &(struct mproof_group){.details = name});
    canvas->rectangle(canvas, (struct mproof_box){left, y - 7, right - left, 14}, MPROOF_PAPER);
    canvas->path(canvas, line, 3, (struct mproof_pen){.stroke = MPROOF_MUTED, .width = 1});
    if (right - left > 24)
        mproof_draw_fitted(canvas, (struct mproof_xy){left + 4, y}, name, MPROOF_SMALL_FONT,
                           right - left - 6);
    canvas->leave(canvas);
}

/* Each node has a bracket if its name fits. Else each bracket names its first and last node. */
static void draw_nodes(struct mproof_canvas *canvas, const struct heatmap *map)
{
    size_t ranks = map->analysis->ranks.count, first = 0;
    bool each = map->width / (double)map->analysis->nodes.count >= LEAST_BRACKET_WIDTH;
    for (size_t end = 1; end <= ranks; end++) {
        const struct mproof_node_summary *node = node_at(map, first), *last = node_at(map, end - 1);
        if (end < ranks && node_at(map, end) == last)
            continue;
        const char *name = node == last
                               ? node->dot.name
                               : mproof_kept_text("%s to %s", node->dot.name, last->dot.name);
        double needed = mproof_label_width(name, MPROOF_SMALL_FONT) + 8;
        if (end < ranks && !each && node_at(map, end)->type_row == node->type_row &&
            map->width * (double)(end - first) / (double)ranks < needed)
            continue;
        draw_bracket(canvas, map, first, end, GRID_TOP - 11, name);
        first = end;
    }
}

static void draw_types(struct mproof_canvas *canvas, const struct heatmap *map)
{
    size_t ranks = map->analysis->ranks.count, first = 0;
    for (size_t end = 1; end <= ranks; end++) {
        const struct mproof_node_summary *node = node_at(map, first);
        if (end < ranks && node_at(map, end)->type_row == node->type_row)
            continue;
        draw_bracket(canvas, map, first, end, GRID_TOP - 29, node->type);
        first = end;
    }
}

static void draw_rank_numbers(struct mproof_canvas *canvas, const struct heatmap *map, double y)
{
    size_t count = map->analysis->ranks.count;
    size_t most = (size_t)(map->width / (count <= 100 ? 24 : 64));
    size_t step = (count + most - 1) / most;
    struct mproof_font font = MPROOF_SMALL_ALIGNED(MPROOF_END);
    canvas->text(canvas, (struct mproof_xy){map->left - 8, y}, "rank", font);
    font.align = MPROOF_MIDDLE;
    for (size_t i = 0; i < count; i += step) {
        const char *number =
            mproof_kept_text("%.0f", map->analysis->ranks.rows[map->by_node[i]].rank);
        double x = map->left + map->width * ((double)i + 0.5) / (double)count;
        canvas->text(canvas, (struct mproof_xy){x, y}, number, font);
    }
}

static void draw_map(struct mproof_canvas *canvas, const struct heatmap *map)
{
    const struct mproof_analysis *analysis = map->analysis;
    double bottom = GRID_TOP + ROW * (1 + (double)map->phase_count);
    struct mproof_xy legend = {fmin(map->left, map->chart_width - 330), bottom + 32};
    struct mproof_font font = MPROOF_SMALL_ALIGNED(MPROOF_END);
    mproof_draw_heading(
        canvas, map->chart_width, legend.y + 18, "Load by rank and phase",
        map->columns < analysis->ranks.count
            ? "Time outside MPI against the phase's mean. The strip on a cell is its busiest rank."
            : "Time outside MPI against the phase's mean, with ranks grouped by node.");
    canvas->text(canvas, (struct mproof_xy){map->chart_width - BALANCE_MARGIN, GRID_TOP - 11},
                 "balance", font);
    canvas->text(canvas, (struct mproof_xy){map->chart_width - TIME_MARGIN, GRID_TOP - 11}, "time",
                 font);
    canvas->text(canvas, (struct mproof_xy){map->left - 8, GRID_TOP - 29}, "node type", font);
    canvas->text(canvas, (struct mproof_xy){map->left - 8, GRID_TOP - 11}, "node", font);
    draw_types(canvas, map);
    draw_nodes(canvas, map);
    draw_row(canvas, map, 0, &analysis->job.dot, &analysis->job.balance);
    for (size_t i = 0; i < map->phase_count; i++) {
        const struct mproof_phase *phase = &analysis->phases.rows[map->phases[i]];
        draw_row(canvas, map, i + 1, &phase->dot, &phase->balance);
    }
    draw_rank_numbers(canvas, map, bottom + 10);
    mproof_draw_legend_ramp(canvas, &legend, MPROOF_DIVERGING, "40% less",
                            "40% more than the mean");
}

static double room_for_names(const struct heatmap *map)
{
    double width = 72;
    for (size_t i = 0; i < map->phase_count; i++)
        width = fmax(width, mproof_label_width(map->analysis->phases.rows[map->phases[i]].dot.name,
                                               (struct mproof_font){.size = 11.5}));
    return fmin(width + 24, 0.3 * map->chart_width);
}

void mproof_draw_heatmap(struct mproof_canvas *canvas, const struct mproof_analysis *analysis)
{
    size_t ranks = analysis->ranks.count;
    struct heatmap *map = mproof_kept_array(1, struct heatmap);
    map->analysis = analysis;
    map->chart_width = mproof_chart_width(canvas, MPROOF_CHART_WIDTH);
    map->phase_count =
        mproof_longest_phases(analysis, MPROOF_MINOR_PHASE, map->phases, MOST_PHASES);
    map->left = room_for_names(map);
    map->width = map->chart_width - GRID_MARGIN - map->left;
    map->columns = (size_t)fmin(fmin((double)ranks, MOST_COLUMNS), map->width / LEAST_COLUMN_WIDTH);
    double *keys = mproof_kept_array(ranks, double); /* negative, since the largest comes first */
    for (size_t i = 0; i < ranks; i++) {
        size_t node = analysis->ranks.rows[i].node_row;
        keys[i] = -(double)(analysis->nodes.rows[node].type_row * analysis->nodes.count + node);
    }
    map->by_node = mproof_order_rows(keys, sizeof(*keys), ranks);
    fill_cells(map);
    draw_map(canvas, map);
}
