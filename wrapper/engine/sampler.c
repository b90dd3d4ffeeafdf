/* Opens a software event of perf, and reads its ring buffer. */
#include "wrapper/engine/sampler.h"

#include <sys/mman.h>

#include "wrapper/engine/system.h"

enum {
    PERIOD_NS = 1997000,
    RING_WORDS = PAGE_BYTES / sizeof(uint64_t),
    MAPPED_BYTES = 2 * PAGE_BYTES,
};

void mproof_sampler_open(struct sampler *sampler)
{
    static struct perf_event_attr task_clock = {
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof(task_clock),
        .config = PERF_COUNT_SW_TASK_CLOCK,
        .sample_period = PERIOD_NS,
        .sample_type = PERF_SAMPLE_IP,
        .exclude_kernel = 1,
        .exclude_hv = 1,
    };
    if (sampler->has_tried)
        return;
    sampler->has_tried = true;
    long file = mproof_syscall(SYS_perf_event_open, &task_clock, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (file < 0)
        return;
    long ring =
        mproof_syscall(SYS_mmap, NULL, MAPPED_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    mproof_syscall(SYS_close, file);
    sampler->ring = mproof_syscall_failed(ring) ? NULL : (struct perf_event_mmap_page *)ring;
}

void mproof_sampler_close(struct sampler *sampler)
{
    if (sampler->ring)
        mproof_syscall(SYS_munmap, sampler->ring, MAPPED_BYTES);
    *sampler = (struct sampler){NULL, false};
}

int mproof_sampler_read(struct sampler *sampler, uintptr_t *addresses, int most)
{
    struct perf_event_mmap_page *ring = sampler->ring;
    const uint64_t *words = (const uint64_t *)((const char *)ring + PAGE_BYTES);
    uint64_t head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE);
    int count = 0;
    for (uint64_t at = ring->data_tail; at < head && count < most;) {
        const struct perf_event_header *header = (const void *)&words[at / 8 % RING_WORDS];
        if (header->type == PERF_RECORD_SAMPLE)
            addresses[count++] = words[(at / 8 + 1) % RING_WORDS];
        at += MPROOF_MAX(header->size, sizeof(*header));
    }
    __atomic_store_n(&ring->data_tail, head, __ATOMIC_RELEASE);
    return count;
}
