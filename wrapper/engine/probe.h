/* Probes: the points at which translated code reports an address, or a string's length. */
#pragma once

#include "wrapper/engine/plan.h"

enum {
    MOST_PROBES = 320,   /* in a fragment, which bounds its size */
    PROBE_HOISTING = 12, /* steps by which a probe may move up to where the flags are dead */
    NOT_PROBED = -1,
};

struct probe {
    struct fragment *fragment;
    uint8_t *back;
    struct access access;
    uint32_t row;                              /* of its block in the code record */
    struct tally tallies[1 + ESTIMATED_KINDS]; /* a string's bytes, and its traffic */
    uintptr_t pc;
    uint16_t span; /* bytes of the same array that one iteration touches */
};

/* For each step of an instrumented copy: the step before which it is probed, or NOT_PROBED. */
void mproof_probes_choose(const struct plan *plan, struct fragment *fragment,
                          int16_t *probe_before);

struct probe *mproof_probe_new(struct thread *thread, const struct plan *plan,
                               struct fragment *fragment, int step);

/* The general registers that an access's address is made of, as bits. */
uint16_t mproof_access_regs(const struct access *access);

/* Code in MPI or in a threading runtime is not. */
bool mproof_step_is_counted(const struct plan *plan, int step);
