/* mproof help, and --help as text for a terminal. */
#include "cli/help.h"

#include <stdlib.h>

#include "cli/completion.h"
#include "cli/manual.h"
#include "common/settings.h"
#include "common/text.h"

enum {
    WIDTH = 80,
    HELP_COLUMN = 26
};

/* A term on the left and its explanation in a column on the right. */
static void print_entry(FILE *out, int indent, const char *term, const char *help,
                        const char *values)
{
    int used = fprintf(out, "%*s%s", indent, "", term);
    bool fits = used + 2 <= HELP_COLUMN;
    fprintf(out, "%s%*s", fits ? "" : "\n", fits ? HELP_COLUMN - used : HELP_COLUMN, "");
    char *text = mproof_explanation(help, values);
    mproof_text_wrap(out, text, HELP_COLUMN, WIDTH);
    free(text);
}

static void print_example(FILE *out, const char *lines)
{
    fputs("\nExample:\n  ", out);
    for (; *lines; lines++)
        fprintf(out, "%c%s", *lines, *lines == '\n' ? "  " : "");
    fputc('\n', out);
}

void mproof_help_overview(FILE *out, const struct mproof_command *const *commands)
{
    fputs("mproof: " MPROOF_SUMMARY "\n\n"
          "Usage: mproof COMMAND [OPTION]...\n"
          "       mproof COMMAND --help\n"
          "       mproof --version\n\nCommands:\n",
          out);
    for (const struct mproof_command *const *command = commands; *command; command++)
        fprintf(out, "  %-10s%s\n", (*command)->name, (*command)->summary);

    fputs("\nVariables that a profiled job reads (the first value is the default):\n", out);
    for (int i = 0; i < MPROOF_SETTING_COUNT; i++) {
        const struct mproof_setting_info *setting = &mproof_settings[i];
        print_entry(out, 2, setting->variable, setting->help, setting->choices);
    }
    print_example(out, MPROOF_EXAMPLE);
}

void mproof_help_command_text(FILE *out, const struct mproof_command *command)
{
    fprintf(out, "Usage: mproof %s [OPTION]... %s\n\n", command->name,
            command->operands ? command->operands : "");
    mproof_text_wrap(out, command->description, 0, WIDTH);

    fputs("\nOptions:\n", out);
    const struct mproof_option *option;
    for (size_t i = 0; (option = mproof_command_option(command, i)); i++) {
        char *term = mproof_option_term(option), *values = mproof_option_values(option);
        print_entry(out, option->letter ? 2 : 6, term, option->help, values);
        free(values);
        free(term);
    }
    print_example(out, command->example);
}

static mproof_status run(const struct mproof_arguments *arguments)
{
    const struct mproof_command *command = NULL;
    if (arguments->operand_count &&
        !(command = mproof_command_find(arguments->commands, arguments->operands[0])))
        return MPROOF_ERR_USAGE;

    if (mproof_argument(arguments, "bash-completion"))
        mproof_help_bash_completion(stdout, arguments->commands);
    else if (mproof_argument(arguments, "man"))
        mproof_help_manual(stdout, arguments->commands, command);
    else if (command)
        mproof_help_command_text(stdout, command);
    else
        mproof_help_overview(stdout, arguments->commands);
    return MPROOF_OK;
}

const struct mproof_command mproof_help_command = {
    .name = "help",
    .operands = "[COMMAND]",
    .most_operands = 1,
    .summary = "show help, a man page or the bash completion",
    .description = "Lists the commands and variables, or explains one command.",
    .example = "mproof help merge\n"
               "source <(mproof help --bash-completion)",
    .options =
        (const struct mproof_option[]){
            {"man", .help = "Print the help as the source of a man page."},
            {"bash-completion", .help = "Print the completion script for bash."},
            {0},
        },
    .run = run,
};
