/* A perf map has a line "START SIZE name", in hexadecimal, for each function that a JIT has made.
 */
#include <stdlib.h>
#include <string.h>

#include "agent/symbols/spans.h"
#include "common/memory.h"

enum {
    LONGEST_LINE = 4096,
    MOST_FUNCTIONS = 1 << 20,
};

static void parse_line(struct mproof_spans *functions, const char *line, int64_t offset)
{
    struct mproof_span span = {.map_offset = offset};
    char *rest;
    span.start = strtoull(line, &rest, 16);
    span.size = strtoull(rest, &rest, 16);
    size_t gap = strspn(rest, " \t"), length = strcspn(rest + gap, "\r\n");
    if (!span.size || !gap || !length)
        return;
    span.symbol = mproof_format("%.*s", (int)length, rest + gap);
    mproof_spans_add(functions, span);
}

/* A JIT reuses memory, and then the function that it listed later holds. */
static void drop_replaced(struct mproof_spans *functions)
{
    struct mproof_span *rows = functions->rows;
    size_t kept = 0;
    for (size_t i = 0; i < functions->count; i++) {
        struct mproof_span *last = kept ? &rows[kept - 1] : NULL;
        if (!last || rows[i].start - last->start >= last->size) {
            rows[kept++] = rows[i];
            continue;
        }
        struct mproof_span replaced = rows[i];
        if (rows[i].map_offset > last->map_offset) {
            replaced = *last;
            *last = rows[i];
        }
        free((char *)replaced.symbol); // NOLINT(clang-analyzer-unix.Malloc): each row has its own
    }
    functions->count = kept;
}

void mproof_spans_read_perf_map(struct mproof_spans *functions, FILE *map, int64_t *offset)
{
    size_t known = functions->count;
    char line[LONGEST_LINE];
    if (fseeko(map, *offset, SEEK_SET) != 0)
        return;
    while (functions->count < MOST_FUNCTIONS && fgets(line, sizeof(line), map)) {
        int last = strchr(line, '\n') ? '\n' : 0;
        while (last != '\n' && last != EOF)
            last = getc(map);
        if (last == EOF)
            break; /* the JIT has not written the rest of this line yet */
        parse_line(functions, line, *offset);
        *offset = ftello(map);
    }
    if (functions->count > known) {
        mproof_spans_sort(functions);
        drop_replaced(functions);
    }
}
