/* Finds memory controllers in sysfs. */
#include "counters/boxes.h"

#include <errno.h>
#include <glob.h>
#include <hwloc.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "common/text.h"
#include "counters/system.h"

char *mproof_box_numbered(const char *text, const char *number)
{
    const char *star = strchr(text, '*');
    return star ? mproof_format("%.*s%s%s", (int)(star - text), text, number, star + 1)
                : mproof_format("%s", text);
}

/* The digit keeps out PMUs such as uncore_imc_free_running_0, which count the same traffic. */
static glob_t find_boxes(const struct mproof_event *event)
{
    glob_t found = {0};
    char *box = mproof_box_numbered(event->box, "[0-9]*");
    char *pattern = mproof_format(MPROOF_PMU_FOLDER "/%s", box);
    glob(pattern, 0, NULL, &found);
    free(pattern);
    free(box);
    return found;
}

bool mproof_box_exists(const struct mproof_event *event)
{
    glob_t found = find_boxes(event);
    bool exists = found.gl_pathc;
    globfree(&found);
    return exists;
}

static bool add_box(struct mproof_event_set *set, const struct mproof_event *event,
                    const char *folder)
{
    struct mproof_event placed = *event;
    placed.type = (uint32_t)strtoul(mproof_text_line(folder, "type", "").text, NULL, 10);
    hwloc_bitmap_t cpus = hwloc_bitmap_alloc();
    hwloc_bitmap_list_sscanf(cpus, mproof_text_line(folder, "cpumask", "").text);
    bool added = !hwloc_bitmap_iszero(cpus);
    errno = ENODEV;
    for (int cpu = -1; added && (cpu = hwloc_bitmap_next(cpus, cpu)) >= 0;)
        added = mproof_event_set_add(set, &placed, (struct mproof_event_target){-1, cpu});
    hwloc_bitmap_free(cpus);
    return added;
}

bool mproof_event_set_add_boxes(struct mproof_event_set *set, const struct mproof_event_list *list)
{
    bool added = true;
    for (uint32_t i = 0; added && i < list->count; i++) {
        glob_t found = find_boxes(&list->events[i]);
        added = found.gl_pathc;
        errno = ENODEV;
        for (size_t box = 0; added && box < found.gl_pathc; box++)
            added = add_box(set, &list->events[i], found.gl_pathv[box]);
        globfree(&found);
    }
    return added;
}
