/* Kokkos's regions and named kernels. A `real_` function is the user's tool's, or NULL. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "wrapper/hooks/hooks.h"
#include "wrapper/hooks/tools.h"
#include "wrapper/markers/stack.h"

static const char regions, kernels; /* scopes */

/* Kokkos calls an unnamed kernel by its functor's mangled type, such as Z4mainEUliE_ or 4Axpy. */
static bool is_mangled_type(const char *label)
{
    const char *name = label + strspn(label, "*ZNKL");
    char *rest;
    size_t length = strtoul(name, &rest, 10);
    if (!isdigit((unsigned char)*name) || strchr(label, ' ') || strlen(rest) < length)
        return false;
    return strchr("BCEI/0123456789", rest[length]);
}

/* Kokkos's own kernels fill and copy views. Newer versions give a function's lambdas one name. */
static bool is_named_by_program(const char *label)
{
    return strncmp(label, "Kokkos::", strlen("Kokkos::")) != 0 && !is_mangled_type(label) &&
           !strstr(label, "<lambda(") && !strstr(label, "(lambda at ");
}

#define KERNEL_PAIR(kind)                                                                        \
    static void (*real_kokkosp_begin_##kind)(const char *label, uint32_t device, uint64_t *id);  \
    static void (*real_kokkosp_end_##kind)(uint64_t id);                                         \
    MPROOF_HOOK void hook_kokkosp_begin_##kind(const char *label, uint32_t device, uint64_t *id) \
    {                                                                                            \
        MPROOF_GATE_FRAME;                                                                       \
        mproof_marker_push(&kernels, is_named_by_program(label) ? label : NULL);                 \
        if (real_kokkosp_begin_##kind)                                                           \
            real_kokkosp_begin_##kind(label, device, id);                                        \
    }                                                                                            \
    MPROOF_HOOK void hook_kokkosp_end_##kind(uint64_t id)                                        \
    {                                                                                            \
        MPROOF_GATE_FRAME;                                                                       \
        if (real_kokkosp_end_##kind)                                                             \
            real_kokkosp_end_##kind(id);                                                         \
        mproof_marker_pop(&kernels);                                                             \
    }

KERNEL_PAIR(parallel_for)
KERNEL_PAIR(parallel_reduce)
KERNEL_PAIR(parallel_scan)

static void (*real_kokkosp_push_profile_region)(const char *name);
static void (*real_kokkosp_pop_profile_region)(void);

MPROOF_HOOK void hook_kokkosp_push_profile_region(const char *name)
{
    MPROOF_GATE_FRAME;
    mproof_marker_push(&regions, name);
    if (real_kokkosp_push_profile_region)
        real_kokkosp_push_profile_region(name);
}

MPROOF_HOOK void hook_kokkosp_pop_profile_region(void)
{
    MPROOF_GATE_FRAME;
    if (real_kokkosp_pop_profile_region)
        real_kokkosp_pop_profile_region();
    mproof_marker_pop(&regions);
}

static const struct mproof_hook callbacks[] = {
    MPROOF_HOOK_ROW(kokkosp_begin_parallel_for),
    MPROOF_HOOK_ROW(kokkosp_end_parallel_for),
    MPROOF_HOOK_ROW(kokkosp_begin_parallel_reduce),
    MPROOF_HOOK_ROW(kokkosp_end_parallel_reduce),
    MPROOF_HOOK_ROW(kokkosp_begin_parallel_scan),
    MPROOF_HOOK_ROW(kokkosp_end_parallel_scan),
    MPROOF_HOOK_ROW(kokkosp_push_profile_region),
    MPROOF_HOOK_ROW(kokkosp_pop_profile_region),
    {0},
};

static bool has_users_tool;

/* By default Kokkos waits for its device around each callback, which would change the run. */
static void decline_fences(uint32_t setting_count, bool *requires_global_fencing)
{
    if (setting_count)
        *requires_global_fencing = false;
}

static void *stand_in(const char *symbol, void *users)
{
    has_users_tool |= users != NULL;
    if (!has_users_tool && !strcmp(symbol, "kokkosp_request_tool_settings"))
        return decline_fences;
    for (const struct mproof_hook *callback = callbacks; callback->name; callback++)
        if (!strcmp(symbol, callback->name)) {
            memcpy(callback->real, &users, sizeof users);
            return callback->stand_in;
        }
    return users;
}

static bool command_names_tool;

__attribute__((constructor)) static void read_command(int count, char **words)
{
    for (int i = 0; i < count; i++)
        command_names_tool |= words[i] && strstr(words[i], "-kokkos-tools-lib");
}

/* Loading a tool would erase the callbacks that the program has set itself. */
static bool has_callbacks(const struct mproof_dynamic *kokkos)
{
    const ElfW(Sym) *ask = mproof_dynamic_find(kokkos, "_ZN6Kokkos5Tools20profileLibraryLoadedEv");
    return ask && ((bool (*)(void))(kokkos->bias + ask->st_value))();
}

/* A build without tools warns of the variable, and an old version announces the tool. */
static bool would_print(const char *variable, const struct mproof_dynamic *kokkos)
{
    return mproof_dynamic_has_text(kokkos, variable, "because kokkos-tools is disabled") ||
           mproof_dynamic_has_text(kokkos, variable, "KokkosP: Library Loaded");
}

/*
 * Kokkos ends the job if two settings name different tools. A version that knows the newer variable
 * also warns of the older one.
 */
static bool may_attach(const char *variable, const struct mproof_dynamic *kokkos)
{
    const char *const *variables = mproof_kokkos_tool.variables;
    bool is_newer = !strcmp(variable, variables[0]);
    bool knows_newer = is_newer || mproof_dynamic_has_text(kokkos, variable, variables[0]);
    return is_newer == knows_newer && !secure_getenv(variables[1]) && !command_names_tool &&
           !has_callbacks(kokkos) && !would_print(variable, kokkos);
}

const struct mproof_tool_interface mproof_kokkos_tool = {
    .variables = {"KOKKOS_TOOLS_LIBS", "KOKKOS_PROFILE_LIBRARY"},
    .may_attach = may_attach,
    .symbol_prefix = "kokkosp_",
    .stand_in = stand_in,
};
