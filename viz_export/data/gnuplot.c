/* The roofline as a gnuplot script. Names go into the key, where they cannot collide. */
#include <math.h>

#include "common/memory.h"
#include "viz_export/data/formats.h"
#include "viz_export/draw/labels.h"

enum {
    MOST_NAMED_DOTS = 12
};

/* In single quotes gnuplot expands no back quotes, macros or escapes. */
static void write_string(FILE *out, const char *before, const char *text, double most_letters)
{
    const char *fitted =
        mproof_label_fit(text, (struct mproof_font){.size = 1}, 0.6 * most_letters);
    fprintf(out, "%s'", before);
    for (const char *at = fitted; *at; at++)
        if (*at == '\'')
            fputs("’", out); /* doubled apostrophes at a string's start upset its scanner */
        else
            fputc(*at, out);
    fputc('\'', out);
}

static void write_settings(FILE *out, const struct mproof_scene *scene, struct mproof_xy size)
{
    fprintf(out,
            "# Run as: gnuplot FILE > roofline.svg\n"
            "set terminal svg size %.0f,%.0f background 'white'\n"
            "set termoption noenhanced\n"
            "set encoding utf8\n",
            size.x ?: 1200, size.y ?: 560);
    write_string(out, "set title ", scene->heading, 100);
    fprintf(out,
            "\nset xlabel '%s'\nset ylabel 'Performance (GFLOP/s)'\n"
            "set logscale xy\nset grid\nset key outside right top Left reverse\n"
            "set xrange [%.9e:%.9e]\nset yrange [%.9e:%.9e]\n",
            mproof_scene_x_title(scene), scene->x.low, scene->x.high, scene->y.low, scene->y.high);
}

static void write_data(FILE *out, const struct mproof_scene *scene)
{
    for (size_t i = 0; i < scene->roofs.count; i++) {
        const struct mproof_xy *ends = scene->roofs.rows[i].ends;
        if (scene->roofs.rows[i].drawn)
            fprintf(out, "\n$roof%zu << END\n%.9g %.9g\n%.9g %.9g\nEND\n", i, ends[0].x, ends[0].y,
                    ends[1].x, ends[1].y);
    }
    fputs("\n# Intensity and GFLOP/s, one block for each dot. With no traffic, a dot is at the "
          "edge.\n"
          "$dots << END\n",
          out);
    for (size_t i = 0; i < scene->dots.count; i++) {
        const struct mproof_scene_dot *dot = &scene->dots.rows[i];
        for (int level = 0; level < MPROOF_LEVEL_COUNT; level++) {
            double x = dot->intensities[level];
            if (!isnan(x))
                fprintf(out, "%.9g %.9g\n", isinf(x) ? scene->x.high : x, dot->at.y);
        }
        fputs("\n\n", out);
    }
    fputs("END\n", out);
}

static uint32_t colour(size_t index)
{
    return mproof_palette[mproof_series_colour(index)].light;
}

static void write_title(FILE *out, const struct mproof_scene *scene, size_t series,
                        const char *name)
{
    if (scene->series_count > 1)
        name = mproof_kept_text("%s (%s)", name, scene->series[series].name);
    write_string(out, " title ", name, 48);
}

void mproof_gnuplot_roofline(FILE *out, const struct mproof_scene *scene, struct mproof_xy size)
{
    write_settings(out, scene, size);
    write_data(out, scene);
    fputs("\nplot NaN notitle", out);
    for (size_t i = 0; i < scene->roofs.count; i++) {
        if (!scene->roofs.rows[i].drawn)
            continue;
        fprintf(out, ", \\\n  $roof%zu with lines linewidth 2 linecolor '#%06x'", i, colour(i));
        write_title(out, scene, scene->roofs.rows[i].series, scene->roofs.rows[i].label);
    }
    for (size_t i = 0; i < scene->dots.count && i < MOST_NAMED_DOTS; i++) {
        const struct mproof_scene_dot *dot = &scene->dots.rows[i];
        fprintf(out, ", \\\n  $dots index %zu with linespoints pointtype %zu linecolor '#%06x'", i,
                4 + (i + 3) % 12, colour(i));
        write_title(out, scene, dot->series, dot->label ?: dot->dot->name);
    }
    if (scene->dots.count > MOST_NAMED_DOTS)
        fprintf(
            out,
            ", \\\n  $dots index %d:%zu with points linecolor 'grey' pointtype 1 title 'others'",
            MOST_NAMED_DOTS, scene->dots.count - 1);
    fputc('\n', out);
}
