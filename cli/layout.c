/* Reads sizes and ranges as people type them. */
#include "cli/layout.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MOST_PIXELS \
    4000.0 /* a PNG has three times as many each way, and then takes half a gigabyte */
#define LEAST_END 1e-12
#define MOST_END 1e15

/* Moves `text` past a number and the spaces around it. NaN if there is none. */
static double take_number(const char **text)
{
    *text += strspn(*text, " ");
    char digits[64] = "", *end;
    strncat(digits, *text, fmin(strspn(*text, "0123456789.eE+-"), sizeof(digits) - 1));
    double number = strtod(digits, &end);
    *text += end - digits;
    *text += strspn(*text, " ");
    return end == digits ? NAN : number;
}

/* The same for a unit, as its pixels. */
static double take_unit(const char **text)
{
    static const struct {
        char name[3];
        double pixels;
    } units[] = {{"px", 1}, {"in", 96}, {"cm", 96 / 2.54}, {"mm", 96 / 25.4}, {"pt", 96.0 / 72}};
    for (size_t i = 0; i < sizeof(units) / sizeof(*units); i++)
        if (!strncasecmp(*text, units[i].name, 2)) {
            *text += 2 + strspn(*text + 2, " ");
            return units[i].pixels;
        }
    return 0;
}

mproof_status mproof_argument_size(const struct mproof_arguments *arguments, const char *name,
                                   struct mproof_xy *out)
{
    const char *given = mproof_argument(arguments, name), *text = given;
    if (!given)
        return MPROOF_OK;
    double width = take_number(&text), width_unit = take_unit(&text), height = 0, height_unit = 0;
    bool has_height = *text && strchr("xX,", *text);
    if (has_height) {
        text++;
        height = take_number(&text);
        height_unit = take_unit(&text);
    }
    *out = (struct mproof_xy){round(width * (width_unit ?: height_unit ?: 1)),
                              round(height * (height_unit ?: width_unit ?: 1))};
    if (*text || isnan(width + height))
        return mproof_fail(MPROOF_ERR_USAGE, "--%s must be like 800x500, 12x8cm or 4in, not \"%s\"",
                           name, given);
    if (out->x < MPROOF_LEAST_WIDTH || (has_height && out->y < MPROOF_LEAST_HEIGHT) ||
        fmax(out->x, out->y) > MOST_PIXELS)
        return mproof_fail(
            MPROOF_ERR_USAGE,
            "--%s must be from %dx%d pixels (%.1fx%.1fcm), for the text to fit, to %.0fx%.0f", name,
            MPROOF_LEAST_WIDTH, MPROOF_LEAST_HEIGHT, ceil(MPROOF_LEAST_WIDTH * 25.4 / 96) / 10,
            ceil(MPROOF_LEAST_HEIGHT * 25.4 / 96) / 10, MOST_PIXELS, MOST_PIXELS);
    return MPROOF_OK;
}

mproof_status mproof_argument_range(const struct mproof_arguments *arguments, const char *name,
                                    struct mproof_range *out)
{
    const char *given = mproof_argument(arguments, name), *text = given;
    if (!given)
        return MPROOF_OK;
    double low = take_number(&text), high = NAN;
    bool has_separator = *text && strchr(":,", *text);
    if (has_separator) {
        text++;
        high = take_number(&text);
    }
    if (*text || !has_separator || low >= high || fmin(low, high) < LEAST_END ||
        fmax(low, high) > MOST_END)
        return mproof_fail(MPROOF_ERR_USAGE,
                           "--%s must be two rising numbers above 0, as the axis is logarithmic: "
                           "like 0.1:100, not \"%s\"",
                           name, given);
    *out = (struct mproof_range){fmax(low, 0), fmax(high, 0)};
    return MPROOF_OK;
}
