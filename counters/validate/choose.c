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
    bool works;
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

/* The recipe's first, second or later choice for a purpose, as far as the kernel has its boxes. */
static bool candidate(const struct mproof_chooser *chooser, enum mproof_purpose purpose,
                      int preference, struct mproof_recipe_set *out)
{
    const struct mproof_recipe *recipe = mproof_recipes_match(chooser->recipes);
    if (!recipe || preference == MPROOF_RECIPE_CHOICES || !*recipe->choices[purpose][preference])
        return false;
    *out = *mproof_recipes_set(chooser->recipes, recipe->choices[purpose][preference]);
    if (purpose == MPROOF_FOR_MEMORY)
        drop_absent_boxes(&out->list);
    return true;
}

/* The set with PAPI's encodings in place of the recipe's, as far as PAPI knows its names. */
static struct mproof_recipe_set by_names(const struct mproof_chooser *chooser,
                                         struct mproof_recipe_set set, enum mproof_purpose purpose)
{
    const struct mproof_recipe *recipe = mproof_recipes_match(chooser->recipes);
    mproof_names_resolve(&set.list,
                         purpose == MPROOF_FOR_MEMORY ? recipe->memory_pmu : recipe->core_pmu);
    return set;
}

static void check_set(struct mproof_recipe_set set, enum mproof_purpose purpose,
                      struct choice *choice)
{
    json_decref(choice->verdict.checks);
    *choice = (struct choice){.chosen = set, .verdict = mproof_check_answers(&set, purpose)};
    choice->works = !*choice->verdict.failure;
}

/* Where PAPI and the recipe encode an event differently, either may be the one that is wrong. */
static void try_set(const struct mproof_chooser *chooser, const struct mproof_recipe_set *set,
                    enum mproof_purpose purpose, struct choice *choice)
{
    check_set(by_names(chooser, *set, purpose), purpose, choice);
    struct mproof_recipe_set unnamed = choice->chosen;
    bool differs = false;
    for (uint32_t i = 0; i < set->list.count; i++) {
        const struct mproof_event *written = &set->list.events[i];
        struct mproof_event *event = &unnamed.list.events[i];
        if (written->has_encoding &&
            (written->config != event->config || written->config1 != event->config1)) {
            differs = true;
            *event = *written;
            *event->name = '\0';
        }
    }
    if (!choice->works && differs)
        check_set(unnamed, purpose, choice);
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

static bool fits_beside(struct mproof_event_list others, const struct mproof_event_list *list)
{
    return append(&others, list) && mproof_check_fit(&others) == MPROOF_FIT_WHOLE;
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
        struct mproof_recipe_set named = by_names(chooser, sets[i], purpose);
        tried[i] = !beside || fits_beside(*beside, &named.list);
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

static bool is_shortage(int error)
{
    return error == EMFILE || error == ENFILE || error == ENOMEM || error == EBUSY ||
           error == ENOSPC;
}

/*
 * A source that counts wrongly gets a warning in each profile; one that is not enabled gets none.
 */
static void report(struct mproof_chooser *chooser, enum mproof_purpose purpose,
                   const struct choice *choice)
{
    chooser->is_provisional |= is_shortage(choice->verdict.open_error);
    if (!choice->works && !choice->obstacle.reason) {
        chooser->is_provisional = true;
        mproof_validation_note(&chooser->validation, "%s was dropped for the next source: %s",
                               PURPOSES[purpose].title, why_not(choice));
    }
    struct mproof_obstacle obstacle = {choice->works ? NULL : why_not(choice),
                                       choice->obstacle.remedy};
    const struct mproof_event_list *list = &choice->chosen.list;
    json_t *row = mproof_source_row(PURPOSES[purpose].source, obstacle, describe_events(list),
                                    choice->verdict.checks ? choice->verdict.checks : json_array());
    if (purpose == MPROOF_FOR_CORE_TRAFFIC && choice->works) {
        const char *misses = chooser->validation.ranks.core_misses;
        bool sees_dram = mproof_event_list_counts(list, MPROOF_DRAM_READ_BYTES);
        json_object_set_new(row, "level", json_string(sees_dram ? "DRAM" : "L3"));
        json_object_set_new(row, "misses", *misses ? json_string(misses) : json_null());
    }
    json_array_append_new(chooser->sources, row);
}

/*
 * Adds instructions and cycles if they fit. If the list is multiplexed anyway they are added too,
 * since a count of instructions that stands still shows that the counters are stuck.
 */
static void add_timing(struct mproof_counter_plan *plan)
{
    const struct mproof_event *timing[] = {&mproof_instructions_event, &mproof_cycles_event};
    for (size_t i = 0; i < sizeof(timing) / sizeof(*timing); i++) {
        struct mproof_event_list one = {1, {*timing[i]}}, grown = plan->list;
        if (append(&grown, &one) &&
            mproof_check_fit(&grown) >=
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
}

/* The cache model can then supply them, and their counters are free for other events. */
static void leave_out_wrong_writes(struct choice *core, struct mproof_counter_plan *plan)
{
    const char *others = core->chosen.misses;
    bool wrong = core->verdict.misses_writes;
    snprintf(plan->core_misses, sizeof(plan->core_misses), "%s%s%s", wrong ? "writes" : "",
             wrong && *others ? ", and " : "", others);
    if (!wrong)
        return;
    struct mproof_event_list *list = &core->chosen.list;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < list->count; i++) {
        struct mproof_event event = list->events[i];
        event.adds &= ~MPROOF_WRITE_METRICS;
        event.subtracts &= ~MPROOF_WRITE_METRICS;
        if (event.adds | event.subtracts)
            list->events[kept++] = event;
    }
    list->count = kept;
}

void mproof_choose(struct mproof_chooser *chooser)
{
    struct mproof_validation *validation = &chooser->validation;
    struct mproof_counter_plan *plan = &validation->ranks;
    plan->list = chooser->extras;

    struct choice core = choose_for(chooser, MPROOF_FOR_CORE_TRAFFIC, NULL);
    if (core.works)
        leave_out_wrong_writes(&core, plan);
    take(plan, &core);
    struct choice flops = choose_for(chooser, MPROOF_FOR_FLOPS, &plan->list);
    take(plan, &flops);
    if (!chooser->obstacle.reason) {
        plan->multiplexed = mproof_check_fit(&plan->list) != MPROOF_FIT_WHOLE;
        add_timing(plan);
    }
    if (!flops.works)
        snprintf(plan->why_no_flops, sizeof(plan->why_no_flops), "%s", why_not(&flops));

    struct choice memory = choose_for(chooser, MPROOF_FOR_MEMORY, NULL);
    if (memory.works) {
        validation->memory.list = memory.chosen.list;
        validation->memory.undivided = memory.chosen.undivided;
        memcpy(validation->memory.live_channels, memory.verdict.live_channels,
               sizeof(validation->memory.live_channels));
    }
    if (memory.works && mproof_known_kernels()->has_hbm &&
        !mproof_event_list_counts(&memory.chosen.list, MPROOF_HBM_READ_BYTES))
        mproof_validation_note(
            validation, "HBM bytes are unknown, and are not in the DRAM bytes or the intensity: "
                        "the kernel shows the controllers of DRAM, but not those of HBM");
    chooser->is_provisional |=
        mproof_known_kernels()->lacks_room || mproof_check_has_met_other_users();
    chooser->sources = json_array();
    report(chooser, MPROOF_FOR_FLOPS, &flops);
    report(chooser, MPROOF_FOR_MEMORY, &memory);
    report(chooser, MPROOF_FOR_CORE_TRAFFIC, &core);
}
