/* The few primitives through which every chart is drawn. Units are CSS pixels; y points down. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

#include "common/status.h"
#include "viz_export/draw/palette.h"

struct mproof_xy {
    double x, y;
};

struct mproof_box {
    double x, y, width, height;
};

struct mproof_pen {
    enum mproof_colour fill, stroke;
    double width;
    double dash;         /* the length of a dash and of a gap; 0 for a solid line */
    double transparency; /* of the fill */
};

enum mproof_align {
    MPROOF_START,
    MPROOF_MIDDLE,
    MPROOF_END,
};

struct mproof_font {
    double size;
    enum mproof_colour colour;
    enum mproof_align align;
    bool bold;
    bool halo;      /* stays readable on top of lines */
    double radians; /* clockwise */
};

/* Shapes that belong together. */
struct mproof_group {
    struct mproof_xy origin;
    const struct mproof_box *clip;
    const char *role;    /* its class in SVG */
    const char *details; /* lines that are shown on hover */
};

/* The smallest size for which every chart has a layout. */
enum {
    MPROOF_LEAST_WIDTH = 340,
    MPROOF_LEAST_HEIGHT = 240,
};

/* A back end fills in the functions. Any bytes may be passed as text. */
struct mproof_canvas {
    /* The picture shows what lies in `view`. */
    void (*begin)(struct mproof_canvas *, struct mproof_box view, const char *title);
    void (*path)(struct mproof_canvas *, const struct mproof_xy *, size_t count, struct mproof_pen);
    void (*rectangle)(struct mproof_canvas *, struct mproof_box, enum mproof_colour);
    void (*circle)(struct mproof_canvas *, struct mproof_xy, double radius, struct mproof_pen);
    /* The point is half-way up the letters. */
    void (*text)(struct mproof_canvas *, struct mproof_xy, const char *, struct mproof_font);
    void (*enter)(struct mproof_canvas *, const struct mproof_group *);
    void (*leave)(struct mproof_canvas *);
    mproof_status (*finish)(struct mproof_canvas *);
    FILE *out;
    const char *title;     /* in place of the chart's heading; "" for no heading and no note */
    struct mproof_xy size; /* 0 leaves a side to the chart. Charts of rows keep their height */
    bool in_page;          /* of SVG */
    bool pdf;              /* of cairo, which else draws PNG */
    void *cairo;
};

/* How far below the middle of the letters their baseline lies, in font sizes. */
#define MPROOF_BASELINE 0.35

/* A filled path is closed. */
static inline void mproof_draw_line(struct mproof_canvas *canvas, struct mproof_xy from,
                                    struct mproof_xy to, struct mproof_pen pen)
{
    canvas->path(canvas, (struct mproof_xy[]){from, to}, 2, pen);
}

struct mproof_canvas mproof_svg_canvas(FILE *out);

/* SVG to stand inside an HTML page: its heading goes before it, as text that can wrap. */
struct mproof_canvas mproof_page_canvas(FILE *out);

#ifdef HAVE_CAIRO
struct mproof_canvas mproof_png_canvas(FILE *out);
struct mproof_canvas mproof_pdf_canvas(FILE *out);
#else
#define mproof_png_canvas NULL
#define mproof_pdf_canvas NULL
#endif
