/* The one place where text is escaped for HTML and XML. */
#include "viz_export/draw/markup.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "common/text.h"

static void write_escaped(FILE *out, const char *bytes)
{
    char *text = mproof_text_printable(bytes);
    for (const char *at = text; *at; at++)
        if (strchr("<>&\"'", *at))
            fprintf(out, "&#%d;", *at);
        else
            fputc(*at, out);
    free(text);
}

void mproof_markup(FILE *out, const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    for (const char *slot; (slot = strstr(pattern, "%s")); pattern = slot + 2) {
        fwrite(pattern, 1, slot - pattern, out);
        write_escaped(out, va_arg(arguments, const char *));
    }
    va_end(arguments);
    fputs(pattern, out);
}

void mproof_markup_lines(FILE *out, const char *before, const char *lines, const char *after)
{
    char *copy = mproof_format("%s", lines);
    fputs(before, out);
    for (char *rest = copy, *line; (line = strsep(&rest, "\n"));)
        mproof_markup(out, rest ? "%s\n" : "%s", line);
    fputs(after, out);
    free(copy);
}
