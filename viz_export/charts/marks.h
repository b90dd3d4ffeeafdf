/* How a dot looks on the roofline: its shape, size and colour, its details, and the legend. */
#pragma once

#include "viz_export/scene/scene.h"

double mproof_mark_radius(const struct mproof_scene *scene, const struct mproof_scene_dot *dot);

/* Draws it around the canvas's origin. */
void mproof_draw_mark(struct mproof_canvas *canvas, const struct mproof_scene *scene,
                      const struct mproof_scene_dot *dot, enum mproof_level level);

/* Lines of text, which are kept. */
const char *mproof_mark_details(const struct mproof_scene *scene,
                                const struct mproof_scene_dot *mark, enum mproof_level level);

enum mproof_colour mproof_roof_colour(const struct mproof_scene *scene,
                                      const struct mproof_scene_roof *roof);

double mproof_legend_height(const struct mproof_scene *scene);
void mproof_draw_mark_legend(struct mproof_canvas *canvas, const struct mproof_scene *scene,
                             struct mproof_box box);
