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

struct mproof_pen mproof_roof_pen(const struct mproof_scene *scene,
                                  const struct mproof_scene_roof *roof);

/* The entries of the legend, which are kept. */
struct mproof_legend_key {
    const char *text; /* NULL ends the list */
    int shape;
    struct mproof_pen pen;
    double radius;
};
const struct mproof_legend_key *mproof_mark_keys(const struct mproof_scene *scene);
void mproof_draw_key(struct mproof_canvas *canvas, const struct mproof_legend_key *key,
                     struct mproof_xy centre);

/* The span of a dot's levels, or else the intensities that the model allows. It may be empty. */
struct mproof_range mproof_mark_extent(const struct mproof_scene *scene,
                                       const struct mproof_scene_dot *mark);

/* The dot's label, made short. */
const char *mproof_mark_label(const struct mproof_scene *scene, const struct mproof_scene_dot *dot,
                              double width);

#define MPROOF_LABEL_FONT(is_bold) \
    ((struct mproof_font){.size = 11.5, .colour = MPROOF_INK, .bold = (is_bold), .halo = true})
