/* The calls into the kernel's perf_event interface. */
#include "counters/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    HIGHEST_BASE = 4096, /* the kernel's table of descriptors grows to hold the highest */
    EAGER_ATTEMPTS = 20,
    MOST_ATTEMPTS = 10000,
    PAUSE_NS = 50000,
};

#define GENERIC_EVENT(papi_name, encoding, metric)                             \
    {                                                                          \
        .name = (papi_name), .has_encoding = true, .type = PERF_TYPE_HARDWARE, \
        .config = (encoding), .weight = 1, .adds = MPROOF_METRIC_BIT(metric)   \
    }
const struct mproof_event mproof_instructions_event =
    GENERIC_EVENT("perf::INSTRUCTIONS", PERF_COUNT_HW_INSTRUCTIONS, MPROOF_INSTRUCTIONS);
const struct mproof_event mproof_cycles_event =
    GENERIC_EVENT("perf::CYCLES", PERF_COUNT_HW_CPU_CYCLES, MPROOF_CYCLES);

/*
 * Past the soft limit, where the hard one leaves room, a descriptor takes none of the application's
 * allowance. Otherwise it goes to the upper part, which leaves the low numbers to select().
 */
static int duplicate_high(int number)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    if (limit.rlim_cur == limit.rlim_max || limit.rlim_cur > HIGHEST_BASE) {
        rlim_t base = limit.rlim_cur - limit.rlim_cur / 4;
        return fcntl(number, F_DUPFD_CLOEXEC, base < HIGHEST_BASE ? (int)base : HIGHEST_BASE);
    }
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
    int copy = fcntl(number, F_DUPFD_CLOEXEC, (int)limit.rlim_cur);
    setrlimit(RLIMIT_NOFILE, &limit);
    return copy;
}

/* Takes over a freshly opened descriptor, or passes on the failure to open it. */
static bool adopt(int number, struct mproof_descriptor *out)
{
    if (number < 0)
        return false;
    out->number = ioctl(number, PERF_EVENT_IOC_ID, &out->id) ? -1 : duplicate_high(number);
    int cause = errno == EINVAL ? EMFILE : errno;
    close(number);
    errno = cause;
    return out->number >= 0;
}

static int open_encoding(const struct mproof_event *event, struct mproof_event_target target,
                         int leader, uint64_t read_format)
{
    /* The drivers of memory controllers refuse every exclusion. */
    bool is_thread = target.thread >= 0;
    struct perf_event_attr attributes = {
        .size = sizeof(attributes),
        .type = event->type,
        .config = event->config,
        .config1 = event->config1,
        .read_format =
            read_format | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
        .disabled = leader < 0,
        .inherit = is_thread,
        .exclude_user = is_thread && event->skips_user,
        .exclude_kernel = is_thread && !event->counts_kernel,
        .exclude_hv = is_thread,
    };
    errno = ENOENT;
    if (!event->has_encoding)
        return -1;
    return (int)syscall(SYS_perf_event_open, &attributes, target.thread, target.cpu, leader,
                        PERF_FLAG_FD_CLOEXEC);
}

bool mproof_descriptor_open(const struct mproof_event *event, struct mproof_event_target target,
                            struct mproof_descriptor *out)
{
    return adopt(open_encoding(event, target, -1, 0), out);
}

bool mproof_descriptor_open_member(const struct mproof_descriptor *leader,
                                   const struct mproof_event *event,
                                   struct mproof_event_target target, struct mproof_descriptor *out)
{
    return adopt(open_encoding(event, target, leader ? leader->number : -1, PERF_FORMAT_GROUP),
                 out);
}

static bool is_still_ours(struct mproof_descriptor descriptor)
{
    uint64_t id = 0;
    return ioctl(descriptor.number, PERF_EVENT_IOC_ID, &id) == 0 && id == descriptor.id;
}

void mproof_descriptor_enable(struct mproof_descriptor descriptor)
{
    if (is_still_ours(descriptor))
        ioctl(descriptor.number, PERF_EVENT_IOC_ENABLE, 0);
}

void mproof_descriptor_close(struct mproof_descriptor descriptor)
{
    if (is_still_ours(descriptor))
        close(descriptor.number);
}

/*
 * While a thread is being born or is ending it has only part of its copy of a group, and the kernel
 * refuses to add that up.
 */
static long read_bytes(struct mproof_descriptor descriptor, void *buffer, size_t bytes)
{
    for (int attempt = 0; attempt < MOST_ATTEMPTS && is_still_ours(descriptor); attempt++) {
        long length = read(descriptor.number, buffer, bytes);
        if (length >= 0 || errno != ECHILD)
            return length;
        if (attempt >= EAGER_ATTEMPTS)
            nanosleep(&(struct timespec){.tv_nsec = PAUSE_NS}, NULL);
    }
    return -1;
}

static bool read_group(struct mproof_descriptor leader, uint32_t count,
                       struct mproof_event_sample *samples)
{
    struct {
        uint64_t members, enabled_ns, running_ns, counts[MPROOF_MOST_MEMBERS];
    } group;
    if (read_bytes(leader, &group, sizeof(group)) != (long)((3 + count) * sizeof(uint64_t)))
        return false;
    for (uint32_t i = 0; i < count; i++)
        samples[i] =
            (struct mproof_event_sample){group.counts[i], group.enabled_ns, group.running_ns};
    return true;
}

bool mproof_descriptor_read(struct mproof_descriptor descriptor, uint32_t group_size,
                            struct mproof_event_sample *samples)
{
    return group_size ? read_group(descriptor, group_size, samples)
                      : read_bytes(descriptor, samples, sizeof(*samples)) == sizeof(*samples);
}
