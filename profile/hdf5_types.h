/* What the reader and the writer share of HDF5. One thread at a time. */
#pragma once

#include <hdf5.h>

#include "profile/schema.h"

#define MPROOF_FORMAT_NAME "mproof"

/* Turns off HDF5's error messages, file locks and plug-ins. Call it before any other use. */
void mproof_hdf5_start(void);

/* The compound type of a table's rows. Never close it. */
hid_t mproof_hdf5_row_type(enum mproof_table_id table);

/* A string of `bytes` bytes, its NUL included. The caller closes it. */
hid_t mproof_hdf5_string_type(size_t bytes);

/* Reads or writes `count` rows from `first` on. `rows` is where the whole table starts. */
bool mproof_hdf5_transfer(hid_t dataset, hid_t type, hsize_t first, hsize_t count, char *rows,
                          bool write);
