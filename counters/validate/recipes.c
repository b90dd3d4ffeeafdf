/* Parses recipe files. */
#include "counters/validate/recipes.h"

#include <ctype.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "common/text.h"

enum {
    MOST_FILE_BYTES = 1 << 20,
    MOST_BLOCKS = 1000,
    MOST_WEIGHT = 1 << 20,
};

/* The known kernels could not check any other metric. */
#define RECIPE_METRICS                                                          \
    (MPROOF_METRIC_BIT(MPROOF_FLOPS) | MPROOF_METRIC_BIT(MPROOF_FLOPS_MASKED) | \
     MPROOF_FLOP_MIX_METRICS | MPROOF_TRAFFIC_METRICS)

static const char *const PURPOSES[MPROOF_PURPOSE_COUNT] = {"flops", "core", "memory"};

/* The functions that take one return NULL, or what is wrong with the line. */
struct parser {
    struct mproof_recipes *recipes;
    const struct mproof_cpu *cpu;
    struct mproof_recipe *recipe; /* the open block is one of these two */
    struct mproof_recipe_set *set;
    char *rest; /* of the line */
};

/* Empty at the end of the line. A word goes on after a comma, as in "1, 2". */
static char *next_word(struct parser *parser)
{
    char *word = parser->rest, *end = word;
    for (; *parser->rest && (*parser->rest != ' ' || end[-1] == ','); parser->rest++)
        if (*parser->rest != ' ')
            *end++ = *parser->rest;
    parser->rest += *parser->rest == ' ';
    *end = '\0';
    return word;
}

static const char *copy(char *to, size_t bytes, const char *text)
{
    if (!*text)
        return "a name or text is missing";
    return snprintf(to, bytes, "%s", text) < (int)bytes ? NULL : "a name or text is too long";
}

static const char *copy_rest(struct parser *parser, char *to, size_t bytes)
{
    const char *text = parser->rest;
    parser->rest += strlen(text);
    return copy(to, bytes, text);
}

/* Decimal, or hexadecimal after 0x: a leading zero does not make it octal. */
static bool take_number(const char **text, uint64_t *number)
{
    if (!isdigit((unsigned char)**text))
        return false;
    char *end;
    errno = 0;
    *number = strtoull(*text, &end, strncasecmp(*text, "0x", 2) ? 10 : 16);
    *text = end;
    return !errno;
}

static bool take_character(const char **text, char character)
{
    return **text == character && ++*text;
}

/* A list such as 0x10-0x1f,0x60. Clears `matches` if `value` is not in it. */
static bool match_list(const char *list, unsigned long value, bool *matches)
{
    bool found = false;
    do {
        uint64_t low, high;
        if (!take_number(&list, &low))
            return false;
        high = low;
        if (take_character(&list, '-') && (!take_number(&list, &high) || high < low))
            return false;
        found |= low <= value && value <= high;
    } while (take_character(&list, ','));
    *matches &= found;
    return !*list;
}

static const char *parse_match(struct parser *parser)
{
    bool matches = !strcasecmp(next_word(parser), parser->cpu->vendor);
    if (!match_list(next_word(parser), parser->cpu->family, &matches) ||
        !match_list(next_word(parser), parser->cpu->model, &matches) ||
        (*parser->rest && !match_list(next_word(parser), parser->cpu->stepping, &matches)))
        return "expected: match VENDOR FAMILY MODELS [STEPPINGS]";
    parser->recipe->has_match = true;
    parser->recipe->matches |= matches;
    return NULL;
}

static const char *parse_pmu(struct parser *parser)
{
    const char *problem =
        copy(parser->recipe->core_pmu, MPROOF_RECIPE_WORD_BYTES, next_word(parser));
    if (problem || !*parser->rest)
        return problem;
    return copy(parser->recipe->memory_pmu, MPROOF_RECIPE_WORD_BYTES, next_word(parser));
}

static const char *parse_choices(struct parser *parser, char (*choices)[MPROOF_RECIPE_WORD_BYTES])
{
    const char *problem = *choices[0] ? "this row was given before" : NULL;
    for (int i = 0; !problem && i < MPROOF_RECIPE_CHOICES && (!i || *parser->rest); i++)
        problem = copy(choices[i], MPROOF_RECIPE_WORD_BYTES, next_word(parser));
    return problem;
}

static bool parse_encoding(const char *word, struct mproof_event *event)
{
    event->type = PERF_TYPE_RAW;
    event->has_encoding = strcmp(word, "-") != 0;
    return !event->has_encoding ||
           (take_number(&word, &event->config) &&
            (!take_character(&word, ',') || take_number(&word, &event->config1)) && !*word);
}

static bool parse_weight(const char *word, struct mproof_event *event)
{
    uint64_t weight = 1;
    event->per_128_bits = !strcasecmp(word, "VL/128");
    if (!event->per_128_bits && (!take_number(&word, &weight) || *word))
        return false;
    event->weight = (int64_t)weight;
    return weight && weight <= MOST_WEIGHT;
}

static bool parse_metrics(char *list, struct mproof_event *event, bool *undivided)
{
    for (const char *name; (name = strsep(&list, ","));) {
        mproof_metric_set *metrics = take_character(&name, '-') ? &event->subtracts : &event->adds;
        if (!strcasecmp(name, "dram_bytes")) {
            *undivided = true;
            name = mproof_metrics[MPROOF_DRAM_READ_BYTES].name;
        }
        int metric = 0;
        while (metric < MPROOF_METRIC_COUNT && strcasecmp(name, mproof_metrics[metric].name) != 0)
            metric++;
        if (!(MPROOF_METRIC_BIT(metric) & RECIPE_METRICS))
            return false;
        *metrics |= MPROOF_METRIC_BIT(metric);
    }
    return true;
}

static const char *parse_event(struct parser *parser)
{
    struct mproof_event_list *list = &parser->set->list;
    if (list->count == MPROOF_LIST_EVENTS)
        return "a set has at most 48 events";
    struct mproof_event *event = &list->events[list->count++];
    const char *name = next_word(parser);
    const char *problem = strcmp(name, "-") ? copy(event->name, sizeof(event->name), name) : NULL;
    if (problem)
        return problem;
    if (!parse_encoding(next_word(parser), event))
        return "the encoding must be CONFIG, CONFIG,CONFIG1 or -";
    if (!*event->name && !event->has_encoding)
        return "an event needs a name or an encoding";
    if (!parse_weight(next_word(parser), event))
        return "the weight must be a whole number from 1 to 1048576, or VL/128";
    if (!parse_metrics(next_word(parser), event, &parser->set->undivided))
        return "expected metrics of FLOPs or memory traffic, such as flops,flops_dp";
    return *parser->rest ? copy(event->box, sizeof(event->box), next_word(parser)) : NULL;
}

static const char *open_block(struct parser *parser, bool is_set)
{
    struct mproof_recipes *all = parser->recipes;
    if (all->recipe_count + all->set_count == MOST_BLOCKS)
        return "there are more than 1000 CPUs and sets";
    parser->recipe = NULL;
    parser->set = NULL;
    if (is_set) {
        all->sets = mproof_resize(all->sets, all->set_count + 1, sizeof(*all->sets));
        parser->set = memset(&all->sets[all->set_count++], 0, sizeof(*all->sets));
        return copy(parser->set->name, sizeof(parser->set->name), next_word(parser));
    }
    all->recipes = mproof_resize(all->recipes, all->recipe_count + 1, sizeof(*all->recipes));
    parser->recipe = memset(&all->recipes[all->recipe_count++], 0, sizeof(*all->recipes));
    return copy_rest(parser, parser->recipe->name, sizeof(parser->recipe->name));
}

static const char *parse_extra(struct parser *parser)
{
    char *extras = parser->recipes->extras;
    size_t used = strlen(extras);
    if (used + 2 < sizeof(parser->recipes->extras))
        extras[used++] = ' ';
    return copy_rest(parser, extras + used, sizeof(parser->recipes->extras) - used);
}

static const char *parse_row(struct parser *parser)
{
    const char *key = next_word(parser);
    if (!strcasecmp(key, "cpu") || !strcasecmp(key, "set"))
        return open_block(parser, !strcasecmp(key, "set"));
    if (!strcasecmp(key, "extra"))
        return parse_extra(parser);
    if (parser->set) {
        if (!strcasecmp(key, "event"))
            return parse_event(parser);
        if (!strcasecmp(key, "misses"))
            return copy_rest(parser, parser->set->misses, sizeof(parser->set->misses));
        return "the rows of a set are event and misses";
    }
    if (!parser->recipe)
        return "expected cpu, set or extra";
    if (!strcasecmp(key, "match"))
        return parse_match(parser);
    if (!strcasecmp(key, "pmu"))
        return parse_pmu(parser);
    for (int purpose = 0; purpose < MPROOF_PURPOSE_COUNT; purpose++)
        if (!strcasecmp(key, PURPOSES[purpose]))
            return parse_choices(parser, parser->recipe->choices[purpose]);
    return "the rows of a cpu are match, pmu, flops, core and memory";
}

/* Drops the comment, and leaves one space between words. A no-break space is a space. */
static void tidy(char *line)
{
    char *end = line;
    for (const char *from = line; *from && *from != '#'; from++) {
        bool no_break = !strncmp(from, "\xc2\xa0", 2);
        from += no_break;
        if (!no_break && !isblank((unsigned char)*from))
            *end++ = *from;
        else if (end > line && end[-1] != ' ')
            *end++ = ' ';
    }
    end[end > line && end[-1] == ' ' ? -1 : 0] = '\0';
}

static const char *parse_line(struct parser *parser, char *line)
{
    tidy(line);
    /* Rows end up in messages and in JSON. */
    for (const char *byte = line; *byte; byte++)
        if (!isprint((unsigned char)*byte))
            return "outside comments, only printable ASCII characters are allowed";
    parser->rest = line;
    const char *problem = *parser->rest ? parse_row(parser) : NULL;
    return problem || !*parser->rest ? problem : "there are too many words";
}

static char *parse_text(struct parser *parser, const char *path, char *text)
{
    for (int number = 1; *text; number++) {
        char *line = text, *end = text + strcspn(text, "\r\n");
        text = end + (strncmp(end, "\r\n", 2) ? *end != '\0' : 2);
        *end = '\0';
        const char *problem = parse_line(parser, line);
        if (problem)
            return mproof_format("%s:%d: %s", path, number, problem);
    }
    return NULL;
}

/*
 * Where a profile has no writes, its reads stand for both directions if they come from memory
 * controllers, and for reads alone otherwise. A set must keep to that.
 */
static const char *misses_direction(const struct mproof_recipe_set *set,
                                    enum mproof_purpose purpose)
{
    bool has_writes = mproof_event_list_counts(&set->list, MPROOF_DRAM_WRITE_BYTES);
    bool lacks_hbm_writes = mproof_event_list_counts(&set->list, MPROOF_HBM_READ_BYTES) &&
                            !mproof_event_list_counts(&set->list, MPROOF_HBM_WRITE_BYTES);
    if (purpose != MPROOF_FOR_MEMORY)
        return set->undivided ? "counts dram_bytes, which is for memory controllers" : NULL;
    return has_writes == set->undivided || lacks_hbm_writes
               ? "must count both reads and writes, or dram_bytes alone"
               : NULL;
}

static const char *misfit(const struct mproof_recipe_set *set, enum mproof_purpose purpose)
{
    if (!set)
        return "is not defined";
    enum mproof_metric needed = purpose == MPROOF_FOR_FLOPS ? MPROOF_FLOPS : MPROOF_DRAM_READ_BYTES;
    bool counts_l3 = mproof_event_list_counts(&set->list, MPROOF_L3_BYTES);
    if (counts_l3 && purpose == MPROOF_FOR_MEMORY)
        return "counts l3_bytes, which is for per-core events";
    if (!mproof_event_list_counts(&set->list, needed) &&
        !(counts_l3 && purpose == MPROOF_FOR_CORE_TRAFFIC))
        return purpose == MPROOF_FOR_FLOPS ? "does not count flops" : "does not count DRAM reads";
    for (uint32_t i = 0; i < set->list.count; i++) {
        const struct mproof_event *event = &set->list.events[i];
        mproof_metric_set metrics = event->adds | event->subtracts;
        if (metrics &
            (purpose == MPROOF_FOR_FLOPS ? MPROOF_TRAFFIC_METRICS : ~MPROOF_TRAFFIC_METRICS))
            return "mixes FLOPs with bytes";
        if ((purpose == MPROOF_FOR_MEMORY) != (*event->box != '\0'))
            return "must name a kernel PMU for all events if it is for memory, and else for none";
    }
    return misses_direction(set, purpose);
}

static char *check_recipe(const struct mproof_recipes *recipes, const struct mproof_recipe *recipe,
                          const char *path)
{
    if (!recipe->has_match)
        return mproof_format("%s: %s has no match row", path, recipe->name);
    for (int purpose = 0; purpose < MPROOF_PURPOSE_COUNT; purpose++)
        for (int choice = 0; choice < MPROOF_RECIPE_CHOICES; choice++) {
            const char *name = recipe->choices[purpose][choice];
            const char *problem = *name ? misfit(mproof_recipes_set(recipes, name), purpose) : NULL;
            if (problem)
                return mproof_format("%s: the set %s, named under %s for %s, %s", path, name,
                                     PURPOSES[purpose], recipe->name, problem);
        }
    return NULL;
}

static const char *why_unreadable(void)
{
    if (errno == EILSEQ)
        return "it is not plain text; if it is UTF-16, save it as UTF-8";
    return errno == EFBIG ? "it is larger than 1 MiB" : strerror(errno);
}

char *mproof_recipes_read(struct mproof_recipes *recipes, const char *path,
                          const struct mproof_cpu *cpu)
{
    struct mproof_recipes before = *recipes;
    char *text = mproof_text_read(path, MOST_FILE_BYTES);
    if (!text)
        return mproof_format("%s: %s", path, why_unreadable());
    char *message = parse_text(&(struct parser){.recipes = recipes, .cpu = cpu}, path, text);
    free(text);
    for (size_t i = 0; !message && i < recipes->recipe_count; i++)
        message = check_recipe(recipes, &recipes->recipes[i], path);
    if (message) {
        recipes->recipe_count = before.recipe_count;
        recipes->set_count = before.set_count;
        memcpy(recipes->extras, before.extras, sizeof(before.extras));
    }
    return message;
}

void mproof_recipes_free(struct mproof_recipes *recipes)
{
    free(recipes->recipes);
    free(recipes->sets);
}

const struct mproof_recipe *mproof_recipes_match(const struct mproof_recipes *recipes)
{
    for (size_t i = recipes->recipe_count; i-- > 0;)
        if (recipes->recipes[i].matches)
            return &recipes->recipes[i];
    return NULL;
}

const struct mproof_recipe_set *mproof_recipes_set(const struct mproof_recipes *recipes,
                                                   const char *name)
{
    for (size_t i = recipes->set_count; i-- > 0;)
        if (!strcasecmp(recipes->sets[i].name, name))
            return &recipes->sets[i];
    return NULL;
}
