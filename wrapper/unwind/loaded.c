/* Finds the loaded object at an address, and keeps it from being closed while it is read. */
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "wrapper/unwind/objects.h"
#include "wrapper/unwind/pages.h"

enum {
    /*
     * The low bits of the version count the calls of dlclose that are under way, and the bits from
     * here up count those that have ended.
     */
    VERSION_STEP = 1 << 20,
    NAP_NS = 100000,
    MOST_NAPS = 5000, /* a holder may have been left by a jump out of a signal handler */
};

_Atomic uint64_t mproof_objects_version;
static _Atomic int holders;

#ifdef DLFO_STRUCT_HAS_EH_DBASE

bool mproof_objects_find(uintptr_t address, struct mproof_loaded_object *object)
{
    struct dl_find_object found;
    if (_dl_find_object((void *)address, &found))
        return false;
    const struct link_map *map = found.dlfo_link_map;
    *object = (struct mproof_loaded_object){map->l_name, map->l_addr, found.dlfo_map_start,
                                            map->l_ld, found.dlfo_eh_frame};
    return true;
}

#else

struct query {
    uintptr_t address;
    struct mproof_loaded_object *object;
};

static int holds_address(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    const struct query *query = data;
    *query->object =
        (struct mproof_loaded_object){.name = info->dlpi_name, .bias = info->dlpi_addr};
    bool holds = false;
    for (int i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        uintptr_t start = info->dlpi_addr + segment->p_vaddr;
        holds |= segment->p_type == PT_LOAD && query->address - start < segment->p_memsz;
        if (segment->p_type == PT_LOAD && !query->object->first_page)
            query->object->first_page =
                (const void *)(start & -(uintptr_t)MPROOF_OBJECT_HEADER_BYTES);
        if (segment->p_type == PT_DYNAMIC)
            query->object->dynamic = (const void *)start;
        if (segment->p_type == PT_GNU_EH_FRAME)
            query->object->unwind_header = (const uint8_t *)start;
    }
    return holds;
}

/* False if the library's ELF header is not where linkers put it. */
static bool describe_library(const struct link_map *map, struct dl_phdr_info *info)
{
    const ElfW(Ehdr) *header = (const void *)map->l_addr;
    mproof_page_is_readable(0);
    if (!mproof_page_is_readable(map->l_addr) || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
        header->e_phoff + header->e_phnum * sizeof(ElfW(Phdr)) > MPROOF_OBJECT_HEADER_BYTES)
        return false;
    *info = (struct dl_phdr_info){.dlpi_addr = map->l_addr,
                                  .dlpi_name = map->l_name,
                                  .dlpi_phdr = (const void *)(map->l_addr + header->e_phoff),
                                  .dlpi_phnum = header->e_phnum};
    return true;
}

/* Reads the list that the loader keeps for debuggers. False if that does not tell. */
static bool search_link_maps(struct query *query, bool *is_found)
{
    const struct link_map *program = _r_debug.r_map, *nearest = NULL;
    struct dl_phdr_info info = {.dlpi_addr = program->l_addr,
                                .dlpi_name = program->l_name,
                                .dlpi_phdr = (const void *)getauxval(AT_PHDR),
                                .dlpi_phnum = getauxval(AT_PHNUM)};
    if ((*is_found = holds_address(&info, sizeof(info), query)))
        return true;
    for (const struct link_map *map = program->l_next; map; map = map->l_next)
        if (map->l_addr <= query->address && (!nearest || map->l_addr > nearest->l_addr))
            nearest = map;
    if (nearest && !describe_library(nearest, &info))
        return false;
    *is_found = nearest && holds_address(&info, sizeof(info), query);
    return true;
}

/*
 * dl_iterate_phdr is the last resort: it would wait for ever in a thread that was interrupted
 * while it took the loader's lock, as each C++ exception does.
 */
bool mproof_objects_find(uintptr_t address, struct mproof_loaded_object *object)
{
    struct query query = {address, object};
    bool is_known = false, is_found = false;
    if (mproof_objects_hold()) {
        int saved_errno = errno;
        is_known = search_link_maps(&query, &is_found);
        errno = saved_errno;
        mproof_objects_release();
    }
    return is_known ? is_found : dl_iterate_phdr(holds_address, &query);
}

#endif

uint64_t mproof_objects_stamp(void)
{
    uint64_t version = mproof_objects_version;
    return version % VERSION_STEP ? UINT64_MAX : version;
}

bool mproof_objects_hold(void)
{
    holders++;
    /* The loader also closes libraries by itself, and unmaps each before it forgets it. */
    bool is_held = mproof_objects_version % VERSION_STEP == 0 && _r_debug.r_state != RT_DELETE;
    if (!is_held)
        holders--;
    return is_held;
}

void mproof_objects_release(void)
{
    holders--;
}

void mproof_objects_begin_closing(bool may_have_holders)
{
    static _Atomic bool has_lost_holder;
    int saved_errno = errno;
    mproof_objects_version++;
    for (int naps = 0; holders && may_have_holders && !has_lost_holder; naps++) {
        syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = NAP_NS}, NULL);
        has_lost_holder = naps == MOST_NAPS;
    }
    errno = saved_errno;
}

void mproof_objects_end_closing(void)
{
    mproof_objects_version += VERSION_STEP - 1;
}

void mproof_objects_note_change(void)
{
    mproof_objects_version += VERSION_STEP;
}
