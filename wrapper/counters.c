/* What the counter sources share: their notes, and the rows of the record into which they count. */
#include "wrapper/counters.h"

#include <stdarg.h>
#include <stdio.h>

#include "common/log.h"

void mproof_counters_note(struct mproof_record *record, const char *format, ...)
{
    char text[MPROOF_NOTE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);
    mproof_log(COUNTERS, INFO, "%s", text);
    mproof_record_note(record, text);
}

struct mproof_record_thread *mproof_counters_thread(struct mproof_record *record, int32_t tid)
{
    struct mproof_record_thread *threads = record->counters.threads;
    uint32_t rows = record->counters.thread_count;
    for (uint32_t row = 0; row < rows; row++)
        if (threads[row].tid == tid)
            return &threads[row];
    do {
        if (rows == MPROOF_RECORD_THREADS || !mproof_node_commit(&threads[rows], sizeof(*threads)))
            return rows ? &threads[rows - 1] : NULL;
    } while (!atomic_compare_exchange_weak(&record->counters.thread_count, &rows, rows + 1));
    threads[rows].tid = tid;
    return &threads[rows];
}
