/* What this kernel lets this user count, and how to change that. */
#pragma once

#define MPROOF_PMU_FOLDER "/sys/bus/event_source/devices"

/* Both are NULL where nothing is in the way. */
struct mproof_obstacle {
    const char *reason, *remedy;
};

/* Tries to count this thread's instructions. That fails in microseconds where there is no PMU. */
struct mproof_obstacle mproof_system_core_obstacle(void);

/* Explains the errno of a failure to open a memory controller. */
struct mproof_obstacle mproof_system_box_obstacle(int error);
