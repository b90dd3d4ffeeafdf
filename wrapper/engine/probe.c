/* Chooses as few probes as still see every cache line that a trace touches. */
#include "wrapper/engine/probe.h"

#include <stdlib.h>

#include "wrapper/engine/mappings.h"

enum {
    NEIGHBOURHOOD = 48 /* steps in which accesses to one line are looked for */
};

uint16_t mproof_access_regs(const struct access *access)
{
    struct address address = access->address;
    if (access->kind != ACCESS_PLAIN)
        address.index = NO_REG;
    return mproof_address_regs(address);
}

static bool same_array(const struct access *a, const struct access *b)
{
    return a->kind == ACCESS_PLAIN && b->kind == ACCESS_PLAIN &&
           a->address.base == b->address.base && a->address.index == b->address.index &&
           a->address.scale_shift == b->address.scale_shift;
}

bool mproof_step_is_counted(const struct plan *plan, int step)
{
    return plan->blocks[plan->steps[step].block]->owner == OWNER_APPLICATION;
}

/* Whether accesses that follow for sure cover this one, given a probed one `behind` bytes back. */
static bool is_covered_ahead(const struct plan *plan, int index, int64_t behind)
{
    const struct access *access = &plan->steps[index].instruction.access;
    for (int i = index + 1; i < MPROOF_MIN(plan->step_count, index + NEIGHBOURHOOD); i++) {
        const struct instruction *before = &plan->steps[i - 1].instruction;
        if (before->regs_written & mproof_access_regs(access) || before->flow > FLOW_CALL)
            break;
        const struct access *later = &plan->steps[i].instruction.access;
        if (!same_array(access, later))
            continue;
        int64_t ahead = (int64_t)later->address.displacement - access->address.displacement;
        if (!ahead && later->stores && !access->stores)
            return true;
        if (later->stores >= access->stores && ahead * behind > 0 &&
            llabs(ahead + behind) <= LINE_BYTES)
            return true;
    }
    return false;
}

/* An access between two others that are at most a line apart touches no line that they do not. */
static bool needs_probe(const struct plan *plan, const int16_t *probe_before, int index)
{
    const struct access *access = &plan->steps[index].instruction.access;
    int64_t nearest = 0;
    for (int i = index - 1; i >= MPROOF_MAX(0, index - NEIGHBOURHOOD); i--) {
        const struct instruction *earlier = &plan->steps[i].instruction;
        if (earlier->regs_written & mproof_access_regs(access))
            break;
        if (probe_before[i] == NOT_PROBED || !same_array(access, &earlier->access) ||
            earlier->access.stores < access->stores)
            continue;
        int64_t behind =
            (int64_t)access->address.displacement - earlier->access.address.displacement;
        if (!behind)
            return false;
        if (llabs(behind) < (nearest ? llabs(nearest) : LINE_BYTES))
            nearest = behind;
    }
    return !is_covered_ahead(plan, index, nearest);
}

static int place_for_probe(const struct plan *plan, int index)
{
    const struct access *access = &plan->steps[index].instruction.access;
    for (int i = index; access->kind == ACCESS_PLAIN; i--) {
        if (!plan->steps[i].live_flags)
            return i;
        if (!i || i == index - PROBE_HOISTING || plan->steps[i - 1].ends_block ||
            plan->steps[i - 1].instruction.regs_written & mproof_access_regs(access))
            break;
    }
    return index;
}

void mproof_probes_choose(const struct plan *plan, struct fragment *fragment, int16_t *probe_before)
{
    int probes = 0;
    for (int i = 0; i < plan->step_count; i++) {
        const struct access *access = &plan->steps[i].instruction.access;
        int lanes = access->kind == ACCESS_GATHER ? access->lanes : 1;
        probe_before[i] = NOT_PROBED;
        if (mproof_step_is_counted(plan, i) && probes + lanes <= MOST_PROBES &&
            (access->kind == ACCESS_GATHER ||
             (access->kind == ACCESS_PLAIN && needs_probe(plan, probe_before, i)))) {
            probe_before[i] = (int16_t)place_for_probe(plan, i);
            probes += lanes;
        }
    }
    fragment->trace->traffic.probes_per_1024 = probes * 1024 / MPROOF_MAX(plan->step_count, 1);
    fragment->trace->traffic.new_instructions = plan->step_count;
}

static uint16_t span_of(const struct plan *plan, const struct instruction *at)
{
    int bytes = 0, copies = 0;
    for (int i = 0; i < plan->step_count; i++) {
        const struct instruction *other = &plan->steps[i].instruction;
        copies += other->pc == at->pc;
        if (same_array(&at->access, &other->access) && other->access.stores == at->access.stores)
            bytes += other->access.bytes;
    }
    return MPROOF_MAX(bytes / MPROOF_MAX(copies, 1), at->access.bytes);
}

struct probe *mproof_probe_new(struct thread *thread, const struct plan *plan,
                               struct fragment *fragment, int step)
{
    const struct instruction *at = &plan->steps[step].instruction;
    struct probe *probe = mproof_pool_take(&thread->data, sizeof(*probe));
    probe->fragment = fragment;
    probe->access = at->access;
    probe->row = plan->blocks[plan->steps[step].block]->row;
    probe->pc = at->pc;
    probe->span = span_of(plan, at);
    return probe;
}
