/*
 * Every chart, each drawn once for all formats and at any width. A chart begins its canvas; the
 * caller finishes it. A new one needs a row in export.c and a line in a section of page/.
 */
#pragma once

#include "viz_export/scene/scene.h"

enum {
    MPROOF_CHART_WIDTH = 640,
    MPROOF_CHART_TOP = 56, /* under the heading */
};

/* Those of mproof_split_parts. A legend leaves out a part with less of the time than this. */
extern const enum mproof_colour mproof_split_colours[];
#define MPROOF_LEAST_PART 0.005

void mproof_draw_roofline(struct mproof_canvas *canvas, const struct mproof_scene *scene);

/* A chart of one run. Where the run lacks the data, the picture says so. */
typedef void mproof_chart(struct mproof_canvas *canvas, const struct mproof_analysis *analysis);

mproof_chart mproof_draw_heatmap, mproof_draw_phase_times, mproof_draw_rank_times,
    mproof_draw_efficiency, mproof_draw_sites, mproof_draw_matrix, mproof_draw_series;
