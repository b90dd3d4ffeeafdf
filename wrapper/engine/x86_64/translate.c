/*
 * Copies instructions into a fragment. The stack always holds the application's own return
 * addresses, so unwinders and dlsym(RTLD_NEXT) have nothing new to see.
 */
#include "wrapper/engine/engine.h"
#include "wrapper/engine/plan.h"
#include "wrapper/engine/traffic/address_sample.h"
#include "wrapper/engine/x86_64/probes.h"
#include "wrapper/engine/x86_64/stubs.h"

enum {
    MOST_POSITIONS = 2 * TRACE_INSTRUCTIONS + MOST_EXITS,
};

/* A way out of the middle of a fragment, whose code comes after the straight path. */
struct side_exit {
    struct exit *exit;
    uint8_t *jumps[2];
    int step;
};

struct translation {
    struct emitter out;
    const struct plan *plan;
    struct fragment *fragment;
    struct work work;
    struct probing probing;
    struct side_exit sides[MOST_EXITS];
    struct position positions[MOST_POSITIONS];
    struct address_sample address_sample, address_samples[MOST_EXITS];
    int calls_deep, side_count, position_count;
    bool return_address_is_fresh; /* the top of the stack is as the last call left it */
};

static void mark_position(struct translation *t, int step, int borrowed)
{
    const struct step *at = &t->plan->steps[MPROOF_MIN(step, t->plan->step_count - 1)];
    t->positions[t->position_count++] = (struct position){
        t->out.at - t->fragment->entry, at->instruction.pc - t->plan->blocks[at->block]->pc, step,
        (int16_t)borrowed};
}

static struct exit *add_exit(struct translation *t, enum exit_kind kind, uintptr_t target, int step)
{
    struct exit *exit = mproof_exit_new(t->out.thread, kind, target);
    exit->fragment = t->fragment;
    exit->trace = t->fragment->trace;
    exit->is_instrumented = t->fragment->is_instrumented;
    if (kind <= EXIT_INDIRECT) {
        const struct step *last = &t->plan->steps[step];
        exit->work = t->work;
        if (t->work.classes && mproof_engine.has_bursts)
            exit->deviations =
                mproof_pool_take(&t->out.thread->data, MPROOF_BLOCK_DEVIATIONS * sizeof(int64_t));
        exit->blocks = last->block + 1;
        exit->taken = target != last->instruction.pc + last->instruction.length;
    }
    t->address_samples[t->fragment->exit_count++] = t->address_sample;
    return exit;
}

static struct side_exit *add_side_exit(struct translation *t, enum exit_kind kind, uintptr_t target,
                                       int step)
{
    struct side_exit *side = &t->sides[t->side_count++];
    *side = (struct side_exit){add_exit(t, kind, target, step), {NULL, NULL}, step};
    return side;
}

static void emit_direct_exit(struct translation *t, struct exit *exit)
{
    const struct block *block =
        t->fragment->trace ? mproof_block_find(&t->out.thread->blocks, exit->target) : NULL;
    mproof_exit_emit(&t->out, exit, block && block->fragment && !block->flags_dead);
}

static bool is_within_reach(const struct emitter *out, uintptr_t address)
{
    intptr_t distance = (intptr_t)(address - (uintptr_t)out->at);
    return distance > INT32_MIN / 16 * 15 && distance < INT32_MAX / 16 * 15;
}

static void copy_instruction(struct translation *t, int index)
{
    const struct step *step = &t->plan->steps[index];
    const struct instruction *at = &step->instruction;
    struct emitter *out = &t->out;
    if (at->is_lea64) {
        mproof_emit_constant(out, at->reg_operand, at->target);
        return;
    }

    /* An operand out of reach is addressed through a register, in an encoding of equal length. */
    bool is_far = at->rip_relative && !is_within_reach(out, at->target);
    struct loan loan = {NO_REG, false, false};
    if (is_far) {
        uint16_t bank = (at->high_base ? 0xff00 : 0xff) & ~(1 << RSP | 1 << R12);
        loan = mproof_emit_borrow(out, bank & ~at->regs_used, step->live_regs, false);
        mproof_emit_constant(out, loan.reg, at->target);
        mark_position(t, index, loan.spilled ? loan.reg : NO_REG);
    }
    uint8_t *modrm = out->at + at->modrm_offset;
    mproof_emit_bytes(out, (const void *)at->pc, at->length);
    struct emitter displacement = {.thread = out->thread, .at = modrm + 1};
    if (is_far) {
        *modrm = (*modrm & 0x38) | 0x80 | (loan.reg & 7);
        mproof_emit_32(&displacement, 0);
        mproof_emit_give_back(out, loan);
    } else if (at->rip_relative) {
        mproof_emit_32(&displacement, at->target - (uintptr_t)out->at);
    }
}

static void emit_push_return_address(struct translation *t, const struct instruction *call)
{
    uintptr_t address = call->pc + call->length;
    if (address <= INT32_MAX) {
        EMIT(&t->out, 0x68);
        mproof_emit_32(&t->out, address);
    } else {
        uintptr_t *constant = mproof_pool_take(&t->out.thread->data, sizeof(*constant));
        *constant = address;
        mproof_emit_near(&t->out, OP_GROUP, GROUP_PUSH, constant, 0);
    }
    t->return_address_is_fresh = true;
    t->calls_deep++;
}

static void emit_pop(struct emitter *out, int bytes)
{
    mproof_emit_address(out, WIDE | OP_LEA, RSP, mproof_based(RSP, bytes));
}

/* Spills rax, and loads the target of an indirect branch into it. */
static void emit_load_target(struct translation *t, int index)
{
    const struct instruction *at = &t->plan->steps[index].instruction;
    struct emitter *out = &t->out;
    mproof_emit_spill(out, 0, RAX);
    mark_position(t, index, RAX);
    if (at->segment)
        EMIT(out, at->segment);
    if (at->flow == FLOW_RETURN) {
        mproof_emit_address(out, WIDE | OP_LOAD, RAX, mproof_based(RSP, 0));
    } else if (at->rip_relative) {
        EMIT(out, 0x48, 0xa1);
        mproof_emit_bytes(out, &at->target, sizeof(at->target));
    } else if (at->reg_operand != NO_REG) {
        mproof_emit_reg(out, WIDE | OP_LOAD, RAX, at->reg_operand);
    } else {
        mproof_emit_address(out, WIDE | OP_LOAD, RAX, at->access.address);
    }
}

static void emit_indirect(struct translation *t, int index, struct exit *exit)
{
    const struct instruction *at = &t->plan->steps[index].instruction;
    emit_load_target(t, index);
    if (at->flow == FLOW_CALL_INDIRECT)
        emit_push_return_address(t, at);
    if (at->flow == FLOW_RETURN)
        emit_pop(&t->out, 8 + at->pops_bytes);
    mproof_exit_emit_indirect(&t->out, exit);
}

static void emit_guard_with_flags(struct translation *t, const struct instruction *at,
                                  uintptr_t expected, struct side_exit *side)
{
    struct emitter *out = &t->out;
    for (int half = 0; half < 2; half++) {
        if (at->flow == FLOW_RETURN)
            mproof_emit_address(out, OP_ALU_IMM32, ALU_CMP, mproof_based(RSP, 4 * half));
        else
            mproof_emit_near(out, OP_ALU_IMM32, ALU_CMP, (const uint32_t *)at->target + half, 4);
        mproof_emit_32(out, expected >> 32 * half);
        side->jumps[half] = mproof_emit_jump(out, IF_NOT_ZERO, NULL);
    }
}

static void emit_guard_without_flags(struct translation *t, int index, uintptr_t expected,
                                     struct side_exit *side)
{
    const struct instruction *at = &t->plan->steps[index].instruction;
    struct emitter *out = &t->out;
    uint16_t live = t->plan->steps[index + 1].live_regs;
    bool takes_rax = at->reg_operand == NO_REG || at->reg_operand == RCX;
    mproof_emit_spill(out, 1, RCX);
    if (takes_rax)
        emit_load_target(t, index);
    mproof_emit_constant(out, RCX, -expected);
    mproof_emit_address(out, WIDE | OP_LEA, RCX,
                        (struct address){0, takes_rax ? RAX : at->reg_operand, RCX, 0, false});
    uint8_t *if_equal = mproof_emit_short(out, OP_JRCXZ);
    if (takes_rax)
        mproof_emit_unspill(out, 0, RAX);
    mproof_emit_unspill(out, 1, RCX);
    side->jumps[0] = mproof_emit_jump(out, ALWAYS, NULL);
    mproof_patch_short(if_equal, out->at);
    if (takes_rax && live & 1 << RAX)
        mproof_emit_unspill(out, 0, RAX);
    if (live & 1 << RCX)
        mproof_emit_unspill(out, 1, RCX);
    mark_position(t, index, NO_REG);
}

/*
 * Goes on in the trace if an indirect branch leads where it is expected to. A return to the trace's
 * own call, or a jump through a slot, may change flags that the expected code ignores.
 */
static void emit_guard(struct translation *t, int index, const struct block *expected)
{
    const struct instruction *at = &t->plan->steps[index].instruction;
    struct side_exit *side = add_side_exit(t, EXIT_INDIRECT, 0, index);
    bool is_foregone = at->flow == FLOW_RETURN ? t->calls_deep > 0
                                               : at->rip_relative && !at->segment &&
                                                     is_within_reach(&t->out, at->target);
    if (is_foregone && !t->plan->steps[index + 1].live_flags)
        emit_guard_with_flags(t, at, expected->pc, side);
    else
        emit_guard_without_flags(t, index, expected->pc, side);
}

static void follow_indirect(struct translation *t, int index, const struct block *next)
{
    const struct instruction *at = &t->plan->steps[index].instruction;
    if (at->flow != FLOW_RETURN || !t->return_address_is_fresh)
        emit_guard(t, index, next);
    if (at->flow == FLOW_CALL_INDIRECT)
        emit_push_return_address(t, at);
    if (at->flow == FLOW_RETURN) {
        emit_pop(&t->out, 8 + at->pops_bytes);
        t->return_address_is_fresh = false;
        t->calls_deep -= t->calls_deep > 0;
    }
}

/* Branches off to the side that does not lead on to `next`. Returns where the other one leads. */
static uintptr_t emit_branch(struct translation *t, int index, const struct block *next)
{
    const struct instruction *at = &t->plan->steps[index].instruction;
    uintptr_t fallthrough = at->pc + at->length;
    if (at->flow == FLOW_COUNT_BRANCH) {
        mproof_emit_bytes(&t->out, (const void *)at->pc, at->length - 1);
        EMIT(&t->out, 2, OP_JMP_SHORT, JUMP_BYTES);
        add_side_exit(t, EXIT_DIRECT, at->target, index)->jumps[0] =
            mproof_emit_jump(&t->out, ALWAYS, NULL);
        return fallthrough;
    }
    bool inverted = next ? next->pc == at->target : at->target <= at->pc;
    struct side_exit *side =
        add_side_exit(t, EXIT_DIRECT, inverted ? fallthrough : at->target, index);
    side->jumps[0] = mproof_emit_jump(&t->out, at->condition ^ inverted, NULL);
    return inverted ? at->target : fallthrough;
}

static void translate_step(struct translation *t, int index)
{
    const struct plan *plan = t->plan;
    const struct instruction *at = &plan->steps[index].instruction;
    bool is_last = index + 1 == plan->step_count;
    const struct block *next = !is_last ? plan->blocks[plan->steps[index + 1].block] : NULL;
    uintptr_t onward = at->pc + at->length;

    switch (at->flow) {
    case FLOW_CALL:
        emit_push_return_address(t, at);
        /* fall through */
    case FLOW_JUMP:
        onward = at->target;
        break;
    case FLOW_BRANCH:
    case FLOW_COUNT_BRANCH:
        onward = emit_branch(t, index, is_last && plan->loops ? plan->blocks[0] : next);
        break;
    case FLOW_JUMP_INDIRECT:
    case FLOW_CALL_INDIRECT:
    case FLOW_RETURN:
        if (next)
            follow_indirect(t, index, next);
        else
            emit_indirect(t, index, add_exit(t, EXIT_INDIRECT, 0, index));
        return;
    default:
        copy_instruction(t, index);
        mproof_probes_emit_after(&t->probing, &t->out, index);
        if (at->stores || at->regs_written & 1 << RSP)
            t->return_address_is_fresh = false;
    }
    if (is_last) {
        mark_position(t, index + 1, NO_REG);
        emit_direct_exit(t, add_exit(t, EXIT_DIRECT, onward, index));
    }
}

/* Code that can change without a system call is compared with its copy each time it runs. */
static void emit_self_check(struct translation *t, const struct block *block)
{
    struct emitter *out = &t->out;
    uint8_t *mismatches[BLOCK_INSTRUCTIONS * LONGEST_INSTRUCTION / 4 + 8];
    int count = 0;
    struct loan loan =
        mproof_emit_borrow(out, LENDABLE_REGS, UINT16_MAX, t->plan->steps[0].live_flags);
    mproof_emit_constant(out, loan.reg, block->pc);
    mark_position(t, 0, loan.reg);
    for (int offset = 0, width; offset < block->length; offset += width) {
        /* Aligned, as the code may have turned alignment checks on. */
        width = block->length - offset >= 4 && (block->pc + offset) % 4 == 0 ? 4 : 1;
        mproof_emit_address(out, width == 4 ? OP_ALU_IMM32 : OP_ALU_IMM8, ALU_CMP,
                            mproof_based(loan.reg, offset));
        mproof_emit_bytes(out, (const uint8_t *)block->pc + offset, width);
        mismatches[count++] = mproof_emit_jump(out, IF_NOT_ZERO, NULL);
    }
    uint8_t *same = mproof_emit_short(out, OP_JMP_SHORT);
    while (count)
        mproof_patch_jump(mismatches[--count], out->at);
    mproof_emit_give_back(out, loan);
    mproof_exit_emit_bare(out, add_exit(t, EXIT_STALE, block->pc, 0));
    mproof_patch_short(same, out->at);
    mproof_emit_give_back(out, loan);
}

static void emit_side_exits(struct translation *t)
{
    for (struct side_exit *side = t->sides; side < t->sides + t->side_count; side++) {
        for (int i = 0; i < 2 && side->jumps[i]; i++)
            mproof_patch_jump(side->jumps[i], t->out.at);
        if (side->exit->kind == EXIT_INDIRECT)
            emit_indirect(t, side->step, side->exit);
        else
            emit_direct_exit(t, side->exit);
    }
}

static void emit_steps(struct translation *t)
{
    const struct plan *plan = t->plan;
    t->out.idle_regs = UINT16_MAX;
    for (int i = 0; i < plan->step_count; i++)
        t->out.idle_regs &= ~plan->steps[i].instruction.regs_used;
    mproof_probes_begin(&t->probing, plan, t->fragment);
    if (plan->blocks[0]->is_mutable)
        emit_self_check(t, plan->blocks[0]);
    for (int i = 0; i < plan->step_count; i++) {
        struct work work = mproof_step_work(plan, &plan->steps[i]);
        mproof_work_add(&t->work, &work);
        if (t->fragment->trace)
            mproof_address_sample_pass(&t->address_sample, &plan->steps[i].instruction);
        mark_position(t, i, NO_REG);
        mproof_probes_emit_before(&t->probing, &t->out, i);
        translate_step(t, i);
    }
    emit_side_exits(t);
    mproof_probes_emit_reports(&t->probing, &t->out);
}

static void *keep(struct thread *thread, const void *items, size_t bytes)
{
    return __builtin_memcpy(mproof_pool_take(&thread->data, bytes), items, bytes);
}

static struct fragment *translate(struct thread *thread, const struct plan *plan,
                                  struct trace *trace, bool instrumented, bool watched)
{
    struct translation t;
    t.out = mproof_emit_begin(thread);
    t.plan = plan;
    t.work = (struct work){0};
    t.calls_deep = t.side_count = t.position_count = t.address_sample.count = 0;
    t.return_address_is_fresh = false;
    /* A loop begins, after the room for a jump to its instrumented copy, on a cache line. */
    if (trace)
        t.out.at += -(uintptr_t)(t.out.at + JUMP_BYTES) % (plan->loops ? 64 : 16);

    struct fragment *fragment = t.fragment =
        mproof_pool_take(&thread->fragments, sizeof(*fragment));
    fragment->entry = t.out.at;
    fragment->trace = trace;
    fragment->is_instrumented = instrumented;
    fragment->is_watched = watched;
    fragment->exits = (struct exit *)(thread->exits.start + thread->exits.used);
    if (trace)
        mproof_emit_nops(&t.out, JUMP_BYTES);
    if (plan->blocks[0]->kind == BLOCK_GATE)
        mproof_gate_emit(&t.out, plan->blocks[0]->pc);
    else if (plan->step_count)
        emit_steps(&t);
    if (trace && !instrumented && !watched) {
        trace->redirect = add_exit(&t, EXIT_REDIRECT, plan->blocks[0]->pc, 0);
        mproof_exit_emit_bare(&t.out, trace->redirect);
    }
    mproof_emit_end(&t.out);
    fragment->code_bytes = t.out.at - fragment->entry;

    fragment->block_count = plan->block_count;
    fragment->blocks = keep(thread, plan->blocks, plan->block_count * sizeof(struct block *));
    if (trace)
        fragment->address_samples =
            keep(thread, t.address_samples, fragment->exit_count * sizeof(*t.address_samples));
    fragment->position_count = t.position_count;
    fragment->positions = keep(thread, t.positions, t.position_count * sizeof(*t.positions));
    return fragment;
}

struct fragment *mproof_translate(struct thread *thread, const struct plan *plan,
                                  struct trace *trace, bool instrumented)
{
    return translate(thread, plan, trace, instrumented, false);
}

struct fragment *mproof_translate_watched(struct thread *thread, const struct plan *plan,
                                          struct trace *trace)
{
    int words = plan->block_count;
    for (const struct step *step = plan->steps; step < plan->steps + plan->step_count; step++)
        words += mproof_watched_operands(&step->instruction) +
                 (mproof_watched_stack(&step->instruction) != NO_REG);
    return words <= WATCHED_WORDS ? translate(thread, plan, trace, false, true) : NULL;
}
