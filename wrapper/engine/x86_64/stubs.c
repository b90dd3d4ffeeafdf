/* Exits, lookup entries, gates and the shared stubs. None of them changes a flag that is live. */
#include "wrapper/engine/x86_64/stubs.h"

enum {
    COUNTING_BYTES = 12, /* dec and jnz */
    CACHE_LINE = 64,
};

static uint8_t *code_at(const struct thread *thread, uint32_t offset)
{
    return (uint8_t *)thread->code.start + offset;
}

static uint32_t code_offset(const struct thread *thread, const uint8_t *code)
{
    return code - (uint8_t *)thread->code.start;
}

static int32_t exit_number(const struct thread *thread, const struct exit *exit)
{
    return (int32_t)(exit - thread->counters.exits);
}

static void emit_unspill_both(struct emitter *out)
{
    mproof_emit_unspill(out, 0, RAX);
    mproof_emit_unspill(out, 1, RCX);
}

/* With the target in rax, and rax and rcx spilled, goes to the first lookup entry for its low bits.
 */
static void emit_lookup(struct emitter *out)
{
    struct thread *thread = out->thread;
    mproof_emit_reg(out, OP_MOVZX16, RAX, RAX);
    mproof_emit_near(out, WIDE | OP_LEA, RCX, thread->stubs.lookup_miss, 0);
    int32_t table = (int32_t)((uint8_t *)thread->lookup_table - thread->stubs.lookup_miss);
    mproof_emit_address(out, OP_LOAD, RAX, (struct address){table, RCX, RAX, 2, false});
    mproof_emit_address(out, WIDE | OP_LEA, RAX, (struct address){0, RCX, RAX, 0, false});
    mproof_emit_reg(out, OP_GROUP, GROUP_JMP, RAX);
}

static void emit_take_target(struct emitter *out)
{
    mproof_emit_spill(out, 1, RCX);
    mproof_emit_near(out, WIDE | OP_STORE, RAX, &out->thread->target, 0);
}

static void emit_gate_return(struct emitter *out)
{
    struct mproof_native_call *native_call = &out->thread->native_call;
    mproof_emit_spill(out, 0, RAX);
    mproof_emit_near(out, WIDE | OP_LOAD, RAX, &native_call->return_address, 0);
    mproof_emit_near(out, WIDE | OP_STORE_IMM32, 0, &native_call->slot, 4);
    mproof_emit_32(out, (uint32_t)MPROOF_NO_GATE);
    emit_take_target(out);
    emit_lookup(out);
}

void mproof_emit_stubs(struct thread *thread)
{
    struct stubs *stubs = &thread->stubs;
    struct machine *machine = &thread->machine;
    struct emitter out = mproof_emit_begin(thread);

    stubs->enter = out.at;
    machine->switch_in = mproof_switch_in;
    mproof_emit_near(&out, WIDE | OP_STORE, RAX, &machine->regs[RAX], 0);
    mproof_emit_near(&out, WIDE | OP_LEA, RAX, machine, 0);
    mproof_emit_near(&out, OP_GROUP, GROUP_JMP, &machine->switch_in, 0);

    stubs->lookup_miss = out.at;
    emit_unspill_both(&out);
    mproof_emit_call_engine(&out, REASON_LOOKUP_MISS);

    stubs->resume = out.at;
    mproof_emit_call_engine(&out, REASON_RESUME);

    stubs->gate_return = out.at;
    emit_gate_return(&out);

    machine->syscall_done = out.at;
    mproof_emit_near(&out, WIDE | OP_LOAD, RBX, &machine->regs[RBX], 0);
    mproof_emit_call_engine(&out, REASON_SYSCALL_DONE);

    machine->task_done = out.at;
    mproof_emit_call_engine(&out, REASON_TASK_DONE);

    machine->last_step = stubs->last_step = out.at;
    mproof_emit_near(&out, WIDE | OP_LOAD, RAX, &machine->regs[RAX], 0);
    mproof_emit_near(&out, OP_GROUP, GROUP_JMP, &machine->resume, 0);

    stubs->syscall = out.at;
    machine->switch_syscall = mproof_switch_syscall;
    mproof_emit_near(&out, WIDE | OP_LEA, RBX, machine, 0);
    mproof_emit_near(&out, OP_GROUP, GROUP_JMP, &machine->switch_syscall, 0);
    stubs->end = out.at;
    thread->code.used = PAGE_BYTES;
}

/* Another thread may patch the displacement, which is atomic only within one cache line. */
static void keep_in_one_line(struct emitter *out, int bytes_before_displacement)
{
    int offset = (uintptr_t)(out->at + bytes_before_displacement) % CACHE_LINE;
    if (offset > CACHE_LINE - 4)
        mproof_emit_nops(out, CACHE_LINE - offset);
}

static void emit_link(struct emitter *out, struct exit *exit)
{
    keep_in_one_line(out, 1);
    exit->link = code_offset(out->thread, mproof_emit_jump(out, ALWAYS, NULL));
}

/* Takes rcx. Returns the jump that is taken when the counter reaches 0. */
static uint8_t *emit_count_without_flags(struct emitter *out, struct exit *exit)
{
    int32_t *counter = mproof_exit_counter(&out->thread->counters, exit);
    mproof_emit_near(out, OP_LOAD, RCX, counter, 0);
    mproof_emit_address(out, OP_LEA, RCX, mproof_based(RCX, -1));
    mproof_emit_near(out, OP_STORE, RCX, counter, 0);
    exit->counts = true;
    return mproof_emit_short(out, OP_JRCXZ);
}

/* In every form of a direct exit, the call of the engine comes right after the link. */
static void emit_exit_keeping_flags(struct emitter *out, struct exit *exit)
{
    mproof_emit_spill(out, 1, RCX);
    uint8_t *at_zero = emit_count_without_flags(out, exit);
    mproof_emit_unspill(out, 1, RCX);
    emit_link(out, exit);
    uint8_t *call = out->at;
    mproof_emit_call_engine(out, exit_number(out->thread, exit));
    mproof_patch_short(at_zero, out->at);
    mproof_emit_unspill(out, 1, RCX);
    mproof_patch_short(mproof_emit_short(out, OP_JMP_SHORT), call);
    exit->clobbers_flags = false;
}

void mproof_exit_emit(struct emitter *out, struct exit *exit, bool keeps_flags)
{
    if (keeps_flags) {
        emit_exit_keeping_flags(out, exit);
        return;
    }
    keep_in_one_line(out, COUNTING_BYTES - 4);
    exit->slot = code_offset(out->thread, out->at);
    EMIT(out, OP_JMP_SHORT, COUNTING_BYTES - 2);
    out->at += COUNTING_BYTES - 2;
    mproof_emit_call_engine(out, exit_number(out->thread, exit));
}

void mproof_exit_emit_bare(struct emitter *out, struct exit *exit)
{
    emit_link(out, exit);
    mproof_emit_call_engine(out, exit_number(out->thread, exit));
}

void mproof_exit_emit_indirect(struct emitter *out, struct exit *exit)
{
    emit_take_target(out);
    if (!exit->fragment->is_watched) {
        uint8_t *at_zero = emit_count_without_flags(out, exit);
        emit_lookup(out);
        mproof_patch_short(at_zero, out->at);
    }
    emit_unspill_both(out);
    mproof_emit_call_engine(out, exit_number(out->thread, exit));
}

static void start_counting(struct thread *thread, struct exit *exit, bool flags_dead)
{
    struct emitter slot = {.thread = thread, .at = code_at(thread, exit->slot)};
    if (flags_dead) {
        mproof_emit_near(&slot, OP_GROUP, GROUP_DEC, mproof_exit_counter(&thread->counters, exit),
                         0);
        exit->link = code_offset(thread, mproof_emit_jump(&slot, IF_NOT_ZERO, NULL));
        exit->counts = exit->clobbers_flags = true;
        return;
    }
    struct emitter out = mproof_emit_begin(thread);
    mproof_emit_jump(&slot, ALWAYS, out.at);
    emit_exit_keeping_flags(&out, exit);
    mproof_emit_end(&out);
}

void mproof_patch_exit(struct thread *thread, struct exit *exit, const struct block *block)
{
    if (exit->kind == EXIT_DIRECT &&
        (!exit->counts || (exit->clobbers_flags && !block->flags_dead)))
        start_counting(thread, exit, block->flags_dead);

    /* A loop stays in the copy that it is in until its counter next calls the engine. */
    const struct fragment *from = exit->fragment, *to = block->fragment;
    bool loops = from && from->trace && from->trace == to->trace;
    uint8_t *entry = loops ? from->entry + JUMP_BYTES : to->entry;
    mproof_patch_jump(code_at(thread, exit->link), entry);
}

uint8_t *mproof_exit_destination(const struct thread *thread, const struct exit *exit)
{
    int32_t displacement;
    __builtin_memcpy(&displacement, code_at(thread, exit->link), sizeof(displacement));
    uint8_t *destination = code_at(thread, exit->link + sizeof(displacement)) + displacement;
    return destination != exit->fragment->entry + JUMP_BYTES ? destination : NULL;
}

void mproof_unpatch_exit(struct thread *thread, const struct exit *exit)
{
    mproof_patch_jump(code_at(thread, exit->link), code_at(thread, exit->link + 4));
}

struct exit *mproof_emit_lookup_entry(struct thread *thread, uintptr_t pc)
{
    struct emitter emitter = mproof_emit_begin(thread), *out = &emitter;
    int32_t *slot = &thread->lookup_table[pc % LOOKUP_SLOTS];
    uint8_t *next_entry = thread->stubs.lookup_miss + *slot;
    *slot = (int32_t)(out->at - thread->stubs.lookup_miss);

    mproof_emit_near(out, WIDE | OP_LOAD, RAX, &thread->target, 0);
    mproof_emit_constant(out, RCX, -pc);
    mproof_emit_address(out, WIDE | OP_LEA, RCX, (struct address){0, RCX, RAX, 0, false});
    EMIT(out, OP_JRCXZ, JUMP_BYTES);
    mproof_emit_jump(out, ALWAYS, next_entry);
    emit_unspill_both(out);
    struct exit *exit = mproof_exit_new(thread, EXIT_LOOKUP, pc);
    mproof_exit_emit_bare(out, exit);
    mproof_emit_end(out);
    return exit;
}

void mproof_gate_emit(struct emitter *out, uintptr_t pc)
{
    struct thread *thread = out->thread;
    struct mproof_native_call *native_call = &thread->native_call;
    /* From here on signals go straight to their handlers; one that is held back goes first. */
    mproof_emit_near(out, WIDE | OP_STORE, RSP, &native_call->arriving, 0);
    mproof_emit_near(out, OP_ALU_IMM8, ALU_CMP, &thread->machine.mask_pending, 1);
    EMIT(out, 0);
    uint8_t *held_back = mproof_emit_jump(out, IF_NOT_ZERO, NULL);

    /* A real call, so that the processor predicts the gate's return. */
    uint8_t *call = mproof_emit_jump(out, ALWAYS, NULL);
    call[-1] = 0xe8;
    emit_gate_return(out);
    mproof_patch_jump(call, out->at);
    mproof_emit_near(out, OP_POP, 0, &native_call->resume, 0);
    mproof_emit_constant(out, R11, pc);
    mproof_emit_reg(out, OP_GROUP, GROUP_JMP, R11);

    mproof_patch_jump(held_back, out->at);
    mproof_emit_near(out, WIDE | OP_STORE_IMM32, 0, &native_call->arriving, 4);
    mproof_emit_32(out, 0);
    mproof_emit_constant(out, R11, pc);
    mproof_emit_near(out, WIDE | OP_STORE, R11, &thread->pc, 0);
    mproof_emit_jump(out, ALWAYS, thread->stubs.resume);
}

void mproof_patch_trace(struct thread *thread, struct trace *trace, bool is_instrumenting)
{
    struct emitter entry = {.thread = thread, .at = trace->plain->entry};
    if (!is_instrumenting)
        mproof_emit_nops(&entry, JUMP_BYTES);
    else if (trace->instrumented)
        mproof_emit_jump(&entry, ALWAYS, trace->instrumented->entry + JUMP_BYTES);
    else
        mproof_emit_jump(&entry, ALWAYS, code_at(thread, trace->redirect->link + 4));
}
