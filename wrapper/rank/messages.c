/* A row for each peer and direction that was used. */
#include "wrapper/rank/messages.h"

#include "wrapper/rank/mpi_state.h"

enum {
    BUCKET_BITS = 12
};

/* Rows plus 1, so that fresh memory is an empty table. */
static _Atomic uint32_t buckets[1 << BUCKET_BITS];
static uint32_t next_in_bucket[MPROOF_RECORD_MESSAGES];
static mproof_lock add_lock;

static struct mproof_record_message *search(uint32_t link, int from, int to)
{
    for (; link; link = next_in_bucket[link - 1]) {
        struct mproof_record_message *row = &mproof_record->messages[link - 1];
        if (row->from == from && row->to == to)
            return row;
    }
    return NULL;
}

__attribute__((cold)) static struct mproof_record_message *add_row(_Atomic uint32_t *bucket,
                                                                   int from, int to)
{
    uint32_t index = mproof_record->message_count;
    struct mproof_record_message *row = &mproof_record->messages[index];
    if (index == MPROOF_RECORD_MESSAGES || !mproof_recording_reserve(row, sizeof *row)) {
        mproof_record_note(mproof_record, "the message matrix lacks some of a rank's peers");
        return NULL;
    }
    *row = (struct mproof_record_message){.from = from, .to = to};
    next_in_bucket[index] = *bucket;
    *bucket = mproof_record->message_count = index + 1;
    return row;
}

void mproof_messages_add(struct mproof_message message, bool fetched)
{
    if (mproof_recording.paused)
        return;
    int from = fetched ? message.peer : mproof_record->rank;
    int to = fetched ? mproof_record->rank : message.peer;
    _Atomic uint32_t *bucket = &buckets[message.peer % (1U << BUCKET_BITS)];
    struct mproof_record_message *row = search(*bucket, from, to);
    if (!row) {
        mproof_lock_take(&add_lock);
        if (!(row = search(*bucket, from, to)))
            row = add_row(bucket, from, to);
        mproof_lock_release(&add_lock);
    }
    if (row) {
        MPROOF_ADD(row->messages, 1);
        MPROOF_ADD(row->bytes, message.bytes);
    }
}
