/* What the system says of the whole node. Paths begin with `root`, which is empty but in tests. */
#pragma once

#include <stddef.h>
#include <sys/types.h>

/* The most memory that these processes may use: the node's, or their control groups' if less. */
double mproof_node_memory_limit(const char *root, const pid_t *processes, size_t count);

/* The CPUs' time at work since the node started, and what a hypervisor has kept from them. */
void mproof_node_read_steal(double *busy, double *stolen);

struct mproof_energy;

/* NULL if the node has no energy counter that this user may read. */
struct mproof_energy *mproof_energy_open(const char *root);

/* The joules since it was opened; NaN if a counter has failed. Call it before one wraps twice. */
double mproof_energy_read(struct mproof_energy *energy);
