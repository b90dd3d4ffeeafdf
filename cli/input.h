/* From a command line to an analysis, for every command that reads profiles. */
#pragma once

#include "cli/command.h"
#include "merge/analysis.h"
#include "viz_export/text/print.h"

/* Rows for a command's table of options. */
// clang-format off
#define MPROOF_INPUT_OPTIONS                                                                       \
    {"roofs", .value = "FILE", .help = "Add, override or hide roofs, or add outside points."},     \
    {"node", .value = "NAME", .help = "Analyse only these nodes: a name or a shell pattern. "      \
                                      "May be repeated."},                                         \
    {"type", .value = "NAME", .help = "Analyse only nodes of these types, likewise."},             \
    {"phase", .value = "NAME", .help = "List only these phases and the code in them, likewise."},  \
    {"phases-at", .value = "PATTERN", .help = "Make these routines of the call tree the phases, "  \
                                              "likewise."},                                        \
    {"min-self", .value = "PERCENT", .help = "List only phases, functions and loops that take "    \
                                             "this share of the time themselves."},                \
    {"min-total", .value = "PERCENT", .help = "The same, counting what they contain or call."}
#define MPROOF_PAGE_OPTIONS                                                                        \
    {"json", .help = "Print every figure as JSON instead."},                                       \
    {"top", .value = "N", .help = "Show at most this many rows of each table. The default is 10."},\
    {"all", .help = "Show every row."}
// clang-format on

struct mproof_input {
    struct mproof_profile *profile;
    struct mproof_analysis *analysis;
};

/* The path itself, or the parts that a placeholder stands for; NULL, after a line, if none. */
const char *mproof_input_source(const char *path);

/* Joins what the paths name and analyses it as those options say. */
mproof_status mproof_input_read(const struct mproof_arguments *arguments, const char *const *paths,
                                size_t path_count, struct mproof_input *out);

/* Analyses a loaded profile as those options say. `only_type` and `peers` may be NULL. */
mproof_status mproof_input_analyse(const struct mproof_arguments *arguments,
                                   const struct mproof_profile *profile, const char *only_type,
                                   const struct mproof_analysis *const *peers,
                                   struct mproof_analysis **out);

/* Standard output, as MPROOF_PAGE_OPTIONS say. */
mproof_status mproof_input_page(const struct mproof_arguments *arguments, struct mproof_page *out);
