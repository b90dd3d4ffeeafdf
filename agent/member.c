/* Maps a rank's memory, and watches the rank. */
#include "agent/member.h"

#include <fcntl.h>
#include <math.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "agent/symbols/process_files.h"

enum {
    /* Another process's CPU time advances in steps of the scheduler's tick. */
    CPU_WINDOW_NS = 100000000
};

static struct mproof_mapping map_file(int file, int protection)
{
    struct stat status;
    void *start = fstat(file, &status) == 0
                      ? mmap(NULL, status.st_size, protection, MAP_SHARED, file, 0)
                      : MAP_FAILED;
    return start == MAP_FAILED ? (struct mproof_mapping){0}
                               : (struct mproof_mapping){start, status.st_size};
}

bool mproof_member_add_region(struct mproof_member *member, uint32_t region, int file)
{
    if (region >= MPROOF_REGION_COUNT || member->regions[region].start)
        return false;
    member->regions[region] = map_file(file, PROT_READ);
    return member->regions[region].start != NULL;
}

bool mproof_member_attach(struct mproof_member *member, pid_t pid,
                          const int files[MPROOF_JOIN_FILES])
{
    *member = (struct mproof_member){.pid = pid, .lifeline = dup(files[MPROOF_FILE_LIFELINE])};
    mproof_process_files_hold(pid);
    struct mproof_mapping link = map_file(files[MPROOF_FILE_LINK], PROT_READ | PROT_WRITE);
    mproof_member_add_region(member, MPROOF_REGION_RECORD, files[MPROOF_FILE_RECORD]);
    member->link = (struct mproof_link *)link.start;
    member->record = member->regions[MPROOF_REGION_RECORD].start;
    return member->lifeline >= 0 && link.bytes == sizeof(*member->link) &&
           member->regions[MPROOF_REGION_RECORD].bytes == sizeof(*member->record);
}

static void observe_cpu_use(struct mproof_member *member)
{
    int64_t now_ns = mproof_clock_ns(CLOCK_MONOTONIC);
    clockid_t clock;
    struct timespec used;
    if (now_ns - member->cpu_read_ns < CPU_WINDOW_NS || member->pid <= 0 ||
        clock_getcpuclockid(member->pid, &clock) != 0 || clock_gettime(clock, &used) != 0)
        return;
    int64_t cpu_ns = mproof_timespec_ns(used);
    if (member->cpu_read_ns)
        member->peak_cpus = fmax(member->peak_cpus, (double)(cpu_ns - member->cpu_ns) /
                                                        (double)(now_ns - member->cpu_read_ns));
    member->cpu_ns = cpu_ns;
    member->cpu_read_ns = now_ns;
}

void mproof_member_observe(struct mproof_member *member)
{
    if (member->died_ticks)
        return;
    if (member->has_ended && !mproof_member_has_started(member))
        member->link->is_saved = true; /* there is nothing to wait for */
    if (member->has_ended || fcntl(member->lifeline, F_ADD_SEALS, F_SEAL_WRITE) == 0)
        member->died_ticks = mproof_ticks();
    else if (member->record->state == MPROOF_RECORD_RUNNING)
        observe_cpu_use(member);
}

void mproof_members_drop_withdrawn(struct mproof_members *members)
{
    size_t kept = 0;
    for (size_t i = 0; i < members->count; i++)
        if (!members->rows[i].link->has_withdrawn)
            members->rows[kept++] = members->rows[i];
    members->count = kept;
}

const struct mproof_member *mproof_members_leader(const struct mproof_members *members)
{
    const struct mproof_member *leader = NULL;
    for (size_t i = 0; i < members->count; i++)
        if (!leader || members->rows[i].link->local_rank < leader->link->local_rank)
            leader = &members->rows[i];
    return leader;
}
