/*
 * Follows which buffers are bound to which kernel. A launch is taken to read each readable one and
 * to write each writable one, once and in full.
 */
#include <stdlib.h>

#include "wrapper/devices/opencl/api.h"
#include "wrapper/hooks/handles.h"

/* What a kernel may do with a buffer. These fill the low bits of its size, and of its handle. */
enum {
    READS = 1,
    WRITES = 2,
    ACCESS = READS | WRITES,
    ACCESS_BITS = 2,
    SHARED_POINTER = ACCESS, /* an argument in shared virtual memory, whose extent is not known */
    MOST_ARGUMENTS = 256,
};

static mproof_cl_getter *real_clGetMemObjectInfo, *real_clGetKernelInfo;
static int32_t (*real_clGetKernelArgInfo)(const void *kernel, uint32_t index, uint32_t what,
                                          size_t room, void *value, size_t *bytes);
static int32_t (*real_clSetKernelArg)(void *kernel, uint32_t index, size_t bytes,
                                      const void *value);
static int32_t (*real_clSetKernelArgSVMPointer)(void *kernel, uint32_t index, const void *pointer);
static void *(*real_clCloneKernel)(void *kernel, int32_t *error);

/* A released handle stays until another object gets it. Nothing is asked of OpenCL about it. */
static struct mproof_handles memories, arguments;

int64_t mproof_opencl_memory_bytes(uintptr_t memory)
{
    return (int64_t)(mproof_handles_get(&memories, memory, 0) >> ACCESS_BITS);
}

static uintptr_t remember_memory(uintptr_t memory, bool may_copy)
{
    if (!memory)
        return memory;
    uint64_t bytes =
        mproof_cl_number(real_clGetMemObjectInfo, (void *)memory, CL_MEM_SIZE, sizeof(size_t), 0);
    uint64_t flags =
        mproof_cl_number(real_clGetMemObjectInfo, (void *)memory, CL_MEM_FLAGS, sizeof flags, 0);
    mproof_handles_put(&memories, memory, 0,
                       bytes << ACCESS_BITS | (flags & CL_MEM_WRITE_ONLY ? 0 : READS) |
                           (flags & CL_MEM_READ_ONLY ? 0 : WRITES));
    if (may_copy && flags & CL_MEM_COPY_HOST_PTR && mproof_device_is_watched(MPROOF_API_OPENCL))
        mproof_device_count_transfer((int64_t)bytes, 0);
    return memory;
}

/* A sub-buffer has the flags of its buffer, but copies nothing. */
#define CREATORS(X)                       \
    X(clCreateBuffer, true)               \
    X(clCreateBufferWithProperties, true) \
    X(clCreateSubBuffer, false)           \
    X(clCreateImage, true)                \
    X(clCreateImageWithProperties, true) X(clCreateImage2D, true) X(clCreateImage3D, true)

#define DEFINE(name, may_copy)                                                              \
    static mproof_word_function *real_##name;                                               \
    MPROOF_HOOK uintptr_t hook_##name(MPROOF_WORDS)                                         \
    {                                                                                       \
        MPROOF_POLL_GATE_FRAME;                                                             \
        return remember_memory(mproof_call_with(real_##name, MPROOF_WORD_ARRAY), may_copy); \
    }
CREATORS(DEFINE)

/* Only some programs are built so that this is known. A driver may report each refusal to them. */
static bool is_const(const void *kernel, uint32_t index)
{
    static _Atomic bool was_refused;
    uint64_t qualifiers = 0;
    if (real_clGetKernelArgInfo && !was_refused &&
        real_clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_TYPE_QUALIFIER, sizeof qualifiers,
                                &qualifiers, NULL) != CL_SUCCESS)
        was_refused = true;
    return qualifiers & CL_KERNEL_ARG_TYPE_CONST;
}

MPROOF_HOOK int32_t hook_clSetKernelArg(void *kernel, uint32_t index, size_t bytes,
                                        const void *value)
{
    MPROOF_POLL_GATE_FRAME;
    int32_t error = real_clSetKernelArg(kernel, index, bytes, value);
    if (error)
        return error;
    uintptr_t memory = 0;
    if (value && bytes == sizeof memory)
        __builtin_memcpy(&memory, value, sizeof memory);
    uintptr_t access = mproof_handles_get(&memories, memory, 0) & ACCESS;
    if (access == ACCESS && is_const(kernel, index))
        access = READS;
    mproof_handles_put(&arguments, (uintptr_t)kernel, index,
                       access ? memory << ACCESS_BITS | access : 0);
    return CL_SUCCESS;
}

MPROOF_HOOK int32_t hook_clSetKernelArgSVMPointer(void *kernel, uint32_t index, const void *pointer)
{
    MPROOF_POLL_GATE_FRAME;
    int32_t error = real_clSetKernelArgSVMPointer(kernel, index, pointer);
    if (!error)
        mproof_handles_put(&arguments, (uintptr_t)kernel, index, SHARED_POINTER);
    return error;
}

static uint32_t count_arguments(const void *kernel)
{
    return mproof_cl_number(real_clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS, sizeof(uint32_t), 0);
}

MPROOF_HOOK void *hook_clCloneKernel(void *kernel, int32_t *error)
{
    MPROOF_POLL_GATE_FRAME;
    void *clone = real_clCloneKernel(kernel, error);
    for (uint32_t index = clone ? count_arguments(kernel) : 0; index--;)
        mproof_handles_put(&arguments, (uintptr_t)clone, index,
                           mproof_handles_get(&arguments, (uintptr_t)kernel, index));
    return clone;
}

/* False if they are not known. A buffer that is bound twice counts once. */
static bool add_bytes(const void *kernel, struct mproof_device_command *command)
{
    uintptr_t bound[MOST_ARGUMENTS];
    uint32_t count = count_arguments(kernel);
    for (uint32_t i = 0; i < count; i++) {
        uintptr_t argument = mproof_handles_get(&arguments, (uintptr_t)kernel, i);
        if (i == MOST_ARGUMENTS || argument == SHARED_POINTER)
            return false;
        bound[i] = argument;
        for (uint32_t earlier = 0; argument & ACCESS && earlier < i; earlier++)
            if (bound[earlier] >> ACCESS_BITS == argument >> ACCESS_BITS)
                argument &= ~(bound[earlier] & ACCESS);
        int64_t bytes = argument & ACCESS ? mproof_opencl_memory_bytes(argument >> ACCESS_BITS) : 0;
        command->read_bytes += argument & READS ? bytes : 0;
        command->write_bytes += argument & WRITES ? bytes : 0;
    }
    /* Without any, it works on memory that an extension has bound to it. */
    return command->read_bytes || command->write_bytes;
}

void mproof_opencl_count_launch(const void *kernel, struct mproof_device_command *command)
{
    char *name = mproof_cl_text(real_clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME);
    command->kernel = mproof_device_count_launch(name && *name ? name : "(unnamed)");
    free(name);
    if (!add_bytes(kernel, command))
        command->read_bytes = command->write_bytes = -1;
}

#define ROW(name, may_copy) MPROOF_HOOK_ROW(name),
struct mproof_hook mproof_opencl_kernel_hooks[] = {
    CREATORS(ROW) MPROOF_HOOK_ROW(clSetKernelArg),
    MPROOF_HOOK_ROW(clSetKernelArgSVMPointer),
    MPROOF_HOOK_ROW(clCloneKernel),
    MPROOF_LOOK_UP_ROW(clGetMemObjectInfo),
    MPROOF_LOOK_UP_ROW(clGetKernelInfo),
    MPROOF_LOOK_UP_ROW(clGetKernelArgInfo),
    {0},
};
