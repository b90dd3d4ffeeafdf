/* The groups of open files, and the series of received messages. */
#include "pmpi/operations.h"

enum {
    FILES = 64 /* beyond which the oldest is forgotten; the handles of closed files come back */
};

static struct {
    mproof_word handle;
    struct mproof_operation group;
} files[FILES];
static _Atomic unsigned file_count;

static int find_file(mproof_word handle)
{
    int index = 0;
    while (index < FILES && files[index].handle != handle)
        index++;
    return index;
}

void mproof_operations_open_file(const struct mproof_call *call, const struct mproof_peers *peers)
{
    mproof_word handle = mproof_arg_file_at(call, MPROOF_ARG_NEWFILE);
    int index = find_file(handle);
    if (index == FILES)
        index = (int)(file_count++ % FILES);
    files[index].handle = handle;
    files[index].group = (struct mproof_operation){peers->group_name, .members = peers->size};
}

struct mproof_operation mproof_operations_of_file(const struct mproof_call *call)
{
    int index = find_file(mproof_arg_exists(call, MPROOF_ARG_OLDFILE) ? call->old_file
                          : mproof_call_is_c(call) ? mproof_arg_word(call, MPROOF_ARG_FILE)
                                                   : mproof_arg_int(call, MPROOF_ARG_FILE));
    return index < FILES ? files[index].group : (struct mproof_operation){0};
}

void mproof_operations_receive(const struct mproof_call *call, int status, uint64_t inbox,
                               int64_t posted_ticks, struct mproof_traffic *traffic)
{
    if (!inbox || !call->statuses)
        return;
    struct mproof_status_fields got = mproof_status_read(call, status);
    /* Only a request can be cancelled, and a probe of MPICH leaves the flag as it found it. */
    if ((got.is_cancelled && call->entry->payload == MPROOF_PAYLOAD_COMPLETE) || got.source < 0)
        return;
    struct mproof_operation message =
        mproof_operations_message(inbox, got.source, got.tag, got.bytes);
    message.posted_ticks = posted_ticks;
    if (call->entry->payload == MPROOF_PAYLOAD_NONE)
        message.members = 0;
    mproof_operation_begin(&message);
    mproof_traffic_complete(traffic, &message);
    traffic->is_large |= got.bytes >= MPROOF_LARGE_BYTES && !mproof_entry_is_probe(call->entry);
}
