/* Help as a completion script for bash. */
#ifndef MPROOF_COMPLETION_H
#define MPROOF_COMPLETION_H

#include <stdio.h>

#include "cli/command.h"

void mproof_help_bash_completion(FILE *out, const struct mproof_command *const *commands);

#endif
