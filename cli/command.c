/* Parses a command line against the description of its command. */
#include "cli/command.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "common/suggest.h"

enum {
    MOST_OPTIONS = 32,
    FIRST_LONG_CODE = 256, /* getopt's code for an option with no letter is this plus its index */
};

const struct mproof_command *mproof_command_find(const struct mproof_command *const *commands,
                                                 const char *name)
{
    struct mproof_suggestion meant = {.typed = name, .length = strlen(name)};
    for (const struct mproof_command *const *command = commands; *command; command++) {
        if (!strcmp((*command)->name, name))
            return *command;
        mproof_suggestion_offer(&meant, (*command)->name);
    }
    mproof_suggestion_offer(&meant, "--help");
    mproof_suggestion_offer(&meant, "--version");
    if (meant.best)
        mproof_say("there is no command \"%s\"; did you mean \"%s\"?", name, meant.best);
    else
        mproof_say("there is no command \"%s\"; see mproof --help", name);
    return NULL;
}

const struct mproof_option *mproof_command_option(const struct mproof_command *command,
                                                  size_t index)
{
    static const struct mproof_option help = {"help", 'h', .help = "Show how to use the command."};
    size_t count = 0;
    while (command->options && command->options[count].name)
        count++;
    if (index < count)
        return &command->options[index];
    return index == count ? &help : NULL;
}

struct getopt_tables {
    char letters[2 * MOST_OPTIONS + 3];
    struct option names[MOST_OPTIONS + 1];
};

static void describe_to_getopt(const struct mproof_command *command, struct getopt_tables *tables)
{
    char *letter = stpcpy(tables->letters, command->operands_end_options ? "+:" : ":");
    const struct mproof_option *option;
    for (int i = 0; i < MOST_OPTIONS && (option = mproof_command_option(command, i)); i++) {
        tables->names[i] = (struct option){
            .name = option->name,
            .has_arg = option->value ? required_argument : no_argument,
            .val = option->letter ? option->letter : FIRST_LONG_CODE + i,
        };
        if (option->letter)
            letter += sprintf(letter, "%c%s", option->letter, option->value ? ":" : "");
    }
}

static const struct mproof_option *option_with_code(const struct mproof_command *command,
                                                    const struct getopt_tables *tables, int code)
{
    for (size_t i = 0; tables->names[i].name; i++)
        if (tables->names[i].val == code)
            return mproof_command_option(command, i);
    return NULL;
}

static mproof_status refuse_option(const struct mproof_command *command, const char *word)
{
    const char *name = word + strspn(word, "-");
    struct mproof_suggestion meant = {.typed = name, .length = strcspn(name, "=")};
    const struct mproof_option *option;
    const char *begun = NULL;
    for (size_t i = 0; (option = mproof_command_option(command, i)); i++) {
        bool begins = meant.length && !strncmp(option->name, name, meant.length);
        if (begins && begun)
            return mproof_fail(MPROOF_ERR_USAGE, "%s could be --%s or --%s", word, begun,
                               option->name);
        begun = begins ? option->name : begun;
        mproof_suggestion_offer(&meant, option->name);
    }
    if (meant.best)
        return mproof_fail(MPROOF_ERR_USAGE, "%s has no option %s; did you mean --%s?",
                           command->name, word, meant.best);
    return mproof_fail(MPROOF_ERR_USAGE, "%s has no option %s; see mproof %s --help", command->name,
                       word, command->name);
}

/* A copy of the value, or of the choice that it names; NULL if it names none. */
static const char *copy_value(const struct mproof_option *option, const char *value)
{
    size_t length = strlen(value);
    if (option->choices)
        value = mproof_choice_find(option->choices, value, length);
    return value ? mproof_kept_text("%.*s", (int)length, value) : NULL;
}

static mproof_status read_options(int count, char **words, struct mproof_arguments *arguments)
{
    const struct mproof_command *command = arguments->command;
    struct getopt_tables tables = {0};
    describe_to_getopt(command, &tables);

    size_t most_given = 0; /* each option takes at least one character */
    for (int i = 0; i < count; i++)
        most_given += strlen(words[i]);
    arguments->given = mproof_kept_array(most_given, struct mproof_given_option);
    int code;
    while ((code = getopt_long_only(count, words, tables.letters, tables.names, NULL)) != -1) {
        bool refused = code == '?' || code == ':';
        const struct mproof_option *option =
            option_with_code(command, &tables, refused ? optopt : code);
        if (!option)
            return refuse_option(command, words[optind - 1]);
        if (refused || (option->value && !*optarg))
            return mproof_fail(MPROOF_ERR_USAGE, "--%s %s value", option->name,
                               option->value ? "needs a" : "takes no");
        const char *value = copy_value(option, option->value ? optarg : "");
        if (!value)
            return mproof_fail(MPROOF_ERR_USAGE, "--%s must be one of %s, not \"%s\"", option->name,
                               option->choices, optarg);
        arguments->given[arguments->given_count++] = (struct mproof_given_option){option, value};
    }
    return MPROOF_OK;
}

mproof_status mproof_arguments_parse(const struct mproof_command *command, int count, char **words,
                                     struct mproof_arguments *out)
{
    *out = (struct mproof_arguments){.command = command};
    mproof_status status = read_options(count, words, out);
    if (status != MPROOF_OK || mproof_argument(out, "help"))
        return status;

    out->operands = (const char *const *)words + optind;
    out->operand_count = count - optind;
    if (out->operand_count < command->least_operands)
        return mproof_fail(MPROOF_ERR_USAGE, "%s needs %s; see mproof %s --help", command->name,
                           command->operands, command->name);
    if (out->operand_count > command->most_operands)
        return mproof_fail(MPROOF_ERR_USAGE, "%s did not expect \"%s\"; see mproof %s --help",
                           command->name, out->operands[command->most_operands], command->name);
    return MPROOF_OK;
}

const char *mproof_argument(const struct mproof_arguments *arguments, const char *name)
{
    for (size_t i = arguments->given_count; i-- > 0;)
        if (!strcmp(arguments->given[i].option->name, name))
            return arguments->given[i].value;
    return NULL;
}

const char **mproof_argument_list(const struct mproof_arguments *arguments, const char *name)
{
    const char **values = mproof_kept_array(arguments->given_count + 1, const char *);
    size_t count = 0;
    for (size_t i = 0; i < arguments->given_count; i++)
        if (!strcmp(arguments->given[i].option->name, name))
            values[count++] = arguments->given[i].value;
    return values;
}

mproof_status mproof_argument_number(const struct mproof_arguments *arguments, const char *name,
                                     double least, double most, double *out)
{
    const char *text = mproof_argument(arguments, name);
    if (!text)
        return MPROOF_OK;
    char *end;
    double number = strtod(text, &end);
    if (end == text || end[strspn(end, " %")] || !(number >= least && number <= most))
        return mproof_fail(MPROOF_ERR_USAGE,
                           "--%s must be a number from %.10g to %.10g, not \"%s\"", name, least,
                           most, text);
    *out = number;
    return MPROOF_OK;
}
