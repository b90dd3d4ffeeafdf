/* What the pages of text have in common. */
#include "viz_export/text/print.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>

#include "common/memory.h"
#include "merge/arithmetic.h"

enum {
    NARROWEST = 80,
    USUAL = 100,
    WIDEST = 140,
};

struct mproof_page mproof_page_for(FILE *out, size_t most_rows)
{
    struct winsize terminal = {0};
    ioctl(fileno(out), TIOCGWINSZ, &terminal);
    int width = terminal.ws_col ? MIN(MAX(terminal.ws_col, NARROWEST), WIDEST) : USUAL;
    return (struct mproof_page){out, width, most_rows};
}

void mproof_print_paragraph(const struct mproof_page *page, const char *label, int indent,
                            const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        exit(mproof_fail(EXIT_FAILURE, "out of memory"));
    fprintf(page->out, "%-*s", indent, label);
    mproof_text_wrap(page->out, text, indent, page->width);
    free(text);
}

void mproof_print_line(const struct mproof_page *page, const char *label, const char *text)
{
    fputs(label, page->out);
    mproof_text_fit(page->out, text,
                    MIN(mproof_text_width(text), page->width - (int)strlen(label)));
    fputc('\n', page->out);
}

void mproof_print_list(const struct mproof_page *page, const char *title, const char *const *items,
                       size_t count)
{
    if (count)
        fprintf(page->out, "\n%s\n", title);
    for (size_t i = 0; i < count; i++)
        mproof_print_paragraph(page, "  -", 4, "%s", items[i]);
}

void mproof_print_rest(const struct mproof_page *page, size_t shown, size_t count)
{
    if (shown < count)
        fprintf(page->out, "  and %zu more (--all shows them)\n", count - shown);
}

bool *mproof_choose_rows(const struct mproof_page *page, const double *first_weight, size_t stride,
                         size_t count)
{
    double *weights = mproof_allocate(2 * count, sizeof(*weights)), *sorted = weights + count;
    for (size_t i = 0; i < count; i++)
        weights[i] = sorted[i] =
            fmax(*(const double *)((const char *)first_weight + i * stride), 0);
    size_t room = MIN(page->most_rows, count);
    double least = mproof_select(sorted, count, count - room);
    bool *chosen = mproof_allocate(count, sizeof(*chosen));
    for (size_t i = 0; i < count; i++)
        room -= chosen[i] = weights[i] > least;
    for (size_t i = 0; i < count && room; i++)
        if (weights[i] == least && room--)
            chosen[i] = true;
    free(weights);
    return chosen;
}
