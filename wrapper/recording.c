/* Room in the record: its memory, its text and its notes. */
#include "wrapper/recording.h"

#include <string.h>

#include "wrapper/node/link.h"

enum {
    CHUNK_BYTES = 4096
};

struct mproof_record *mproof_record;
struct mproof_recording mproof_recording;
MPROOF_THREAD_LOCAL const _Atomic uint64_t *mproof_thread_mpi_clock;
MPROOF_THREAD_LOCAL int64_t mproof_thread_gate_ticks, mproof_thread_device_ticks,
    mproof_thread_message_bytes;

bool mproof_recording_reserve(void *start, size_t bytes)
{
    static _Atomic bool backed[sizeof(struct mproof_record) / CHUNK_BYTES + 1];
    size_t offset = (char *)start - (char *)mproof_record;
    for (size_t chunk = offset / CHUNK_BYTES; chunk * CHUNK_BYTES < offset + bytes; chunk++) {
        if (backed[chunk])
            continue;
        size_t rest = sizeof *mproof_record - chunk * CHUNK_BYTES;
        if (!mproof_node_commit((char *)mproof_record + chunk * CHUNK_BYTES,
                                rest < CHUNK_BYTES ? rest : CHUNK_BYTES)) {
            mproof_record_note(mproof_record, "shared memory is full: some phases, call sites or "
                                              "messages are not listed by themselves");
            return false;
        }
        backed[chunk] = true;
    }
    return true;
}

mproof_record_string mproof_recording_text(const char *text)
{
    size_t bytes = strlen(text) + 1;
    uint32_t offset = mproof_record->text_bytes;
    do {
        if (bytes > MPROOF_RECORD_TEXT_BYTES - offset) {
            mproof_record_note(mproof_record, "there is no room for more names: some call sites "
                                              "or libraries are not listed");
            return 0;
        }
        if (!mproof_recording_reserve(mproof_record->text + offset, bytes))
            return 0;
    } while (!atomic_compare_exchange_weak(&mproof_record->text_bytes, &offset, offset + bytes));
    memcpy(mproof_record->text + offset, text, bytes);
    return offset;
}

void mproof_record_note(struct mproof_record *record, const char *text)
{
    static _Atomic uint32_t rows_taken;
    uint32_t row = rows_taken;
    do {
        for (uint32_t earlier = 0; earlier < row; earlier++)
            if (!strncmp(record->notes[earlier], text, MPROOF_NOTE_BYTES - 1))
                return;
        if (row == MPROOF_RECORD_NOTES) {
            record->lost_notes = true;
            return;
        }
    } while (!atomic_compare_exchange_weak(&rows_taken, &row, row + 1));
    if (*text)
        memcpy(record->notes[row] + 1, text + 1, strnlen(text + 1, MPROOF_NOTE_BYTES - 2));
    __atomic_store_n(record->notes[row], *text, __ATOMIC_RELEASE);
}
