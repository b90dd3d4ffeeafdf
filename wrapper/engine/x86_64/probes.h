/*
 * Code for what is known only at run time: the addresses that an instrumented fragment touches, the
 * length of string instructions, and how many lanes a mask turns off.
 */
#pragma once

#include "wrapper/engine/probe.h"
#include "wrapper/engine/x86_64/emit.h"

struct probing {
    const struct plan *plan;
    struct fragment *fragment;
    int16_t probe_before[TRACE_INSTRUCTIONS]; /* the step before which each is probed, or -1 */
    bool mask_counted[TRACE_INSTRUCTIONS];
    struct {
        struct probe *probe;
        uint8_t *jump;
        int8_t reg;
        uint8_t lane;
    } reports[MOST_PROBES];
    int report_count, watched_count;
};

void mproof_probes_begin(struct probing *probing, const struct plan *plan,
                         struct fragment *fragment);
void mproof_probes_emit_before(struct probing *probing, struct emitter *out, int step);
void mproof_probes_emit_after(struct probing *probing, struct emitter *out, int step);

/* The rarely run code that hands sampled addresses to the engine. */
void mproof_probes_emit_reports(struct probing *probing, struct emitter *out);
