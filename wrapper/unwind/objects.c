/* The loaded objects, and the record's list of them. */
#include "wrapper/unwind/objects.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/hash.h"
#include "wrapper/recording.h"

enum {
    LINE_BYTES = 2048
};

#ifdef DLFO_STRUCT_HAS_EH_DBASE

bool mproof_objects_find(uintptr_t address, struct mproof_object *object)
{
    struct dl_find_object found;
    if (_dl_find_object((void *)address, &found))
        return false;
    const struct link_map *map = found.dlfo_link_map;
    *object = (struct mproof_object){map->l_name, map->l_addr, found.dlfo_eh_frame};
    return true;
}

#else

struct query {
    uintptr_t address;
    struct mproof_object *object;
};

static int holds_address(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    const struct query *query = data;
    *query->object = (struct mproof_object){info->dlpi_name, info->dlpi_addr, NULL};
    bool holds = false;
    for (int i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        uintptr_t start = info->dlpi_addr + segment->p_vaddr;
        holds |= segment->p_type == PT_LOAD && query->address - start < segment->p_memsz;
        if (segment->p_type == PT_GNU_EH_FRAME)
            query->object->unwind_header = (const uint8_t *)start;
    }
    return holds;
}

bool mproof_objects_find(uintptr_t address, struct mproof_object *object)
{
    return dl_iterate_phdr(holds_address, &(struct query){address, object});
}

#endif

static const char *path_if_mapped(const char *line, uintptr_t address)
{
    char *rest;
    uintptr_t start = strtoull(line, &rest, 16), end = strtoull(rest + 1, NULL, 16);
    return start <= address && address < end ? strpbrk(line, "/[") : NULL;
}

/* Raw system calls, because the C library's are points where a thread can be cancelled. */
static const char *read_mapped_path(uintptr_t address, char line[static LINE_BYTES])
{
    long file = syscall(SYS_openat, AT_FDCWD, "/proc/self/maps", O_RDONLY | O_CLOEXEC), got;
    if (file < 0)
        return NULL;
    const char *path = NULL;
    char chunk[1024];
    int length = 0;
    while (!path && (got = syscall(SYS_read, file, chunk, sizeof chunk)) > 0)
        for (long i = 0; i < got && !path; i++) {
            if (chunk[i] == '\n') {
                line[length] = '\0';
                length = 0;
                path = path_if_mapped(line, address);
            } else if (length < LINE_BYTES - 1) {
                line[length++] = chunk[i];
            }
        }
    syscall(SYS_close, file);
    return path;
}

static void describe(struct mproof_record_object *row, const char *name, uintptr_t address)
{
    int saved_errno = errno;
    char line[LINE_BYTES];
    const char *path = *name == '/' ? name : read_mapped_path(address, line);
    struct stat file;
    if (path && !stat(path, &file))
        row->modified_ns = mproof_timespec_ns(file.st_mtim);
    row->path = mproof_recording_text(path ? path : name);
    errno = saved_errno;
}

/* Two threads may enter one object twice, which does no harm. */
static uint32_t find_row(const struct mproof_object *object, uintptr_t address)
{
    static _Atomic uint64_t keys[MPROOF_RECORD_OBJECTS];
    struct mproof_record *record = mproof_record;
    uint64_t key = mproof_hash(object->bias, object->name, strlen(object->name)) | 1;
    uint32_t count = record->object_count;
    for (uint32_t row = 1; row < count; row++)
        if (keys[row] == key)
            return row;
    do {
        if (count == 0 || count == MPROOF_RECORD_OBJECTS ||
            !mproof_recording_reserve(&record->objects[count], sizeof *record->objects))
            return 0;
    } while (!atomic_compare_exchange_weak(&record->object_count, &count, count + 1));
    describe(&record->objects[count], object->name, address);
    keys[count] = key;
    return count;
}

struct mproof_place mproof_objects_locate(uintptr_t address)
{
    struct mproof_object object;
    uint32_t row = 0;
    if (mproof_record && mproof_objects_find(address, &object))
        row = find_row(&object, address);
    return (struct mproof_place){row ? address - object.bias : address, row};
}
