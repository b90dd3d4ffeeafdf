/* Makes rows for call sites. The agent adds up those that have the same place. */
#include "wrapper/rank/sites.h"

#include <string.h>

enum {
    /* Beyond this, threads other than the main one share their rows. */
    MOST_PRIVATE_SITES = 2048
};

struct mproof_site mproof_sites[MPROOF_RECORD_SITES];
_Atomic uint16_t mproof_site_buckets[1 << MPROOF_SITE_BUCKET_BITS];
struct mproof_site mproof_no_site = {.row = &(struct mproof_record_site){0}};
static uint32_t site_count = MPROOF_SPIN_FUNCTION + 1;

static struct mproof_record_site *add_row(const char *name, uintptr_t pc)
{
    struct mproof_record_site *row = &mproof_record->sites[mproof_record->site_count];
    if (!mproof_recording_reserve(row, sizeof *row) || !(row->name = mproof_recording_text(name)))
        return NULL;
    if (pc)
        row->place = mproof_objects_locate(pc - 1);
    mproof_record->site_count++;
    return row;
}

static struct mproof_site *other_sites(unsigned function, const char *name)
{
    struct mproof_site *site = &mproof_sites[function];
    if (!site->row)
        *site = (struct mproof_site){.name = name,
                                     .row = add_row(name, 0),
                                     .function = function,
                                     .slot = MPROOF_SHARED_SLOT};
    return site->row ? site : &mproof_no_site;
}

/* After a library was closed, a site counts on only if its address still holds the same code. */
static struct mproof_site *find_by_place(uintptr_t pc, unsigned function, unsigned slot)
{
    for (uint32_t index = *mproof_sites_bucket(pc, slot); index;) {
        struct mproof_site *site = &mproof_sites[index];
        if (site->pc == pc && site->function == function && site->slot == slot &&
            mproof_place_is(site->row->place, mproof_objects_locate(pc - 1)))
            return site;
        index = site->next_in_bucket;
    }
    return NULL;
}

static bool is_in_mpi4py(uintptr_t pc)
{
    struct mproof_loaded_object object;
    return mproof_objects_find(pc, &object) && strstr(object.name, "mpi4py/MPI");
}

static struct mproof_site *add(uintptr_t pc, unsigned function, const char *name)
{
    uint64_t stamp = mproof_objects_stamp();
    struct mproof_site *site = find_by_place(pc, function, mproof_mpi_state->slot);
    if (site || (site = find_by_place(pc, function, MPROOF_SHARED_SLOT))) {
        site->stamp = stamp;
        return site;
    }
    if (site_count == MPROOF_RECORD_SITES)
        mproof_record_note(mproof_record, "there are too many MPI call sites: the later ones are "
                                          "summed up by function, with no location");
    struct mproof_record_site *row =
        pc && site_count < MPROOF_RECORD_SITES ? add_row(name, pc) : NULL;
    if (!row)
        return other_sites(function, name);
    unsigned slot = mproof_mpi_state->slot;
    if (slot != MPROOF_MAIN_SLOT && site_count >= MOST_PRIVATE_SITES)
        slot = MPROOF_SHARED_SLOT;
    _Atomic uint16_t *bucket = mproof_sites_bucket(pc, slot);
    mproof_sites[site_count] = (struct mproof_site){
        .pc = pc,
        .stamp = stamp,
        .name = name,
        .row = row,
        .function = function,
        .slot = slot,
        .next_in_bucket = *bucket,
        .from_mpi4py = is_in_mpi4py(pc),
    };
    *bucket = site_count;
    return &mproof_sites[site_count++];
}

struct mproof_site *mproof_sites_add(uintptr_t pc, unsigned function, const char *name)
{
    static mproof_lock lock;
    struct mproof_site *site = mproof_sites_search(pc, function, MPROOF_SHARED_SLOT);
    if (site)
        return site;
    mproof_lock_take(&lock);
    site = add(pc, function, name);
    mproof_lock_release(&lock);
    return site;
}
