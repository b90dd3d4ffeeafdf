/* The exported stand-ins that bursts/interpose.h describes. None takes more than four arguments. */
#include "wrapper/engine/bursts/interpose.h"

    .text
ask_and_jump:
    .cfi_startproc
    .irp name, rdi, rsi, rdx, rcx, rax
    push %\name
    .cfi_adjust_cfa_offset 8
    .endr
    mov %r11, %rdx
    call mproof_interposed
    mov %rax, %r11
    .irp name, rax, rcx, rdx, rsi, rdi
    pop %\name
    .cfi_adjust_cfa_offset -8
    .endr
    jmp *%r11
    .cfi_endproc

    .irp name, INTERPOSED_FUNCTIONS
    .text
    .globl \name
    .type \name, @function
\name:
    .cfi_startproc
    lea mproof_interposed_\name(%rip), %r11
    jmp ask_and_jump
    .cfi_endproc
    .size \name, . - \name

    .data
    .p2align 3
    .globl mproof_interposed_\name
    .hidden mproof_interposed_\name
mproof_interposed_\name:
    .quad 0
    .asciz "\name"
    .endr

    .section .data.rel.ro
    .p2align 3
    .globl mproof_interposed_functions
    .hidden mproof_interposed_functions
mproof_interposed_functions:
    .irp name, INTERPOSED_FUNCTIONS
    .quad mproof_interposed_\name
    .endr
    .quad 0

    .section .note.GNU-stack, "", @progbits
