/*
 * Holds the event of each command until it has ended, and then reads its times. It looks when the
 * program calls OpenCL anyway: callbacks may come late, and they slow some drivers down.
 */
#include <limits.h>
#include <stdlib.h>

#include "common/spin_lock.h"
#include "wrapper/devices/opencl/api.h"
#include "wrapper/recording.h"
#include "wrapper/unwind/objects.h"

enum {
    MOST_PENDING = 1 << 17,
    /* Commands mostly end in order, so a look stops after this many that have not. */
    PATIENCE_AT_LAUNCH = 2,
    PATIENCE_AFTER_WAIT = 64,
};

static mproof_cl_getter *real_clGetEventInfo, *real_clGetEventProfilingInfo;
static int32_t (*real_clRetainEvent)(void *event), (*real_clReleaseEvent)(void *event);
static mproof_word_function *real_clFinish, *real_clWaitForEvents;

struct pending {
    struct pending *next;
    void *event;
    struct mproof_device_command command;
};

/* The lock is never held across a call of OpenCL, whose callbacks may come back here. */
static mproof_lock lock;
static struct pending *oldest, **end = &oldest;
static _Atomic int pending_count;

static bool read_time(const void *event, uint32_t what, int64_t *ns)
{
    return real_clGetEventProfilingInfo(event, what, sizeof *ns, ns, NULL) == CL_SUCCESS;
}

/* False if the command is still to run. One that has failed is not reported. */
static bool report(struct pending *pending)
{
    struct mproof_device_command *command = &pending->command;
    int32_t status =
        (int32_t)mproof_cl_number(real_clGetEventInfo, pending->event,
                                  CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, UINT32_MAX);
    if (status > CL_COMPLETE)
        return false;
    if (status == CL_COMPLETE &&
        read_time(pending->event, CL_PROFILING_COMMAND_QUEUED, &command->queued_ns) &&
        read_time(pending->event, CL_PROFILING_COMMAND_START, &command->start_ns) &&
        read_time(pending->event, CL_PROFILING_COMMAND_END, &command->end_ns))
        mproof_device_count_ended(command);
    real_clReleaseEvent(pending->event);
    return true;
}

static void collect(int patience)
{
    if (!mproof_record || !pending_count)
        return;
    mproof_lock_take(&lock);
    struct pending *taken = oldest, **taken_end = end;
    oldest = NULL;
    end = &oldest;
    mproof_lock_release(&lock);

    struct pending **link = &taken;
    for (struct pending *pending; patience && (pending = *link);) {
        if (report(pending)) {
            *link = pending->next;
            free(pending);
            pending_count--;
        } else {
            link = &pending->next;
            patience--;
        }
    }
    if (!taken)
        return;
    if (!*link)
        taken_end = link;
    mproof_lock_take(&lock);
    *taken_end = oldest;
    if (!oldest)
        end = taken_end;
    oldest = taken;
    mproof_lock_release(&lock);
}

void mproof_opencl_collect(void)
{
    collect(PATIENCE_AFTER_WAIT);
}

static void collect_all(void)
{
    struct mproof_loaded_object library; /* the program may have closed it */
    if (mproof_objects_find((uintptr_t)real_clGetEventInfo, &library))
        collect(INT_MAX);
}

void mproof_opencl_follow(void *event, bool is_ours, const struct mproof_device_command *command)
{
    if (!real_clGetEventProfilingInfo || !real_clRetainEvent || !real_clReleaseEvent)
        return;
    collect(PATIENCE_AT_LAUNCH);
    struct pending *pending = pending_count < MOST_PENDING ? malloc(sizeof *pending) : NULL;
    if (!pending) {
        if (is_ours)
            real_clReleaseEvent(event);
        return;
    }
    if (!is_ours)
        real_clRetainEvent(event);
    *pending = (struct pending){.event = event, .command = *command};
    pending_count++;
    mproof_device_collect = collect_all;
    mproof_lock_take(&lock);
    *end = pending;
    end = &pending->next;
    mproof_lock_release(&lock);
}

static uintptr_t wait_in(mproof_word_function *function, const uintptr_t *words)
{
    uintptr_t error = mproof_device_wait_in(MPROOF_API_OPENCL, function, words);
    mproof_opencl_collect();
    return error;
}

MPROOF_HOOK uintptr_t hook_clFinish(MPROOF_WORDS)
{
    MPROOF_GATE_FRAME;
    return wait_in(real_clFinish, MPROOF_WORD_ARRAY);
}

MPROOF_HOOK uintptr_t hook_clWaitForEvents(MPROOF_WORDS)
{
    MPROOF_GATE_FRAME;
    return wait_in(real_clWaitForEvents, MPROOF_WORD_ARRAY);
}

/* A program may also wait by asking again and again. */
MPROOF_HOOK int32_t hook_clGetEventInfo(const void *event, uint32_t what, size_t room, void *value,
                                        size_t *bytes)
{
    MPROOF_POLL_GATE_FRAME;
    bool is_poll = what == CL_EVENT_COMMAND_EXECUTION_STATUS && value;
    bool began = is_poll && mproof_device_wait_begin(MPROOF_API_OPENCL);
    int32_t error = real_clGetEventInfo(event, what, room, value, bytes);
    mproof_device_wait_end(began);
    if (is_poll && !error && *(int32_t *)value == CL_COMPLETE)
        mproof_opencl_collect();
    return error;
}

MPROOF_HOOK int32_t hook_clGetEventProfilingInfo(const void *event, uint32_t what, size_t room,
                                                 void *value, size_t *bytes)
{
    MPROOF_POLL_GATE_FRAME;
    const void *queue = (void *)mproof_cl_number(real_clGetEventInfo, event, CL_EVENT_COMMAND_QUEUE,
                                                 sizeof queue, 0);
    return mproof_opencl_hides_profiling(queue)
               ? CL_PROFILING_INFO_NOT_AVAILABLE
               : real_clGetEventProfilingInfo(event, what, room, value, bytes);
}

struct mproof_hook mproof_opencl_event_hooks[] = {
    MPROOF_HOOK_ROW(clFinish),
    MPROOF_HOOK_ROW(clWaitForEvents),
    MPROOF_HOOK_ROW(clGetEventInfo),
    MPROOF_HOOK_ROW(clGetEventProfilingInfo),
    MPROOF_LOOK_UP_ROW(clRetainEvent),
    MPROOF_LOOK_UP_ROW(clReleaseEvent),
    {0},
};
