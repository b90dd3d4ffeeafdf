/*
 * The commands of mproof. Parsing, --help, the man pages and shell completion all walk this table.
 * To add a command, define mproof_<name>_command in cli/<name>.c and add its row below.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "common/status.h"

#define MPROOF_SUMMARY "roofline and load imbalance of a whole MPI job"
#define MPROOF_EXAMPLE                                     \
    "mpirun -np 128 -x LD_PRELOAD=libmproof.so ./solver\n" \
    "mproof merge mproof-solver-*.h5"
#define MPROOF_EXIT_CODES                                                                      \
    "0: done. 1: bad or unreadable input, or output that could not be written. 2: bad usage. " \
    "3: mproof compare found a regression."

// clang-format off
#define MPROOF_COMMANDS(X) \
    X(merge) \
    X(report) \
    X(export) \
    X(compare) \
    X(jobs) \
    X(run) \
    X(roofs) \
    X(doctor) \
    X(help)
// clang-format on

struct mproof_option {
    const char *name;    /* without the dashes */
    char letter;         /* 0 if there is no short form */
    const char *value;   /* its placeholder, such as "FILE"; NULL for a flag */
    const char *choices; /* such as "svg|png": the only values allowed, in any case */
    const char *help;    /* whole sentences */
    /* Values to offer, which the command checks itself; NULL ends them. */
    const char *(*names)(size_t index);
};

struct mproof_given_option {
    const struct mproof_option *option;
    const char *value; /* a choice is spelt as in the table; "" for a flag */
};

struct mproof_arguments {
    const struct mproof_command *command;
    const struct mproof_command *const *commands; /* all of mproof's, followed by NULL */
    const char *const *operands;                  /* followed by NULL */
    size_t operand_count;
    struct mproof_given_option *given;
    size_t given_count;
};

enum {
    MPROOF_MANY_OPERANDS = 1 << 30
};

struct mproof_command {
    const char *name;
    const char *operands; /* as in the usage line, such as "PROFILE..." */
    size_t least_operands, most_operands;
    bool operands_end_options;           /* the operands are another program's command line */
    const char *summary;                 /* one short line in lower case, with no full stop */
    const char *description;             /* paragraphs separated by a newline */
    const char *example;                 /* command lines separated by a newline */
    const struct mproof_option *options; /* ends with {0}; NULL if there are none */
    mproof_status (*run)(const struct mproof_arguments *arguments);
};

#define MPROOF_DECLARE_COMMAND(name) extern const struct mproof_command mproof_##name##_command;
MPROOF_COMMANDS(MPROOF_DECLARE_COMMAND)

/* NULL, after a message with a suggestion, if there is no such command. */
const struct mproof_command *mproof_command_find(const struct mproof_command *const *commands,
                                                 const char *name);

/* The command's options and then --help, which every command has; NULL past the end. */
const struct mproof_option *mproof_command_option(const struct mproof_command *command,
                                                  size_t index);

/* `words` begins with the command's name. */
mproof_status mproof_arguments_parse(const struct mproof_command *command, int count, char **words,
                                     struct mproof_arguments *out);

/* The option's last value: "" for a flag, NULL if it was not given. */
const char *mproof_argument(const struct mproof_arguments *arguments, const char *name);

/* Every value of a repeated option, followed by NULL. */
const char **mproof_argument_list(const struct mproof_arguments *arguments, const char *name);

/* A number from `least` to `most`, perhaps with a % after it. Leaves `out` alone if not given. */
mproof_status mproof_argument_number(const struct mproof_arguments *arguments, const char *name,
                                     double least, double most, double *out);
