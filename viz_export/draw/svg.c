/* The canvas that writes SVG. */
#include <math.h>

#include "viz_export/draw/canvas.h"
#include "viz_export/draw/markup.h"

/* Two decimals are finer than any print, and %g then drops the zeros. */
static double rounded(double pixels)
{
    return round(pixels * 100) / 100;
}

static void write_colour(FILE *out, const char *attribute, enum mproof_colour colour)
{
    if (colour == MPROOF_CLEAR)
        fprintf(out, " %s=\"none\"", attribute);
    else
        fprintf(out, " %s=\"#%06x\"", attribute, mproof_palette[colour].light);
}

static void end_with_pen(FILE *out, struct mproof_pen pen)
{
    write_colour(out, "fill", pen.fill);
    if (pen.transparency > 0)
        fprintf(out, " fill-opacity=\"%g\"", 1 - pen.transparency);
    if (pen.stroke != MPROOF_CLEAR) {
        write_colour(out, "stroke", pen.stroke);
        fprintf(out, " stroke-width=\"%g\"", pen.width);
    }
    if (pen.dash > 0)
        fprintf(out, " stroke-dasharray=\"%g\"", pen.dash);
    fputs("/>\n", out);
}

static void write_box(FILE *out, struct mproof_box box)
{
    fprintf(out, "<rect x=\"%g\" y=\"%g\" width=\"%g\" height=\"%g\"", rounded(box.x),
            rounded(box.y), rounded(box.width), rounded(box.height));
}

static void rectangle(struct mproof_canvas *canvas, struct mproof_box box, enum mproof_colour fill)
{
    write_box(canvas->out, box);
    end_with_pen(canvas->out, (struct mproof_pen){.fill = fill});
}

static void begin(struct mproof_canvas *canvas, struct mproof_box view, const char *title)
{
    fprintf(canvas->out, "<svg %s width=\"%g\" height=\"%g\" viewBox=\"%g %g %g %g\" ",
            canvas->in_page ? "class=\"chart\" role=\"group\" tabindex=\"0\""
                            : "xmlns=\"http://www.w3.org/2000/svg\"",
            view.width, view.height, view.x, view.y, view.width, view.height);
    mproof_markup(canvas->out,
                  "font-family=\"Helvetica, Arial, sans-serif\" stroke-linejoin=\"round\" "
                  "aria-label=\"%s\">\n",
                  title);
    rectangle(canvas, view, MPROOF_PAPER);
}

static void path(struct mproof_canvas *canvas, const struct mproof_xy *points, size_t count,
                 struct mproof_pen pen)
{
    FILE *out = canvas->out;
    fputs("<path d=\"", out);
    for (size_t i = 0; i < count; i++)
        fprintf(out, "%c%g %g", i ? 'L' : 'M', rounded(points[i].x), rounded(points[i].y));
    fputs(pen.fill == MPROOF_CLEAR ? "\"" : "Z\"", out);
    end_with_pen(out, pen);
}

static void circle(struct mproof_canvas *canvas, struct mproof_xy centre, double radius,
                   struct mproof_pen pen)
{
    fprintf(canvas->out, "<circle cx=\"%g\" cy=\"%g\" r=\"%g\"", rounded(centre.x),
            rounded(centre.y), rounded(radius));
    end_with_pen(canvas->out, pen);
}

static void text(struct mproof_canvas *canvas, struct mproof_xy at, const char *words,
                 struct mproof_font font)
{
    FILE *out = canvas->out;
    fprintf(out, "<text x=\"%g\" y=\"%g\" font-size=\"%g\"", rounded(at.x),
            rounded(at.y + MPROOF_BASELINE * font.size), font.size);
    write_colour(out, "fill", font.colour);
    if (font.align != MPROOF_START)
        fprintf(out, " text-anchor=\"%s\"", font.align == MPROOF_END ? "end" : "middle");
    if (font.bold)
        fputs(" font-weight=\"bold\"", out);
    if (font.radians != 0)
        fprintf(out, " transform=\"rotate(%g %g %g)\"", rounded(font.radians * 180 / M_PI),
                rounded(at.x), rounded(at.y));
    mproof_markup(out, ">%s</text>\n", words);
}

/* Ids must be unique in a page that holds many charts. */
static unsigned write_clip(FILE *out, struct mproof_box box)
{
    static unsigned clips;
    fprintf(out, "<clipPath id=\"clip%u\">", ++clips);
    write_box(out, box);
    fputs("/></clipPath>\n", out);
    return clips;
}

static void enter(struct mproof_canvas *canvas, const struct mproof_group *group)
{
    FILE *out = canvas->out;
    if (group->clip)
        fprintf(out, "<g clip-path=\"url(#clip%u)\"", write_clip(out, *group->clip));
    else
        fputs("<g", out);
    if (group->role)
        fprintf(out, " class=\"%s\"", group->role);
    if (group->origin.x != 0 || group->origin.y != 0)
        fprintf(out, " transform=\"translate(%g %g)\"", rounded(group->origin.x),
                rounded(group->origin.y));
    if (!group->details)
        fputc('>', out);
    else if (canvas->in_page) /* the browser would show a title on top of the page's own tooltip */
        mproof_markup_lines(out, " role=\"img\" aria-label=\"", group->details, "\">");
    else
        mproof_markup_lines(out, "><title>", group->details, "</title>");
}

static void leave(struct mproof_canvas *canvas)
{
    fputs("</g>\n", canvas->out);
}

static mproof_status finish(struct mproof_canvas *canvas)
{
    fputs("</svg>\n", canvas->out);
    return MPROOF_OK;
}

struct mproof_canvas mproof_svg_canvas(FILE *out)
{
    return (struct mproof_canvas){begin, path,  rectangle, circle,    text,
                                  enter, leave, finish,    .out = out};
}

struct mproof_canvas mproof_page_canvas(FILE *out)
{
    struct mproof_canvas canvas = mproof_svg_canvas(out);
    canvas.in_page = true;
    return canvas;
}
