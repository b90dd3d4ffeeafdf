/* Takes for each purpose the best set that gives the known answers and fits beside the others. */
#include "counters/validate/choose.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "counters/boxes.h"
#include "counters/validate/names.h"

static const struct {
    enum mproof_source source;
    const char *title;
} PURPOSES[MPROOF_PURPOSE_COUNT] = {
    [MPROOF_FOR_FLOPS] = {MPROOF_SOURCE_PAPI, "the hardware count of FLOPs"},
    [MPROOF_FOR_CORE_TRAFFIC] = {MPROOF_SOURCE_CORE, "the per-core count of memory traffic"},
    [MPROOF_FOR_MEMORY] = {MPROOF_SOURCE_UNCORE, "the memory controllers' count of traffic"},
};

/* The outcome for one purpose. */
struct choice {
    bool works, encodings_checked;
    struct mproof_recipe_set chosen; /* or the last one tried */
    struct mproof_verdict verdict;
    struct mproof_obstacle obstacle; /* what kept it from being checked */
};

static bool append(struct mproof_event_list *to, const struct mproof_event_list *more)
{
    if (to->count + more->count > MPROOF_LIST_EVENTS)
        return false;
    memcpy(&to->events[to->count], more->events, more->count * sizeof(*more->events));
    to->count += more->count;
    return true;
}

static void drop_absent_boxes(struct mproof_event_list *list)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < list->count; i++)
        if (mproof_box_exists(&list->events[i]))
            list->events[kept++] = list->events[i];
    list->count = kept;
}

/*
 * The recipe's first, second or later choice for a purpose, as far as PAPI and the kernel know its
 * events.
 */
static bool candidate(const struct mproof_chooser *chooser, enum mproof_purpose purpose,
                      int preference, struct mproof_recipe_set *out)
{
    const struct mproof_recipe *recipe = mproof_recipes_match(chooser->recipes);
    if (!recipe || preference == MPROOF_RECIPE_CHOICES || !*recipe->choices[purpose][preference])
        return false;
    *out = *mproof_recipes_set(chooser->recipes, recipe->choices[purpose][preference]);
    if (purpose == MPROOF_FOR_MEMORY)
        drop_absent_boxes(&out->list);
    mproof_names_resolve(&out->list,
                         purpose == MPROOF_FOR_MEMORY ? recipe->memory_pmu : recipe->core_pmu);
    return true;
}

/* Names and encodings are two ways to the same events, and either may be the one that is wrong. */
static void try_set(const struct mproof_chooser *chooser, const struct mproof_recipe_set *set,
                    enum mproof_purpose purpose, struct choice *choice)
{
    json_decref(choice->verdict.checks);
    *choice = (struct choice){.chosen = *set};
    choice->verdict = mproof_check_answers(NULL, set, purpose);
    choice->works = choice->encodings_checked = !*choice->verdict.failure;
    if (chooser->papi && mproof_event_list_has_names(&set->list)) {
        struct mproof_verdict by_name = mproof_check_answers(chooser->papi, set, purpose);
        if (*by_name.failure && choice->works) {
            for (uint32_t i = 0; i < set->list.count; i++)
                *choice->chosen.list.events[i].name = '\0';
            json_decref(by_name.checks);
            return;
        }
        json_decref(choice->verdict.checks);
        choice->verdict = by_name;
        choice->works = !*by_name.failure;
        /* A rank in which PAPI fails must not fall back on encodings that failed the check. */
        for (uint32_t i = 0; !choice->encodings_checked && i < set->list.count; i++)
            choice->chosen.list.events[i].has_encoding &= !*set->list.events[i].name;
    }
}

static struct mproof_obstacle why_untried(const struct mproof_chooser *chooser)
{
    if (chooser->obstacle.reason)
        return chooser->obstacle;
    if (mproof_recipes_match(chooser->recipes))
        return (struct mproof_obstacle){"this CPU has no suitable events", NULL};
    return (struct mproof_obstacle){"there is no recipe for this CPU",
                                    "Write one, as docs/counters.md describes, and name the file "
                                    "in MPROOF_RECIPES."};
}

static bool fits_beside(const struct mproof_chooser *chooser, struct mproof_event_list others,
                        const struct mproof_event_list *list)
{
    return append(&others, list) && mproof_check_fit(chooser->papi, &others) == MPROOF_FIT_WHOLE;
}

/*
 * The best set that counts correctly, and fits in the counters with the events in `beside` if those
 * are given. Failing that it tries the sets that must be multiplexed, smallest first.
 */
static struct choice choose_for(const struct mproof_chooser *chooser, enum mproof_purpose purpose,
                                const struct mproof_event_list *beside)
{
    struct choice choice = {.obstacle = why_untried(chooser)};
    if (chooser->obstacle.reason)
        return choice;
    struct mproof_recipe_set sets[MPROOF_RECIPE_CHOICES];
    bool tried[MPROOF_RECIPE_CHOICES] = {false};
    int count = 0;
    while (candidate(chooser, purpose, count, &sets[count]))
        count++;

    for (int i = 0; i < count && !choice.works; i++) {
        tried[i] = !beside || fits_beside(chooser, *beside, &sets[i].list);
        if (sets[i].list.count && tried[i])
            try_set(chooser, &sets[i], purpose, &choice);
        else if (!sets[i].list.count && !choice.verdict.checks)
            choice.obstacle = mproof_system_box_obstacle(ENODEV);
    }
    for (int i = count - 1; i >= 0 && !choice.works; i--)
        if (!tried[i])
            try_set(chooser, &sets[i], purpose, &choice);
    if (purpose == MPROOF_FOR_MEMORY && choice.verdict.open_error)
        choice.obstacle = mproof_system_box_obstacle(choice.verdict.open_error);
    return choice;
}

static const char *why_not(const struct choice *choice)
{
    return choice->obstacle.reason ? choice->obstacle.reason : choice->verdict.failure;
}

static json_t *describe_events(const struct mproof_event_list *list)
{
    json_t *events = json_array();
    for (const struct mproof_event *event = list->events; event < list->events + list->count;
         event++)
        json_array_append_new(events, *event->name
                                          ? json_string(event->name)
                                          : json_sprintf("%s/config=%#llx,config1=%#llx/",
                                                         *event->box ? event->box : "cpu",
                                                         (unsigned long long)event->config,
                                                         (unsigned long long)event->config1));
    return events;
}

/*
 * A source that counts wrongly gets a warning in each profile; one that is not enabled gets none.
 */
static void report(struct mproof_chooser *chooser, enum mproof_purpose purpose,
                   const struct choice *choice)
{
    if (!choice->works && !choice->obstacle.reason) {
        chooser->check_failed = true;
        mproof_validation_note(&chooser->validation, "%s was dropped for the next source: %s",
                               PURPOSES[purpose].title, why_not(choice));
    }
    struct mproof_obstacle obstacle = {choice->works ? NULL : why_not(choice),
                                       choice->obstacle.remedy};
    json_array_append_new(
        chooser->sources,
        mproof_source_row(PURPOSES[purpose].source, obstacle, describe_events(&choice->chosen.list),
                          choice->verdict.checks ? choice->verdict.checks : json_array()));
}

/*
 * Adds instructions and cycles if they fit. If the list is multiplexed anyway they are added too,
 * since a count of instructions that stands still shows that the counters are stuck.
 */
static void add_timing(const struct mproof_chooser *chooser, struct mproof_counter_plan *plan)
{
    const struct mproof_event *timing[] = {&mproof_instructions_event, &mproof_cycles_event};
    for (size_t i = 0; i < sizeof(timing) / sizeof(*timing); i++) {
        struct mproof_event_list one = {1, {*timing[i]}}, grown = plan->list;
        mproof_names_resolve(&one, "");
        if (append(&grown, &one) &&
            mproof_check_fit(chooser->papi, &grown) >=
                (plan->multiplexed ? MPROOF_FIT_MULTIPLEXED : MPROOF_FIT_WHOLE))
            plan->list = grown;
    }
}

static void take(struct mproof_counter_plan *plan, struct choice *choice)
{
    if (choice->works && !append(&plan->list, &choice->chosen.list)) {
        choice->works = false;
        snprintf(choice->verdict.failure, sizeof(choice->verdict.failure),
                 "a rank counts at most %d events", MPROOF_LIST_EVENTS);
    }
    plan->encodings_checked &= !choice->works || choice->encodings_checked;
}

void mproof_choose(struct mproof_chooser *chooser)
{
    struct mproof_validation *validation = &chooser->validation;
    struct mproof_counter_plan *plan = &validation->ranks;
    plan->list = chooser->extras;
    plan->encodings_checked = !chooser->extras.count;

    struct choice core = choose_for(chooser, MPROOF_FOR_CORE_TRAFFIC, NULL);
    take(plan, &core);
    struct choice flops = choose_for(chooser, MPROOF_FOR_FLOPS, &plan->list);
    take(plan, &flops);
    if (!chooser->obstacle.reason) {
        plan->multiplexed = mproof_check_fit(chooser->papi, &plan->list) != MPROOF_FIT_WHOLE;
        add_timing(chooser, plan);
    }
    if (!flops.works)
        snprintf(plan->why_no_flops, sizeof(plan->why_no_flops), "%s", why_not(&flops));
    if (core.works)
        snprintf(plan->core_misses, sizeof(plan->core_misses), "%s", core.chosen.misses);

    struct choice memory = choose_for(chooser, MPROOF_FOR_MEMORY, NULL);
    if (memory.works) {
        validation->memory.list = memory.chosen.list;
        validation->memory.undivided = memory.chosen.undivided;
        memcpy(validation->memory.live_channels, memory.verdict.live_channels,
               sizeof(validation->memory.live_channels));
    }
    chooser->sources = json_array();
    report(chooser, MPROOF_FOR_FLOPS, &flops);
    report(chooser, MPROOF_FOR_MEMORY, &memory);
    report(chooser, MPROOF_FOR_CORE_TRAFFIC, &core);
}
