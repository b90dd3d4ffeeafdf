/* Connects the node's ranks to its hardware counters. */
#include "agent/hardware.h"

#include <limits.h>
#include <stdlib.h>

#include "agent/placement.h"
#include "agent/traffic.h"
#include "common/memory.h"

void mproof_hardware_prepare(struct mproof_node *node)
{
    mproof_validation_for_job(node->type.name, &node->validation);
    node->controllers = mproof_controllers_open(&node->validation, node->topology, &node->traffic);
    node->validation.ranks.has_controllers = node->controllers != NULL;
}

int mproof_hardware_observe(struct mproof_node *node)
{
    if (!node->controllers)
        return INT_MAX;
    pid_t *pids = mproof_allocate(node->members.count + 1, sizeof(*pids));
    hwloc_bitmap_t cpus = mproof_placement_cpus(&node->members);
    struct mproof_job_state job = {.pids = pids, .cpus = cpus};
    for (size_t i = 0; i < node->members.count; i++) {
        const struct mproof_member *member = &node->members.rows[i];
        if (member->record->state == MPROOF_RECORD_RUNNING && !member->record->is_frozen &&
            !member->died_ticks)
            pids[job.running++] = member->pid;
        job.has_paused |= member->record->left_out.ticks != 0;
    }
    int wait_ms = mproof_controllers_observe(node->controllers, &job);
    hwloc_bitmap_free(cpus);
    free(pids);
    return wait_ms;
}

void mproof_hardware_complete(const struct mproof_node *node, struct mproof_profile *part)
{
    for (int i = 0; i < MPROOF_EXTRA_COUNT; i++)
        part->extra_events[i] = mproof_profile_intern(part, node->validation.extra_names[i]);
    mproof_traffic_share(&node->traffic, part);
}
