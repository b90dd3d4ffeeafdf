/* Reads the chunk as it is stored, and undoes its filters. */
#include "profile/small_table.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "common/memory.h"

enum {
    LONGEST_ENCODING = 8192,
    FLETCHER_BYTES = 4,
    LARGEST_CHUNK_BYTES = 1 << 20,
};

bool mproof_is_own_row_type(enum mproof_table_id table, hid_t stored)
{
    static struct encoding {
        size_t size;
        char bytes[LONGEST_ENCODING];
    } known[MPROOF_TABLE_COUNT];
    struct encoding found = {0};
    bool is_encoded = H5Tencode(stored, NULL, &found.size) >= 0 && found.size <= LONGEST_ENCODING &&
                      H5Tencode(stored, found.bytes, &found.size) >= 0;
    if (is_encoded && !memcmp(&found, &known[table], sizeof(found)))
        return true;
    bool is_equal = H5Tequal(stored, mproof_hdf5_row_type(table)) > 0;
    if (is_encoded && is_equal)
        known[table] = found;
    return is_equal;
}

static bool has_own_filters(hid_t creation, size_t row_bytes)
{
    static const H5Z_filter_t filters[] = {H5Z_FILTER_SHUFFLE, H5Z_FILTER_DEFLATE,
                                           H5Z_FILTER_FLETCHER32};
    bool same = H5Pget_nfilters(creation) == sizeof(filters) / sizeof(*filters);
    for (unsigned i = 0; same && i < sizeof(filters) / sizeof(*filters); i++) {
        unsigned flags, parameter = 0;
        same = H5Pget_filter2(creation, i, &flags, &(size_t){1}, &parameter, 0, NULL, NULL) ==
                   filters[i] &&
               (filters[i] != H5Z_FILTER_SHUFFLE || parameter == row_bytes);
    }
    return same;
}

/* Shuffling has put the first bytes of all rows first, then their second bytes, and so on. */
static void unshuffle(const char *shuffled, size_t count, size_t row_bytes, char *rows)
{
    for (size_t row = 0; row < count; row++)
        for (size_t byte = 0; byte < row_bytes; byte++)
            *rows++ = shuffled[byte * count + row];
}

bool mproof_read_single_chunk(hid_t dataset, hid_t creation, size_t count, size_t row_bytes,
                              char *rows)
{
    hsize_t chunk = 0, origin = 0, packed_bytes = 0;
    uLongf bytes = count * row_bytes;
    if (bytes > LARGEST_CHUNK_BYTES || H5Pget_chunk(creation, 1, &chunk) != 1 || chunk != count ||
        !has_own_filters(creation, row_bytes) ||
        H5Dget_chunk_storage_size(dataset, &origin, &packed_bytes) < 0 ||
        packed_bytes < FLETCHER_BYTES || packed_bytes > 2 * LARGEST_CHUNK_BYTES)
        return false;
    Bytef *shuffled = mproof_resize(NULL, bytes + packed_bytes, 1), *packed = shuffled + bytes;
    uint32_t skipped_filters = 0;
    /* The stream has a checksum of its own, so Fletcher's, which follows it, is not needed. */
    bool read = H5Dread_chunk(dataset, H5P_DEFAULT, &origin, &skipped_filters, packed) >= 0 &&
                !skipped_filters &&
                uncompress(shuffled, &bytes, packed, packed_bytes - FLETCHER_BYTES) == Z_OK &&
                bytes == count * row_bytes;
    if (read)
        unshuffle((const char *)shuffled, count, row_bytes, rows);
    free(shuffled);
    return read;
}
