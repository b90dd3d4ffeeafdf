/* How much memory a benchmark may take. */
#ifndef MPROOF_ROOFS_HEADROOM_H
#define MPROOF_ROOFS_HEADROOM_H

#include <stdint.h>

/*
 * The least of the node's available memory and the limits of this process's control groups. Going
 * over a job's limit would get one of its ranks killed. `root` is "" but in tests.
 */
uint64_t mproof_memory_headroom_bytes(const char *root);

#endif
