/* Remembers the executable mappings until they change. */
#include "wrapper/engine/mappings.h"

#include <string.h>
#include <sys/mman.h>

#include "wrapper/engine/system.h"
#include "wrapper/process/maps.h"
#include "wrapper/process/runtimes.h"

enum {
    REMEMBERED = 4096
};

static mproof_lock lock;
static struct code_mapping known[REMEMBERED];
static int known_count;
static bool overflowed; /* some mapping in use is no longer in `known` */

/* What is taken for MPI's goes uncounted, so a user's libmpi_utils.so or mca_solver must not be. */
static enum code_owner owner_of(const char *file_name)
{
    static const char *const mpi[] = {
        "libmproof.",  "libmpi.",       "libmpi_mpifh", "libmpi_usempi", "libmpi_cxx",
        "libmpi_cray", "libmpi_gnu",    "libmpi_intel", "libmpi_nvidia", "libmpi_ibm",
        "libmpich.",   "libmpichfort.", "libmpichcxx.", "libmpifort.",   "libopen-pal",
        "libopen-rte", "libpmix.",      "mca_btl_",     "mca_coll_",     "mca_io_",
        "mca_mtl_",    "mca_op_",       "mca_osc_",     "mca_pml_",      NULL,
    };
    if (mproof_begins_with_any(file_name, mpi))
        return OWNER_MPI;
    return mproof_is_openmp_runtime(file_name) ? OWNER_THREADING : OWNER_APPLICATION;
}

static struct code_mapping *look_up(uintptr_t pc)
{
    /* The newest come first: a mapping may have grown over an older entry. */
    for (int i = known_count - 1; i >= 0; i--)
        if (pc >= known[i].start && pc < known[i].end && known[i].is_executable)
            return &known[i];
    return NULL;
}

static void protect(struct code_mapping *mapping, int protection)
{
    mapping->is_executable = protection & PROT_READ && protection & PROT_EXEC;
    mapping->is_mutable = protection & PROT_WRITE || mapping->is_shared;
}

static bool remember(const struct mproof_map_entry *line, void *wanted_pc)
{
    if (~line->protection & (PROT_READ | PROT_EXEC))
        return false;
    const struct code_mapping *old = look_up(line->start);
    bool wanted = *(uintptr_t *)wanted_pc - line->start < line->end - line->start;
    if (!wanted && ((old && old->end >= line->end) || known_count > REMEMBERED / 2))
        return false;
    if (known_count == REMEMBERED) {
        known_count = 0;
        overflowed = true;
    }
    struct code_mapping *mapping = &known[known_count++];
    *mapping = (struct code_mapping){.start = line->start,
                                     .end = line->end,
                                     .owner = owner_of(basename(line->path)),
                                     .is_shared = line->is_shared};
    mapping->has_pool = mapping->owner == OWNER_THREADING ||
                        !strncmp(basename(line->path), "libopenblas", strlen("libopenblas"));
    protect(mapping, line->protection);
    /* A new library lies below the older ones, so stopping here saves reading most of the map. */
    return wanted;
}

bool mproof_mappings_find_code(uintptr_t pc, struct code_mapping *out)
{
    mproof_lock_take(&lock);
    struct code_mapping *mapping = look_up(pc);
    if (!mapping) {
        mproof_maps_each(remember, &pc);
        mapping = look_up(pc);
    }
    if (mapping) {
        mapping->used = true;
        *out = *mapping;
    }
    mproof_lock_release(&lock);
    return mapping != NULL;
}

/* Moves the part of a mapping from `at` on to an entry of its own. */
static void split(struct code_mapping *mapping, uintptr_t at)
{
    if (at <= mapping->start || at >= mapping->end)
        return;
    if (known_count < REMEMBERED) {
        known[known_count] = *mapping;
        known[known_count++].start = at;
    } else {
        overflowed = true;
    }
    mapping->end = at;
}

bool mproof_mappings_change(uintptr_t start, uintptr_t end, int protection)
{
    mproof_lock_take(&lock);
    bool used = false;
    int kept = 0;
    for (int i = 0; i < known_count; i++) {
        struct code_mapping *mapping = &known[i];
        split(mapping, start);
        split(mapping, end);
        if (mapping->start >= start && mapping->end <= end) {
            used |= mapping->used;
            if (protection == UNMAPPED)
                continue;
            mapping->used = false;
            protect(mapping, protection);
        }
        known[kept++] = *mapping;
    }
    known_count = kept;
    used |= overflowed;
    mproof_lock_release(&lock);
    return used;
}

bool mproof_mappings_had_code(uintptr_t start, uintptr_t end)
{
    mproof_lock_take(&lock);
    bool found = overflowed;
    for (int i = 0; i < known_count && !found; i++)
        found = known[i].start < end && known[i].end > start;
    mproof_lock_release(&lock);
    return found;
}

static bool holds_address(const struct mproof_map_entry *line, void *bounds)
{
    uintptr_t *range = bounds;
    if (range[0] < line->start || range[0] >= line->end)
        return false;
    range[0] = line->start;
    range[1] = line->end;
    return true;
}

bool mproof_mappings_find(uintptr_t address, uintptr_t *start, uintptr_t *end)
{
    uintptr_t range[2] = {address, 0};
    bool found = mproof_maps_each(holds_address, range);
    *start = range[0];
    *end = range[1];
    return found;
}
