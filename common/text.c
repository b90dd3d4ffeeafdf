/* Reads, measures and formats text. */
#include "common/text.h"

#include <errno.h>
#include <locale.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "common/memory.h"

char *mproof_text_read(const char *path, size_t most_bytes)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return NULL;
    char *text = mproof_allocate(most_bytes + 2, 1);
    size_t length = fread(text, 1, most_bytes + 1, file);
    int error = ferror(file) ? errno : length > most_bytes ? EFBIG : 0;
    fclose(file);
    if (error || strlen(text) < length) {
        free(text);
        errno = error ? error : EILSEQ;
        return NULL;
    }
    return strncmp(text, "\xef\xbb\xbf", 3) ? text : memmove(text, text + 3, length - 2);
}

struct mproof_line mproof_text_line(const char *folder, const char *file, const char *label)
{
    struct mproof_line line = {""}, next;
    char *path = mproof_format("%s/%s", folder, file);
    FILE *stream = fopen(path, "re");
    free(path);
    if (!stream)
        return line;
    while (!*line.text && fgets(next.text, sizeof(next.text), stream))
        if (!strncmp(next.text, label, strlen(label)))
            sscanf(next.text + strlen(label), "%255[^\n]", line.text);
    fclose(stream);
    return line;
}

struct character {
    size_t bytes;
    int width; /* negative if it must be spelt out */
};

static bool reorders_text(wchar_t code)
{
    return (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

/* Always as UTF-8, so that the output does not depend on the user's locale. */
static struct character first_character(const char *text)
{
    if (*text >= ' ' && *text <= '~')
        return (struct character){1, 1};

    static locale_t utf8;
    if (!utf8)
        utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    locale_t before = uselocale(utf8);
    wchar_t code = 0;
    ssize_t bytes = (ssize_t)mbrtowc(&code, text, strnlen(text, 4), &(mbstate_t){0});
    int width = bytes > 0 && !reorders_text(code) ? wcwidth(code) : -1;
    uselocale(before);
    return (struct character){width < 0 ? 1 : bytes, width};
}

char *mproof_text_printable(const char *bytes)
{
    char *text = mproof_allocate(strlen(bytes) + 1, strlen("\\xff"));
    char *end = text;
    while (*bytes) {
        struct character next = first_character(bytes);
        if (next.width < 0)
            end += sprintf(end, "\\x%02x", (unsigned char)*bytes);
        else
            end = mempcpy(end, bytes, next.bytes);
        bytes += next.bytes;
    }
    return mproof_resize(text, end - text + 1, 1);
}

int mproof_text_whole_bytes(const char *text, size_t most)
{
    size_t length = strnlen(text, most);
    while (length && (text[length] & 0xc0) == 0x80)
        length--;
    return (int)length;
}

/* Moves over the characters before `end` that fit in `room` columns; returns their width. */
static int advance(const char **text, const char *end, int room)
{
    int width = 0;
    while (*text < end) {
        struct character next = first_character(*text);
        if (width + next.width > room)
            break;
        width += next.width;
        *text += next.bytes;
    }
    return width;
}

static int width_between(const char *start, const char *end)
{
    return advance(&start, end, 1 << 30);
}

int mproof_text_width(const char *text)
{
    return width_between(text, strchr(text, '\0'));
}

void mproof_text_fit(FILE *out, const char *text, int width)
{
    static const char gap[] = "..";
    const char *end = strchr(text, '\0');
    const char *rest = text;
    int used = mproof_text_width(text);
    if (used > width) {
        advance(&rest, end, (width - (int)strlen(gap)) * 4 / 5);
        fprintf(out, "%.*s%s", (int)(rest - text), text, gap);
        used += (int)strlen(gap);
        used -= advance(&rest, end, used - width);
        if (used > width) /* a wide character lies across the cut */
            used -= advance(&rest, end, 2);
    }
    fprintf(out, "%s%*s", rest, width - used, "");
}

void mproof_text_wrap(FILE *out, const char *text, int indent, int width)
{
    int column = indent;
    while (*text) {
        const char *end = text + strcspn(text, " \n");
        int word_width = width_between(text, end);
        if (column > indent && column + 1 + word_width > width) {
            fprintf(out, "\n%*s", indent, "");
            column = indent;
        }
        fprintf(out, "%s%.*s", column > indent ? " " : "", (int)(end - text), text);
        column += (column > indent) + word_width;
        if (*end == '\n') {
            fprintf(out, "\n\n%*s", indent, "");
            column = indent;
        }
        text = end + (*end != '\0');
    }
    fputc('\n', out);
}

struct mproof_figure mproof_rounded(double value)
{
    struct mproof_figure figure = {"-"};
    double size = fabs(value);
    if (!isfinite(value))
        return figure;
    char *text = figure.text;
    if (size == 0) {
        strcpy(text, "0");
    } else if (size < 1e-3 || size >= 999500) {
        snprintf(text, sizeof(figure.text), "%.1e", value);
        char *exponent = strchr(text, 'e') + 1;
        sprintf(exponent, "%ld", strtol(exponent, NULL, 10));
    } else if (size >= 99.95) {
        snprintf(text, sizeof(figure.text), size < 1e4 ? "%.0f" : "%.2e", value);
        snprintf(text, sizeof(figure.text), "%.0f", strtod(text, NULL));
    } else {
        snprintf(text, sizeof(figure.text), "%#.*g", size < 0.01 ? 2 : 3, value);
    }
    return figure;
}

struct mproof_figure mproof_scaled(double value, const char *unit)
{
    static const char *const prefixes[] = {"n", "u", "m", "", "k", "M", "G", "T", "P", "E"};
    const size_t plain = 3;
    bool is_time = !strcmp(unit, "s"); /* nobody reads kiloseconds or millibytes */
    size_t prefix = plain;
    if (!isfinite(value))
        return mproof_rounded(value);
    for (; is_time && value != 0 && fabs(value) < 0.9995 && prefix > 0; prefix--)
        value *= 1000;
    for (; !is_time && fabs(value) >= 999.5 && prefixes[prefix][0] != 'E'; prefix++)
        value /= 1000;

    struct mproof_figure figure = mproof_rounded(value);
    if (prefix == plain && !is_time && value == (int)value)
        snprintf(figure.text, sizeof(figure.text), "%d", (int)value);
    size_t length = strlen(figure.text);
    if (prefix != plain || *unit)
        snprintf(figure.text + length, sizeof(figure.text) - length, " %s%s", prefixes[prefix],
                 unit);
    return figure;
}

struct mproof_figure mproof_percent(double share)
{
    struct mproof_figure figure = {"-"};
    bool small = share != 0 && fabs(share) < 0.0095;
    if (share > 0 && share < 0.0005)
        strcpy(figure.text, "<0.1%");
    else if (isfinite(100 * share))
        snprintf(figure.text, sizeof(figure.text), "%.*f%%", small ? 1 : 0, 100 * share);
    return figure;
}
