/* Source lines in the page. They are read only when the user asks, as a page gets passed around. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "common/memory.h"
#include "viz_export/draw/markup.h"
#include "viz_export/page/sections.h"

enum {
    LINES_BEFORE = 2,
    LINES_AFTER = 12,
    LINE_BYTES = 160,
    TAB_STOP = 4,
    MOST_FILE_BYTES = 64 << 20,
};

static FILE *open_plain_file(const char *path)
{
    struct stat about;
    bool plain =
        stat(path, &about) == 0 && S_ISREG(about.st_mode) && about.st_size < MOST_FILE_BYTES;
    return plain ? fopen(path, "r") : NULL;
}

/* Sources move after a build: in the folder, ever shorter ends of the recorded path are tried. */
static FILE *open_source(const char *recorded, const char *folder)
{
    if (!folder)
        return open_plain_file(recorded);
    FILE *file = NULL;
    for (const char *end = recorded; end && !file; end = *end ? strchr(end + 1, '/') : NULL)
        file = strstr(end, "../") ? NULL : open_plain_file(mproof_kept_text("%s/%s", folder, end));
    return file;
}

static void write_line(FILE *out, const char *line, unsigned number, bool marked)
{
    char text[LINE_BYTES + TAB_STOP];
    size_t length = 0;
    if (number == 1 && !strncmp(line, "\xef\xbb\xbf", 3))
        line += 3;
    for (; *line && !strchr("\r\n", *line) && length < LINE_BYTES; line++)
        do
            text[length++] = (char)(*line == '\t' ? ' ' : *line);
        while (*line == '\t' && length % TAB_STOP);
    text[length] = '\0';
    fprintf(out, "%s%5u  ", marked ? "<mark>" : "", number);
    mproof_markup(out, marked ? "%s</mark>\n" : "%s\n", text);
}

void mproof_page_source(FILE *out, const struct mproof_code *code, const char *folder)
{
    if (!code->file || !(code->line > 0))
        return;
    FILE *file = open_source(code->file, folder);
    if (!file) {
        mproof_markup(out, "<small>cannot read %s</small>", basename(code->file));
        return;
    }
    mproof_markup(out, "<details><summary>%s</summary><pre>", basename(code->file));
    char *line = NULL;
    size_t capacity = 0;
    for (unsigned number = 1;
         number <= code->line + LINES_AFTER && getline(&line, &capacity, file) > 0; number++)
        if (number + LINES_BEFORE >= code->line)
            write_line(out, line, number, number == code->line);
    fputs("</pre></details>", out);
    free(line);
    fclose(file);
}
