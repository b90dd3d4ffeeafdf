/* Diagnoses the kernel's perf_event interface. */
#include "counters/system.h"

#include <errno.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>

#include "common/text.h"
#include "counters/descriptor.h"

static long paranoia(void)
{
    return strtol(mproof_text_line("/proc/sys/kernel", "perf_event_paranoid", "").text, NULL, 10);
}

/* Where the kernel lists its PMUs and none is a core's, no permission would help. */
static bool lists_no_core_pmu(void)
{
    glob_t found = {0};
    bool none = glob(MPROOF_PMU_FOLDER "/{cpu,cpu_*,armv*}", GLOB_BRACE, NULL, &found) != 0 &&
                *mproof_text_line(MPROOF_PMU_FOLDER "/software", "type", "").text;
    globfree(&found);
    return none;
}

static const struct mproof_obstacle FORBIDDEN = {
    "perf_event_open is forbidden here, as by a container's or a security module's rules",
    "Start the container with --cap-add PERFMON, or allow perf_event_open in its seccomp profile."};

struct mproof_obstacle mproof_system_core_obstacle(void)
{
    struct mproof_descriptor descriptor;
    if (mproof_descriptor_open(&mproof_instructions_event, (struct mproof_event_target){0, -1},
                               &descriptor)) {
        mproof_descriptor_close(descriptor);
        return (struct mproof_obstacle){0};
    }
    int error = errno;
    if (error == EMFILE || error == ENFILE)
        return (struct mproof_obstacle){"there are too few file descriptors",
                                        "Raise the limit: ulimit -n 4096"};
    if ((error != EACCES && error != EPERM && error != ENOSYS) || lists_no_core_pmu())
        return (struct mproof_obstacle){
            "this machine shows no hardware counters, as is usual in a virtual machine",
            "Use a bare-metal or whole-socket instance, or give the virtual machine a PMU (with "
            "QEMU and KVM: -cpu host,pmu=on)."};
    if (error == EACCES && paranoia() > 2)
        return (struct mproof_obstacle){"kernel.perf_event_paranoid is above 2",
                                        "As root: sysctl -w kernel.perf_event_paranoid=2"};
    return FORBIDDEN;
}

struct mproof_obstacle mproof_system_box_obstacle(int error)
{
    if (error == ENODEV)
        return (struct mproof_obstacle){
            "the kernel shows no memory controllers under " MPROOF_PMU_FOLDER,
            "Outside a virtual machine, load their driver as root (modprobe intel_uncore, "
            "amd_uncore, arm_cspmu_module or arm-cmn), or use a kernel that knows this CPU."};
    if (error == EACCES && paranoia() > 0)
        return (struct mproof_obstacle){"kernel.perf_event_paranoid is above 0",
                                        "As root: sysctl -w kernel.perf_event_paranoid=0"};
    if (error == EACCES || error == EPERM)
        return FORBIDDEN;
    return (struct mproof_obstacle){strerror(error), NULL};
}
