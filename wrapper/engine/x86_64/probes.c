/* Emits probes. */
#include "wrapper/engine/x86_64/probes.h"

#include <stdlib.h>

#include "wrapper/engine/mappings.h"

enum {
    NOT_PROBED = -1,
    NEIGHBOURHOOD = 48, /* steps in which accesses to one line are looked for */
    HOISTING = 12,      /* steps by which a probe may move up to where the flags are dead */
};

static uint16_t address_regs(const struct access *access)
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

static bool is_counted(const struct plan *plan, int step)
{
    return plan->blocks[plan->steps[step].block]->owner == OWNER_APPLICATION;
}

/* Whether accesses that follow for sure cover this one, given a probed one `behind` bytes back. */
static bool is_covered_ahead(const struct plan *plan, int index, int64_t behind)
{
    const struct access *access = &plan->steps[index].instruction.access;
    for (int i = index + 1; i < MPROOF_MIN(plan->step_count, index + NEIGHBOURHOOD); i++) {
        const struct instruction *before = &plan->steps[i - 1].instruction;
        if (before->regs_written & address_regs(access) || before->flow > FLOW_CALL)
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
static bool needs_probe(const struct probing *probing, int index)
{
    const struct plan *plan = probing->plan;
    const struct access *access = &plan->steps[index].instruction.access;
    int64_t nearest = 0;
    for (int i = index - 1; i >= MPROOF_MAX(0, index - NEIGHBOURHOOD); i--) {
        const struct instruction *earlier = &plan->steps[i].instruction;
        if (earlier->regs_written & address_regs(access))
            break;
        if (probing->probe_before[i] == NOT_PROBED || !same_array(access, &earlier->access) ||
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
        if (!i || i == index - HOISTING || plan->steps[i - 1].ends_block ||
            plan->steps[i - 1].instruction.regs_written & address_regs(access))
            break;
    }
    return index;
}

void mproof_probes_plan(struct probing *probing, const struct plan *plan, struct fragment *fragment,
                        bool watched)
{
    probing->plan = plan;
    probing->fragment = fragment;
    probing->report_count = 0;
    int probes = 0;
    for (int i = 0; i < plan->step_count; i++) {
        const struct access *access = &plan->steps[i].instruction.access;
        int lanes = access->kind == ACCESS_GATHER ? access->lanes : 1;
        probing->mask_counted[i] = false;
        probing->probe_before[i] = NOT_PROBED;
        if (watched && is_counted(plan, i) && probes + lanes <= MOST_PROBES &&
            (access->kind == ACCESS_GATHER ||
             (access->kind == ACCESS_PLAIN && needs_probe(probing, i)))) {
            probing->probe_before[i] = (int16_t)place_for_probe(plan, i);
            probes += lanes;
        }
    }
    if (watched)
        fragment->trace->traffic.probes_per_1024 = probes * 1024 / MPROOF_MAX(plan->step_count, 1);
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

static struct probe *new_probe(const struct probing *probing, struct thread *thread, int index)
{
    const struct step *step = &probing->plan->steps[index];
    struct probe *probe = mproof_pool_take(&thread->data, sizeof(*probe));
    probe->fragment = probing->fragment;
    probe->access = step->instruction.access;
    probe->row = probing->plan->blocks[step->block]->row;
    probe->pc = step->instruction.pc;
    probe->span = span_of(probing->plan, &step->instruction);
    probe->first = probe;
    for (int i = probing->report_count - 1; i >= 0; i--)
        if (probing->reports[i].probe->pc == probe->pc)
            probe->first = probing->reports[i].probe;
    return probe;
}

static void emit_report(struct emitter *out, const struct probe *probe)
{
    size_t offset = (const char *)probe - out->thread->data.start;
    mproof_emit_call_engine(out, (int32_t)(REASON_PROBE | offset));
}

static void emit_operand_address(struct emitter *out, const struct access *access, int reg,
                                 int lane)
{
    struct address address = access->address;
    if (access->kind == ACCESS_GATHER) {
        const char *index = (const char *)out->thread->lanes + (size_t)lane * access->index_bytes;
        mproof_emit_near(out, WIDE | (access->index_bytes == 4 ? OP_MOVSXD : OP_LOAD), reg, index,
                         0);
        address.index = (int8_t)reg;
    }
    mproof_emit_address(out, WIDE | OP_LEA, reg, address);
}

static void emit_store_indices(struct emitter *out, const struct access *access)
{
    int vector = (uint8_t)access->address.index, bytes = access->lanes * access->index_bytes;
    uint8_t not_bit_3 = vector & 8 ? 0 : 0x80, not_bit_4 = vector & 16 ? 0 : 0x10;
    if (bytes == 64 || vector >= 16)
        EMIT(out, 0x62, not_bit_3 | not_bit_4 | 0x61, 0x7c, bytes == 64 ? 0x48 : 0x28);
    else
        EMIT(out, 0xc5, not_bit_3 | 0x7c);
    mproof_emit_near(out, 0x11, vector & 7, out->thread->lanes, 0); /* vmovups */
}

static void emit_address_probe(struct probing *probing, struct emitter *out, int index, int reg)
{
    const struct access *access = &probing->plan->steps[index].instruction.access;
    if (access->kind == ACCESS_GATHER)
        emit_store_indices(out, access);
    for (int lane = 0; lane < (access->kind == ACCESS_GATHER ? access->lanes : 1); lane++) {
        struct probe *probe = new_probe(probing, out->thread, index);
        emit_operand_address(out, access, reg, lane);
        mproof_emit_reg(out, WIDE | OP_SHIFT_IMM8, SHIFT_RIGHT, reg);
        EMIT(out, LINE_SHIFT);
        mproof_emit_reg(out, OP_IMUL_IMM32, reg, reg);
        mproof_emit_32(out, LINE_HASH_FACTOR);
        mproof_emit_near(out, OP_CMP, reg, &out->thread->sampled_below, 0);
        probing->reports[probing->report_count++] = (__typeof__(*probing->reports)){
            probe, mproof_emit_jump(out, IF_BELOW, NULL), (int8_t)reg, lane};
        probe->back = out->at;
    }
}

static void emit_address_probes(struct probing *probing, struct emitter *out, int here)
{
    const struct plan *plan = probing->plan;
    for (int i = here; i <= here + HOISTING && i < plan->step_count; i++) {
        if (probing->probe_before[i] != here)
            continue;
        uint16_t usable = LENDABLE_REGS & ~address_regs(&plan->steps[i].instruction.access);
        struct loan loan = mproof_emit_borrow(out, usable, plan->steps[here].live_regs,
                                              plan->steps[here].live_flags);
        emit_address_probe(probing, out, i, loan.reg);
        mproof_emit_give_back(out, loan);
    }
}

/* Counts the lanes that are off once for all instructions of a block under the same mask. */
static void emit_mask_count(struct probing *probing, struct emitter *out, int index)
{
    const struct step *step = &probing->plan->steps[index];
    int mask = step->instruction.mask, lanes = step->instruction.lanes, flops_per_lane = 0;
    for (int i = index; i < probing->plan->step_count; i++) {
        const struct instruction *at = &probing->plan->steps[i].instruction;
        if (at->mask == mask && at->lanes == lanes) {
            flops_per_lane += at->work.flops[__builtin_ctz(at->work.classes)] / lanes;
            probing->mask_counted[i] = true;
        }
        if (at->masks_written & 1 << mask || probing->plan->steps[i].ends_block)
            break;
    }

    struct loan loan = mproof_emit_borrow(out, LENDABLE_REGS, step->live_regs, step->live_flags);
    int reg = (uint8_t)loan.reg;
    EMIT(out, 0xc5, (reg >= R8 ? 0 : 0x80) | (lanes > 16 ? 0x7b : 0x78)); /* kmovd or kmovw */
    mproof_emit_reg(out, 0x93, reg & 7, mask);
    mproof_emit_reg(out, OP_UNARY, UNARY_NOT, reg);
    mproof_emit_reg(out, OP_ALU_IMM32, ALU_AND, reg);
    mproof_emit_32(out, UINT32_MAX >> (32 - lanes));
    EMIT(out, 0xf3);
    mproof_emit_reg(out, OP_POPCNT, reg, reg);
    mproof_emit_reg(out, OP_IMUL_IMM32, reg, reg);
    mproof_emit_32(out, flops_per_lane);
    struct thread *thread = out->thread;
    mproof_emit_near(out, WIDE | OP_ADD_TO, reg,
                     &thread->masked_flops[thread->next_mask_sum++ % MASK_SUMS], 0);
    mproof_emit_give_back(out, loan);
}

void mproof_probes_emit_before(struct probing *probing, struct emitter *out, int step)
{
    const struct instruction *at = &probing->plan->steps[step].instruction;
    if (!is_counted(probing->plan, step))
        return;
    if (probing->fragment->is_watched)
        emit_address_probes(probing, out, step);
    if (at->mask && !probing->mask_counted[step])
        emit_mask_count(probing, out, step);
    if (at->access.kind == ACCESS_STRING)
        mproof_emit_near(out, WIDE | OP_STORE, RCX, &out->thread->operand, 0);
}

void mproof_probes_emit_after(struct probing *probing, struct emitter *out, int step)
{
    if (probing->plan->steps[step].instruction.access.kind != ACCESS_STRING ||
        !is_counted(probing->plan, step))
        return;
    struct probe *probe = new_probe(probing, out->thread, step);
    emit_report(out, probe);
    probe->back = out->at;
}

void mproof_probes_emit_reports(struct probing *probing, struct emitter *out)
{
    for (int i = 0; i < probing->report_count; i++) {
        const struct probe *probe = probing->reports[i].probe;
        int reg = (uint8_t)probing->reports[i].reg;
        mproof_patch_jump(probing->reports[i].jump, out->at);
        mproof_emit_near(out, OP_CMP, reg, &out->thread->last_sampled[probe->access.stores], 0);
        mproof_emit_jump(out, IF_ZERO, probe->back);
        emit_operand_address(out, &probe->access, reg, probing->reports[i].lane);
        mproof_emit_near(out, WIDE | OP_STORE, reg, &out->thread->operand, 0);
        emit_report(out, probe);
    }
}
