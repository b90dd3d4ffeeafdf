/* Help in every form, all made from the tables of commands and settings. */
#ifndef MPROOF_HELP_H
#define MPROOF_HELP_H

#include <stdio.h>

#include "cli/command.h"

#define MPROOF_SUMMARY "roofline and load imbalance of a whole MPI job"
#define MPROOF_EXAMPLE                                     \
    "mpirun -np 128 -x LD_PRELOAD=libmproof.so ./solver\n" \
    "mproof merge mproof-solver-*.h5"
#define MPROOF_EXIT_CODES                                                                      \
    "0: done. 1: bad or unreadable input, or output that could not be written. 2: bad usage. " \
    "3: mproof compare found a regression."

/* The help of an option or a variable, followed by its values, if it has any. The caller frees it.
 */
char *mproof_help_explanation(const char *help, const char *values);

void mproof_help_overview(FILE *out);
void mproof_help_command_text(FILE *out, const struct mproof_command *command);

/* The man page of a command, or of mproof itself for NULL. */
void mproof_help_manual(FILE *out, const struct mproof_command *command);

void mproof_help_bash_completion(FILE *out);

#endif
