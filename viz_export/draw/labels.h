/* Finding room for labels, so that none covers another, a line or a dot. */
#pragma once

#include "viz_export/draw/canvas.h"

/* An upper bound for the common sans-serif fonts, since the reader's font is not known. */
double mproof_label_width(const char *text, struct mproof_font font);

/* A printable copy, shortened if it is wider than `width`. It is kept. */
const char *mproof_label_fit(const char *bytes, struct mproof_font font, double width);

void mproof_draw_fitted(struct mproof_canvas *canvas, struct mproof_xy at, const char *text,
                        struct mproof_font font, double width);

/* A rectangle, turned about its centre. */
struct mproof_patch {
    struct mproof_xy centre, size;
    double radians;
    bool is_text;
};

/* Start with only `bounds` set; free `taken` at the end. */
struct mproof_room {
    struct mproof_box bounds;
    struct mproof_patch *taken;
    size_t count;
};

void mproof_room_take(struct mproof_room *room, struct mproof_patch patch);
void mproof_room_take_line(struct mproof_room *room, struct mproof_xy from, struct mproof_xy to);

struct mproof_label {
    bool placed;
    struct mproof_xy at;
    struct mproof_font font;
    bool far; /* needs a leader line from its dot */
};

/* Each takes the first free place. If there is none, the result is not `placed`. */
struct mproof_label mproof_label_dot(struct mproof_room *room, const char *text,
                                     struct mproof_font font, struct mproof_xy dot, double radius);
struct mproof_label mproof_label_line(struct mproof_room *room, const char *text,
                                      struct mproof_font font, struct mproof_xy from,
                                      struct mproof_xy to);
