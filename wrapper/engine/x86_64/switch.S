/* The switches between translated code, the engine and the kernel that arch.h describes. */
#include <sys/syscall.h>

#include "wrapper/engine/signals.h"
#include "wrapper/engine/x86_64/registers.h"

#define SIG_BLOCK 0
#define SIG_SETMASK 2
/* Direction and alignment check, which C code needs clear. */
#define CONTROL_FLAGS 0x40400

.macro label name
    .globl \name
    .hidden \name
\name:
.endm

/* Applies a macro to each register but rax and rsp, with its number. */
.macro each_register action
    .set number, 0
    .irp name, rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
    .if number != 0 && number != 4
    \action \name
    .endif
    .set number, number + 1
    .endr
.endm
.macro save name
    mov %\name, MACHINE_REG(number)(%rax)
.endm
.macro restore name
    mov MACHINE_REG(number)(%rax), %\name
.endm

    .text
    .p2align 6
label mproof_switch_in
    movb $1, MACHINE_IN_ENGINE(%rax)
    each_register save
    mov %rsp, MACHINE_REG(4)(%rax)
    mov %rax, %rbx
    lahf
    seto %al
    mov %rax, MACHINE_STATUS(%rbx)
    cmpb $0, MACHINE_ON_SIGNAL_STACK(%rbx)
    jne hold_signals
1:  mov MACHINE_STACK(%rbx), %rsp
    pushfq
    popq MACHINE_FLAGS(%rbx)
    testl $CONTROL_FLAGS, MACHINE_FLAGS(%rbx)
    jz 2f
    pushq $0
    popfq
2:  mov %rbx, %rdi
    call mproof_dispatch
    mov %rbx, %rdi

label mproof_switch_out
    mov %rdi, %rbx
    testl $CONTROL_FLAGS, MACHINE_FLAGS(%rbx)
    jz 4f
    pushq MACHINE_FLAGS(%rbx)
    popfq
4:  mov MACHINE_REG(4)(%rbx), %rsp
label mproof_switch_out_begin
    movb $0, MACHINE_IN_ENGINE(%rbx)
    cmpb $0, MACHINE_MASK_PENDING(%rbx)
    je 3f
    cmpb $0, MACHINE_MID_FRAGMENT(%rbx)
    jne 3f
    mov $SYS_rt_sigprocmask, %eax
    mov $SIG_SETMASK, %edi
    lea MACHINE_MASK(%rbx), %rsi
    xor %edx, %edx
    mov $8, %r10d
    syscall
    movb $0, MACHINE_MASK_PENDING(%rbx)
3:  mov MACHINE_STATUS(%rbx), %eax
    add $0x7f, %al
    sahf
    mov %rbx, %rax
    each_register restore
    jmp *MACHINE_LAST_STEP(%rax)
label mproof_switch_out_end

/*
 * Once the stack pointer has left the alternate signal stack, the kernel would put the next
 * signal's frame at its top, over the frames of the handler that is running.
 */
hold_signals:
    cmpb $0, MACHINE_MASK_PENDING(%rbx)
    jne 1b
    mov $SYS_rt_sigprocmask, %eax
    mov $SIG_BLOCK, %edi
    lea deferrable(%rip), %rsi
    mov MACHINE_STACK(%rbx), %rdx
    sub $8, %rdx
    mov $8, %r10d
    syscall
    /*
     * A signal that was deferred meanwhile has saved a mask too. Whichever of the two came second
     * saw signals held, so the application's mask is what both have in common.
     */
    mov (%rdx), %rdx
    mov $1, %al
    xchg %al, MACHINE_MASK_PENDING(%rbx)
    test %al, %al
    jz 5f
    and MACHINE_MASK(%rbx), %rdx
5:  mov %rdx, MACHINE_MASK(%rbx)
    jmp 1b

/* DW_CFA_expression: the register with this DWARF number is saved at an offset from rbx. */
.macro cfi_saved_in_machine number, offset
    .cfi_escape 0x10, \number, 3, 0x73, \offset & 0x7f | 0x80, \offset >> 7
.endm

label mproof_switch_syscall
    .cfi_startproc
    .cfi_def_cfa_offset 0
    cfi_saved_in_machine 3, (MACHINE_REG(3))
    cfi_saved_in_machine 16, MACHINE_AFTER_SYSCALL
    syscall
    jmp *MACHINE_SYSCALL_DONE(%rbx)
    .cfi_endproc

    .cfi_startproc
    .cfi_def_cfa_offset 0
    cfi_saved_in_machine 3, MACHINE_TASK_RBX
    cfi_saved_in_machine 16, MACHINE_AFTER_TASK
    nop /* unwinders look at the byte before a return address */
label mproof_switch_task_end
    jmp *MACHINE_TASK_DONE(%rbx)
    .cfi_endproc

label mproof_switch_clone
    push %rbx
    push %rbp
    mov %rsi, %rbx
    mov %rsp, %rbp
    mov MACHINE_REG(0)(%rdi), %rax
    mov MACHINE_REG(6)(%rdi), %rsi
    mov MACHINE_REG(2)(%rdi), %rdx
    mov MACHINE_REG(10)(%rdi), %r10
    mov MACHINE_REG(8)(%rdi), %r8
    mov MACHINE_REG(9)(%rdi), %r9
    mov MACHINE_REG(7)(%rdi), %rdi
    syscall
    test %rax, %rax
    jz 1f
    pop %rbp
    pop %rbx
    ret
1:  cmp %rsp, %rbp
    je 2f
    mov %rsp, MACHINE_REG(4)(%rbx)
2:  mov MACHINE_STACK(%rbx), %rsp
    mov %rbx, %rdi
    call mproof_thread_born

label mproof_switch_exit
    movb $0, (%rdi)
    mov %rsi, %rdi
    mov $SYS_exit, %eax
    syscall

label mproof_switch_sigreturn
    mov %rdi, %rsp
    movq $SYS_rt_sigreturn, %rax
    syscall

label mproof_switch_signal
    .cfi_startproc
    push %rdi
    push %rsi
    push %rdx
    .cfi_adjust_cfa_offset 24
    call mproof_signal_arrived
    pop %rdx
    pop %rsi
    pop %rdi
    .cfi_adjust_cfa_offset -24
    mov %rax, %r11
    xor %eax, %eax
    test %r11, %r11
    jz 1f
    jmp *%r11
1:  ret
    .cfi_endproc

label mproof_syscall6
    .cfi_startproc
    mov %rdi, %rax
    mov %rsi, %rdi
    mov %rdx, %rsi
    mov %rcx, %rdx
    mov %r8, %r10
    mov %r9, %r8
    mov 8(%rsp), %r9
    syscall
    ret
    .cfi_endproc

    .section .rodata
    .p2align 3
deferrable:
    .quad DEFERRABLE_SIGNALS

    .section .note.GNU-stack, "", @progbits
