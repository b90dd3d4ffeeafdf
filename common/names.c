/* Shortens the names of C++ code and of call paths. */
#include "common/names.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

#include "common/memory.h"
#include "common/text.h"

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

/* Of a path's frame in a stripped library, as in "libfoo.so.3+0x1f < "; 0 for anything else. */
static size_t nameless_frame_length(const char *text)
{
    size_t length = strcspn(text, " ");
    bool nameless = memmem(text, length, ".so", 3) && memmem(text, length, "+0x", 3);
    return nameless && !strncmp(text + length, " < ", 3) ? length + 3 : 0;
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
        if (!clutter && (!length || brief[length - 1] == ' '))
            clutter = nameless_frame_length(name);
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

const char *mproof_name_within(const char *name, int width)
{
    return mproof_text_width(name) > width ? mproof_keep(mproof_name_brief(name)) : name;
}
