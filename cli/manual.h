/* Help as man pages. */
#ifndef MPROOF_MANUAL_H
#define MPROOF_MANUAL_H

#include <stdio.h>

#include "cli/command.h"

/* The man page of a command, or of mproof itself for NULL. */
void mproof_help_manual(FILE *out, const struct mproof_command *const *commands,
                        const struct mproof_command *command);

#endif
