/* The mproof command: finds the subcommand, runs it, and turns its status into an exit code. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "cli/command.h"
#include "cli/help.h"

#define COMMAND_ADDRESS(name) &mproof_##name##_command,
static const struct mproof_command *const commands[] = {MPROOF_COMMANDS(COMMAND_ADDRESS) NULL};

static mproof_status run_command(int count, char **words)
{
    const struct mproof_command *command = mproof_command_find(commands, words[0]);
    if (!command)
        return MPROOF_ERR_USAGE;

    struct mproof_arguments arguments;
    mproof_status status = mproof_arguments_parse(command, count, words, &arguments);
    arguments.commands = commands;
    if (status != MPROOF_OK)
        return status;
    if (!mproof_argument(&arguments, "help"))
        return command->run(&arguments);
    mproof_help_command_text(stdout, command);
    return MPROOF_OK;
}

static mproof_status run(int count, char **words)
{
    if (count == 0) {
        mproof_help_overview(stderr, commands);
        return MPROOF_ERR_USAGE;
    }
    if (!strcmp(words[0], "--help") || !strcmp(words[0], "-h"))
        mproof_help_overview(stdout, commands);
    else if (!strcmp(words[0], "--version") || !strcmp(words[0], "-V"))
        puts(PACKAGE_STRING);
    else
        return run_command(count, words);
    return MPROOF_OK;
}

int main(int argc, char **argv)
{
    mproof_status status = run(argc - 1, argv + 1);
    if (fflush(stdout) != 0 || ferror(stdout))
        status =
            mproof_fail(MPROOF_ERR_SYSTEM, "cannot write to standard output: %s", strerror(errno));
    switch (status) {
    case MPROOF_OK:
        return 0;
    case MPROOF_ERR_USAGE:
        return 2;
    case MPROOF_ERR_REGRESSION:
        return 3;
    default:
        return 1;
    }
}
