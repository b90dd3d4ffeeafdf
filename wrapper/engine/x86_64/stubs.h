/* The code that joins fragments to each other, to the gates and to the engine. */
#pragma once

#include "wrapper/engine/fragment.h"
#include "wrapper/engine/x86_64/emit.h"

/* A direct exit. It starts out calling the engine, which links it once the target is known. */
void mproof_exit_emit(struct emitter *out, struct exit *exit, bool keeps_flags);

/* An exit that counts nothing. */
void mproof_exit_emit_bare(struct emitter *out, struct exit *exit);

/* An indirect exit: the target is in rax, and the application's rax in spill slot 0. */
void mproof_exit_emit_indirect(struct emitter *out, struct exit *exit);

/* The way into one of the library's exported functions, and back. */
void mproof_gate_emit(struct emitter *out, uintptr_t pc);
