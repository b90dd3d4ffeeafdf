/* Help as text for a terminal, made from the tables of commands and settings. */
#pragma once

#include <stdio.h>

#include "cli/command.h"

void mproof_help_overview(FILE *out, const struct mproof_command *const *commands);
void mproof_help_command_text(FILE *out, const struct mproof_command *command);
