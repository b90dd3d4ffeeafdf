/* mproof help, and --help as text for a terminal. */
#include "cli/help.h"

#include <string.h>

#include "common/settings.h"
#include "common/text.h"

enum {
    WIDTH = 80,
    HELP_COLUMN = 26
};

/* A term on the left and its explanation in a column on the right. */
static void print_entry(FILE *out, const char *term, const char *help, const char *choices)
{
    bool fits = strlen(term) + 4 <= HELP_COLUMN;
    fprintf(out, "  %s%s%*s", term, fits ? "" : "\n",
            fits ? HELP_COLUMN - 2 - (int)strlen(term) : HELP_COLUMN, "");
    mproof_text_wrap(out, help, HELP_COLUMN, WIDTH);
    if (choices)
        fprintf(out, "%*s(%s)\n", HELP_COLUMN, "", choices);
}

static void print_example(FILE *out, const char *lines)
{
    fputs("\nExample:\n  ", out);
    for (; *lines; lines++)
        fprintf(out, "%c%s", *lines, *lines == '\n' ? "  " : "");
    fputc('\n', out);
}

void mproof_help_overview(FILE *out)
{
    fputs("mproof: " MPROOF_SUMMARY "\n\n"
          "Usage: mproof COMMAND [OPTION]...\n"
          "       mproof COMMAND --help\n"
          "       mproof --version\n\nCommands:\n",
          out);
    for (const struct mproof_command *const *command = mproof_commands; *command; command++)
        fprintf(out, "  %-10s%s\n", (*command)->name, (*command)->summary);

    fputs("\nVariables that a profiled job reads (the first choice is the default):\n", out);
    for (int i = 0; i < MPROOF_SETTING_COUNT; i++) {
        const struct mproof_setting_info *setting = &mproof_settings[i];
        print_entry(out, setting->variable, setting->help,
                    setting->choices[0] == '|' ? NULL : setting->choices);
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
        char letter[] = {'-', option->letter, ',', '\0'};
        char term[WIDTH];
        snprintf(term, sizeof(term), "%3s --%s%s%s", option->letter ? letter : "", option->name,
                 option->value ? " " : "", option->value ? option->value : "");
        print_entry(out, term, option->help, option->choices);
    }
    print_example(out, command->example);
}

static mproof_status run(const struct mproof_arguments *arguments)
{
    const struct mproof_command *command = NULL;
    if (arguments->operand_count && !(command = mproof_command_find(arguments->operands[0])))
        return MPROOF_ERR_USAGE;

    if (mproof_argument(arguments, "bash-completion"))
        mproof_help_bash_completion(stdout);
    else if (mproof_argument(arguments, "man"))
        mproof_help_manual(stdout, command);
    else if (command)
        mproof_help_command_text(stdout, command);
    else
        mproof_help_overview(stdout);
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
