/* What the pages of text have in common. */
#include "viz_export/text/print.h"

#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>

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
                            const char *text)
{
    if (!text)
        return;
    fprintf(page->out, "%-*s", indent, label);
    mproof_text_wrap(page->out, text, indent, page->width);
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
        mproof_print_paragraph(page, "  -", 4, items[i]);
}

void mproof_print_rest(const struct mproof_page *page, size_t shown, size_t count)
{
    if (shown < count)
        fprintf(page->out, "  and %zu more (--all shows them)\n", count - shown);
}
