/* A probe hashes its address in line, and calls the engine only for a sampled cache line. */
#include "wrapper/engine/x86_64/probes.h"

void mproof_probes_begin(struct probing *probing, const struct plan *plan,
                         struct fragment *fragment)
{
    probing->plan = plan;
    probing->fragment = fragment;
    probing->report_count = probing->watched_count = 0;
    for (int i = 0; i < plan->step_count; i++)
        probing->mask_counted[i] = false;
    if (fragment->is_instrumented)
        mproof_probes_choose(plan, fragment, probing->probe_before);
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
        const char *index =
            (const char *)out->thread->machine.gather_indices + (size_t)lane * access->index_bytes;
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
    mproof_emit_near(out, 0x11, vector & 7, out->thread->machine.gather_indices, 0); /* vmovups */
}

static void emit_address_probe(struct probing *probing, struct emitter *out, int index, int reg)
{
    const struct access *access = &probing->plan->steps[index].instruction.access;
    if (access->kind == ACCESS_GATHER)
        emit_store_indices(out, access);
    for (int lane = 0; lane < (access->kind == ACCESS_GATHER ? access->lanes : 1); lane++) {
        struct probe *probe =
            mproof_probe_new(out->thread, probing->plan, probing->fragment, index);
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
    for (int i = here; i <= here + PROBE_HOISTING && i < plan->step_count; i++) {
        if (probing->probe_before[i] != here)
            continue;
        uint16_t usable = LENDABLE_REGS & ~mproof_access_regs(&plan->steps[i].instruction.access);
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

static void emit_watched_word(struct probing *probing, struct emitter *out, int reg)
{
    mproof_emit_near(out, WIDE | OP_STORE, reg,
                     &out->thread->machine.watched[probing->watched_count++], 0);
}

static void emit_watch(struct probing *probing, struct emitter *out, int index)
{
    struct machine *machine = &out->thread->machine;
    const struct step *step = &probing->plan->steps[index];
    const struct instruction *at = &step->instruction;
    if (!index || step[-1].ends_block) {
        mproof_emit_near(out, WIDE | OP_STORE_IMM32, 0, &machine->watched[probing->watched_count++],
                         4);
        mproof_emit_32(out, probing->plan->blocks[step->block]->row);
    }
    if (mproof_watched_operands(at)) {
        struct loan loan =
            mproof_emit_borrow(out, LENDABLE_REGS & ~at->regs_used, step->live_regs, false);
        if (at->access.kind == ACCESS_GATHER)
            emit_store_indices(out, &at->access);
        for (int lane = 0; lane < mproof_watched_operands(at); lane++) {
            if (at->rip_relative)
                mproof_emit_constant(out, loan.reg, at->target);
            else
                emit_operand_address(out, &at->access, loan.reg, lane);
            emit_watched_word(probing, out, loan.reg);
        }
        mproof_emit_give_back(out, loan);
    }
    if (mproof_watched_stack(at) != NO_REG)
        emit_watched_word(probing, out, mproof_watched_stack(at));
    if (step->ends_block) {
        mproof_emit_near(out, OP_STORE_IMM32, 0, &machine->watched_count, 4);
        mproof_emit_32(out, probing->watched_count);
    }
}

void mproof_probes_emit_before(struct probing *probing, struct emitter *out, int step)
{
    const struct instruction *at = &probing->plan->steps[step].instruction;
    if (!mproof_step_is_counted(probing->plan, step))
        return;
    if (probing->fragment->is_watched)
        emit_watch(probing, out, step);
    if (probing->fragment->is_instrumented)
        emit_address_probes(probing, out, step);
    if (at->mask && !probing->mask_counted[step])
        emit_mask_count(probing, out, step);
    if (at->access.kind == ACCESS_STRING)
        mproof_emit_near(out, WIDE | OP_STORE, RCX, &out->thread->operand, 0);
}

void mproof_probes_emit_after(struct probing *probing, struct emitter *out, int step)
{
    if (probing->plan->steps[step].instruction.access.kind != ACCESS_STRING ||
        !mproof_step_is_counted(probing->plan, step))
        return;
    struct probe *probe = mproof_probe_new(out->thread, probing->plan, probing->fragment, step);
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
