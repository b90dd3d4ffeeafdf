/* The colours of every chart. Series differ under all common kinds of colour blindness. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    MPROOF_SERIES_COLOURS = 6,
    MPROOF_RAMP_COLOURS = 9,
};

enum mproof_colour {
    MPROOF_CLEAR,
    MPROOF_PAPER,
    MPROOF_INK,
    MPROOF_MUTED,
    MPROOF_GRID,
    MPROOF_PALE_GREEN,
    MPROOF_BLUE,
    MPROOF_ORANGE,
    MPROOF_RAMP = MPROOF_BLUE + MPROOF_SERIES_COLOURS,
    MPROOF_DIVERGING = MPROOF_RAMP + MPROOF_RAMP_COLOURS, /* blue through grey to red */
    MPROOF_COLOUR_COUNT = MPROOF_DIVERGING + MPROOF_RAMP_COLOURS,
};

/* As 0xRRGGBB. No two light values are equal: the page finds the dark one by the light one. */
struct mproof_shades {
    uint32_t light, dark;
};
extern const struct mproof_shades mproof_palette[MPROOF_COLOUR_COUNT];

enum mproof_colour mproof_series_colour(size_t series);

/* From faint at 0 to strong at 1, in steps of even lightness that survive a grey print. */
enum mproof_colour mproof_ramp_colour(double share);
