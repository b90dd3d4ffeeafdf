/* Colour values for light and dark backgrounds. */
#include "viz_export/draw/palette.h"

#include <math.h>

const struct mproof_shades mproof_palette[MPROOF_COLOUR_COUNT] = {
    [MPROOF_PAPER] = {0xffffff, 0x1a1e26},
    [MPROOF_INK] = {0x1c2330, 0xe7eaf0},
    [MPROOF_MUTED] = {0x5d6778, 0x9ea8b8},
    [MPROOF_GRID] = {0xe4e8ee, 0x303744},
    [MPROOF_PALE_GREEN] = {0x8fd6bd, 0x2c7f68},
    /* Hues after Okabe and Ito. */
    [MPROOF_BLUE] = {0x0072b2, 0x56b4e9},
    {0xd55e00, 0xf0913c},
    {0x009e73, 0x2fc79b},
    {0xb5579a, 0xdd92c2},
    {0x9c7a00, 0xe9d85a},
    {0x4b4f9e, 0xa5a8f0},
    [MPROOF_RAMP] = {0xfbeab2, 0x2f2752},
    {0xfbd68a, 0x52296f},
    {0xf9bb6b, 0x7c2f7b},
    {0xf39452, 0xa83b76},
    {0xe36d50, 0xd15063},
    {0xc44c5f, 0xee7454},
    {0x9a356b, 0xf9a15f},
    {0x6b276c, 0xfccb80},
    {0x3b1a56, 0xfdf0b6},
    [MPROOF_DIVERGING] = {0x1f5fa3, 0x8cc8f5},
    {0x5596c9, 0x549bd1},
    {0x9cc6e2, 0x3a6d99},
    {0xd2e4f0, 0x304b66},
    {0xeeeeec, 0x363a42},
    {0xfbdfc6, 0x634733},
    {0xf5b183, 0x9c5f34},
    {0xdf7743, 0xd6813f},
    {0xa93c14, 0xfab374},
};

enum mproof_colour mproof_series_colour(size_t series)
{
    return MPROOF_BLUE + series % MPROOF_SERIES_COLOURS;
}

enum mproof_colour mproof_ramp_colour(double share)
{
    return MPROOF_RAMP + (int)fmin(fmax(share * MPROOF_RAMP_COLOURS, 0), MPROOF_RAMP_COLOURS - 1);
}
