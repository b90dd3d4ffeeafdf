/*
 * All that the engine needs of a processor: its registers, a decoder and an emitter. A folder named
 * after the processor provides them, and no other file of the engine names that folder.
 *
 * Its two headers define the constants REG_COUNT, STACK_POINTER, LONGEST_INSTRUCTION,
 * SYSCALL_BYTES and RESTART_SIGNATURE, mproof_syscall_family, and two structures, of which portable
 * code uses:
 *
 *     struct machine        regs, resume, stack, mask, in_engine, mask_pending, mid_fragment,
 *                           on_signal_stack, after_syscall, watched, watched_count
 *     struct instruction    pc, length, flow, target, rip_relative, segment, access, work, trait,
 *                           regs_written, regs_killed, pauses, multiplies_tiles
 */
#pragma once

#include <signal.h>
#include <stdatomic.h>
#include <ucontext.h>

#include "wrapper/unwind/unwind.h"

#ifdef __x86_64__
#include "wrapper/engine/x86_64/decode.h"
#include "wrapper/engine/x86_64/registers.h"
#endif

struct block;
struct code_mapping;
struct exit;
struct plan;
struct thread;
struct trace;

/* Registers */

/* Why the engine cannot run on this processor; NULL if it can. */
const char *mproof_machine_obstacle(void);

/*
 * The engine is compiled to leave the vector registers alone, and saves them only before it calls
 * the C library or the decoder.
 */
void mproof_machine_save_vectors(struct machine *machine);
void mproof_machine_restore_vectors(struct machine *machine);

struct mproof_frame mproof_machine_frame(const struct machine *machine, uintptr_t pc);

/* For the child of a clone. */
void mproof_machine_copy_registers(struct machine *to, const struct machine *from);

struct syscall {
    long number;
    uintptr_t arguments[6];
};

/* The call that the thread is about to make, and its registers once that has returned to `pc`. */
struct syscall mproof_machine_syscall(const struct machine *machine);
void mproof_machine_end_syscall(struct machine *machine, long result, uintptr_t pc);
long mproof_machine_syscall_result(const struct machine *machine);

/* The flags of a call whose mproof_syscall_family is SYS_clone. */
uint64_t mproof_clone_flags(const struct syscall *call);

/* Makes a function that is about to begin return to mproof_switch_task_end; and from there, gives
 * the true address. */
void mproof_machine_begin_task(struct machine *machine);
uintptr_t mproof_machine_end_task(struct machine *machine);

/* What a repeated string instruction has just moved; `counted` is what its probe saved before. */
struct string_move {
    size_t bytes;
    uintptr_t starts[2]; /* of the source and of the destination; 0 if there is none */
};
struct string_move mproof_machine_string_move(const struct machine *machine,
                                              const struct access *access, uint64_t counted);

/* Signal frames */

uintptr_t *mproof_context_pc(ucontext_t *context);
uint64_t *mproof_context_register(ucontext_t *context, int reg);

/* The arguments of a call that the signal interrupted. Its number is lost to its result. */
struct syscall mproof_context_syscall(const ucontext_t *context);
long *mproof_context_syscall_result(ucontext_t *context);

/* Whether the signal came as a call returned; and which call, if the code tells, or else -1. */
bool mproof_context_is_after_syscall(const ucontext_t *context);
long mproof_context_guess_syscall(const ucontext_t *context);
void mproof_context_repeat_syscall(ucontext_t *context, long number);

/* These put the application's state into a frame that was made while the machine held it. */
void mproof_context_from_machine(ucontext_t *context, const struct machine *machine, uintptr_t pc);
void mproof_context_from_syscall(ucontext_t *context, const struct machine *machine, uintptr_t pc);

/* For a thread that is about to enter a signal handler, or to return from one. */
void mproof_machine_handler_arguments(const struct machine *machine, siginfo_t **info,
                                      ucontext_t **context);
ucontext_t *mproof_machine_returning_context(const struct machine *machine);

/* Switches between translated code, the engine and the kernel */

/* Translated code jumps here to enter the engine; it calls mproof_dispatch. */
extern const char mproof_switch_in[];

/* Between these labels the machine holds the application's whole state. */
extern const char mproof_switch_out_begin[], mproof_switch_out_end[];
_Noreturn void mproof_switch_out(struct machine *machine);

/*
 * The application's system calls are made here. Unlike generated code, this has unwind rules: for
 * a debugger, and for a cancellation after MPI_Finalize.
 */
extern const char mproof_switch_syscall[];

/* Reached natively, it enters the engine with REASON_TASK_DONE. */
extern const char mproof_switch_task_end[];

/* Makes the system call in the parent's registers. The child goes to mproof_thread_born. */
long mproof_switch_clone(struct machine *parent, struct machine *child);

/* Clears `in_use`, and ends the thread without touching its memory again. */
_Noreturn void mproof_switch_exit(_Atomic bool *in_use, long status);

/* Makes the rt_sigreturn call on the application's stack. */
_Noreturn void mproof_switch_sigreturn(uint64_t stack_pointer);

/* The handler that the kernel sees. It goes on to where mproof_signal_arrived says. */
extern const char mproof_switch_signal[];

/* Decoding */

/* False for what the engine cannot copy. `bytes` stands for the code at `pc`. */
bool mproof_decode(const void *bytes, size_t available, uintptr_t pc, struct instruction *out);

bool mproof_is_breakpoint(const struct instruction *at);

/* The constant that `at` stores as a pointer, as far as it and the instruction before tell. */
uintptr_t mproof_stored_pointer(const struct instruction *at, const struct instruction *before);

/* Whether code that jumps to the plan's one block may change the flags to count that jump. */
bool mproof_flags_are_dead(const struct code_mapping *mapping, const struct plan *plan);

/* Fills in what is live at each step. With a thread, it looks at the blocks that follow too. */
void mproof_find_live(const struct thread *thread, struct plan *plan);

/* Emitting */

/* Fills the first page of a new thread's code, which stays when the rest is thrown away. */
void mproof_emit_stubs(struct thread *thread);

/* Copies a plan into a fragment. `trace` is NULL for a block alone. */
struct fragment *mproof_translate(struct thread *thread, const struct plan *plan,
                                  struct trace *trace, bool instrumented);

/*
 * A copy that leaves the words of a watch in the machine's `watched`, and whose exits all call the
 * engine. NULL if they are more than WATCHED_WORDS.
 */
struct fragment *mproof_translate_watched(struct thread *thread, const struct plan *plan,
                                          struct trace *trace);

/* Lets indirect branches reach `pc` without the engine. Returns the exit to link to its block. */
struct exit *mproof_emit_lookup_entry(struct thread *thread, uintptr_t pc);

/* Makes the exit count and jump to the block's fragment. It may emit code. */
void mproof_patch_exit(struct thread *thread, struct exit *exit, const struct block *block);

/* Makes it call the engine again. Safe while another thread runs it. */
void mproof_unpatch_exit(struct thread *thread, const struct exit *exit);

/* Where a patched exit jumps to; NULL if that is back into its own loop. */
uint8_t *mproof_exit_destination(const struct thread *thread, const struct exit *exit);

/* Leads the trace's entry to its instrumented copy, or stops doing so. */
void mproof_patch_trace(struct thread *thread, struct trace *trace, bool is_instrumenting);
