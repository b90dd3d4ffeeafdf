/* Times and counts MPI calls, and tells waiting from transfer. */
#include "wrapper/rank/sites.h"

#include "common/hash.h"
#include "wrapper/objects.h"
#include "wrapper/rank/python.h"
#include "wrapper/recording.h"

enum {
    BUCKET_BITS = 12,
    SIZE_CLASSES = 80,
    SPINS_PER_US = 8,
    /* No network is slower than this, so whatever takes longer includes waiting. */
    SLOWEST_HOP_US = 20,
    SLOWEST_BYTES_PER_US = 500,
};

/* Each function's other sites come first, by its number; so 0 can end a bucket's chain. */
static struct mproof_site sites[MPROOF_RECORD_SITES];
static uint32_t site_count = MPROOF_FUNCTIONS;
static _Atomic uint16_t buckets[1 << BUCKET_BITS];
static mproof_lock add_lock;
static struct mproof_record_site discarded;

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
    struct mproof_site *site = &sites[function];
    if (!site->row) {
        struct mproof_record_site *row = add_row(name, 0);
        *site =
            (struct mproof_site){.name = name, .function = function, .row = row ? row : &discarded};
    }
    return site;
}

static inline struct mproof_site *search(uint32_t index, uintptr_t pc, unsigned function)
{
    for (; index; index = sites[index].next_in_bucket)
        if (sites[index].pc == pc && sites[index].function == function)
            return &sites[index];
    return NULL;
}

static struct mproof_site *add_locked(_Atomic uint16_t *bucket, uintptr_t pc, unsigned function,
                                      const char *name)
{
    struct mproof_site *site = search(*bucket, pc, function);
    if (site)
        return site;
    struct mproof_record_site *row = site_count < MPROOF_RECORD_SITES ? add_row(name, pc) : NULL;
    if (!row)
        return other_sites(function, name);
    sites[site_count] = (struct mproof_site){
        .pc = pc,
        .name = name,
        .row = row,
        .function = function,
        .next_in_bucket = *bucket,
        .from_mpi4py = mproof_python_is_mpi4py(pc),
    };
    *bucket = site_count;
    return &sites[site_count++];
}

__attribute__((cold, noinline)) static struct mproof_site *
add(_Atomic uint16_t *bucket, uintptr_t pc, unsigned function, const char *name)
{
    mproof_lock_take(&add_lock);
    struct mproof_site *site = add_locked(bucket, pc, function, name);
    mproof_lock_release(&add_lock);
    return site;
}

static inline struct mproof_site *find(uintptr_t pc, unsigned function, const char *name)
{
    _Atomic uint16_t *bucket = &buckets[mproof_hash_bucket(pc, BUCKET_BITS)];
    struct mproof_site *site = search(*bucket, pc, function);
    return site ? site : add(bucket, pc, function, name);
}

/* One thread goes in (1) or out (-1). False if the clock cannot count another. */
static inline bool move_clock(int64_t now_ticks, int step)
{
    _Atomic uint64_t *clock = &mproof_record->mpi_clock;
    uint64_t now = (uint64_t)now_ticks << MPROOF_MPI_CLOCK_SHIFT;
    uint64_t before = atomic_load_explicit(clock, memory_order_relaxed), after;
    do {
        uint64_t inside = before & MPROOF_MPI_CLOCK_THREADS;
        if (step > 0 && inside == MPROOF_MPI_CLOCK_THREADS)
            return false;
        after =
            step > 0 ? before + 1 - (inside == 0 ? now : 0) : before - 1 + (inside == 1 ? now : 0);
        if (!mproof_recording.concurrent) {
            atomic_store_explicit(clock, after, memory_order_relaxed);
            break;
        }
    } while (!atomic_compare_exchange_weak(clock, &before, after));
    return true;
}

void mproof_sites_enter(struct mproof_visit *visit, uintptr_t pc, unsigned function,
                        const char *name)
{
    visit->site = find(pc, function, name);
    struct mproof_record_site *row = mproof_recording.paused ? &discarded : visit->site->row;
    visit->row = row;
    /* A loop that only polls is waiting between its calls too, much of it in these wrappers. */
    int64_t now_ticks = mproof_ticks();
    bool spins =
        now_ticks - visit->found_nothing_ticks < mproof_recording.ticks_per_us / SPINS_PER_US;
    row->entered_ticks = visit->entered_ticks = spins ? visit->found_nothing_ticks : now_ticks;
    MPROOF_ADD(row->inside, 1);
    visit->on_clock = move_clock(visit->entered_ticks, 1);
}

static inline int bit_length(uint64_t value)
{
    return value ? 64 - __builtin_clzll(value) : 0;
}

static inline int size_bin(int64_t bytes)
{
    int bin = (bit_length(bytes) + 1) / 2;
    return bin < MPROOF_SITE_BINS ? bin : MPROOF_SITE_BINS - 1;
}

/* Four classes to each doubling, from 4 KiB up; below that, size hardly matters. */
static inline int size_class(int64_t bytes)
{
    int bits = bit_length(bytes);
    if (bits <= 12)
        return bits / 4;
    int class = 4 * (bits - 12) + (int)(bytes >> (bits - 3) & 3);
    return class < SIZE_CLASSES ? class : SIZE_CLASSES - 1;
}

/*
 * The shortest call of a kind and size estimates its transfer. A rank that is always early never
 * sees a short one, which is why the estimate starts from an upper bound.
 */
static int64_t transfer_ticks(unsigned function, int64_t volume, int64_t ticks)
{
    static _Atomic int64_t shortest[MPROOF_FUNCTIONS][SIZE_CLASSES];
    _Atomic int64_t *known = &shortest[function][size_class(volume)];
    int64_t transfer = atomic_load_explicit(known, memory_order_relaxed);
    if (transfer && transfer <= ticks)
        return transfer;
    if (!transfer) {
        int64_t hops = bit_length(mproof_record->world_size);
        transfer =
            (SLOWEST_HOP_US * hops + volume / SLOWEST_BYTES_PER_US) * mproof_recording.ticks_per_us;
    }
    transfer = ticks < transfer ? ticks : transfer;
    atomic_store_explicit(known, transfer, memory_order_relaxed);
    return transfer;
}

void mproof_sites_leave(struct mproof_visit *visit, int64_t left_ticks, int64_t bytes,
                        int64_t volume, enum mproof_waiting waiting)
{
    struct mproof_record_site *row = visit->row;
    int64_t ticks = left_ticks - visit->entered_ticks;
    if (visit->on_clock)
        move_clock(left_ticks, -1);
    MPROOF_ADD(row->inside, -1);
    visit->found_nothing_ticks = waiting == MPROOF_WAITS_THROUGHOUT ? left_ticks : 0;
    MPROOF_ADD(row->sizes[size_bin(bytes)], 1);
    MPROOF_ADD(row->ticks, ticks);
    if (bytes)
        MPROOF_ADD(row->bytes, bytes);
    if (waiting == MPROOF_WAITS_NEVER)
        return;
    if (waiting == MPROOF_WAITS_BEYOND_TRANSFER)
        ticks -= transfer_ticks(visit->site->function, volume, ticks);
    MPROOF_ADD(row->wait_ticks, ticks);
    MPROOF_ADD(mproof_record->wait_ticks, ticks);
}

void mproof_sites_take_back(struct mproof_record_site *row, int64_t counted_bytes, int64_t unused)
{
    MPROOF_ADD(row->bytes, -unused);
    if (counted_bytes) {
        MPROOF_ADD(row->sizes[size_bin(counted_bytes - unused)], 1);
        MPROOF_ADD(row->sizes[size_bin(counted_bytes)], -1);
    }
}
