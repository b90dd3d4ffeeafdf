/* The schema as HDF5 types. */
#include "profile/hdf5_types.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"

void mproof_hdf5_start(void)
{
    static bool started;
    if (!started) {
        /* Lustre and NFS may refuse locks, and a file that is never changed in place needs none. */
        setenv("HDF5_USE_FILE_LOCKING", "FALSE", 1);
        /* The user's connectors and drivers are meant for the application's files. */
        unsetenv("HDF5_VOL_CONNECTOR");
        unsetenv("HDF5_DRIVER");
        H5dont_atexit();
        H5PLset_loading_state(0);
        started = true;
    }
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL); /* each thread has its own */
}

hid_t mproof_hdf5_string_type(size_t bytes)
{
    hid_t type = H5Tcopy(H5T_C_S1);
    H5Tset_size(type, bytes);
    return type;
}

static hid_t column_type(const struct mproof_column *column)
{
    switch (column->kind) {
    case MPROOF_COLUMN_CHARACTERS:
        return mproof_hdf5_string_type(column->detail);
    case MPROOF_COLUMN_ADDRESS:
        return H5Tcopy(H5T_NATIVE_UINT64);
    case MPROOF_COLUMN_REAL:
        return H5Tcopy(H5T_NATIVE_DOUBLE);
    default:
        return H5Tcopy(H5T_NATIVE_UINT32);
    }
}

static int by_offset(const void *left, const void *right)
{
    const struct mproof_column *a = left, *b = right;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

hid_t mproof_hdf5_row_type(enum mproof_table_id table)
{
    static hid_t types[MPROOF_TABLE_COUNT];
    if (types[table])
        return types[table];
    const struct mproof_table_schema *schema = &mproof_schema[table];
    types[table] = H5Tcreate(H5T_COMPOUND, schema->row_bytes);
    /* HDF5 may sort a type's members by offset at any time, and their units must stay in step. */
    struct mproof_column *columns = mproof_allocate(schema->column_count, sizeof(*columns));
    memcpy(columns, schema->columns, schema->column_count * sizeof(*columns));
    qsort(columns, schema->column_count, sizeof(*columns), by_offset);
    for (size_t i = 0; i < schema->column_count; i++) {
        hid_t type = column_type(&columns[i]);
        H5Tinsert(types[table], columns[i].name, columns[i].offset, type);
        H5Tclose(type);
    }
    free(columns);
    return types[table];
}

bool mproof_hdf5_transfer(hid_t dataset, hid_t type, hsize_t first, hsize_t count, char *rows,
                          bool write)
{
    hid_t file = H5Dget_space(dataset), memory = H5Screate_simple(1, &count, NULL);
    H5Sselect_hyperslab(file, H5S_SELECT_SET, &first, NULL, &count, NULL);
    rows += first * H5Tget_size(type);
    herr_t status = write ? H5Dwrite(dataset, type, memory, file, H5P_DEFAULT, rows)
                          : H5Dread(dataset, type, memory, file, H5P_DEFAULT, rows);
    H5Sclose(file);
    H5Sclose(memory);
    return status >= 0;
}
