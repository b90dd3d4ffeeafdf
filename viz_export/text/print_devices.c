/* The table of device kernels that mproof merge prints. */
#include <sys/param.h>

#include "viz_export/text/print.h"

#define COLUMNS " %8s %5s %8s %8s %7s %7s %5s %7s\n"

enum {
    COLUMNS_WIDTH = 63
};

void mproof_print_kernels(const struct mproof_page *page, const struct mproof_analysis *analysis)
{
    int name_width = page->width - COLUMNS_WIDTH;
    size_t shown = MIN(analysis->kernels.count, page->most_rows);
    bool has_bytes = false;
    if (!shown)
        return;
    fprintf(page->out, "\n%-*s" COLUMNS, name_width, "Device kernels", "time", "share", "launches",
            "queued", "read", "write", "roof", "balance");
    for (const struct mproof_kernel *kernel = analysis->kernels.rows;
         kernel < analysis->kernels.rows + shown; kernel++) {
        mproof_print_name(page, 2, kernel->name, name_width);
        fprintf(
            page->out, COLUMNS, MPROOF_TIME(kernel->seconds),
            mproof_percent(kernel->time_share).text,
            mproof_scaled(kernel->calls / kernel->ranks, "").text,
            MPROOF_TIME(kernel->queued_seconds / (kernel->calls / kernel->ranks)),
            mproof_marked(mproof_rounded(kernel->read_gbytes_per_s), kernel->bytes_estimated).text,
            mproof_marked(mproof_rounded(kernel->write_gbytes_per_s), kernel->bytes_estimated).text,
            mproof_percent(kernel->roof_share).text, mproof_percent(kernel->load_balance).text);
        has_bytes |= kernel->bytes_estimated;
    }
    mproof_print_rest(page, shown, analysis->kernels.count);
    fprintf(page->out, "  (queued: for each launch%s)\n",
            has_bytes ? "; read, write: GB/s, estimated from buffer sizes" : "");
}
