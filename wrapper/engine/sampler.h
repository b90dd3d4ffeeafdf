/*
 * Where a thread's time goes, from the kernel's task clock. It needs no hardware counter, sends no
 * signal and holds no descriptor: the samples just appear in a mapped ring.
 */
#ifndef MPROOF_SAMPLER_H
#define MPROOF_SAMPLER_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>

struct sampler {
    struct perf_event_mmap_page *ring; /* NULL where the kernel refuses, as in many containers */
    bool has_tried;
};

/* For the calling thread. Only the first call does anything. */
void mproof_sampler_open(struct sampler *sampler);
void mproof_sampler_close(struct sampler *sampler);

/* Empties the ring, and stores up to `most` of the instruction addresses in it. */
int mproof_sampler_read(struct sampler *sampler, uintptr_t *addresses, int most);

#endif
