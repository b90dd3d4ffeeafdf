/* Turns profiling on in every queue, since only then does OpenCL time commands, and hides that. */
#include <stdlib.h>
#include <string.h>

#include "wrapper/devices/opencl/api.h"
#include "wrapper/hooks/handles.h"

enum {
    MOST_PROPERTIES = 32 /* words; a queue with more is left as it is */
};

/* The properties with which the program asked for a queue. */
struct request {
    size_t count; /* with the 0 that ends them; 0 if there was no list */
    uint64_t properties[MOST_PROPERTIES];
};

static void *(*real_clCreateCommandQueue)(void *context, void *device, uint64_t bits,
                                          int32_t *error);
static void *(*real_clCreateCommandQueueWithProperties)(void *context, void *device,
                                                        const uint64_t *properties, int32_t *error);
static mproof_cl_getter *real_clGetCommandQueueInfo, *real_clGetDeviceInfo;

static struct mproof_handles requests; /* of the queues whose profiling is hidden */

/* A released queue's handle may come back, so each new queue passes through here. */
static void *remember(void *queue, const struct request *request)
{
    struct request *copy = queue && request ? malloc(sizeof *copy) : NULL;
    if (copy)
        *copy = *request;
    free((void *)mproof_handles_put(&requests, (uintptr_t)queue, 0, (uintptr_t)copy));
    return queue;
}

bool mproof_opencl_hides_profiling(const void *queue)
{
    return mproof_handles_get(&requests, (uintptr_t)queue, 0);
}

MPROOF_HOOK void *hook_clCreateCommandQueue(void *context, void *device, uint64_t bits,
                                            int32_t *error)
{
    MPROOF_POLL_GATE_FRAME;
    void *queue =
        bits & CL_QUEUE_PROFILING_ENABLE
            ? NULL
            : real_clCreateCommandQueue(context, device, bits | CL_QUEUE_PROFILING_ENABLE, error);
    return queue ? remember(queue, &(struct request){0})
                 : remember(real_clCreateCommandQueue(context, device, bits, error), NULL);
}

/* False if the queue is to stay as it was asked for. */
static bool add_profiling(const uint64_t *properties, struct request *request, uint64_t *changed)
{
    size_t end = 0, bits = 0;
    for (; properties && properties[end]; end += 2) {
        if (end + 2 >= MOST_PROPERTIES)
            return false;
        memcpy(&request->properties[end], &properties[end], 2 * sizeof *properties);
        if (properties[end] == CL_QUEUE_PROPERTIES)
            bits = end + 1;
    }
    request->count = properties ? end + 1 : 0;
    memcpy(changed, request->properties, sizeof request->properties);
    if (!bits) {
        changed[end] = CL_QUEUE_PROPERTIES;
        bits = end + 1;
    }
    if (changed[bits] & (CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_ON_DEVICE))
        return false;
    changed[bits] |= CL_QUEUE_PROFILING_ENABLE;
    return true;
}

MPROOF_HOOK void *hook_clCreateCommandQueueWithProperties(void *context, void *device,
                                                          const uint64_t *properties,
                                                          int32_t *error)
{
    MPROOF_POLL_GATE_FRAME;
    struct request request = {0};
    uint64_t changed[MOST_PROPERTIES + 2] = {0};
    void *queue = add_profiling(properties, &request, changed)
                      ? real_clCreateCommandQueueWithProperties(context, device, changed, error)
                      : NULL;
    return queue ? remember(queue, &request)
                 : remember(
                       real_clCreateCommandQueueWithProperties(context, device, properties, error),
                       NULL);
}

MPROOF_HOOK int32_t hook_clGetCommandQueueInfo(const void *queue, uint32_t what, size_t room,
                                               void *value, size_t *bytes)
{
    MPROOF_POLL_GATE_FRAME;
    const struct request *request = (void *)mproof_handles_get(&requests, (uintptr_t)queue, 0);
    if (!request || what != CL_QUEUE_PROPERTIES_ARRAY) {
        int32_t error = real_clGetCommandQueueInfo(queue, what, room, value, bytes);
        if (request && what == CL_QUEUE_PROPERTIES && value && !error)
            *(uint64_t *)value &= ~(uint64_t)CL_QUEUE_PROFILING_ENABLE;
        return error;
    }
    size_t list_bytes;
    int32_t error = real_clGetCommandQueueInfo(queue, what, 0, NULL, &list_bytes);
    list_bytes = request->count * sizeof *request->properties;
    if (error || (value && room < list_bytes))
        return error ?: CL_INVALID_VALUE;
    if (value)
        memcpy(value, request->properties, list_bytes);
    if (bytes)
        *bytes = list_bytes;
    return CL_SUCCESS;
}

char *mproof_cl_text(mproof_cl_getter *get, const void *object, uint32_t what)
{
    size_t bytes;
    char *text =
        get && get(object, what, 0, NULL, &bytes) == CL_SUCCESS ? calloc(bytes + 1, 1) : NULL;
    if (text)
        get(object, what, bytes, text, NULL);
    return text;
}

const void *mproof_opencl_device_of(const void *queue)
{
    const void *device = (void *)mproof_cl_number(real_clGetCommandQueueInfo, queue,
                                                  CL_QUEUE_DEVICE, sizeof device, 0);
    if (!mproof_device_is_described(device)) {
        char *name = mproof_cl_text(real_clGetDeviceInfo, device, CL_DEVICE_NAME);
        uint64_t type =
            mproof_cl_number(real_clGetDeviceInfo, device, CL_DEVICE_TYPE, sizeof type, 0);
        mproof_device_describe(device, name ?: "", type & CL_DEVICE_TYPE_CPU);
        free(name);
    }
    return device;
}

struct mproof_hook mproof_opencl_queue_hooks[] = {
    MPROOF_HOOK_ROW(clCreateCommandQueue),
    MPROOF_HOOK_ROW(clCreateCommandQueueWithProperties),
    MPROOF_HOOK_ROW(clGetCommandQueueInfo),
    MPROOF_LOOK_UP_ROW(clGetDeviceInfo),
    {0},
};
