/*
 * Most of the time that a small profile takes to read goes into HDF5's comparing of row types,
 * which it does twice for each table. With thousands of profiles, these shortcuts matter.
 */
#pragma once

#include "profile/hdf5_types.h"

/* Whether `stored` is the table's own row type. It is quick for a type that it has seen before. */
bool mproof_is_own_row_type(enum mproof_table_id table, hid_t stored);

/*
 * Reads a table that is one chunk, filtered as write.c does it, and whose rows need no conversion.
 * False for any other, or a damaged one: H5Dread then reads or refuses it.
 */
bool mproof_read_single_chunk(hid_t dataset, hid_t creation, size_t count, size_t row_bytes,
                              char *rows);
