/*
 * The application's signal handlers run translated, and see only the application's state. The
 * kernel calls the engine's handler in their place. A signal that comes between two whole
 * instructions is held back until the next exit that calls the engine, some tens of microseconds.
 */
#ifndef MPROOF_SIGNALS_H
#define MPROOF_SIGNALS_H

#include <signal.h>

#include "wrapper/engine/x86_64/thread.h"

/* The C library's signal for setuid, which no thread can block through it. */
#define ADOPTION_SIGNAL 33

/* As the kernel has it. */
struct action {
    const void *handler;
    uint64_t flags;
    const void *restorer;
    uint64_t mask;
};

/* Stands in for the handlers that are installed, and stops doing so. */
void mproof_signals_take_over(void);
void mproof_signals_give_back(void);
void mproof_signals_give_back_in_child(void);

/* rt_sigaction and rt_sigreturn for translated code. The second gives the thread's lock back. */
long mproof_signal_action(const uint64_t *regs);
_Noreturn void mproof_signal_return(struct thread *thread);

/* Where to go on with the handler's arguments; NULL to return from the signal. */
const void *mproof_signal_arrived(int number, siginfo_t *info, ucontext_t *context);

/* Rewrites the frame of a fault in the application's terms, and counts what ran before it. */
void mproof_signal_translate_fault(struct thread *thread);

#endif
