/* The rows of the record into which sources count. */
#include "wrapper/counters.h"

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
