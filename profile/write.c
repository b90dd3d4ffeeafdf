/*
 * Writes a profile. The file is built in memory and then written in one piece, because HDF5 does
 * not recover from a full disk, and parallel file systems dislike its small writes.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/memory.h"
#include "profile/hdf5_types.h"
#include "profile/keys.h"
#include "profile/parts.h"
#include "profile/progress.h"

enum {
    CHUNK_BYTES = 256 << 10, /* shuffling stays within the L2 cache */
    DEFLATE_LEVEL = 1, /* measured figures are mostly noise, which more effort cannot shrink */
    IMAGE_STEP_BYTES = 256 << 10,
    UNIT_BYTES = 16,
};

struct writer {
    hid_t file;
    size_t done_bytes, total_bytes;
};

static bool write_attribute(hid_t owner, const char *name, hid_t type, hid_t space,
                            const void *value)
{
    hid_t attribute = H5Acreate2(owner, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    bool written = H5Awrite(attribute, type, value) >= 0;
    H5Aclose(attribute);
    H5Sclose(space);
    return written;
}

static bool write_text(hid_t owner, const char *name, const char *text)
{
    hid_t type = mproof_hdf5_string_type(strlen(text) + 1);
    bool written = write_attribute(owner, name, type, H5Screate(H5S_SCALAR), text);
    H5Tclose(type);
    return written;
}

static bool write_number(hid_t owner, const char *name, uint32_t number)
{
    return write_attribute(owner, name, H5T_NATIVE_UINT32, H5Screate(H5S_SCALAR), &number);
}

static bool write_units(hid_t dataset, const struct mproof_table_schema *schema)
{
    hsize_t count = schema->column_count;
    char(*units)[UNIT_BYTES] = mproof_allocate(count, UNIT_BYTES);
    /* The file has a row's columns in the order of their offsets, whatever the schema's is. */
    for (size_t i = 0; i < count; i++) {
        size_t place = 0;
        for (size_t other = 0; other < count; other++)
            place += schema->columns[other].offset < schema->columns[i].offset;
        snprintf(units[place], UNIT_BYTES, "%s", schema->columns[i].unit);
    }
    hid_t type = mproof_hdf5_string_type(UNIT_BYTES);
    bool written =
        write_attribute(dataset, "units", type, H5Screate_simple(1, &count, NULL), units);
    H5Tclose(type);
    free(units);
    return written;
}

static hid_t create_dataset(hid_t file, const char *name, hid_t type, hsize_t count, hsize_t chunk)
{
    hid_t layout = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_chunk(layout, 1, &chunk);
    H5Pset_shuffle(layout);
    H5Pset_deflate(layout, DEFLATE_LEVEL);
    H5Pset_fletcher32(layout);
    H5Pset_obj_track_times(layout, false);
    hsize_t most = count ? count : chunk;
    hid_t space = H5Screate_simple(1, &count, &most);
    hid_t dataset = H5Dcreate2(file, name, type, space, H5P_DEFAULT, layout, H5P_DEFAULT);
    H5Sclose(space);
    H5Pclose(layout);
    return dataset;
}

/* `schema` is NULL for a dataset without columns. */
static bool write_dataset(struct writer *writer, const char *name, hid_t type,
                          const struct mproof_table *table,
                          const struct mproof_table_schema *schema)
{
    size_t row_bytes = H5Tget_size(type);
    size_t chunks = table->count * row_bytes / CHUNK_BYTES + 1;
    size_t chunk = table->count ? (table->count + chunks - 1) / chunks : 1;
    hid_t dataset = create_dataset(writer->file, name, type, table->count, chunk);
    bool written = dataset >= 0 && (!schema || write_units(dataset, schema));
    for (size_t first = 0; written && first < table->count; first += chunk) {
        size_t count = table->count - first < chunk ? table->count - first : chunk;
        written = mproof_hdf5_transfer(dataset, type, first, count, table->rows, true);
        writer->done_bytes += count * row_bytes;
        mproof_progress("writing", writer->done_bytes, writer->total_bytes);
    }
    return H5Dclose(dataset) >= 0 && written;
}

/* All texts in order, each followed by a NUL. */
static struct mproof_table pack_strings(const struct mproof_profile *profile)
{
    struct mproof_table packed = {0};
    for (mproof_text text = 0; text < profile->strings->count; text++) {
        const char *string = mproof_profile_text(profile, text);
        size_t bytes = strlen(string) + 1;
        packed.rows = mproof_reserve(packed.rows, &packed.capacity, packed.count + bytes, 1);
        memcpy(packed.rows + packed.count, string, bytes);
        packed.count += bytes;
    }
    return packed;
}

static bool write_contents(hid_t file, const struct mproof_profile *profile)
{
    bool written = write_text(file, "format", MPROOF_FORMAT_NAME) &&
                   write_number(file, "version", MPROOF_FORMAT_VERSION) &&
                   write_number(file, "world_size", profile->world_size) &&
                   write_number(file, "complete", mproof_profile_is_complete(profile));
    for (int i = 0; written && i < MPROOF_JOB_TEXTS; i++)
        written = write_text(file, mproof_job_text_names[i],
                             mproof_profile_text(profile, *mproof_job_text(profile, i)));

    struct mproof_table strings = pack_strings(profile);
    struct writer writer = {.file = file, .total_bytes = strings.count};
    for (int id = 0; id < MPROOF_TABLE_COUNT; id++)
        writer.total_bytes += mproof_table_of(profile, id)->count * mproof_schema[id].row_bytes;
    written = written && write_dataset(&writer, "strings", H5T_NATIVE_UINT8, &strings, NULL);
    free(strings.rows);
    for (int id = 0; written && id < MPROOF_TABLE_COUNT; id++)
        written = write_dataset(&writer, mproof_schema[id].name, mproof_hdf5_row_type(id),
                                mproof_table_of(profile, id), &mproof_schema[id]);
    mproof_progress_end();
    return written;
}

/* HDF5 works in this buffer, and leaves it to us when the file is closed. */
struct image {
    char *bytes;
    size_t size;
};

static void *resize_image(void *bytes, size_t size, H5FD_file_image_op_t reason, void *owner)
{
    (void)reason;
    struct image *image = owner;
    *image = (struct image){mproof_resize(bytes, size, 1), size};
    return image->bytes;
}

static herr_t keep_image(void *bytes, H5FD_file_image_op_t reason, void *owner)
{
    (void)bytes, (void)reason, (void)owner;
    return 0;
}

static void *share_owner(void *owner)
{
    return owner;
}

static herr_t keep_owner(void *owner)
{
    (void)owner;
    return 0;
}

static hid_t create_in_memory(struct image *image)
{
    H5FD_file_image_callbacks_t callbacks = {.image_realloc = resize_image,
                                             .image_free = keep_image,
                                             .udata_copy = share_owner,
                                             .udata_free = keep_owner,
                                             .udata = image};
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_core(access, IMAGE_STEP_BYTES, false);
    H5Pset_file_image_callbacks(access, &callbacks);
    /* The 1.10 format is the oldest that puts a checksum on all of a file's structure. */
    H5Pset_libver_bounds(access, H5F_LIBVER_V110, H5F_LIBVER_V110);
    hid_t creation = H5Pcreate(H5P_FILE_CREATE);
    H5Pset_obj_track_times(creation, false);
    /* Links and attributes stay in the root's header, which is quicker to read than an index. */
    H5Pset_link_phase_change(creation, 2 * MPROOF_TABLE_COUNT, 0);
    H5Pset_attr_phase_change(creation, 2 * MPROOF_JOB_TEXTS, 0);
    /* HDF5 looks for a file of this name first, so it is one that cannot exist. */
    hid_t file = H5Fcreate("/dev/null/profile", H5F_ACC_TRUNC, creation, access);
    H5Pclose(creation);
    H5Pclose(access);
    return file;
}

static bool build_image(const struct mproof_profile *profile, struct image *image)
{
    mproof_hdf5_start();
    hid_t file = create_in_memory(image);
    bool built = file >= 0 && write_contents(file, profile) && H5Fflush(file, H5F_SCOPE_LOCAL) >= 0;
    ssize_t used = H5Fget_file_image(file, NULL, 0);
    built = H5Fclose(file) >= 0 && built && used > 0 && (size_t)used <= image->size;
    image->size = (size_t)used;
    return built;
}

static int write_image(const struct image *image, const char *draft, const char *path, bool durably)
{
    FILE *file = fopen(draft, "wxe");
    if (!file)
        return errno;
    int error = fwrite(image->bytes, 1, image->size, file) == image->size ? 0 : errno;
    if (!error && durably &&
        (fflush(file) != 0 || (fdatasync(fileno(file)) != 0 && errno != EINVAL)))
        error = errno;
    if (fclose(file) != 0 && !error)
        error = errno;
    if (!error && rename(draft, path) != 0)
        error = errno;
    if (error)
        unlink(draft);
    return error;
}

int mproof_file_write(const struct mproof_profile *profile, const char *draft, const char *path)
{
    struct image image = {0};
    /* Syncing can be slow, and is worth it for a joined profile, whose parts will be deleted. */
    bool durably = profile->nodes.count > 1;
    int error = build_image(profile, &image) ? write_image(&image, draft, path, durably) : EIO;
    free(image.bytes);
    return error;
}

/* Whether the file at `path` is a profile that may hold figures which this one lacks. */
static bool holds_more(const char *path, const struct mproof_profile *profile)
{
    struct mproof_file_label label = mproof_file_read_label(path);
    return *label.job && (strcmp(label.job, mproof_profile_text(profile, profile->job)) != 0 ||
                          !mproof_profile_is_complete(profile));
}

mproof_status mproof_profile_write(const struct mproof_profile *profile, const char *path)
{
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return mproof_fail(MPROOF_ERR_INPUT, "cannot write %s: it is not a regular file", path);
    char *draft = mproof_format("%.*s.mproof-%d-%lld", (int)(basename(path) - path), path, getpid(),
                                (long long)mproof_clock_ns(CLOCK_REALTIME));
    int error = holds_more(path, profile) ? mproof_file_move_aside(path, "", true) : 0;
    if (!error)
        error = mproof_file_write(profile, draft, path);
    free(draft);
    return error ? mproof_fail(MPROOF_ERR_SYSTEM, "cannot write %s: %s", path, strerror(error))
                 : MPROOF_OK;
}
