/* The MPROOF_* variables. Nothing else reads one. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* X(id, choices, help). The first choice is the default; a final "*" admits any other text. */
#define MPROOF_SETTINGS(X)                                                                         \
    X(OUTPUT, "|*", "The profile's path. Default: mproof-<program>-<job>.h5 where the job began.") \
    X(COUNTERS, "auto|papi|software|none",                                                         \
      "Where FLOPs and bytes come from. software is exact, but slower.")                           \
    X(EVENTS, "|*", "Up to four PAPI events to record in each phase, separated by commas.")        \
    X(RECIPES, "|*", "A file that adds or overrides the hardware events of a CPU.")                \
    X(ROOFS, "auto|none|*", "Measure roofs once per node type, skip them, or read a roofs file.")  \
    X(MODEL, "sampled|always|none", "When the software engine runs its cache model.")              \
    X(JOB, "|*", "Tells jobs apart under a launcher that names none. mproof run sets it.")         \
    X(LOG, "off|info|debug|trace|*", "A debug log in ./mproof-log. By part: mpi:trace,rank:info.") \
    X(QUIET, "0|1", "1 drops the summary that is printed when the job ends.")

#define MPROOF_SETTING_ENUMERATOR(id, choices, help) MPROOF_SETTING_##id,
enum mproof_setting {
    MPROOF_SETTINGS(MPROOF_SETTING_ENUMERATOR) MPROOF_SETTING_COUNT
};

struct mproof_setting_info {
    const char *variable, *choices, *help;
};
extern const struct mproof_setting_info mproof_settings[MPROOF_SETTING_COUNT];

/*
 * The value with surrounding space dropped; a choice comes back as the table spells it, and a bad
 * one as the default. The environment is read once, by the first call.
 */
const char *mproof_setting(enum mproof_setting setting);
bool mproof_setting_is(enum mproof_setting setting, const char *choice);

/* Turns a value of MPROOF_LOG into the level of each part. A bad one leaves `levels` alone. */
bool mproof_setting_parse_log(const char *text, uint8_t *levels);

/* Says which values are bad and which MPROOF_* variables are unknown, with a suggestion. */
void mproof_settings_complain(void);
