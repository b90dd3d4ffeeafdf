/* Puts the double between the C library and mproof, PAPI, libpfm4 and the test programs. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "tests/papi/double_events.h"

#pragma GCC visibility push(default)

enum call {
    SYSCALL,
    IOCTL,
    READ,
    CLOSE,
    FCNTL,
    PRCTL,
    FOPEN,
    ACCESS,
    SCANDIR,
    GLOB,
    PMU_INFO,
    UNAME,
    CALL_COUNT,
};
static const char *const NAMES[CALL_COUNT] = {"syscall",
                                              "ioctl",
                                              "read",
                                              "close",
                                              "fcntl",
                                              "prctl",
                                              "fopen",
                                              "access",
                                              "scandir",
                                              "glob",
                                              "pfm_get_pmu_info",
                                              "uname"};

/* Every one of those takes integers and pointers only, which all travel alike. */
typedef long (*function)(long, long, long, long, long, long, long);

/* Those of the program's C library, which is not the one that the double itself uses. */
static function originals[CALL_COUNT];
static int *(*errno_location)(void);
static bool real_kernel;

/* The start of libpfm4's pfm_pmu_info_t. */
struct pmu_info {
    const char *name, *description;
    size_t size;
    int pmu, type, events, first_event, encoding, counters, fixed_counters;
    unsigned is_present : 1;
};

static void *pointer(long word)
{
    void *address;
    memcpy(&address, &word, sizeof(address));
    return address;
}

/* The machine's own version of a file, where it has one. */
static long redirected(long word, char elsewhere[PATH_MAX])
{
    const char *path = pointer(word);
    bool is_pmu =
        !strncmp(path, "/sys/bus/event_source/", 22) || strstr(path, "/sys/devices/uncore") == path;
    snprintf(elsewhere, PATH_MAX, "%s%s", getenv("DOUBLE_ROOT"), path);
    return is_pmu || (!strncmp(path, "/proc/", 6) && !access(elsewhere, F_OK)) ? (long)elsewhere
                                                                               : word;
}

static void choose_pmus(struct pmu_info *info)
{
    char name[128];
    snprintf(name, sizeof(name), " %s ", info->name);
    info->is_present = !strncmp(info->name, "perf", 4) || strstr(getenv("DOUBLE_PMUS"), name);
}

static long play(enum call call, long *words)
{
    if (call == SYSCALL && words[0] == SYS_perf_event_open) {
        struct perf_event_attr *attributes = pointer(words[1]);
        if (attributes->type == PERF_TYPE_SOFTWARE && (real_kernel || (int)words[4] < 0))
            return NOT_AN_EVENT;
        if (!real_kernel)
            return double_open(attributes, (int)words[2], (int)words[3], (int)words[4]);
        double_rewrite_as_software(attributes);
    }
    if (call == READ)
        return double_read((int)words[0], pointer(words[1]), (size_t)words[2]);
    if (call == IOCTL && !real_kernel)
        return double_ioctl((int)words[0], (unsigned)words[1], pointer(words[2]));
    if (call == PRCTL && (int)words[0] == PR_SVE_GET_VL && getenv("DOUBLE_VECTOR_BITS"))
        return strtol(getenv("DOUBLE_VECTOR_BITS"), NULL, 10) / 8;
    if (call == CLOSE)
        double_closing((int)words[0]);
    return NOT_AN_EVENT;
}

static long intercept(enum call call, long *words)
{
    long result = play(call, words);
    if (result != NOT_AN_EVENT) {
        if (result < 0)
            *errno_location() = (int)-result;
        return result < 0 ? -1 : result;
    }
    char elsewhere[PATH_MAX];
    if (call >= FOPEN && call <= GLOB)
        words[0] = redirected(words[0], elsewhere);
    result = originals[call](words[0], words[1], words[2], words[3], words[4], words[5], words[6]);
    if (call == FCNTL && (int)words[1] == F_DUPFD_CLOEXEC)
        double_duplicated((int)words[0], (int)result);
    if (call == PMU_INFO && !(int)result && getenv("DOUBLE_PMUS"))
        choose_pmus(pointer(words[1]));
    if (call == UNAME && getenv("DOUBLE_RELEASE")) {
        struct utsname *system = pointer(words[0]);
        snprintf(system->release, sizeof(system->release), "%s", getenv("DOUBLE_RELEASE"));
    }
    return result;
}

// clang-format off
#define EACH_CALL(X) \
    X(SYSCALL) X(IOCTL) X(READ) X(CLOSE) X(FCNTL) X(PRCTL) X(FOPEN) X(ACCESS) X(SCANDIR) X(GLOB) \
    X(PMU_INFO) X(UNAME)
// clang-format on
#define STUB(call)                                                                  \
    static long stub_##call(long a, long b, long c, long d, long e, long f, long g) \
    {                                                                               \
        return intercept(call, (long[]){a, b, c, d, e, f, g});                      \
    }
#define STUB_NAME(call) stub_##call,
EACH_CALL(STUB)
static const function stubs[CALL_COUNT] = {EACH_CALL(STUB_NAME)};

static uintptr_t dynamic_entry(const struct link_map *map, long tag)
{
    for (const Elf64_Dyn *entry = map->l_ld; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

static void divert(struct link_map *first, const struct link_map *map, long table_tag,
                   long size_tag)
{
    const Elf64_Sym *symbols = pointer((long)dynamic_entry(map, DT_SYMTAB));
    const char *names = pointer((long)dynamic_entry(map, DT_STRTAB));
    const Elf64_Rela *rows = pointer((long)dynamic_entry(map, table_tag));
    for (size_t i = 0; i < dynamic_entry(map, size_tag) / sizeof(*rows); i++) {
        const char *name = names + symbols[ELF64_R_SYM(rows[i].r_info)].st_name;
        for (int call = 0; call < CALL_COUNT && *name; call++)
            if (!strcmp(name, NAMES[call])) {
                long slot = (long)(map->l_addr + rows[i].r_offset);
                mprotect(pointer(slot & -getpagesize()), 1, PROT_READ | PROT_WRITE);
                originals[call] = dlsym(first, name);
                *(function *)pointer(slot) = stubs[call];
            }
    }
}

/* The loader would offer only calls through the PLT, which a library may be built without. */
static void divert_program(struct link_map *first)
{
    errno_location = dlsym(first, "__errno_location");
    for (const struct link_map *map = first; map; map = map->l_next) {
        const char *name = basename(map->l_name);
        if (!*name || strstr(name, "libmproof") || strstr(name, "libpapi") ||
            strstr(name, "libpfm")) {
            divert(first, map, DT_JMPREL, DT_PLTRELSZ);
            divert(first, map, DT_RELA, DT_RELASZ);
        }
    }
}

unsigned la_version(unsigned version)
{
    return version;
}

/* The cookie of an object is its link map. */
void la_preinit(uintptr_t *cookie)
{
    real_kernel = getenv("DOUBLE_REAL_KERNEL");
    divert_program(pointer((long)*cookie));
}
