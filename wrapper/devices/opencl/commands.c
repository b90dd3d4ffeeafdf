/* The calls that put a command into a queue. Each gets an event, if the program asks for none. */
#include "wrapper/devices/opencl/api.h"

static mproof_cl_getter *real_clGetImageInfo;

/* These give a transfer's size from the arguments of its call. */
static int64_t buffer_bytes(const uintptr_t *words)
{
    return (int64_t)words[4];
}

static int64_t volume(uintptr_t region)
{
    const size_t *sides = (const size_t *)region;
    return (int64_t)(sides[0] * sides[1] * sides[2]);
}

static int64_t rectangle_bytes(const uintptr_t *words)
{
    return volume(words[5]);
}

static int64_t image_bytes(const uintptr_t *words)
{
    return volume(words[4]) * (int64_t)mproof_cl_number(real_clGetImageInfo, (void *)words[1],
                                                        CL_IMAGE_ELEMENT_SIZE, sizeof(size_t), 0);
}

enum effect {
    OCCUPIES, /* the device, and moves nothing between it and the host */
    LAUNCHES,
    SENDS,
    FETCHES,
    MAPS,
    MIGRATES,
};

/* The numbers are the places of arguments. No call has its blocking flag first. */
struct call {
    int event, blocking;
    enum effect effect;
    int64_t (*bytes)(const uintptr_t *words);
};

static void count_migration(uint32_t count, const uintptr_t *memories, uint64_t flags)
{
    int64_t bytes = 0;
    while (count-- && !(flags & CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED))
        bytes += mproof_opencl_memory_bytes(memories[count]);
    bool fetches = flags & CL_MIGRATE_MEM_OBJECT_HOST;
    mproof_device_count_transfer(fetches ? 0 : bytes, fetches ? bytes : 0);
}

static void count(const struct call *call, const uintptr_t *words,
                  struct mproof_device_command *command)
{
    switch (call->effect) {
    case LAUNCHES:
        mproof_opencl_count_launch((void *)words[1], command);
        break;
    case SENDS:
        mproof_device_count_transfer(call->bytes(words), 0);
        break;
    case FETCHES:
        mproof_device_count_transfer(0, call->bytes(words));
        break;
    case MAPS: /* what is mapped for writing goes back when it is unmapped */
        mproof_device_count_transfer(words[3] & ~CL_MAP_READ ? (int64_t)words[5] : 0,
                                     words[3] & CL_MAP_READ ? (int64_t)words[5] : 0);
        break;
    case MIGRATES:
        count_migration(words[1], (const uintptr_t *)words[2], words[3]);
        break;
    case OCCUPIES:
        break;
    }
}

/* Even a call that does not block is the device's time: it may copy, compile or find the queue
 * full. */
static uintptr_t enqueue(const struct call *call, mproof_word_function *real, uintptr_t *words)
{
    if (!mproof_device_is_watched(MPROOF_API_OPENCL))
        return mproof_call_with(real, words);
    void *own_event = NULL, **event = (void **)words[call->event] ?: &own_event;
    words[call->event] = (uintptr_t)event;
    uintptr_t result = mproof_device_wait_in(MPROOF_API_OPENCL, real, words);
    if (call->effect == MAPS ? !result : (int32_t)result != CL_SUCCESS)
        return result;
    struct mproof_device_command command = {.device = mproof_opencl_device_of((void *)words[0])};
    count(call, words, &command);
    mproof_opencl_follow(*event, event == &own_event, &command);
    if (call->blocking && (uint32_t)words[call->blocking])
        mproof_opencl_collect();
    return result;
}

// clang-format off
#define CALLS(X)                                                  \
    X(clEnqueueNDRangeKernel,     8,  0, LAUNCHES, NULL)            \
    X(clEnqueueTask,              4,  0, LAUNCHES, NULL)            \
    X(clEnqueueWriteBuffer,       8,  2, SENDS,    buffer_bytes)    \
    X(clEnqueueReadBuffer,        8,  2, FETCHES,  buffer_bytes)    \
    X(clEnqueueWriteBufferRect,   13, 2, SENDS,    rectangle_bytes) \
    X(clEnqueueReadBufferRect,    13, 2, FETCHES,  rectangle_bytes) \
    X(clEnqueueWriteImage,        10, 2, SENDS,    image_bytes)     \
    X(clEnqueueReadImage,         10, 2, FETCHES,  image_bytes)     \
    X(clEnqueueMapBuffer,         8,  2, MAPS,     NULL)            \
    X(clEnqueueMigrateMemObjects, 6,  0, MIGRATES, NULL)            \
    X(clEnqueueUnmapMemObject,    5,  0, OCCUPIES, NULL)            \
    X(clEnqueueCopyBuffer,        8,  0, OCCUPIES, NULL)            \
    X(clEnqueueCopyBufferRect,    12, 0, OCCUPIES, NULL)            \
    X(clEnqueueFillBuffer,        8,  0, OCCUPIES, NULL)            \
    X(clEnqueueSVMMemcpy,         7,  1, OCCUPIES, NULL)            \
    X(clEnqueueSVMMap,            7,  1, OCCUPIES, NULL)
// clang-format on

#define DEFINE(name, ...)                                                            \
    static mproof_word_function *real_##name;                                        \
    MPROOF_HOOK uintptr_t hook_##name(MPROOF_WORDS)                                  \
    {                                                                                \
        MPROOF_POLL_GATE_FRAME;                                                      \
        return enqueue(&(struct call){__VA_ARGS__}, real_##name, MPROOF_WORD_ARRAY); \
    }
CALLS(DEFINE)

#define ROW(name, ...) MPROOF_HOOK_ROW(name),
struct mproof_hook mproof_opencl_command_hooks[] = {
    CALLS(ROW) MPROOF_LOOK_UP_ROW(clGetImageInfo),
    {0},
};
