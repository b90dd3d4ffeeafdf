/* Reads and writes the application's registers, in the machine and in signal frames. */
#include <cpuid.h>
#include <sched.h>

#include "wrapper/engine/arch.h"

enum {
    /* x87, SSE, AVX and AVX-512: all that the C library may touch. */
    VECTOR_COMPONENTS = 0xe7,
    MOVE_TO_EAX = 0xb8,
    MOVE_BYTES = 5,
    MOVE_LOOKBACK = 32,
};

static const uint8_t context_index[REG_COUNT] = {
    REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
    REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15,
};

const char *mproof_machine_obstacle(void)
{
    unsigned eax, ebx, ecx, edx;
    if (!__get_cpuid(1, &eax, &ebx, &ecx, &edx) || !(ecx & bit_OSXSAVE))
        return "the software engine needs a processor with XSAVE";
    uint64_t shadow_stack = 0;
    __asm__ volatile("rdsspq %0" : "+r"(shadow_stack));
    return shadow_stack ? "the software engine cannot run with a shadow stack" : NULL;
}

void mproof_machine_save_vectors(struct machine *machine)
{
    __asm__ volatile("xsave64 %0"
                     : "+m"(machine->vectors)
                     : "a"(VECTOR_COMPONENTS), "d"(0)
                     : "memory");
}

void mproof_machine_restore_vectors(struct machine *machine)
{
    __asm__ volatile("xrstor64 %0"
                     :
                     : "m"(machine->vectors), "a"(VECTOR_COMPONENTS), "d"(0)
                     : "memory");
}

static uint64_t flags_of(const struct machine *machine)
{
    const uint64_t overflow = 0x800, others = 0xff;
    return (machine->flags & ~(overflow | others)) | (machine->status >> 8 & others) |
           (machine->status & 1 ? overflow : 0);
}

struct mproof_frame mproof_machine_frame(const struct machine *machine, uintptr_t pc)
{
    return (struct mproof_frame){.pc = pc,
                                 .sp = machine->regs[RSP],
                                 .fp = machine->regs[RBP],
                                 .interrupted = true,
                                 .spare = machine->regs[RBX]};
}

void mproof_machine_copy_registers(struct machine *to, const struct machine *from)
{
    for (int reg = 0; reg < REG_COUNT; reg++)
        to->regs[reg] = from->regs[reg];
    to->status = from->status;
    to->flags = from->flags;
}

struct syscall mproof_machine_syscall(const struct machine *machine)
{
    const uint64_t *regs = machine->regs;
    return (struct syscall){(long)regs[RAX],
                            {regs[RDI], regs[RSI], regs[RDX], regs[R10], regs[R8], regs[R9]}};
}

void mproof_machine_end_syscall(struct machine *machine, long result, uintptr_t pc)
{
    machine->regs[RAX] = result;
    machine->regs[RCX] = pc;
    machine->regs[R11] = flags_of(machine);
}

long mproof_machine_syscall_result(const struct machine *machine)
{
    return (long)machine->regs[RAX];
}

uint64_t mproof_clone_flags(const struct syscall *call)
{
    switch (call->number) {
    case SYS_clone:
        return call->arguments[0];
    case SYS_clone3:
        return call->arguments[0] ? *(const uint64_t *)call->arguments[0] : 0;
    default:
        return call->number == SYS_vfork ? CLONE_VM | CLONE_VFORK : 0;
    }
}

void mproof_machine_begin_task(struct machine *machine)
{
    machine->after_task = *(const uintptr_t *)machine->regs[RSP];
    machine->task_rbx = machine->regs[RBX];
    machine->regs[RBX] = (uintptr_t)machine;
    *(const void **)machine->regs[RSP] = mproof_switch_task_end;
}

uintptr_t mproof_machine_end_task(struct machine *machine)
{
    machine->regs[RBX] = machine->task_rbx;
    return machine->after_task;
}

struct string_move mproof_machine_string_move(const struct machine *machine,
                                              const struct access *access, uint64_t counted)
{
    struct string_move move = {.bytes = (counted - machine->regs[RCX]) * access->bytes};
    for (int reg = RSI; reg <= RDI; reg++)
        if (access->strings & 1 << reg)
            move.starts[reg - RSI] = machine->flags & DIRECTION_FLAG
                                         ? machine->regs[reg] + access->bytes
                                         : machine->regs[reg] - move.bytes;
    return move;
}

uintptr_t *mproof_context_pc(ucontext_t *context)
{
    return (uintptr_t *)&context->uc_mcontext.gregs[REG_RIP];
}

uint64_t *mproof_context_register(ucontext_t *context, int reg)
{
    return (uint64_t *)&context->uc_mcontext.gregs[context_index[reg]];
}

struct syscall mproof_context_syscall(const ucontext_t *context)
{
    const greg_t *regs = context->uc_mcontext.gregs;
    return (struct syscall){
        -1,
        {regs[REG_RDI], regs[REG_RSI], regs[REG_RDX], regs[REG_R10], regs[REG_R8], regs[REG_R9]}};
}

long *mproof_context_syscall_result(ucontext_t *context)
{
    return (long *)&context->uc_mcontext.gregs[REG_RAX];
}

bool mproof_context_is_after_syscall(const ucontext_t *context)
{
    const greg_t *regs = context->uc_mcontext.gregs;
    const uint8_t *pc = (const uint8_t *)regs[REG_RIP];
    return regs[REG_RCX] == regs[REG_RIP] && pc[-2] == 0x0f && pc[-1] == 0x05;
}

long mproof_context_guess_syscall(const ucontext_t *context)
{
    const uint8_t *pc = (const uint8_t *)context->uc_mcontext.gregs[REG_RIP];
    for (const uint8_t *move = pc - SYSCALL_BYTES - MOVE_BYTES; move > pc - MOVE_LOOKBACK; move--)
        if (move[0] == MOVE_TO_EAX && move[2] < 2 && !move[3] && !move[4])
            return move[1] | move[2] << 8;
    return -1;
}

void mproof_context_repeat_syscall(ucontext_t *context, long number)
{
    context->uc_mcontext.gregs[REG_RAX] = number;
    context->uc_mcontext.gregs[REG_RIP] -= SYSCALL_BYTES;
}

void mproof_context_from_machine(ucontext_t *context, const struct machine *machine, uintptr_t pc)
{
    for (int reg = 0; reg < REG_COUNT; reg++)
        *mproof_context_register(context, reg) = machine->regs[reg];
    context->uc_mcontext.gregs[REG_EFL] = (greg_t)flags_of(machine);
    *mproof_context_pc(context) = pc;
}

void mproof_context_from_syscall(ucontext_t *context, const struct machine *machine, uintptr_t pc)
{
    greg_t *regs = context->uc_mcontext.gregs;
    regs[REG_RIP] += (greg_t)(pc - (uintptr_t)mproof_switch_syscall);
    regs[REG_RBX] = (greg_t)machine->regs[RBX];
    if (regs[REG_RCX] == (greg_t)mproof_switch_syscall + SYSCALL_BYTES)
        regs[REG_RCX] = (greg_t)machine->after_syscall;
}

void mproof_machine_handler_arguments(const struct machine *machine, siginfo_t **info,
                                      ucontext_t **context)
{
    *info = (siginfo_t *)machine->regs[RSI];
    *context = (ucontext_t *)machine->regs[RDX];
}

ucontext_t *mproof_machine_returning_context(const struct machine *machine)
{
    return (ucontext_t *)machine->regs[RSP];
}
