/* Shortens the names of C++ code and of call paths. */
#include "common/names.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "common/text.h"

enum {
    /* A name's detail is how many levels of template arguments it keeps, or one of these. */
    ONLY_LAMBDAS = -1, /* inside arguments that are dropped */
    WHOLE = 3,
    LONGEST_BRACKET = 4096, /* keeps the work linear in a name full of unclosed brackets */
};

/* Shortening only ever drops text, so `to` cannot overrun a buffer as long as the name. */
struct cursor {
    const char *from;
    char *to;
};

static size_t word_length(const char *text)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || (text[length] && strchr("_~$", text[length])))
        length++;
    return length;
}

static bool starts_with(const char *text, const char *start)
{
    return !strncmp(text, start, strlen(start));
}

/* The length of the pair of `brackets` at `text`; 0 if there is none, or it never closes. */
static size_t bracket_length(const char *text, const char *brackets)
{
    int depth = 0;
    for (size_t i = 0; *text == brackets[0] && text[i] && i < LONGEST_BRACKET; i++) {
        depth += (text[i] == brackets[0]) - (text[i] == brackets[1]);
        if (depth == 0)
            return i + 1;
    }
    return 0;
}

/* Of a path's frame in a stripped library, as in "libfoo.so.3+0x1f < "; 0 for anything else. */
static size_t nameless_frame_length(const char *text)
{
    size_t length = strcspn(text, " ");
    bool nameless = memmem(text, length, ".so", 3) && memmem(text, length, "+0x", 3);
    return nameless && starts_with(text + length, " < ") ? length + 3 : 0;
}

/* Of what follows a library's name before an offset, as ".so.3" does in "libfoo.so.3+0x1f". */
static size_t version_length(const char *text)
{
    bool is_version = starts_with(text, ".so") || starts_with(text, ".cpython-");
    size_t length = is_version ? strcspn(text, " +") : 0;
    return starts_with(text + length, "+0x") ? length : 0;
}

static void copy(struct cursor *at, size_t length)
{
    at->to = mempcpy(at->to, at->from, length);
    at->from += length;
}

static bool shorten(struct cursor *at, int detail);

/* gcc's "{lambda(int)#1}" or clang's "$_0", with the call operator that follows it. */
static bool shorten_lambda(struct cursor *at)
{
    size_t length = starts_with(at->from, "{lambda(") ? bracket_length(at->from, "{}") : 0;
    const char *number = length ? memrchr(at->from, '#', length) : NULL;
    if (number) {
        at->to = mempcpy(stpcpy(at->to, "lambda"), number, at->from + length - 1 - number);
        at->from += length;
    } else if (starts_with(at->from, "$_")) {
        copy(at, word_length(at->from));
    } else {
        return false;
    }
    if (starts_with(at->from, "::operator()"))
        at->from += strlen("::operator()");
    return true;
}

/* These return whether they kept a lambda. */
static bool shorten_arguments(struct cursor *at, int detail)
{
    size_t length = bracket_length(at->from, "<>");
    if (!length)
        return false;
    char *arguments = mproof_format("%.*s", (int)length - 2, at->from + 1);
    struct cursor inside = {arguments, stpcpy(at->to, "<")};
    at->from += length;
    bool has_lambda = shorten(&inside, detail > 0 ? detail - 1 : ONLY_LAMBDAS);
    free(arguments);
    if (has_lambda || detail > 0)
        at->to = stpcpy(inside.to - (inside.to[-1] == ' '), ">");
    return has_lambda;
}

/* Keeps the last two parts of a qualified name, and the lambdas in them. */
static bool shorten_qualified(struct cursor *at, int detail)
{
    char *outer = at->to, *inner = outer;
    bool has_lambda = false, is_qualified = false;
    for (;; is_qualified = true) {
        char *part = at->to;
        if (shorten_lambda(at)) {
            has_lambda = true;
        } else {
            at->to = (char *)memmove(outer, inner, part - inner) + (part - inner);
            inner = at->to;
            copy(at, word_length(at->from));
        }
        if (starts_with(at->from, "[abi:"))
            at->from += bracket_length(at->from, "[]");
        has_lambda |= shorten_arguments(at, detail);

        /* A local name stands in a function, whose parameters come before the separator. */
        const char *next = at->from + bracket_length(at->from, "()");
        next += starts_with(next, " const::") ? strlen(" const") : 0;
        if (!starts_with(next, "::"))
            break;
        at->from = next;
        copy(at, 2);
    }
    /* An offset is all that tells the places of a stripped object apart. */
    if (is_qualified && starts_with(at->from, "+0x"))
        at->from += 3 + strspn(at->from + 3, "0123456789abcdef");
    return has_lambda;
}

static bool shorten(struct cursor *at, int detail)
{
    static const char anonymous[] = "(anonymous namespace)::";
    bool has_lambda = false;
    for (const char *start = at->from; *at->from;) {
        struct cursor before = *at;
        if (at->from == start || at->from[-1] == ' ')
            at->from += nameless_frame_length(at->from);
        if (starts_with(at->from, anonymous))
            at->from += strlen(anonymous);
        at->from += version_length(at->from);
        if (at->from != before.from)
            continue;
        bool is_lambda = word_length(at->from) && shorten_qualified(at, detail);
        if (at->from == before.from)
            copy(at, 1);
        if (detail == ONLY_LAMBDAS && (has_lambda || !is_lambda))
            at->to = before.to;
        has_lambda |= is_lambda;
    }
    return has_lambda;
}

static char *with_detail(const char *name, int detail)
{
    if (detail == WHOLE)
        return mproof_format("%s", name);
    char *brief = mproof_allocate(strlen(name) + 1, 1);
    struct cursor at = {name, brief};
    shorten(&at, detail);
    *at.to = '\0';
    return brief;
}

static struct known_name {
    const char *name;
    char *brief;
    int detail;
} * known;
static size_t known_count, known_capacity, settled_count;

void mproof_name_introduce(const char *name)
{
    known = mproof_reserve(known, &known_capacity, known_count + 1, sizeof(*known));
    known[known_count++] = (struct known_name){.name = name};
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const struct known_name *)a)->name, ((const struct known_name *)b)->name);
}

static int by_brief(const void *a, const void *b)
{
    return strcmp(((const struct known_name *)a)->brief, ((const struct known_name *)b)->brief)
               ?: by_name(a, b);
}

/* Gives more detail to the names that come out alike, until none do. */
static void settle_details(void)
{
    for (bool has_changed = true; has_changed;) {
        for (size_t i = 0; i < known_count; i++)
            known[i].brief = with_detail(known[i].name, known[i].detail);
        qsort(known, known_count, sizeof(*known), by_brief);
        has_changed = false;
        for (size_t first = 0, end = 0; first < known_count; first = end) {
            while (end < known_count && !strcmp(known[end].brief, known[first].brief))
                end++;
            for (size_t i = first; i < end && by_name(&known[first], &known[end - 1]); i++)
                if (known[i].detail < WHOLE) {
                    known[i].detail++;
                    has_changed = true;
                }
        }
        for (size_t i = 0; i < known_count; i++)
            free(known[i].brief);
    }
    qsort(known, known_count, sizeof(*known), by_name);
    settled_count = known_count;
}

/* A label may be a known name with remarks after it. */
static int detail_of(const char *label)
{
    if (settled_count != known_count)
        settle_details();
    char *name = mproof_format("%s", label);
    const struct known_name *found = NULL;
    for (char *end = strchr(name, '\0'); end && !found && known_count; end = strrchr(name, ' ')) {
        *end = '\0';
        found = bsearch(&(struct known_name){.name = name}, known, known_count, sizeof(*known),
                        by_name);
    }
    free(name);
    return found ? found->detail : 0;
}

char *mproof_name_brief(const char *name)
{
    return with_detail(name, detail_of(name));
}

const char *mproof_name_within(const char *name, int width)
{
    return mproof_text_width(name) > width ? mproof_keep(mproof_name_brief(name)) : name;
}
