/* Help as a completion script for bash. Where it offers nothing, bash completes file names. */
#include <stdlib.h>
#include <string.h>

#include "cli/completion.h"

static void print_command_case(FILE *out, const struct mproof_command *command)
{
    fprintf(out, "    %s)\n        [[ $word == -* ]] && offers='", command->name);
    const struct mproof_option *option;
    for (size_t i = 0; (option = mproof_command_option(command, i)); i++)
        fprintf(out, "%s--%s", i ? " " : "", option->name);
    fputs("'\n", out);
    if (!strcmp(command->name, "help"))
        fputs("        [[ $word == -* ]] || offers=$commands\n", out);
    for (size_t i = 0; (option = mproof_command_option(command, i)); i++) {
        char *values = mproof_option_values(option);
        if (!values)
            continue;
        fprintf(out, "        [[ $previous == --%s", option->name);
        if (option->letter)
            fprintf(out, " || $previous == -%c", option->letter);
        fprintf(out, " ]] && offers='%s'\n", values);
        free(values);
    }
    fputs("        ;;\n", out);
}

void mproof_help_bash_completion(FILE *out, const struct mproof_command *const *commands)
{
    fputs("# shellcheck shell=bash\n"
          "_mproof()\n{\n"
          "    local word=$2 previous=$3 offers='' commands='",
          out);
    for (size_t i = 0; commands[i]; i++)
        fprintf(out, "%s%s", i ? " " : "", commands[i]->name);
    fputs("'\n    case ${COMP_WORDS[1]} in\n", out);
    for (size_t i = 0; commands[i]; i++)
        print_command_case(out, commands[i]);
    fputs("    esac\n"
          "    ((COMP_CWORD == 1)) && offers=\"$commands --help --version\"\n"
          "    mapfile -t COMPREPLY < <(compgen -W \"${offers//|/ }\" -- \"$word\")\n"
          "}\n"
          "complete -o default -F _mproof mproof\n",
          out);
}
