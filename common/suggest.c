/* Edit distance between a misspelt word and the right ones. */
#include "common/suggest.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

enum {
    LONGEST_WORD = 64,
    MOST_EDITS = 3,
};

static bool same_letter(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Insertions, deletions, replacements and swaps of neighbours, regardless of case. */
static size_t count_edits(const char *a, size_t a_length, const char *b, size_t b_length)
{
    unsigned char edits[LONGEST_WORD + 1][LONGEST_WORD + 1];
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                edits[i][j] = i + j;
                continue;
            }
            int least = MIN(edits[i - 1][j], edits[i][j - 1]) + 1;
            least = MIN(least, edits[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
                same_letter(a[i - 2], b[j - 1]))
                least = MIN(least, edits[i - 2][j - 2] + 1);
            edits[i][j] = least;
        }
    }
    return edits[a_length][b_length];
}

void mproof_suggestion_offer(struct mproof_suggestion *suggestion, const char *candidate)
{
    size_t length = strlen(candidate);
    if (suggestion->length > LONGEST_WORD || length > LONGEST_WORD)
        return;
    size_t distance = count_edits(suggestion->typed, suggestion->length, candidate, length);
    bool close = distance <= MIN((size_t)MOST_EDITS, (length + 2) / 3);
    if (close && (!suggestion->best || distance < suggestion->distance)) {
        suggestion->best = candidate;
        suggestion->distance = distance;
    }
}

const char *mproof_choice_find(const char *choices, const char *word, size_t length)
{
    while (*choices) {
        size_t choice_length = strcspn(choices, "|");
        if (choice_length == length && !strncasecmp(choices, word, length))
            return choices;
        choices += choice_length + (choices[choice_length] == '|');
    }
    return NULL;
}
