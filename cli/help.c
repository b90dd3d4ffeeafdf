/* mproof help: the tables of commands and settings as text, as man pages and as bash completion. */
#include "cli/help.h"

#include <string.h>

#include "common/memory.h"
#include "common/settings.h"
#include "common/text.h"

enum {
    WIDTH = 80,
    HELP_COLUMN = 26
};

/* Its choices or names, as in "svg|png"; NULL if it has neither. */
static const char *values_of(const struct mproof_option *option)
{
    const char *values = option->choices;
    for (size_t i = 0; option->names && option->names(i); i++)
        values = values ? mproof_kept_text("%s|%s", values, option->names(i)) : option->names(i);
    return values;
}

/* The help of an option or a variable, followed by any values it has. */
static const char *explain(const char *help, const char *values)
{
    if (!values || *values == '|')
        return help;
    char *rest = mproof_keep(mproof_format("%s", values));
    const char *text = mproof_kept_text("%s Values:", help);
    for (const char *value; (value = strsep(&rest, "|"));)
        text = mproof_kept_text("%s %s%c", text, strcmp(value, "*") ? value : "a file",
                                rest ? ',' : '.');
    return text;
}

/* Writes a term and its explanation, as text or for a man page. */
typedef void entry_printer(FILE *out, int indent, const char *term, const char *text);

static void print_settings(FILE *out, entry_printer *print)
{
    for (int i = 0; i < MPROOF_SETTING_COUNT; i++) {
        const struct mproof_setting_info *setting = &mproof_settings[i];
        print(out, 2, setting->variable, explain(setting->help, setting->choices));
    }
}

static void print_options(FILE *out, const struct mproof_command *command, entry_printer *print)
{
    const struct mproof_option *option;
    for (size_t i = 0; (option = mproof_command_option(command, i)); i++) {
        char letter[] = {'-', option->letter, ',', ' ', '\0'};
        const char *term =
            mproof_kept_text("%s--%s%s%s", option->letter ? letter : "", option->name,
                             option->value ? " " : "", option->value ?: "");
        print(out, option->letter ? 2 : 6, term, explain(option->help, values_of(option)));
    }
}

static void print_entry(FILE *out, int indent, const char *term, const char *text)
{
    int used = fprintf(out, "%*s%s", indent, "", term);
    bool fits = used + 2 <= HELP_COLUMN;
    fprintf(out, "%s%*s", fits ? "" : "\n", fits ? HELP_COLUMN - used : HELP_COLUMN, "");
    mproof_text_wrap(out, text, HELP_COLUMN, WIDTH);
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
    print_settings(out, print_entry);
    print_example(out, MPROOF_EXAMPLE);
}

void mproof_help_command_text(FILE *out, const struct mproof_command *command)
{
    fprintf(out, "Usage: mproof %s [OPTION]... %s\n\n", command->name,
            command->operands ? command->operands : "");
    mproof_text_wrap(out, command->description, 0, WIDTH);

    fputs("\nOptions:\n", out);
    print_options(out, command, print_entry);
    print_example(out, command->example);
}

/* Names of options and files must not be hyphenated. */
#define TITLE_END " 1 \"\" \"" PACKAGE_STRING "\"\n.nh\n.ad l\n"

/* One line of roff; each newline in the text starts a new line after `between_lines`. */
static void print_roff(FILE *out, const char *text, const char *between_lines)
{
    fputs("\\&", out);
    for (; *text; text++) {
        if (*text == '\n')
            fprintf(out, "\n%s\\&", between_lines);
        else if (*text == '-')
            fputs("\\-", out);
        else if (*text == '\\')
            fputs("\\e", out);
        else if (*text == '\'')
            fputs("\\(aq", out);
        else
            fputc(*text, out);
    }
    fputc('\n', out);
}

static void print_roff_entry(FILE *out, int indent, const char *term, const char *text)
{
    (void)indent;
    fputs(".TP\n.B ", out);
    print_roff(out, term, "");
    print_roff(out, text, "");
}

static void print_ending(FILE *out, const char *example)
{
    fputs(".SH EXIT STATUS\n", out);
    print_roff(out, MPROOF_EXIT_CODES, "");
    fputs(".SH EXAMPLES\n.EX\n", out);
    print_roff(out, example, "");
    fputs(".EE\n", out);
}

static void print_main_page(FILE *out, const struct mproof_command *const *commands)
{
    fputs(".TH MPROOF" TITLE_END ".SH NAME\nmproof \\- " MPROOF_SUMMARY "\n"
          ".SH SYNOPSIS\n.B mproof\nCOMMAND [OPTION]...\n.br\n.B mproof \\-\\-version\n"
          ".SH DESCRIPTION\n"
          "A job that is started with libmproof.so preloaded leaves one HDF5 profile.\n"
          "The commands below read it.\n"
          ".SH COMMANDS\n",
          out);
    for (const struct mproof_command *const *command = commands; *command; command++) {
        fprintf(out, ".TP\n.BR mproof\\-%s (1)\n", (*command)->name);
        print_roff(out, (*command)->summary, "");
    }
    fputs(".SH ENVIRONMENT\nA profiled job reads these. The first value is the default.\n", out);
    print_settings(out, print_roff_entry);
    print_ending(out, MPROOF_EXAMPLE);
}

static void print_command_page(FILE *out, const struct mproof_command *command)
{
    fprintf(out, ".TH mproof\\-%s" TITLE_END ".SH NAME\nmproof\\-%s \\- ", command->name,
            command->name);
    print_roff(out, command->summary, "");
    fprintf(out, ".SH SYNOPSIS\n.B mproof %s\n[OPTION]...\n", command->name);
    print_roff(out, command->operands ? command->operands : "", "");
    fputs(".SH DESCRIPTION\n", out);
    print_roff(out, command->description, ".PP\n");
    fputs(".SH OPTIONS\n", out);
    print_options(out, command, print_roff_entry);
    print_ending(out, command->example);
    fputs(".SH SEE ALSO\n.BR mproof (1)\n", out);
}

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
        const char *values = values_of(option);
        if (!values)
            continue;
        fprintf(out, "        [[ $previous == --%s", option->name);
        if (option->letter)
            fprintf(out, " || $previous == -%c", option->letter);
        fprintf(out, " ]] && offers='%s'\n", values);
    }
    fputs("        ;;\n", out);
}

/* Where the script offers nothing, bash completes file names. */
static void print_completion(FILE *out, const struct mproof_command *const *commands)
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

static mproof_status run(const struct mproof_arguments *arguments)
{
    const struct mproof_command *command = NULL;
    if (arguments->operand_count &&
        !(command = mproof_command_find(arguments->commands, arguments->operands[0])))
        return MPROOF_ERR_USAGE;

    if (mproof_argument(arguments, "bash-completion"))
        print_completion(stdout, arguments->commands);
    else if (mproof_argument(arguments, "man") && command)
        print_command_page(stdout, command);
    else if (mproof_argument(arguments, "man"))
        print_main_page(stdout, arguments->commands);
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
