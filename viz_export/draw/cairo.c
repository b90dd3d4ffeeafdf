/* The canvas that writes PNG and PDF, through cairo. */
#include <cairo-pdf.h>
#include <cairo.h>
#include <math.h>
#include <stdlib.h>

#include "common/text.h"
#include "viz_export/draw/canvas.h"

#define PNG_SCALE 3.0 /* 300 dots per inch across a page of a journal */
#define POINTS_PER_PIXEL 0.75

/* Whoever owns the stream checks it for errors. */
static cairo_status_t write_bytes(void *out, const unsigned char *bytes, unsigned count)
{
    fwrite(bytes, 1, count, out);
    return CAIRO_STATUS_SUCCESS;
}

static void use_colour(cairo_t *cairo, enum mproof_colour colour, double transparency)
{
    uint32_t rgb = mproof_palette[colour].light;
    cairo_set_source_rgba(cairo, (rgb >> 16) / 255.0, (rgb >> 8 & 0xff) / 255.0,
                          (rgb & 0xff) / 255.0, 1 - transparency);
}

static void paint(cairo_t *cairo, struct mproof_pen pen)
{
    if (pen.fill != MPROOF_CLEAR) {
        cairo_close_path(cairo);
        use_colour(cairo, pen.fill, pen.transparency);
        cairo_fill_preserve(cairo);
    }
    if (pen.stroke != MPROOF_CLEAR) {
        use_colour(cairo, pen.stroke, 0);
        cairo_set_line_width(cairo, pen.width);
        cairo_set_dash(cairo, &pen.dash, pen.dash > 0, 0);
        cairo_stroke_preserve(cairo);
    }
    cairo_new_path(cairo);
}

static void rectangle(struct mproof_canvas *canvas, struct mproof_box box, enum mproof_colour fill)
{
    cairo_t *cairo = canvas->cairo;
    cairo_save(cairo);
    cairo_set_antialias(cairo, CAIRO_ANTIALIAS_NONE); /* or seams show between heat map cells */
    cairo_rectangle(cairo, box.x, box.y, box.width, box.height);
    paint(cairo, (struct mproof_pen){.fill = fill});
    cairo_restore(cairo);
}

static void begin(struct mproof_canvas *canvas, struct mproof_box view, const char *title)
{
    (void)title;
    double scale = canvas->pdf ? POINTS_PER_PIXEL : PNG_SCALE;
    cairo_surface_t *surface =
        canvas->pdf ? cairo_pdf_surface_create_for_stream(write_bytes, canvas->out,
                                                          view.width * scale, view.height * scale)
                    : cairo_image_surface_create(CAIRO_FORMAT_RGB24, (int)(view.width * scale),
                                                 (int)(view.height * scale));
    canvas->cairo = cairo_create(surface);
    cairo_surface_destroy(surface);
    cairo_scale(canvas->cairo, scale, scale);
    cairo_set_line_join(canvas->cairo, CAIRO_LINE_JOIN_ROUND);
    cairo_translate(canvas->cairo, -view.x, -view.y);
    rectangle(canvas, view, MPROOF_PAPER);
}

static void path(struct mproof_canvas *canvas, const struct mproof_xy *points, size_t count,
                 struct mproof_pen pen)
{
    for (size_t i = 0; i < count; i++)
        cairo_line_to(canvas->cairo, points[i].x, points[i].y);
    paint(canvas->cairo, pen);
}

static void circle(struct mproof_canvas *canvas, struct mproof_xy centre, double radius,
                   struct mproof_pen pen)
{
    cairo_arc(canvas->cairo, centre.x, centre.y, radius, 0, 2 * M_PI);
    paint(canvas->cairo, pen);
}

static void text(struct mproof_canvas *canvas, struct mproof_xy at, const char *bytes,
                 struct mproof_font font)
{
    cairo_t *cairo = canvas->cairo;
    char *words = mproof_text_printable(bytes);
    cairo_save(cairo);
    cairo_select_font_face(cairo, "Helvetica", CAIRO_FONT_SLANT_NORMAL,
                           font.bold ? CAIRO_FONT_WEIGHT_BOLD : CAIRO_FONT_WEIGHT_NORMAL);
    cairo_set_font_size(cairo, font.size);
    cairo_translate(cairo, at.x, at.y);
    cairo_rotate(cairo, font.radians);
    cairo_text_extents_t extents;
    cairo_text_extents(cairo, words, &extents);
    struct mproof_xy start = {-extents.x_advance * font.align / MPROOF_END,
                              MPROOF_BASELINE * font.size};
    if (font.halo) {
        cairo_move_to(cairo, start.x, start.y);
        cairo_text_path(cairo, words);
        paint(cairo, (struct mproof_pen){.stroke = MPROOF_PAPER, .width = 3});
    }
    cairo_move_to(cairo, start.x, start.y);
    use_colour(cairo, font.colour, 0);
    cairo_show_text(cairo, words);
    cairo_new_path(cairo);
    cairo_restore(cairo);
    free(words);
}

static void enter(struct mproof_canvas *canvas, const struct mproof_group *group)
{
    cairo_t *cairo = canvas->cairo;
    cairo_save(cairo);
    cairo_translate(cairo, group->origin.x, group->origin.y);
    if (group->clip) {
        cairo_rectangle(cairo, group->clip->x, group->clip->y, group->clip->width,
                        group->clip->height);
        cairo_clip(cairo);
    }
}

static void leave(struct mproof_canvas *canvas)
{
    cairo_restore(canvas->cairo);
}

static mproof_status finish(struct mproof_canvas *canvas)
{
    cairo_surface_t *surface = cairo_get_target(canvas->cairo);
    cairo_status_t status = cairo_status(canvas->cairo);
    if (status == CAIRO_STATUS_SUCCESS && canvas->pdf) {
        cairo_surface_finish(surface); /* which writes the page and its fonts */
        status = cairo_surface_status(surface);
    } else if (status == CAIRO_STATUS_SUCCESS) {
        status = cairo_surface_write_to_png_stream(surface, write_bytes, canvas->out);
    }
    cairo_destroy(canvas->cairo);
    if (status != CAIRO_STATUS_SUCCESS)
        return mproof_fail(MPROOF_ERR_SYSTEM, "cannot draw: %s", cairo_status_to_string(status));
    return MPROOF_OK;
}

struct mproof_canvas mproof_png_canvas(FILE *out)
{
    return (struct mproof_canvas){begin, path,  rectangle, circle,    text,
                                  enter, leave, finish,    .out = out};
}

struct mproof_canvas mproof_pdf_canvas(FILE *out)
{
    struct mproof_canvas canvas = mproof_png_canvas(out);
    canvas.pdf = true;
    return canvas;
}
