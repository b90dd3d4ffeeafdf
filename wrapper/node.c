/* The rank's link to its node. */
#include "wrapper/node.h"

#include <sys/mman.h>

void *mproof_node_map(enum mproof_region region, size_t bytes)
{
    (void)region;
    void *start = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return start == MAP_FAILED ? NULL : start;
}

struct mproof_record *mproof_node_join(struct mproof_node_facts *facts)
{
    *facts = (struct mproof_node_facts){{48 << 10, 1 << 20, 32 << 20}, {1, 1, 1}, {1, 1, 1}};
    return mproof_node_map(MPROOF_REGION_RECORD, sizeof(struct mproof_record));
}

bool mproof_node_commit(void *start, size_t bytes)
{
    return start && bytes;
}

void mproof_node_leave(void)
{
}
