/* Searches .eh_frame_hdr, the sorted index of an object's unwind tables, in memory or in a file. */
#pragma once

#include <dwarf.h>
#include <stddef.h>
#include <stdint.h>

/* Both are offsets from the start of the index. */
struct __attribute__((packed)) mproof_eh_frame_entry {
    int32_t function, description;
};

/*
 * The last function that starts at or before `offset`. NULL if there is none, if the index does not
 * fit in `bytes`, or if it is not in the one encoding that linkers write.
 */
static inline const struct mproof_eh_frame_entry *
mproof_eh_frame_search(const void *start, size_t bytes, int64_t offset)
{
    const struct __attribute__((packed)) {
        uint8_t version, pointer_encoding, count_encoding, entry_encoding;
        uint32_t pointer, count;
        struct mproof_eh_frame_entry entries[];
    } *index = start;
    if (bytes < sizeof(*index) || index->version != 1 ||
        (index->pointer_encoding & 7) != DW_EH_PE_udata4 ||
        index->count_encoding != DW_EH_PE_udata4 ||
        index->entry_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4) ||
        index->count > (bytes - sizeof(*index)) / sizeof(*index->entries))
        return NULL;
    uint32_t low = 0;
    for (uint32_t high = index->count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (index->entries[middle].function <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &index->entries[low - 1] : NULL;
}
