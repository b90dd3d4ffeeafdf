/*
 * The calls in which a host waits for CUDA, HIP or Level Zero. A WAIT blocks. A POLL is called very
 * often: it asks whether work is done, or it launches some and blocks only if the queue is full.
 */
#include <string.h>

#include "wrapper/devices/device.h"
#include "wrapper/hooks/hooks.h"

// clang-format off
/* CUDA and HIP have a second form of these for programs with a default stream for each thread. */
#define BOTH(X, api, name, suffix) X(api, name) X(api, name##suffix)

#define CALLS(WAIT, POLL)                                                                        \
    WAIT(CUDA, cudaDeviceSynchronize) WAIT(CUDA, cudaThreadSynchronize)                          \
    WAIT(CUDA, cudaEventSynchronize) WAIT(CUDA, cudaFree) POLL(CUDA, cudaEventQuery)             \
    BOTH(WAIT, CUDA, cudaStreamSynchronize, _ptsz) BOTH(POLL, CUDA, cudaStreamQuery, _ptsz)      \
    BOTH(WAIT, CUDA, cudaMemcpy, _ptds) BOTH(POLL, CUDA, cudaMemcpyAsync, _ptsz)                 \
    BOTH(WAIT, CUDA, cudaMemcpy2D, _ptds) BOTH(WAIT, CUDA, cudaMemcpy3D, _ptds)                  \
    BOTH(WAIT, CUDA, cudaMemcpyToSymbol, _ptds) BOTH(WAIT, CUDA, cudaMemcpyFromSymbol, _ptds)    \
    BOTH(POLL, CUDA, cudaLaunchKernel, _ptsz)                                                    \
                                                                                                 \
    BOTH(WAIT, CUDA, cuCtxSynchronize, _v2) WAIT(CUDA, cuEventSynchronize)                       \
    WAIT(CUDA, cuMemFree_v2) POLL(CUDA, cuEventQuery)                                            \
    BOTH(WAIT, CUDA, cuStreamSynchronize, _ptsz) BOTH(POLL, CUDA, cuStreamQuery, _ptsz)          \
    BOTH(WAIT, CUDA, cuMemcpy, _ptds) BOTH(WAIT, CUDA, cuMemcpyHtoD_v2, _ptds)                   \
    BOTH(WAIT, CUDA, cuMemcpyDtoH_v2, _ptds) BOTH(POLL, CUDA, cuMemcpyDtoHAsync_v2, _ptsz)       \
    BOTH(POLL, CUDA, cuLaunchKernel, _ptsz)                                                      \
                                                                                                 \
    WAIT(HIP, hipDeviceSynchronize) WAIT(HIP, hipCtxSynchronize) WAIT(HIP, hipEventSynchronize)  \
    WAIT(HIP, hipFree) POLL(HIP, hipEventQuery)                                                  \
    BOTH(WAIT, HIP, hipStreamSynchronize, _spt) BOTH(POLL, HIP, hipStreamQuery, _spt)            \
    BOTH(WAIT, HIP, hipMemcpy, _spt) BOTH(POLL, HIP, hipMemcpyAsync, _spt)                       \
    BOTH(WAIT, HIP, hipMemcpy2D, _spt) WAIT(HIP, hipMemcpyWithStream)                            \
    WAIT(HIP, hipMemcpyHtoD) WAIT(HIP, hipMemcpyDtoH)                                            \
    BOTH(POLL, HIP, hipLaunchKernel, _spt) POLL(HIP, hipModuleLaunchKernel)                      \
                                                                                                 \
    WAIT(LEVEL_ZERO, zeCommandQueueSynchronize) WAIT(LEVEL_ZERO, zeCommandListHostSynchronize)   \
    WAIT(LEVEL_ZERO, zeEventHostSynchronize) WAIT(LEVEL_ZERO, zeFenceHostSynchronize)            \
    POLL(LEVEL_ZERO, zeEventQueryStatus) POLL(LEVEL_ZERO, zeFenceQueryStatus)                    \
    POLL(LEVEL_ZERO, zeCommandQueueExecuteCommandLists)
// clang-format on

#define DEFINE(frame, api, name)                                                        \
    static mproof_word_function *real_##name;                                           \
    MPROOF_HOOK uintptr_t hook_##name(MPROOF_WORDS)                                     \
    {                                                                                   \
        frame;                                                                          \
        return mproof_device_wait_in(MPROOF_API_##api, real_##name, MPROOF_WORD_ARRAY); \
    }
#define DEFINE_WAIT(api, name) DEFINE(MPROOF_GATE_FRAME, api, name)
#define DEFINE_POLL(api, name) DEFINE(MPROOF_POLL_GATE_FRAME, api, name)
CALLS(DEFINE_WAIT, DEFINE_POLL)

/* CUDA's runtime, usually linked statically, asks the driver for its functions with these. */
static mproof_word_function *real_cuGetProcAddress, *real_cuGetProcAddress_v2;

static uintptr_t get_address(mproof_word_function *real, const uintptr_t *words)
{
    uintptr_t error = mproof_call_with(real, words);
    void **function = (void **)words[1];
    for (const struct mproof_hook *hook = mproof_wait_hooks;
         !(int)error && function && *function && hook->name; hook++)
        if (hook->is_found && !memcmp(hook->real, function, sizeof *function))
            *function = hook->stand_in;
    return error;
}

MPROOF_HOOK uintptr_t hook_cuGetProcAddress(MPROOF_WORDS)
{
    MPROOF_POLL_GATE_FRAME;
    return get_address(real_cuGetProcAddress, MPROOF_WORD_ARRAY);
}

MPROOF_HOOK uintptr_t hook_cuGetProcAddress_v2(MPROOF_WORDS)
{
    MPROOF_POLL_GATE_FRAME;
    return get_address(real_cuGetProcAddress_v2, MPROOF_WORD_ARRAY);
}

#define ROW(api, name) MPROOF_HOOK_ROW(name),
struct mproof_hook mproof_wait_hooks[] = {
    CALLS(ROW, ROW) ROW(CUDA, cuGetProcAddress) ROW(CUDA, cuGetProcAddress_v2){0},
};
