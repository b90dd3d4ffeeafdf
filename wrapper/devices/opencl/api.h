/* The little of OpenCL that the hooks need, so that building needs no headers, and what they share.
 */
#pragma once

#include "wrapper/devices/device.h"
#include "wrapper/hooks/hooks.h"

enum {
    CL_SUCCESS = 0,
    CL_PROFILING_INFO_NOT_AVAILABLE = -7,
    CL_INVALID_VALUE = -30,
    CL_COMPLETE = 0,

    CL_DEVICE_TYPE_CPU = 1 << 1,
    CL_QUEUE_PROFILING_ENABLE = 1 << 1,
    CL_QUEUE_ON_DEVICE = 1 << 2,
    CL_MEM_WRITE_ONLY = 1 << 1,
    CL_MEM_READ_ONLY = 1 << 2,
    CL_MEM_COPY_HOST_PTR = 1 << 5,
    CL_MAP_READ = 1 << 0,
    CL_MIGRATE_MEM_OBJECT_HOST = 1 << 0,
    CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED = 1 << 1,
    CL_KERNEL_ARG_TYPE_CONST = 1 << 0,

    CL_DEVICE_TYPE = 0x1000,
    CL_DEVICE_NAME = 0x102b,
    CL_QUEUE_DEVICE = 0x1091,
    CL_QUEUE_PROPERTIES = 0x1093,
    CL_QUEUE_PROPERTIES_ARRAY = 0x1098,
    CL_MEM_FLAGS = 0x1101,
    CL_MEM_SIZE = 0x1102,
    CL_IMAGE_ELEMENT_SIZE = 0x1111,
    CL_KERNEL_FUNCTION_NAME = 0x1190,
    CL_KERNEL_NUM_ARGS = 0x1191,
    CL_KERNEL_ARG_TYPE_QUALIFIER = 0x1199,
    CL_EVENT_COMMAND_QUEUE = 0x11d0,
    CL_EVENT_COMMAND_EXECUTION_STATUS = 0x11d3,
    CL_PROFILING_COMMAND_QUEUED = 0x1280,
    CL_PROFILING_COMMAND_START = 0x1282,
    CL_PROFILING_COMMAND_END = 0x1283,
};

/* clGetDeviceInfo and its kin. */
typedef int32_t mproof_cl_getter(const void *object, uint32_t what, size_t room, void *value,
                                 size_t *bytes);

/* An answer of up to 8 bytes, or `otherwise`. Both machines are little-endian. */
static inline uint64_t mproof_cl_number(mproof_cl_getter *get, const void *object, uint32_t what,
                                        size_t bytes, uint64_t otherwise)
{
    uint64_t value = 0;
    return get && get(object, what, bytes, &value, NULL) == CL_SUCCESS ? value : otherwise;
}

/* A text that the caller frees, or NULL. */
char *mproof_cl_text(mproof_cl_getter *get, const void *object, uint32_t what);

/* queues.c: whether profiling is on in this queue though the program did not ask for it. */
bool mproof_opencl_hides_profiling(const void *queue);

/* queues.c: the queue's device, which is described by then. */
const void *mproof_opencl_device_of(const void *queue);

/* kernels.c: counts a launch, and fills in its kernel and bytes. */
void mproof_opencl_count_launch(const void *kernel, struct mproof_device_command *command);

/* kernels.c: the size of a buffer or an image; 0 for any other handle. */
int64_t mproof_opencl_memory_bytes(uintptr_t memory);

/* events.c: reports the command once its event has ended. It takes over an event that `is_ours`. */
void mproof_opencl_follow(void *event, bool is_ours, const struct mproof_device_command *command);

/* events.c: reports the commands that have ended, after the host has waited for some. */
void mproof_opencl_collect(void);
