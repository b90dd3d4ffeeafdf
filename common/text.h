/* Text from files, and users' bytes and measured numbers as text. Not for use inside a rank. */
#pragma once

#include <stdio.h>

/*
 * A file that a person wrote, without its byte order mark. The caller frees it. NULL sets errno,
 * which is EFBIG for a longer file and EILSEQ for one that is not plain text.
 */
char *mproof_text_read(const char *path, size_t most_bytes);

struct mproof_line {
    char text[256];
};

/* What follows `label` on the first line that begins with it; empty if there is none. */
struct mproof_line mproof_text_line(const char *folder, const char *file, const char *label);

/*
 * A copy that is valid UTF-8 on one line and cannot steer a terminal: control characters and
 * bytes that are not UTF-8 are spelt out, as in \x1b. The caller frees it.
 */
char *mproof_text_printable(const char *bytes);

/* How many bytes of printable text fit in `most` without cutting a character. */
int mproof_text_whole_bytes(const char *text, size_t most);

/* The terminal columns that printable text takes. */
int mproof_text_width(const char *text);

/* Writes printable text in exactly `width` columns, padded, or with a gap near its end. */
void mproof_text_fit(FILE *out, const char *text, int width);

/* Continues a line that has reached column `indent`, breaks at spaces, and ends the line. */
void mproof_text_wrap(FILE *out, const char *text, int indent, int width);

static inline const char *mproof_plural(double count)
{
    return count == 1 ? "" : "s";
}

/* Returned by value, so that mproof_rounded(x).text can be an argument of printf. */
struct mproof_figure {
    char text[32];
};

/* Each of these gives "-" for a figure that is not known. */
struct mproof_figure mproof_rounded(double value);                  /* 0.0123, 12.3, 1234 */
struct mproof_figure mproof_scaled(double value, const char *unit); /* 12.3 GB, 4.56 ms, 7.89 k */
struct mproof_figure mproof_percent(double share);                  /* <0.1%, 0.4%, 63% */

#define MPROOF_TIME(seconds) mproof_scaled(seconds, "s").text
