/* The node's energy: Cray's meter of the whole node, or else RAPL's of its packages and memory. */
#include <glob.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "agent/accounts/node.h"
#include "common/memory.h"
#include "common/text.h"

struct counter {
    char *folder;
    const char *file;
    double joules_per_unit, range,
        last; /* it starts again from 0 at `range`; NaN if it never does */
};

struct mproof_energy {
    struct counter *counters;
    size_t count, capacity;
    double joules;
};

static double read_number(const char *folder, const char *file)
{
    struct mproof_line line = mproof_text_line(folder, file, "");
    char *end;
    double number = strtod(line.text, &end);
    return end == line.text ? NAN : number;
}

/* False if it cannot be read. */
static bool add_counter(struct mproof_energy *energy, const char *folder, const char *file,
                        double joules_per_unit)
{
    double first = read_number(folder, file);
    if (isnan(first))
        return false;
    energy->counters = mproof_reserve(energy->counters, &energy->capacity, energy->count + 1,
                                      sizeof(*energy->counters));
    energy->counters[energy->count++] =
        (struct counter){mproof_format("%s", folder), file, joules_per_unit,
                         read_number(folder, "max_energy_range_uj"), first};
    return true;
}

/* The other zones are parts of a package (core, uncore) or hold it (psys). AMD's have these names.
 */
static bool add_rapl_zones(struct mproof_energy *energy, const char *root)
{
    char *pattern = mproof_format("%s/sys/class/powercap/intel-rapl:*", root);
    glob_t zones = {0};
    bool all_readable = glob(pattern, 0, NULL, &zones) == 0;
    for (size_t i = 0; i < zones.gl_pathc; i++) {
        struct mproof_line name = mproof_text_line(zones.gl_pathv[i], "name", "");
        if (!strncmp(name.text, "package", strlen("package")) || !strcmp(name.text, "dram"))
            all_readable &= add_counter(energy, zones.gl_pathv[i], "energy_uj", 1e-6);
    }
    globfree(&zones);
    free(pattern);
    return all_readable && energy->count;
}

struct mproof_energy *mproof_energy_open(const char *root)
{
    struct mproof_energy *energy = mproof_allocate(1, sizeof(*energy));
    char *cray = mproof_format("%s/sys/cray/pm_counters", root);
    bool found = add_counter(energy, cray, "energy", 1) || add_rapl_zones(energy, root);
    free(cray);
    if (found)
        return energy;
    while (energy->count)
        free(energy->counters[--energy->count].folder);
    free(energy->counters);
    free(energy);
    return NULL;
}

double mproof_energy_read(struct mproof_energy *energy)
{
    for (struct counter *counter = energy->counters; counter < energy->counters + energy->count;
         counter++) {
        double now = read_number(counter->folder, counter->file), step = now - counter->last;
        energy->joules += (step < 0 ? step + counter->range : step) * counter->joules_per_unit;
        counter->last = now;
    }
    return energy->joules;
}
