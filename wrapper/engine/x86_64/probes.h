/*
 * Code for what is known only at run time: the addresses that a watched fragment touches, the
 * length of string instructions, and how many lanes a mask turns off.
 */
#ifndef MPROOF_PROBES_H
#define MPROOF_PROBES_H

#include "wrapper/engine/x86_64/emit.h"
#include "wrapper/engine/x86_64/plan.h"

enum {
    MOST_PROBES = 320 /* in a fragment, which bounds its size */
};

struct probe {
    struct fragment *fragment;
    uint8_t *back;
    struct access access;
    uint32_t row; /* of its block in the code record */

    /* The copies of one instruction share the first one's memory of its addresses. */
    struct probe *first;
    uintptr_t pc, last_address;
    intptr_t last_stride;
    uint32_t burst;
    uint16_t span;     /* bytes of the same array that one iteration touches */
    uint8_t sightings; /* in this burst */
};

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
    int report_count;
};

void mproof_probes_plan(struct probing *probing, const struct plan *plan, struct fragment *fragment,
                        bool watched);
void mproof_probes_emit_before(struct probing *probing, struct emitter *out, int step);
void mproof_probes_emit_after(struct probing *probing, struct emitter *out, int step);

/* The rarely run code that hands sampled addresses to the engine. */
void mproof_probes_emit_reports(struct probing *probing, struct emitter *out);

#endif
