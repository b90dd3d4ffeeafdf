/* Keeps the devices' figures in the record. */
#include "wrapper/devices/device.h"

#include <string.h>

#include "common/hash.h"
#include "wrapper/devices/busy.h"
#include "wrapper/rank/call_timing.h"
#include "wrapper/sampler/frames.h"

enum {
    MOST_DEVICES = 16, /* the busy time of later ones is left out */
    BUCKET_BITS = 11,
    STACK_EVERY_US = 1000, /* of waiting */
};
_Static_assert(1 << BUCKET_BITS > MPROOF_RECORD_KERNELS, "a search ends at an empty bucket");

void (*_Atomic mproof_device_collect)(void);

static mproof_lock lock;
static const void *devices[MOST_DEVICES];
static struct mproof_busy busy[MOST_DEVICES];
static struct mproof_record_kernel *buckets[1 << BUCKET_BITS];

bool mproof_device_is_watched(enum mproof_device_api api)
{
    if (!mproof_recording.running || mproof_recording.paused ||
        (mproof_thread_mpi_clock && *mproof_thread_mpi_clock & MPROOF_MPI_CLOCK_THREADS))
        return false;
    if (!(mproof_record->devices.apis & 1U << api))
        mproof_record->devices.apis |= 1U << api;
    return true;
}

static MPROOF_THREAD_LOCAL int64_t entered_ticks; /* 0 outside a wait */

static bool is_main_thread(void)
{
    return mproof_record && mproof_thread_mpi_clock == &mproof_record->mpi_clock;
}

static void move_clock(int64_t now_ticks, int step)
{
    uint64_t change = step * (1 - ((uint64_t)now_ticks << MPROOF_MPI_CLOCK_SHIFT));
    atomic_store_explicit(&mproof_record->device_clock, mproof_record->device_clock + change,
                          memory_order_relaxed);
}

bool mproof_device_wait_begin(enum mproof_device_api api)
{
    /* A runtime's wait calls its driver's, which must not count again. */
    if (entered_ticks || !mproof_device_is_watched(api))
        return false;
    mproof_timing_settle();
    entered_ticks = mproof_ticks();
    if (is_main_thread())
        move_clock(entered_ticks, 1);
    return true;
}

/* The sampler's timer does not see a wait that sleeps, so the waits take their own samples. */
__attribute__((noinline)) static void place_in_call_tree(int64_t ticks)
{
    uint32_t row = mproof_sampler_enter_stack(
        (struct mproof_frame){.pc = (uintptr_t)__builtin_return_address(0),
                              .sp = (uintptr_t)__builtin_dwarf_cfa(),
                              .fp = *(const uintptr_t *)__builtin_frame_address(0)});
    if (row)
        mproof_frame_at(row)->figures[MPROOF_FRAME_DEVICE_NS] += mproof_recording_ns(ticks);
}

void mproof_device_wait_end(bool began)
{
    if (!began)
        return;
    int64_t now_ticks = mproof_ticks(), ticks = now_ticks - entered_ticks;
    mproof_thread_device_ticks += ticks;
    entered_ticks = 0;
    if (!is_main_thread())
        return;
    move_clock(now_ticks, -1);
    static int64_t unplaced_ticks;
    unplaced_ticks += ticks;
    if (unplaced_ticks >= STACK_EVERY_US * mproof_recording.ticks_per_us) {
        place_in_call_tree(unplaced_ticks);
        unplaced_ticks = 0;
    }
}

uintptr_t mproof_device_wait_in(enum mproof_device_api api, mproof_word_function *function,
                                const uintptr_t *words)
{
    bool began = mproof_device_wait_begin(api);
    uintptr_t result = mproof_call_with(function, words);
    mproof_device_wait_end(began);
    return result;
}

void mproof_device_count_transfer(int64_t to_bytes, int64_t from_bytes)
{
    mproof_record->devices.to_bytes += to_bytes;
    mproof_record->devices.from_bytes += from_bytes;
}

static struct mproof_record_kernel *add_kernel(const char *name)
{
    uint32_t count = mproof_record->devices.kernel_count;
    struct mproof_record_kernel *kernel = &mproof_record->kernels[count];
    if (!mproof_recording_reserve(kernel, sizeof *kernel) ||
        !(kernel->name = mproof_recording_text(name)))
        return NULL;
    mproof_record->devices.kernel_count++;
    return kernel;
}

static struct mproof_record_kernel *find_kernel(const char *name)
{
    size_t bucket =
        mproof_hash_bucket(mproof_hash(MPROOF_HASH_START, name, strlen(name)), BUCKET_BITS);
    while (buckets[bucket] && strcmp(mproof_record->text + buckets[bucket]->name, name) != 0)
        bucket = (bucket + 1) % (1 << BUCKET_BITS);
    if (buckets[bucket])
        return buckets[bucket];
    uint32_t count = mproof_record->devices.kernel_count, last = MPROOF_RECORD_KERNELS - 1;
    if (count < last)
        return buckets[bucket] = add_kernel(name);
    return count == last ? add_kernel("(other kernels)") : &mproof_record->kernels[last];
}

struct mproof_record_kernel *mproof_device_count_launch(const char *name)
{
    mproof_lock_take(&lock);
    struct mproof_record_kernel *kernel = find_kernel(name);
    mproof_lock_release(&lock);
    if (kernel)
        kernel->launches++;
    return kernel;
}

/* Its row, or the first free one. */
static uint32_t find_device(const void *device)
{
    uint32_t row = 0, count = mproof_record->devices.device_count;
    while (row < count && row < MOST_DEVICES && devices[row] != device)
        row++;
    return row;
}

bool mproof_device_is_described(const void *device)
{
    return find_device(device) < mproof_record->devices.device_count;
}

void mproof_device_describe(const void *device, const char *name, bool is_host)
{
    struct mproof_record_devices *all = &mproof_record->devices;
    mproof_lock_take(&lock);
    uint32_t row = find_device(device);
    if (!all->device_count) {
        all->name = mproof_recording_text(name);
        all->is_host = is_host;
    }
    if (row == all->device_count && row < MOST_DEVICES) {
        devices[row] = device;
        all->device_count++;
    }
    if (row == MOST_DEVICES)
        mproof_record_note(
            mproof_record,
            "a rank used more than 16 devices: the busy time of the later ones is left out");
    mproof_lock_release(&lock);
}

void mproof_device_count_ended(const struct mproof_device_command *command)
{
    if (!mproof_recording.running || command->end_ns < command->start_ns)
        return;
    mproof_lock_take(&lock);
    uint32_t row = find_device(command->device);
    if (row < MOST_DEVICES)
        mproof_record->devices.busy_ns +=
            mproof_busy_add(&busy[row], command->start_ns, command->end_ns);
    mproof_lock_release(&lock);

    struct mproof_record_kernel *kernel = command->kernel;
    if (!kernel)
        return;
    kernel->ns += command->end_ns - command->start_ns;
    if (command->start_ns > command->queued_ns)
        kernel->queued_ns += command->start_ns - command->queued_ns;
    if (command->read_bytes < 0)
        kernel->has_unknown_bytes = true;
    kernel->read_bytes += command->read_bytes;
    kernel->write_bytes += command->write_bytes;
    kernel->timed_launches++;
}
