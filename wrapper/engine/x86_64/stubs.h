/* The code that joins fragments to each other, to the gates and to the engine. */
#ifndef MPROOF_STUBS_H
#define MPROOF_STUBS_H

#include "wrapper/engine/fragment.h"
#include "wrapper/engine/x86_64/emit.h"

/* Fills the first page of a new thread's code, which stays when the rest is thrown away. */
void mproof_stubs_emit(struct thread *thread);

struct exit *mproof_exit_new(struct thread *thread, enum exit_kind kind, uintptr_t target);

/* A direct exit. It starts out calling the engine, which links it once the target is known. */
void mproof_exit_emit(struct emitter *out, struct exit *exit, bool keeps_flags);

/* An exit that counts nothing. */
void mproof_exit_emit_bare(struct emitter *out, struct exit *exit);

/* An indirect exit: the target is in rax, and the application's rax in spill slot 0. */
void mproof_exit_emit_indirect(struct emitter *out, struct exit *exit);

/* Makes the exit jump to the block's fragment. It may emit code. */
void mproof_exit_link(struct thread *thread, struct exit *exit, struct block *block);

/* Where a linked exit jumps to. */
uint8_t *mproof_exit_destination(const struct thread *thread, const struct exit *exit);

/* Makes a linked exit call the engine again. Safe while another thread runs it. */
void mproof_exit_unlink(struct thread *thread, struct exit *exit);

/* Lets indirect branches reach the block without the engine. Returns the exit to link to it. */
struct exit *mproof_doorway_emit(struct emitter *out, struct block *block);

/* The way into one of the library's exported functions, and back. */
void mproof_gate_emit(struct emitter *out, uintptr_t pc);

/* Leads the trace's entry to its watched twin, or stops doing so. */
void mproof_trace_redirect(struct thread *thread, struct trace *trace, bool watching);

#endif
