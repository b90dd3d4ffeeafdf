/* Reads the MPROOF_* variables. */
#include "common/settings.h"

#include <ctype.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/log.h"
#include "common/status.h"
#include "common/suggest.h"

#define INFO(id, choices, help) {"MPROOF_" #id, choices, help},
const struct mproof_setting_info mproof_settings[MPROOF_SETTING_COUNT] = {MPROOF_SETTINGS(INFO)};

static char values[MPROOF_SETTING_COUNT][PATH_MAX];
static bool rejected[MPROOF_SETTING_COUNT];

/* Moves `text` past its leading space, and returns its length up to `end` without trailing space.
 */
static int trim(const char **text, const char *end)
{
    while (*text < end && isspace((unsigned char)**text))
        ++*text;
    while (*text < end && isspace((unsigned char)end[-1]))
        end--;
    return (int)(end - *text);
}

/* The place of a word in "a|b|c", or -1. */
static int index_among(const char *choices, const char *word, const char *end)
{
    int length = trim(&word, end), index = 0;
    const char *choice = mproof_choice_find(choices, word, length);
    for (; choice && choices < choice; choices++)
        index += *choices == '|';
    return choice ? index : -1;
}

bool mproof_setting_parse_log(const char *text, uint8_t *levels)
{
    uint8_t parsed[MPROOF_LOG_PARTS] = {0};
    for (const char *end; *(text += strspn(text, ", \t\n")); text = end) {
        end = strchrnul(text, ',');
        const char *colon = memchr(text, ':', end - text);
        int part = index_among(MPROOF_LOG_PART_NAMES, text, colon ? colon : end);
        int level = index_among(MPROOF_LOG_LEVEL_NAMES, colon ? colon + 1 : text, end);
        if (part >= 0 && (level >= 0 || !colon))
            parsed[part] = colon ? level : MPROOF_LOG_DEBUG;
        else if (level >= 0 && !colon)
            memset(parsed, level, sizeof(parsed));
        else
            return false;
    }
    memcpy(levels, parsed, sizeof(parsed));
    return true;
}

static bool parse(const char *choices, const char *text, char *value)
{
    int length = trim(&text, text + strlen(text));
    /* Other tools spell their switches in these ways. */
    int spelling = index_among("no|yes|off|on|false|true", text, text + length);
    if (spelling >= 0 && (!strcmp(choices, "0|1") || !strcmp(choices, "1|0"))) {
        text = spelling % 2 ? "1" : "0";
        length = 1;
    }

    const char *choice = mproof_choice_find(choices, text, length);
    if (length && (choice || strchr(choices, '*')))
        return snprintf(value, PATH_MAX, "%.*s", length, choice ? choice : text) < PATH_MAX;
    snprintf(value, PATH_MAX, "%.*s", (int)strcspn(choices, "|"), choices);
    return length == 0;
}

static void read_environment(void)
{
    for (int i = 0; i < MPROOF_SETTING_COUNT; i++) {
        const char *text = getenv(mproof_settings[i].variable);
        rejected[i] = !parse(mproof_settings[i].choices, text ? text : "", values[i]);
    }
}

const char *mproof_setting(enum mproof_setting setting)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_environment);
    return values[setting];
}

bool mproof_setting_is(enum mproof_setting setting, const char *choice)
{
    return !strcmp(mproof_setting(setting), choice);
}

static void complain_if_unknown(const char *assignment)
{
    struct mproof_suggestion name = {.typed = assignment, .length = strcspn(assignment, "=")};
    for (int i = 0; i < MPROOF_SETTING_COUNT; i++) {
        const char *variable = mproof_settings[i].variable;
        if (strlen(variable) == name.length && !strncmp(variable, assignment, name.length))
            return;
        mproof_suggestion_offer(&name, variable);
    }
    if (name.best)
        mproof_say("%.*s is not a setting; did you mean %s?", (int)name.length, assignment,
                   name.best);
    else
        mproof_say("%.*s is not a setting; `mproof help` lists them", (int)name.length, assignment);
}

void mproof_settings_complain(void)
{
    for (char **assignment = environ; assignment && *assignment; assignment++)
        if (!strncasecmp(*assignment, "MPROOF_", strlen("MPROOF_")))
            complain_if_unknown(*assignment);

    for (int i = 0; i < MPROOF_SETTING_COUNT; i++) {
        const char *value = mproof_setting(i);
        if (rejected[i])
            mproof_say("%s is \"%.40s\" but must be one of %s; using %s",
                       mproof_settings[i].variable, getenv(mproof_settings[i].variable),
                       mproof_settings[i].choices, value);
    }
    const char *log = mproof_setting(MPROOF_SETTING_LOG);
    if (!mproof_setting_parse_log(log, (uint8_t[MPROOF_LOG_PARTS]){0}))
        mproof_say("MPROOF_LOG is \"%.40s\" but must be one of %s, or a list of part:level with "
                   "the parts %s; using off",
                   log, MPROOF_LOG_LEVEL_NAMES, MPROOF_LOG_PART_NAMES);
}
