/* The record's list of the loaded objects. */
#include "wrapper/unwind/objects.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <string.h>
#include <sys/stat.h>

#include "common/hash.h"
#include "common/log.h"
#include "wrapper/process/maps.h"
#include "wrapper/recording.h"

/* The rank's own side of each row of the record's objects. */
static struct row {
    _Atomic uint64_t file_key; /* of its path, time and header */
    _Atomic uint64_t load_key; /* of its address, name and header; 0 while it is closed */
    _Atomic uintptr_t bias;
} rows[MPROOF_RECORD_OBJECTS];

static uint32_t add_row(const char *path, int64_t modified_ns)
{
    struct mproof_record *record = mproof_record;
    uint32_t row = record->object_count;
    do {
        if (row == MPROOF_RECORD_OBJECTS ||
            !mproof_recording_reserve(&record->objects[row], sizeof *record->objects))
            return 0;
    } while (!atomic_compare_exchange_weak(&record->object_count, &row, row + 1));
    record->objects[row].modified_ns = modified_ns;
    record->objects[row].path = mproof_recording_text(path);
    return row;
}

/* An object that has been loaded since the last look, and the row that it gets. */
struct arrival {
    const struct mproof_loaded_object *object;
    uintptr_t address;
    uint64_t header_key, load_key;
    uint32_t row;
};

/* Two threads may enter one object twice, which does no harm. */
static void enter(struct arrival *arrival, const char *path, bool is_deleted)
{
    /* No file has the time -1, so the agent takes no names from a file that has replaced it. */
    struct stat file;
    int64_t modified_ns = is_deleted          ? -1
                          : stat(path, &file) ? 0
                                              : mproof_timespec_ns(file.st_mtim);
    uint64_t file_key = mproof_hash(arrival->header_key + modified_ns, path, strlen(path));

    uint32_t found = 0;
    for (uint32_t row = 1, count = mproof_record->object_count; row < count; row++) {
        uint64_t key = rows[row].load_key;
        /* The loader can be reached past our dlclose, as by a library with RTLD_DEEPBIND. */
        if (key && key != arrival->load_key && rows[row].bias == arrival->object->bias) {
            rows[row].load_key = key = 0;
            mproof_objects_note_change();
        }
        if (!found && !key && rows[row].file_key == file_key)
            found = row;
    }
    arrival->row = found ? found : add_row(path, modified_ns);
    if (!arrival->row)
        return;
    rows[arrival->row].bias = arrival->object->bias;
    rows[arrival->row].load_key = arrival->load_key;
    rows[arrival->row].file_key = file_key;
    mproof_log(RANK, DEBUG, "object %u at %lx is %s", arrival->row, arrival->object->bias, path);
}

static bool enter_if_holds(const struct mproof_map_entry *entry, void *argument)
{
    struct arrival *arrival = argument;
    if (arrival->address < entry->start || arrival->address >= entry->end)
        return false;
    char path[PATH_MAX];
    const char *name = arrival->object->name, *deleted = strstr(entry->path, " (deleted)");
    size_t length = deleted ? (size_t)(deleted - entry->path) : strlen(entry->path);
    *(char *)mempcpy(path, entry->path, length < PATH_MAX ? length : PATH_MAX - 1) = '\0';
    enter(arrival, *name == '/' || !*path ? name : path, deleted);
    return true;
}

static uint32_t find_row(const struct mproof_loaded_object *object, uintptr_t address)
{
    /* Code may have been moved to huge pages, whose mapping has no file. */
    struct arrival arrival = {object, object->dynamic ? (uintptr_t)object->dynamic : address,
                              .row = 0};
    /* The program, which has no name, is never closed. */
    arrival.header_key =
        *object->name ? mproof_hash(0, object->first_page, MPROOF_OBJECT_HEADER_BYTES) : 0;
    arrival.load_key =
        mproof_hash(arrival.header_key + object->bias, object->name, strlen(object->name)) | 1;
    uint32_t count = mproof_record->object_count;
    for (uint32_t row = 1; row < count; row++)
        if (rows[row].load_key == arrival.load_key)
            return row;
    if (count == 0 || count == MPROOF_RECORD_OBJECTS)
        return 0;

    int saved_errno = errno;
    if (!mproof_maps_each(enter_if_holds, &arrival))
        enter(&arrival, object->name, false);
    errno = saved_errno;
    return arrival.row;
}

struct mproof_place mproof_objects_locate(uintptr_t address)
{
    struct mproof_loaded_object object;
    uint32_t row = 0;
    if (mproof_record && mproof_objects_find(address, &object))
        row = find_row(&object, address);
    return (struct mproof_place){row ? address - object.bias : address, row};
}

static int mark_loaded(struct dl_phdr_info *info, size_t size, void *is_loaded)
{
    (void)size;
    for (uint32_t row = 1, count = mproof_record->object_count; row < count; row++)
        ((bool *)is_loaded)[row] |= rows[row].bias == info->dlpi_addr;
    return 0;
}

/* What dlmopen has loaded is not listed, and so passes for closed. It finds its row again. */
static void notice_closed(void)
{
    bool is_loaded[MPROOF_RECORD_OBJECTS] = {false};
    dl_iterate_phdr(mark_loaded, is_loaded);
    for (uint32_t row = 1, count = mproof_record->object_count; row < count; row++)
        if (!is_loaded[row])
            rows[row].load_key = 0;
}

/*
 * Unlike dlopen, dlclose does not look at who calls it, so it can be wrapped. No stamp is current
 * while it runs, because another thread may load a library before this one is back here.
 */
int mproof_objects_close(void *handle)
{
    static int (*_Atomic next)(void *);
    if (!next)
        next = (int (*)(void *))dlsym(RTLD_NEXT, "dlclose");
    mproof_objects_begin_closing(mproof_record);
    int result = next(handle);
    if (mproof_record)
        notice_closed();
    mproof_objects_end_closing();
    return result;
}
