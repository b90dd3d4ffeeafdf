/* Writing HTML and SVG so that users' text stays text. */
#pragma once

#include <stdio.h>

/* Writes `pattern`, with each %s replaced by an escaped argument. No other % is special. */
void mproof_markup(FILE *out, const char *pattern, ...);

/* An element that holds text in which line ends are kept. */
void mproof_markup_lines(FILE *out, const char *element, const char *lines);
