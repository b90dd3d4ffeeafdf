/*
 * Reads one file of any released version. Tables and columns that the file lacks are unknown, and
 * those that the schema lacks are ignored. Anything else that docs/format.md forbids is refused.
 */
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/memory.h"
#include "profile/progress.h"
#include "profile/small_table.h"

enum {
    LONGEST_ATTRIBUTE = 1 << 20,
    LARGEST_ROW_BYTES = 1 << 16,
    LARGEST_CHUNK_BYTES = 64 << 20,
    LARGEST_STRINGS_BYTES = 1 << 30,
    SLICE_BYTES = 256 << 10,
    SMALL_FILE_BYTES = 4 << 20,
    MODERATE_FILE_BYTES = 256 << 20,
    BEST_DEFLATE_RATIO = 1032,
    ROWS_PER_RANK = 1 << 17, /* in any table, beyond the first FREE_ROWS */
    FREE_ROWS = 1 << 20,
    FIRST_SUPERBLOCK_WITH_CHECKSUMS = 2,
};

struct reader {
    hid_t file;
    size_t room_bytes; /* what the file could still unpack to */
    struct mproof_profile *profile;
    struct mproof_refusal *why;
};

struct dataset {
    const char *name;
    const struct mproof_table_schema *schema; /* NULL for the strings */
    hid_t id;
    hid_t type, stored_type; /* of a row in memory, and in the file */
    hid_t creation;
    bool has_own_type;
    size_t row_bytes, count, slice_rows;
};

/* Negative unless the attribute is a single value of that class and of a sane size. */
static hid_t open_attribute(hid_t file, const char *name, H5T_class_t class, size_t *bytes)
{
    hid_t attribute = H5Aopen(file, name, H5P_DEFAULT);
    hid_t type = H5Aget_type(attribute), space = H5Aget_space(attribute);
    *bytes = H5Tget_size(type);
    bool usable = H5Tget_class(type) == class && H5Tis_variable_str(type) <= 0 &&
                  H5Sget_simple_extent_npoints(space) == 1 && *bytes <= LONGEST_ATTRIBUTE;
    H5Sclose(space);
    H5Tclose(type);
    if (!usable)
        H5Aclose(attribute);
    return usable ? attribute : H5I_INVALID_HID;
}

/* The caller frees it. NULL if there is no such text. */
static char *read_text(struct reader *reader, const char *name)
{
    size_t bytes;
    hid_t attribute = open_attribute(reader->file, name, H5T_STRING, &bytes);
    if (attribute < 0)
        return NULL;
    char *text = mproof_allocate(bytes + 1, 1);
    hid_t type = H5Aget_type(attribute);
    H5Aread(attribute, type, text);
    H5Tclose(type);
    H5Aclose(attribute);
    return text;
}

/* -1 if there is no such number. */
static int64_t read_number(struct reader *reader, const char *name)
{
    size_t bytes;
    int64_t number = -1;
    hid_t attribute = open_attribute(reader->file, name, H5T_INTEGER, &bytes);
    if (attribute >= 0 && bytes <= sizeof(number))
        H5Aread(attribute, H5T_NATIVE_INT64, &number);
    H5Aclose(attribute);
    return number;
}

static bool check_format(struct reader *reader)
{
    char *format = read_text(reader, "format");
    bool is_ours = format && !strcmp(format, MPROOF_FORMAT_NAME);
    free(format);
    if (!is_ours)
        return mproof_refuse(reader->why, "is an HDF5 file, but not an mproof profile");
    int64_t version = read_number(reader, "version");
    if (version > MPROOF_FORMAT_VERSION)
        return mproof_refuse(
            reader->why,
            "has format version %lld, and this mproof reads versions up to %d: use a newer mproof",
            (long long)version, MPROOF_FORMAT_VERSION);
    return version >= 1 || mproof_refuse(reader->why, "is damaged: it has no valid format version");
}

static bool read_job(struct reader *reader)
{
    struct mproof_profile *profile = reader->profile;
    int64_t world_size = read_number(reader, "world_size");
    if (world_size < 1 || world_size > MPROOF_MOST_RANKS)
        return mproof_refuse(reader->why, "is damaged: world_size is not between 1 and %d",
                             MPROOF_MOST_RANKS);
    profile->world_size = (uint32_t)world_size;
    for (int i = 0; i < MPROOF_JOB_TEXTS; i++) {
        bool identifies = mproof_job_text(profile, i) == &profile->job;
        if (!identifies && H5Aexists(reader->file, mproof_job_text_names[i]) == 0)
            continue;
        char *text = read_text(reader, mproof_job_text_names[i]);
        if (!text)
            return mproof_refuse(reader->why,
                                 "is damaged: the attribute %s is not a fixed-length string",
                                 mproof_job_text_names[i]);
        *mproof_job_text(profile, i) = mproof_profile_intern(profile, text);
        free(text);
    }
    return true;
}

static bool same_kind(hid_t stored, hid_t wanted)
{
    H5T_class_t class = H5Tget_class(wanted);
    return H5Tget_class(stored) == class && H5Tget_size(stored) == H5Tget_size(wanted) &&
           H5Tget_precision(stored) == H5Tget_precision(wanted) &&
           H5Tis_variable_str(stored) <= 0 &&
           (class != H5T_INTEGER || H5Tget_sign(stored) == H5Tget_sign(wanted));
}

/* HDF5 matches columns by name, but would convert any type, and clip a negative index to 0. */
static bool check_column(struct reader *reader, const struct dataset *dataset, unsigned place)
{
    const struct mproof_column *column = &dataset->schema->columns[place];
    hid_t stored = dataset->stored_type;
    int index = H5Tget_member_index(stored, column->name);
    if (index < 0)
        return column->optional ||
               mproof_refuse(reader->why, "is damaged: the column %s of %s is missing",
                             column->name, dataset->name);
    hid_t wanted =
        H5Tget_member_type(dataset->type, H5Tget_member_index(dataset->type, column->name));
    hid_t found = H5Tget_member_type(stored, index);
    bool right = same_kind(found, wanted) &&
                 H5Tget_member_offset(stored, index) + H5Tget_size(found) <= H5Tget_size(stored);
    H5Tclose(found);
    H5Tclose(wanted);
    return right || mproof_refuse(reader->why, "is damaged: the column %s of %s has the wrong type",
                                  column->name, dataset->name);
}

static bool check_type(struct reader *reader, struct dataset *dataset)
{
    dataset->has_own_type =
        dataset->schema
            ? mproof_is_own_row_type(dataset->schema - mproof_schema, dataset->stored_type)
            : H5Tequal(dataset->stored_type, dataset->type) > 0;
    if (dataset->has_own_type)
        return true;
    if (!dataset->schema || H5Tget_class(dataset->stored_type) != H5T_COMPOUND ||
        H5Tget_size(dataset->stored_type) > LARGEST_ROW_BYTES)
        return mproof_refuse(reader->why, "is damaged: %s has the wrong type", dataset->name);
    for (unsigned place = 0; place < dataset->schema->column_count; place++)
        if (!check_column(reader, dataset, place))
            return false;
    return true;
}

static bool check_shape(struct reader *reader, struct dataset *dataset, size_t most_rows)
{
    hsize_t count = 0;
    hid_t space = H5Dget_space(dataset->id);
    bool is_list = H5Sget_simple_extent_ndims(space) == 1 &&
                   H5Sget_simple_extent_dims(space, &count, NULL) == 1;
    H5Sclose(space);
    if (!is_list)
        return mproof_refuse(reader->why, "is damaged: %s is not one-dimensional", dataset->name);
    if (count > most_rows || count >= MPROOF_NO_ROW ||
        count > reader->room_bytes / dataset->row_bytes)
        return mproof_refuse(reader->why, "is damaged or too large: %s claims %llu rows",
                             dataset->name, (unsigned long long)count);
    dataset->count = count;
    reader->room_bytes -= count * dataset->row_bytes;
    return true;
}

/* Rows must be in this file, and all be stored: HDF5 would make up zeros for the others. */
static bool check_storage(struct reader *reader, struct dataset *dataset)
{
    hid_t creation = dataset->creation = H5Dget_create_plist(dataset->id);
    H5D_layout_t layout = H5Pget_layout(creation);
    hsize_t chunk = 1, stored_chunks = 0;
    bool sound = layout != H5D_VIRTUAL && H5Pget_external_count(creation) == 0;
    if (sound && layout == H5D_CHUNKED) {
        hid_t space = H5Dget_space(dataset->id);
        sound = H5Pget_chunk(creation, 1, &chunk) == 1 && chunk > 0 &&
                chunk <= LARGEST_CHUNK_BYTES / H5Tget_size(dataset->stored_type) &&
                H5Dget_num_chunks(dataset->id, space, &stored_chunks) >= 0 &&
                stored_chunks * chunk >= dataset->count;
        H5Sclose(space);
    } else if (sound) {
        sound = H5Dget_storage_size(dataset->id) > 0;
    }
    if (!sound)
        return mproof_refuse(reader->why, "is damaged: the rows of %s are not all stored in it",
                             dataset->name);
    dataset->slice_rows = chunk * MAX(SLICE_BYTES / dataset->row_bytes / chunk, 1);
    return true;
}

/* The caller closes the dataset whatever the result. */
static bool open_dataset(struct reader *reader, struct dataset *dataset, size_t most_rows)
{
    H5L_info_t link;
    bool is_here = H5Lget_info(reader->file, dataset->name, &link, H5P_DEFAULT) >= 0 &&
                   link.type == H5L_TYPE_HARD;
    dataset->id = is_here ? H5Dopen2(reader->file, dataset->name, H5P_DEFAULT) : H5I_INVALID_HID;
    dataset->stored_type = H5Dget_type(dataset->id);
    dataset->row_bytes = H5Tget_size(dataset->type);
    if (dataset->id < 0)
        return mproof_refuse(reader->why, "is damaged: the dataset %s is missing or unreadable",
                             dataset->name);
    return check_type(reader, dataset) && check_shape(reader, dataset, most_rows) &&
           (!dataset->count || check_storage(reader, dataset));
}

static void close_dataset(const struct dataset *dataset)
{
    if (dataset->creation > 0)
        H5Pclose(dataset->creation);
    H5Tclose(dataset->stored_type);
    H5Dclose(dataset->id);
}

static bool read_slice(struct reader *reader, const struct dataset *dataset, size_t first,
                       size_t count, char *rows)
{
    return (dataset->has_own_type && count == dataset->count &&
            mproof_read_single_chunk(dataset->id, dataset->creation, count, dataset->row_bytes,
                                     rows)) ||
           mproof_hdf5_transfer(dataset->id, dataset->type, first, count, rows, false) ||
           mproof_refuse(reader->why, "is damaged: %s fails its checksum or cannot be unpacked",
                         dataset->name);
}

static void fill_missing_columns(const struct dataset *dataset, char *rows, size_t count)
{
    for (size_t c = 0; !dataset->has_own_type && c < dataset->schema->column_count; c++) {
        const struct mproof_column *column = &dataset->schema->columns[c];
        if (H5Tget_member_index(dataset->stored_type, column->name) >= 0)
            continue;
        for (char *row = rows; row < rows + count * dataset->row_bytes; row += dataset->row_bytes)
            if (column->kind == MPROOF_COLUMN_REAL)
                *(double *)(row + column->offset) = NAN;
            else
                *mproof_cell(row, column) = column->unknown;
    }
}

static bool has_table(const struct reader *reader, enum mproof_table_id id)
{
    return H5Lexists(reader->file, mproof_schema[id].name, H5P_DEFAULT) != 0;
}

/* A table may be left out, unless the file has another whose rows belong to its rows. */
static bool is_needed(const struct reader *reader, enum mproof_table_id id)
{
    for (int other = 0; other < MPROOF_TABLE_COUNT; other++)
        for (size_t c = 0; c < mproof_schema[other].column_count; c++) {
            const struct mproof_column *column = &mproof_schema[other].columns[c];
            if (column->kind == MPROOF_COLUMN_ROW && column->detail == id && !column->optional &&
                has_table(reader, other))
                return true;
        }
    return false;
}

/* Rows are checked as they arrive, so that a huge table of nonsense is refused at its start. */
static bool read_table(struct reader *reader, enum mproof_table_id id, size_t most_rows)
{
    struct dataset dataset = {.name = mproof_schema[id].name,
                              .schema = &mproof_schema[id],
                              .type = mproof_hdf5_row_type(id)};
    struct mproof_table *table = mproof_table_of(reader->profile, id);
    bool read = open_dataset(reader, &dataset, most_rows);
    if (read)
        *table = (struct mproof_table){mproof_allocate(dataset.count, dataset.row_bytes),
                                       dataset.count, dataset.count};
    for (size_t first = 0; read && first < dataset.count; first += dataset.slice_rows) {
        size_t count = MIN(dataset.count - first, dataset.slice_rows);
        read = read_slice(reader, &dataset, first, count, table->rows);
        fill_missing_columns(&dataset, table->rows + first * dataset.row_bytes, count);
        read = read && mproof_check_rows(reader->profile, id, first, count, reader->why);
        if (first)
            mproof_progress("reading", first, dataset.count);
    }
    close_dataset(&dataset);
    return read;
}

/* Tables hold positions in this list, so it must be interned before any other text. */
static bool read_strings(struct reader *reader)
{
    struct dataset dataset = {.name = "strings", .type = H5T_NATIVE_UINT8};
    bool read = open_dataset(reader, &dataset, LARGEST_STRINGS_BYTES);
    char *bytes = mproof_allocate(dataset.count + 1, 1);
    read = read && (!dataset.count || read_slice(reader, &dataset, 0, dataset.count, bytes));
    mproof_text text = 0;
    for (size_t at = 0; read && at < dataset.count; at += strlen(bytes + at) + 1)
        if (mproof_profile_intern(reader->profile, bytes + at) != text++)
            read = mproof_refuse(reader->why, "is damaged: strings holds a text twice");
    free(bytes);
    close_dataset(&dataset);
    return read;
}

static bool read_tables(struct reader *reader)
{
    const struct mproof_profile *profile = reader->profile;
    for (int id = 0; id < MPROOF_TABLE_COUNT; id++) {
        if (!has_table(reader, id) && !is_needed(reader, id))
            continue;
        bool is_place = id == MPROOF_TABLE_ranks || id == MPROOF_TABLE_nodes;
        if (!read_table(reader, id,
                        is_place ? profile->world_size
                                 : FREE_ROWS + ROWS_PER_RANK * profile->ranks.count))
            return false;
    }
    return true;
}

int mproof_file_hdf5_version(const char *path)
{
    static const char signature[] = "\211HDF\r\n\032\n";
    unsigned char start[sizeof(signature)];
    int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0)
        return -1;
    bool read = pread(file, start, sizeof(start), 0) == sizeof(start);
    close(file);
    return read && !memcmp(start, signature, strlen(signature)) ? start[strlen(signature)] : -1;
}

/*
 * HDF5 makes dozens of small reads, and on a cluster each may be a round trip to a server. So a
 * file is fetched in one piece if it is small, or a profile of moderate size whose tables will be
 * read.
 */
static hid_t open_hdf5(const char *path, bool in_one_piece)
{
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    if (in_one_piece)
        H5Pset_fapl_core(access, SLICE_BYTES, false);
    hid_t file = H5Fopen(path, H5F_ACC_RDONLY, access);
    H5Pclose(access);
    return file;
}

static bool open_file(struct reader *reader, const char *path, bool reads_tables)
{
    struct stat status;
    if (stat(path, &status) != 0 || access(path, R_OK) != 0)
        return mproof_refuse(reader->why, "cannot be read: %s", strerror(errno));
    if (!S_ISREG(status.st_mode))
        return mproof_refuse(reader->why, "is not a regular file");
    if (status.st_size == 0)
        return mproof_refuse(reader->why, "is empty");

    size_t memory_bytes = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    size_t file_bytes = (size_t)status.st_size;
    reader->room_bytes = file_bytes < memory_bytes / BEST_DEFLATE_RATIO
                             ? file_bytes * BEST_DEFLATE_RATIO
                             : memory_bytes;
    mproof_hdf5_start();
    reader->file = open_hdf5(path, file_bytes <= SMALL_FILE_BYTES ||
                                       (reads_tables && file_bytes <= MODERATE_FILE_BYTES &&
                                        *mproof_file_read_label(path).job));
    return reader->file >= 0 ||
           mproof_refuse(reader->why, mproof_file_hdf5_version(path) >= 0
                                          ? "is cut short or damaged"
                                          : "is not an mproof profile, nor any HDF5 file");
}

struct mproof_profile *mproof_file_read(const char *path, struct mproof_refusal *why)
{
    struct reader reader = {.why = why};
    if (!open_file(&reader, path, true))
        return NULL;
    reader.profile = mproof_profile_new();
    bool read = check_format(&reader) && read_strings(&reader) && read_job(&reader) &&
                read_tables(&reader) && mproof_check_profile(reader.profile, why);
    H5Fclose(reader.file);
    if (read)
        return reader.profile;
    mproof_profile_free(reader.profile);
    return NULL;
}

struct mproof_file_label mproof_file_read_label(const char *path)
{
    struct mproof_file_label label = {0};
    struct mproof_refusal why;
    struct reader reader = {.why = &why};
    /* HDF5 can crash on damage in a file of its oldest layout, and no agent writes that. */
    if (mproof_file_hdf5_version(path) < FIRST_SUPERBLOCK_WITH_CHECKSUMS ||
        !open_file(&reader, path, false))
        return label;
    char *job = check_format(&reader) ? read_text(&reader, "job") : NULL;
    snprintf(label.job, sizeof(label.job), "%s", job ? job : "");
    label.complete = read_number(&reader, "complete") == 1;
    free(job);
    H5Fclose(reader.file);
    return label;
}
