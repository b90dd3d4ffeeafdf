/* Shortens the names of C++ code. */
#include "common/names.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

#include "common/memory.h"

static bool is_word_character(char character)
{
    return isalnum((unsigned char)character) || character == '_' || character == '~';
}

/* The length of the <...> at `text`; 0 if it never closes, as in operator<. */
static size_t template_length(const char *text)
{
    enum {
        LONGEST = 4096 /* keeps the work linear in a name full of unclosed brackets */
    };
    int depth = 0;
    for (size_t i = 0; text[i] && i < LONGEST; i++) {
        depth += (text[i] == '<') - (text[i] == '>');
        if (depth == 0)
            return i + 1;
    }
    return 0;
}

/* How many bytes at `text` are not worth keeping. */
static size_t clutter_length(const char *text, bool after_word)
{
    if (after_word && !strncmp(text, "+0x", 3))
        return 3 + strspn(text + 3, "0123456789abcdef");
    return after_word && *text == '<' ? template_length(text) : 0;
}

char *mproof_name_brief(const char *name)
{
    char *brief = mproof_allocate(strlen(name) + 1, 1);
    size_t length = 0, outer = 0,
           inner = 0; /* where the last two parts of a qualified name begin */
    bool qualified = false;
    while (*name) {
        /* An offset is all that tells the places of a stripped object apart. */
        size_t clutter = clutter_length(name, length > inner && (qualified || *name == '<'));
        if (clutter) {
            name += clutter;
        } else if (!strncmp(name, "::", 2)) {
            memmove(brief + outer, brief + inner, length - inner);
            length = (char *)mempcpy(brief + length - (inner - outer), "::", 2) - brief;
            inner = length;
            qualified = true;
            name += 2;
        } else if (!is_word_character(brief[length++] = *name++)) {
            outer = inner = length;
            qualified = false;
        }
    }
    brief[length] = '\0';
    return brief;
}
