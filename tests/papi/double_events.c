/* Plays counters: how many there are, who gets them, and what each encoding counts. */
#include "tests/papi/double_events.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/clock.h"
#include "tests/papi/double.h"

enum {
    MOST_KINDS = 512,
    MOST_EVENTS = 1024,
    MOST_DESCRIPTORS = 8192,
};

/* A row of the machine's "silicon" file. */
struct kind {
    double type, config, config1, counters_taken, counters_in_pmu;
    double per_quantity[QUANTITY_COUNT];
};

/* What all processes on the machine share. */
struct machine {
    _Atomic long long amounts[2][QUANTITY_COUNT];
    struct sabotage sabotage;
    _Atomic int agent_counts;
};

struct event {
    int references, pid, cpu;
    ino_t inode;
    bool enabled;
    struct perf_event_attr attributes;
    const struct kind *kind;
    struct event *leader;
    unsigned long long id;
    double seen[QUANTITY_COUNT], count, enabled_ns, running_ns;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct kind kinds[MOST_KINDS];
static struct machine *machine;
static struct event events[MOST_EVENTS], *events_end = events, *by_descriptor[MOST_DESCRIPTORS];
static double own_amounts[QUANTITY_COUNT];
static int own_readings;

static int open_in_machine(const char *name, int flags)
{
    char path[4096];
    snprintf(path, sizeof(path), "%s/%s", getenv("DOUBLE_ROOT"), name);
    return open(path, flags | O_CLOEXEC, 0600);
}

__attribute__((constructor)) static void load_machine(void)
{
    int silicon = open_in_machine("silicon", O_RDONLY), state = open_in_machine("state", O_RDWR);
    machine = mmap(NULL, sizeof(*machine), PROT_READ | PROT_WRITE, MAP_SHARED, state, 0);
    if (read(silicon, kinds, sizeof(kinds)) < 0 || machine == MAP_FAILED)
        abort();
    close(silicon);
    close(state);
}

/* An encoding that means nothing here takes a counter and stays at 0. NULL if there is no PMU. */
static const struct kind *kind_of(const struct perf_event_attr *attributes)
{
    static const struct kind meaningless = {.counters_taken = 1, .counters_in_pmu = 4};
    static const struct kind software = {.counters_in_pmu = 99};
    const struct kind *found = NULL;
    if (attributes->type == PERF_TYPE_SOFTWARE)
        return &software;
    for (const struct kind *kind = kinds; kind->counters_in_pmu; kind++) {
        if (kind->type == attributes->type && kind->config == (double)attributes->config &&
            kind->config1 == (double)attributes->config1)
            return kind;
        found = &meaningless;
    }
    return found;
}

static bool is_box(const struct event *event)
{
    return event->pid == -1;
}

static bool is_on(const struct event *event)
{
    return event->references && event->enabled && event->leader->enabled;
}

static bool share_counters(const struct event *one, const struct event *other)
{
    return one->pid == other->pid && one->cpu == other->cpu &&
           (!is_box(one) || one->attributes.type == other->attributes.type);
}

/* Pinned groups get their counters first come, first served; the others take turns at the rest. */
static double running_fraction(const struct event *event)
{
    bool pinned = event->leader->attributes.pinned;
    double left = event->leader->kind->counters_in_pmu, wanted = 0, group = 0;
    if (!is_box(event) && getenv("DOUBLE_COUNTERS_HELD"))
        left -= strtod(getenv("DOUBLE_COUNTERS_HELD"), NULL);
    for (const struct event *other = events; other < events_end; other++) {
        if (!is_on(other) || !share_counters(event, other))
            continue;
        if (other->leader == event->leader)
            group += other->kind->counters_taken;
        if (!other->leader->attributes.pinned)
            wanted += other->kind->counters_taken;
        else if (other->leader != event->leader && (!pinned || other->id < event->leader->id))
            left -= other->kind->counters_taken;
    }
    if (group > left)
        return group == 0;
    return pinned || !group || wanted <= left ? 1 : left / wanted;
}

static enum fault fault_of(const struct event *event)
{
    struct sabotage sabotage = machine->sabotage;
    int type = is_box(event) ? (int)event->attributes.type : PERF_TYPE_RAW;
    return sabotage.type == type || (sabotage.type == -1 && is_box(event)) ? sabotage.fault
                                                                           : NO_FAULT;
}

/* A process's work goes to the events of its first thread, whose children inherit them. */
static double amount(const struct event *event, enum quantity quantity)
{
    if (quantity == NANOSECONDS)
        return (double)mproof_clock_ns(CLOCK_MONOTONIC);
    if (is_box(event))
        return (double)machine->amounts[event->cpu != 0][quantity];
    return event->pid == getpid() ? own_amounts[quantity] : 0;
}

static void catch_up(struct event *event)
{
    enum fault fault = fault_of(event);
    bool advances = is_on(event) && fault != STALE_READINGS;
    double fraction = advances && fault != NO_RUNNING_TIME ? running_fraction(event) : 0;
    for (enum quantity quantity = 0; quantity < QUANTITY_COUNT; quantity++) {
        double now = amount(event, quantity), change = now - event->seen[quantity];
        event->seen[quantity] = now;
        if (fault != STALE_COUNTS)
            event->count += fraction * change * event->kind->per_quantity[quantity];
        if (quantity == NANOSECONDS && advances) {
            event->enabled_ns += change;
            event->running_ns += fraction * change;
        }
    }
    if (fault == FALLING)
        event->count /= 4;
}

static struct event *event_of(int descriptor)
{
    struct stat status;
    struct event *event =
        descriptor >= 0 && descriptor < MOST_DESCRIPTORS ? by_descriptor[descriptor] : NULL;
    return event && !fstat(descriptor, &status) && status.st_ino == event->inode ? event : NULL;
}

static int refusal(const struct perf_event_attr *attributes, int pid, int cpu, struct event *leader)
{
    char text[8] = "";
    int file = open_in_machine("proc/sys/kernel/perf_event_paranoid", O_RDONLY);
    long paranoia = read(file, text, sizeof(text) - 1) > 0 ? strtol(text, NULL, 10) : 2;
    close(file);
    if (paranoia > 2 || (paranoia > 1 && !attributes->exclude_kernel) ||
        (paranoia > 0 && pid == -1))
        return EACCES;
    const struct kind *kind = kind_of(attributes);
    if (!kind)
        return ENOENT;
    if (pid == -1 && (cpu == -1 || attributes->exclude_kernel || attributes->exclude_user ||
                      attributes->exclude_hv || attributes->exclude_guest))
        return EINVAL;
    double taken = kind->counters_taken;
    for (const struct event *other = events; leader && other < events_end; other++)
        taken += other->references && other->leader == leader ? other->kind->counters_taken : 0;
    return taken > kind->counters_in_pmu ? EINVAL : 0;
}

long double_open(const struct perf_event_attr *attributes, int pid, int cpu, int leader)
{
    static unsigned long long last_id;
    pthread_mutex_lock(&lock);
    long result = -refusal(attributes, pid, cpu, event_of(leader));
    if (!result) {
        struct event *event = events;
        while (event->references)
            event++;
        events_end += event == events_end;
        /* PAPI maps it to look for rdpmc, and finds none in zeros. */
        struct stat status;
        int descriptor = memfd_create("event", 0);
        if (ftruncate(descriptor, 3L * getpagesize()) || fstat(descriptor, &status))
            abort();
        *event = (struct event){.references = 1,
                                .pid = pid ? pid : gettid(),
                                .cpu = cpu,
                                .inode = status.st_ino,
                                .enabled = !attributes->disabled,
                                .attributes = *attributes,
                                .kind = kind_of(attributes),
                                .leader = leader < 0 ? event : event_of(leader),
                                .id = ++last_id};
        by_descriptor[descriptor] = event;
        result = descriptor;
    }
    pthread_mutex_unlock(&lock);
    return result;
}

static void log_enabled(const struct event *leader)
{
    int log = open_in_machine("log", O_WRONLY | O_APPEND | O_CREAT);
    for (const struct event *event = events; event < events_end; event++)
        if (is_on(event) && event->leader == leader && event->attributes.type != PERF_TYPE_SOFTWARE)
            dprintf(log, "%s %u %llu %llu %d %d %d\n", program_invocation_short_name,
                    event->attributes.type, (unsigned long long)event->attributes.config,
                    (unsigned long long)event->attributes.config1, event->cpu,
                    event->attributes.exclude_kernel,
                    !!(event->attributes.read_format & PERF_FORMAT_GROUP));
    close(log);
}

static long take_request(unsigned long request, const void *argument)
{
    const struct work *work = argument;
    if (request == DOUBLE_SABOTAGE)
        machine->sabotage = *(const struct sabotage *)argument;
    for (int quantity = 0; request == DOUBLE_WORK && quantity < NANOSECONDS; quantity++) {
        own_amounts[quantity] += work->amounts[quantity];
        machine->amounts[work->socket][quantity] += (long long)work->amounts[quantity];
    }
    if (request == DOUBLE_RANK_COUNTS)
        return own_readings;
    return request == DOUBLE_AGENT_COUNTS ? machine->agent_counts : 0;
}

static long control(struct event *event, unsigned long request, void *argument)
{
    if (request == PERF_EVENT_IOC_ID) {
        *(unsigned long long *)argument = event->id;
        return 0;
    }
    /* Work takes no time here, so events that are enabled one after another begin together. */
    for (struct event *other = events; other < events_end; other++)
        if (other->references && (other->leader == event || event->attributes.pinned))
            catch_up(other);
    if (request == PERF_EVENT_IOC_RESET)
        event->count = 0;
    else
        event->enabled = request == PERF_EVENT_IOC_ENABLE;
    return 0;
}

long double_ioctl(int descriptor, unsigned long request, void *argument)
{
    pthread_mutex_lock(&lock);
    struct event *event = event_of(descriptor);
    long result = descriptor == DOUBLE_DESCRIPTOR ? take_request(request, argument)
                  : event                         ? control(event, request, argument)
                                                  : NOT_AN_EVENT;
    /* Low descriptors are those of a program's own PAPI. */
    if (event && request == PERF_EVENT_IOC_ENABLE && descriptor >= 64)
        log_enabled(event);
    pthread_mutex_unlock(&lock);
    return result;
}

/* Its first event, while that is enabled. */
static bool stands_for_the_agent(const struct event *event)
{
    return event == events && is_box(event) && is_on(event) &&
           !strcmp(program_invocation_short_name, "mproof-agent");
}

static long read_event(struct event *event, unsigned long long *words)
{
    unsigned long long format = event->attributes.read_format;
    bool as_group = format & PERF_FORMAT_GROUP;
    for (struct event *member = events; member < events_end; member++)
        if (member == event || (as_group && member->references && member->leader == event))
            catch_up(member);
    if (stands_for_the_agent(event))
        machine->agent_counts++;
    const struct event *first = events;
    while (first < event && !is_on(first))
        first++;
    own_readings += event == first;
    if (fault_of(event) == UNREADABLE ||
        (is_on(event) && event->leader->attributes.pinned && !running_fraction(event)))
        return 0;

    long count = 1;
    words[0] = as_group ? 0 : (unsigned long long)(event->count + 0.5);
    if (format & PERF_FORMAT_TOTAL_TIME_ENABLED)
        words[count++] = (unsigned long long)event->enabled_ns;
    if (format & PERF_FORMAT_TOTAL_TIME_RUNNING)
        words[count++] = (unsigned long long)event->running_ns;
    for (unsigned long long id = event->id; as_group && id < event->id + 64; id++)
        for (const struct event *member = events; member < events_end; member++)
            if (member->references && member->leader == event && member->id == id) {
                words[count++] = (unsigned long long)(member->count + 0.5);
                words[0]++;
            }
    return count * (long)sizeof(*words);
}

long double_read(int descriptor, void *buffer, size_t bytes)
{
    if (!event_of(descriptor))
        return NOT_AN_EVENT;
    if (fault_of(event_of(descriptor)) == SLOW_READINGS)
        usleep(2000);
    unsigned long long words[70];
    pthread_mutex_lock(&lock);
    long length = read_event(event_of(descriptor), words);
    pthread_mutex_unlock(&lock);
    if ((size_t)length > bytes)
        return -ENOSPC;
    memcpy(buffer, words, (size_t)length);
    return length;
}

void double_duplicated(int descriptor, int copy)
{
    struct event *event = event_of(descriptor);
    if (!event || copy < 0)
        return;
    pthread_mutex_lock(&lock);
    event->references++;
    by_descriptor[copy] = event;
    pthread_mutex_unlock(&lock);
}

void double_closing(int descriptor)
{
    struct event *event = event_of(descriptor);
    if (!event)
        return;
    pthread_mutex_lock(&lock);
    if (stands_for_the_agent(event))
        machine->agent_counts = AGENT_HAS_STOPPED;
    event->references--;
    by_descriptor[descriptor] = NULL;
    pthread_mutex_unlock(&lock);
}

void double_rewrite_as_software(struct perf_event_attr *attributes)
{
    const double *counts = kind_of(attributes)->per_quantity;
    attributes->type = PERF_TYPE_SOFTWARE;
    attributes->config = counts[FLOPS_BY_CLASS] ? PERF_COUNT_SW_PAGE_FAULTS
                         : counts[NANOSECONDS]  ? PERF_COUNT_SW_TASK_CLOCK
                                                : PERF_COUNT_SW_DUMMY;
    attributes->config1 = 0;
}
