/* Reads the first processor of /proc/cpuinfo. */
#include "counters/validate/cpu.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void take_field(const char *key, const char *value, struct mproof_cpu *cpu)
{
    unsigned long number = strtoul(value, NULL, 0);
    const char *version_register = strstr(value, "(pvr ");
    if (!strcmp(key, "vendor_id")) {
        snprintf(cpu->vendor, sizeof(cpu->vendor), "%s", value);
    } else if (!strcmp(key, "cpu family")) {
        cpu->family = number;
    } else if (!strcmp(key, "model") || !strcmp(key, "CPU part")) {
        cpu->model = number;
    } else if (!strcmp(key, "stepping")) {
        cpu->stepping = number;
    } else if (!strcmp(key, "CPU implementer")) {
        snprintf(cpu->vendor, sizeof(cpu->vendor), "arm");
        cpu->family = number;
    } else if (!strcmp(key, "revision") && version_register) {
        snprintf(cpu->vendor, sizeof(cpu->vendor), "power");
        cpu->model = strtoul(version_register + strlen("(pvr "), NULL, 16);
    }
}

struct mproof_cpu mproof_cpu_identify(void)
{
    struct mproof_cpu cpu = {.vendor = "unknown"};
    FILE *file = fopen("/proc/cpuinfo", "re");
    if (!file)
        return cpu;
    char *line = NULL, key[32], value[32];
    size_t capacity = 0;
    while (getline(&line, &capacity, file) > 1)
        if (sscanf(line, "%31[^\t:] : %31[^\n]", key, value) == 2)
            take_field(key, value, &cpu);
    free(line);
    (void)fclose(file);
    return cpu;
}
