/* The union of time spans, in bounded memory. */
#include "wrapper/devices/busy.h"

#include <string.h>
#include <sys/param.h>

int64_t mproof_busy_add(struct mproof_busy *busy, int64_t start, int64_t end)
{
    struct mproof_busy_span *spans = busy->spans, joined = {MAX(start, busy->forgotten_until), end};
    if (joined.start >= joined.end)
        return 0;
    int after = busy->count;
    while (after && spans[after - 1].start > joined.end)
        after--;
    int first = after;
    int64_t known = 0;
    for (; first && spans[first - 1].end >= joined.start; first--) {
        struct mproof_busy_span met = spans[first - 1];
        known += met.end - met.start;
        joined = (struct mproof_busy_span){MIN(joined.start, met.start), MAX(joined.end, met.end)};
    }
    memmove(&spans[first + 1], &spans[after], (busy->count - after) * sizeof *spans);
    spans[first] = joined;
    busy->count += first + 1 - after;

    if (busy->count > MPROOF_BUSY_SPANS) { /* a quarter at once, so that few commands pay for it */
        int forgotten = MPROOF_BUSY_SPANS / 4;
        busy->forgotten_until = spans[forgotten - 1].end;
        busy->count -= forgotten;
        memmove(spans, &spans[forgotten], busy->count * sizeof *spans);
    }
    return joined.end - joined.start - known;
}
