/*
 * The application's signal handlers run translated, and see only the application's state. The
 * kernel calls the engine's handler in their place. A signal that comes between two whole
 * instructions is held back until the next exit that calls the engine, some tens of microseconds.
 */
#pragma once

/* Every signal but those that faults raise, which kill the process if they are blocked. */
#define DEFERRABLE_SIGNALS (~0x400004d8)

#ifndef __ASSEMBLER__
#include <signal.h>

#include "wrapper/engine/thread.h"
#include "wrapper/sampler/own_signal.h"

/* Stands in for the handlers that are installed, and stops doing so. */
void mproof_signals_take_over(void);
void mproof_signals_give_back(void);
void mproof_signals_give_back_in_child(void);

/* Does so for handlers that have been installed natively since: they would run on top of the
 * engine. */
void mproof_signals_look_again(void);

/* In the handler of MPROOF_SIGNAL: makes a thread that runs natively return into the engine. */
void mproof_signal_enter_engine(struct thread *thread, ucontext_t *context);

/* rt_sigaction and rt_sigreturn for translated code. The second gives the thread's lock back. */
long mproof_signal_action(const struct syscall *call);
_Noreturn void mproof_signal_return(struct thread *thread);

/* Where to go on with the handler's arguments; NULL to return from the signal. */
const void *mproof_signal_arrived(int number, siginfo_t *info, ucontext_t *context);

/* Rewrites the frame of a fault in the application's terms, and counts what ran before it. */
void mproof_signal_translate_fault(struct thread *thread);
#endif
