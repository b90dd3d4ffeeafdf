/* Writing HTML and SVG so that users' text stays text. */
#pragma once

#include <stdio.h>

/* Writes `pattern`, with each %s replaced by an escaped argument. No other % is special. */
void mproof_markup(FILE *out, const char *pattern, ...);

/* Escaped text in which line ends are kept, between two pieces of markup. */
void mproof_markup_lines(FILE *out, const char *before, const char *lines, const char *after);
