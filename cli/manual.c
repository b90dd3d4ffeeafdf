/* Help as man pages. */
#include <stdlib.h>

#include "cli/manual.h"
#include "common/settings.h"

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

static void print_entry(FILE *out, const char *term, const char *help, const char *values)
{
    char *text = mproof_explanation(help, values);
    fputs(".TP\n.B ", out);
    print_roff(out, term, "");
    print_roff(out, text, "");
    free(text);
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
    for (int i = 0; i < MPROOF_SETTING_COUNT; i++) {
        const struct mproof_setting_info *setting = &mproof_settings[i];
        print_entry(out, setting->variable, setting->help, setting->choices);
    }
    print_ending(out, MPROOF_EXAMPLE);
}

static void print_option(FILE *out, const struct mproof_option *option)
{
    char *term = mproof_option_term(option), *values = mproof_option_values(option);
    print_entry(out, term, option->help, values);
    free(values);
    free(term);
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
    const struct mproof_option *option;
    for (size_t i = 0; (option = mproof_command_option(command, i)); i++)
        print_option(out, option);
    print_ending(out, command->example);
    fputs(".SH SEE ALSO\n.BR mproof (1)\n", out);
}

void mproof_help_manual(FILE *out, const struct mproof_command *const *commands,
                        const struct mproof_command *command)
{
    if (command)
        print_command_page(out, command);
    else
        print_main_page(out, commands);
}
