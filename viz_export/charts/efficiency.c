/* The tree of POP efficiencies, in which each figure is the product of its children. */
#include <math.h>

#include "common/text.h"
#include "viz_export/charts/charts.h"

enum {
    BOX_HEIGHT = 50,
    GAP = 28,
    INDENT = 24,
    LEAST_TREE_WIDTH = 600,
    ROW = 60,
    NO_PARENT = -1,
};

#define ACCEPTABLE 0.8 /* the POP centre's rule of thumb */

struct factor {
    const char *name, *meaning;
    double value;
    double column, row;
    int parent;
};

/* The tree grows to the right or, where there is no room for that, downwards like an outline. */
static struct mproof_box place(const struct factor *factor, double line, double width)
{
    double indent = factor->parent == NO_PARENT ? 0 : INDENT * factor->column;
    if (width < LEAST_TREE_WIDTH)
        return (struct mproof_box){16 + indent, MPROOF_CHART_TOP + ROW * line, width - 32 - indent,
                                   BOX_HEIGHT};
    double column = (width - 32 + GAP) / 3;
    return (struct mproof_box){16 + column * factor->column, MPROOF_CHART_TOP + ROW * factor->row,
                               column - GAP, BOX_HEIGHT};
}

static void draw_branch(struct mproof_canvas *canvas, struct mproof_box parent,
                        struct mproof_box child)
{
    double from = parent.y + BOX_HEIGHT / 2.0, to = child.y + BOX_HEIGHT / 2.0;
    double bend = child.x - INDENT / 2.0;
    struct mproof_xy line[] = {{parent.x, from}, {bend, from}, {bend, to}, {child.x, to}};
    canvas->path(canvas, line, 4, (struct mproof_pen){.stroke = MPROOF_MUTED, .width = 1});
}

static void draw_factor(struct mproof_canvas *canvas, const struct factor *factor,
                        struct mproof_box box)
{
    struct mproof_xy outline[] = {{0, 0}, {box.width, 0}, {box.width, BOX_HEIGHT}, {0, BOX_HEIGHT}};
    struct mproof_box meter = {10, 32, box.width - 72, 8};
    canvas->enter(canvas, &(struct mproof_group){{box.x, box.y}, .details = factor->meaning});
    canvas->path(canvas, outline, 4, (struct mproof_pen){MPROOF_PAPER, MPROOF_MUTED, .width = 0.8});
    canvas->text(canvas, (struct mproof_xy){10, 16}, factor->name,
                 (struct mproof_font){.size = 12, .colour = MPROOF_INK});
    canvas->text(canvas, (struct mproof_xy){box.width - 10, 36}, mproof_percent(factor->value).text,
                 (struct mproof_font){14, MPROOF_INK, MPROOF_END, .bold = true});
    canvas->rectangle(canvas, meter, MPROOF_GRID);
    meter.width *= fmin(fmax(factor->value, 0), 1);
    canvas->rectangle(canvas, meter, factor->value < ACCEPTABLE ? MPROOF_ORANGE : MPROOF_BLUE);
    canvas->leave(canvas);
}

void mproof_draw_efficiency(struct mproof_canvas *canvas, const struct mproof_analysis *analysis)
{
    const struct mproof_balance *job = &analysis->job.balance;
    double width = mproof_chart_width(canvas, MPROOF_CHART_WIDTH);
    const struct factor all[] = {
        {"Parallel efficiency", "The mean share of the time that ranks spend outside MPI",
         job->parallel_efficiency, 0, 1.5, NO_PARENT},
        {"Load balance", "The mean time outside MPI over the longest", job->load_balance, 1, 0.5,
         0},
        {"Between nodes", "The mean rank over the busiest node's mean", job->between_nodes, 2, 0,
         1},
        {"Within nodes", "The busiest node's mean over the busiest rank", job->within_nodes, 2, 1,
         1},
        {"Communication efficiency", "The longest time outside MPI over the elapsed time",
         job->communication_efficiency, 1, 2.5, 0},
        {"Serialisation",
         "What waiting for other ranks would leave, even on an ideal network (an estimate)",
         job->serialisation_efficiency, 2, 2, 4},
        {"Transfer", "The time on an ideal network over the elapsed time (an estimate)",
         job->transfer_efficiency, 2, 3, 4},
        {"Balance, phase by phase", "Load balance in which the phases' imbalances cannot cancel",
         analysis->job.phase_load_balance, 0, 4.1, NO_PARENT},
        {"Balance between threads", "The mean busy time of a rank's threads over the longest",
         job->thread_balance, 1, 4.1, NO_PARENT},
    };
    struct factor factors[sizeof(all) / sizeof(*all)];
    struct mproof_box boxes[sizeof(all) / sizeof(*all)];
    size_t count = 0;
    for (size_t i = 0; i < sizeof(all) / sizeof(*all); i++)
        if (i == 0 || all[i].parent != NO_PARENT || !isnan(all[i].value)) {
            factors[count] = all[i];
            boxes[count] = place(&all[i], (double)count, width);
            count++;
        }
    mproof_draw_heading(canvas, width, boxes[count - 1].y + ROW + 6, "Parallel efficiency",
                        "Each figure is the product of its branches. Below 80% is worth a look.");
    /* From the leaves to the root, so that each box covers the start of its branches. */
    while (count-- > 0) {
        if (factors[count].parent != NO_PARENT)
            draw_branch(canvas, boxes[factors[count].parent], boxes[count]);
        draw_factor(canvas, &factors[count], boxes[count]);
    }
}
