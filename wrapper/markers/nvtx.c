/*
 * NVTX's ranges. NVTX lets a tool fill a table of function pointers. The user's tool fills it
 * first, and these functions then take its places and call it. Wide-character names make no phase.
 */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "common/hash.h"
#include "wrapper/hooks/handles.h"
#include "wrapper/hooks/hooks.h"
#include "wrapper/hooks/tools.h"
#include "wrapper/markers/stack.h"
#include "wrapper/rank/phases.h"

/* These numbers and layouts are those of nvtx3/nvToolsExt.h and its nvtxTypes.h. */
enum {
    CALLBACKS_TABLE = 1,
    CORE_MODULE = 1,
    DOMAIN_MODULE = 5,
    TEXT_MESSAGE = 1,
    REGISTERED_MESSAGE = 3,
    NO_DEPTH = -2, /* what a push or a pop returns without a tool */
};

struct attributes {
    char before[32];
    int32_t message_type;
    const char *message;
};

struct callbacks_table {
    size_t bytes;
    int (*get_functions)(int module, void ****slots, unsigned *last);
};
typedef const struct callbacks_table *table_getter(uint32_t table);

static struct {
    int (*initialize)(table_getter *get_table);
    uint64_t (*start)(const char *name), (*start_with)(const struct attributes *attributes);
    uint64_t (*start_in)(const void *domain, const struct attributes *attributes);
    void (*end)(uint64_t range), (*end_in)(const void *domain, uint64_t range);
    int (*push)(const char *name), (*push_wide)(const void *name);
    int (*push_with)(const struct attributes *attributes);
    int (*push_in)(const void *domain, const struct attributes *attributes);
    int (*pop)(void), (*pop_in)(const void *domain);
    const void *(*register_text)(const void *domain, const char *text);
    const void *(*create_domain)(const char *name);
} users;

static struct mproof_handles texts, ranges;
static const char default_domain;

static const char *name_in(const struct attributes *attributes)
{
    if (attributes && attributes->message_type == REGISTERED_MESSAGE)
        return (const char *)mproof_handles_get(&texts, (uintptr_t)attributes->message, 0);
    return attributes && attributes->message_type == TEXT_MESSAGE ? attributes->message : NULL;
}

MPROOF_HOOK const void *register_text(const void *domain, const char *text)
{
    MPROOF_POLL_GATE_FRAME;
    const void *handle = users.register_text ? users.register_text(domain, text) : NULL;
    if (!text || mproof_handles_get(&texts, (uintptr_t)handle, 0))
        return handle;
    char *copy = strdup(text);
    if (!users.register_text)
        handle = copy;
    mproof_handles_put(&texts, (uintptr_t)handle, 0, (uintptr_t)copy);
    return handle;
}

/* Another thread may end such a range. Its number is the user's tool's, or else the ticket. */
static uint64_t begin_range(const char *name, bool is_users, uint64_t range)
{
    mproof_phase_ticket ticket = name ? mproof_phases_open(name) : 0;
    if (!is_users)
        return ticket;
    mproof_phases_close(mproof_handles_put(&ranges, range, 0, ticket));
    return range;
}

static void end_range(bool is_users, uint64_t range)
{
    mproof_phases_close(is_users ? mproof_handles_put(&ranges, range, 0, 0) : range);
}

MPROOF_HOOK uint64_t start(const char *name)
{
    MPROOF_GATE_FRAME;
    return begin_range(name, users.end, users.start ? users.start(name) : 0);
}

MPROOF_HOOK uint64_t start_with(const struct attributes *attributes)
{
    MPROOF_GATE_FRAME;
    return begin_range(name_in(attributes), users.end,
                       users.start_with ? users.start_with(attributes) : 0);
}

MPROOF_HOOK uint64_t start_in(const void *domain, const struct attributes *attributes)
{
    MPROOF_GATE_FRAME;
    return begin_range(name_in(attributes), users.end_in,
                       users.start_in ? users.start_in(domain, attributes) : 0);
}

MPROOF_HOOK void end(uint64_t range)
{
    MPROOF_GATE_FRAME;
    end_range(users.end, range);
    if (users.end)
        users.end(range);
}

MPROOF_HOOK void end_in(const void *domain, uint64_t range)
{
    MPROOF_GATE_FRAME;
    end_range(users.end_in, range);
    if (users.end_in)
        users.end_in(domain, range);
}

MPROOF_HOOK int push(const char *name)
{
    MPROOF_GATE_FRAME;
    mproof_marker_push(&default_domain, name);
    return users.push ? users.push(name) : NO_DEPTH;
}

MPROOF_HOOK int push_wide(const void *name)
{
    MPROOF_GATE_FRAME;
    mproof_marker_push(&default_domain, NULL);
    return users.push_wide ? users.push_wide(name) : NO_DEPTH;
}

MPROOF_HOOK int push_with(const struct attributes *attributes)
{
    MPROOF_GATE_FRAME;
    mproof_marker_push(&default_domain, name_in(attributes));
    return users.push_with ? users.push_with(attributes) : NO_DEPTH;
}

MPROOF_HOOK int push_in(const void *domain, const struct attributes *attributes)
{
    MPROOF_GATE_FRAME;
    mproof_marker_push(domain ?: &default_domain, name_in(attributes));
    return users.push_in ? users.push_in(domain, attributes) : NO_DEPTH;
}

MPROOF_HOOK int pop(void)
{
    MPROOF_GATE_FRAME;
    mproof_marker_pop(&default_domain);
    return users.pop ? users.pop() : NO_DEPTH;
}

MPROOF_HOOK int pop_in(const void *domain)
{
    MPROOF_GATE_FRAME;
    mproof_marker_pop(domain ?: &default_domain);
    return users.pop_in ? users.pop_in(domain) : NO_DEPTH;
}

/* Each domain has a stack of its own, and needs a handle to stand for it. Equal names are one. */
MPROOF_HOOK const void *create_domain(const char *name)
{
    MPROOF_POLL_GATE_FRAME;
    return users.create_domain ? users.create_domain(name)
           : name              ? (const void *)mproof_hash(MPROOF_HASH_START, name, strlen(name))
                               : NULL;
}

#define SLOT(module, index, function)            \
    {                                            \
        module, index, function, &users.function \
    }
static const struct slot {
    int module;
    unsigned index;
    void *function, *users;
} slots[] = {
    SLOT(CORE_MODULE, 4, start_with),
    SLOT(CORE_MODULE, 5, start),
    SLOT(CORE_MODULE, 7, end),
    SLOT(CORE_MODULE, 8, push_with),
    SLOT(CORE_MODULE, 9, push),
    SLOT(CORE_MODULE, 10, push_wide),
    SLOT(CORE_MODULE, 11, pop),
    SLOT(DOMAIN_MODULE, 2, start_in),
    SLOT(DOMAIN_MODULE, 3, end_in),
    SLOT(DOMAIN_MODULE, 4, push_in),
    SLOT(DOMAIN_MODULE, 5, pop_in),
    SLOT(DOMAIN_MODULE, 10, register_text),
    SLOT(DOMAIN_MODULE, 12, create_domain),
};
enum {
    SLOT_COUNT = sizeof slots / sizeof *slots
};

static void **find_slot(table_getter *get_table, const struct slot *slot)
{
    const struct callbacks_table *table = get_table(CALLBACKS_TABLE);
    void ***places;
    unsigned last;
    return table && table->get_functions(slot->module, &places, &last) && slot->index <= last
               ? places[slot->index]
               : NULL;
}

/* Each object that uses NVTX has a table of its own. */
static int initialize(table_getter *get_table)
{
    void **places[SLOT_COUNT], *unset[SLOT_COUNT];
    for (int i = 0; i < SLOT_COUNT; i++)
        unset[i] = (places[i] = find_slot(get_table, &slots[i])) ? *places[i] : NULL;
    if (users.initialize && !users.initialize(get_table))
        return 0;
    for (int i = 0; i < SLOT_COUNT; i++) {
        if (!places[i])
            continue;
        if (*places[i] != unset[i])
            memcpy(slots[i].users, places[i], sizeof *places[i]);
        *places[i] = slots[i].function;
    }
    return 1;
}

static void *stand_in(const char *symbol, void *users_initialize)
{
    if (strcmp(symbol, "InitializeInjectionNvtx2") != 0)
        return users_initialize;
    /* NVTX looks for a tool that is loaded already only if the variable names none. */
    void *const *linked = dlsym(RTLD_DEFAULT, "InitializeInjectionNvtx2_fnptr");
    users.initialize = users_initialize ?: dlsym(RTLD_DEFAULT, "InitializeInjectionNvtx2Preinject") ?: linked ? *linked : NULL;
    return initialize;
}

const struct mproof_tool_interface mproof_nvtx_tool = {
    .variables = {"NVTX_INJECTION64_PATH"},
    .symbol_prefix = "InitializeInjectionNvtx",
    .stand_in = stand_in,
};

/* A library may also offer NVTX's functions without ever loading a tool. */
static int (*real_nvtxRangePushA)(const char *name);
static int (*real_nvtxRangePop)(void);

MPROOF_HOOK int hook_nvtxRangePushA(const char *name)
{
    MPROOF_GATE_FRAME;
    unsigned depth = mproof_marker_depth();
    int result = real_nvtxRangePushA(name);
    if (mproof_marker_depth() == depth)
        mproof_marker_push(&real_nvtxRangePushA, name);
    return result;
}

MPROOF_HOOK int hook_nvtxRangePop(void)
{
    MPROOF_GATE_FRAME;
    mproof_marker_pop(&real_nvtxRangePushA);
    return real_nvtxRangePop();
}

struct mproof_hook mproof_nvtx_hooks[] = {
    MPROOF_HOOK_ROW(nvtxRangePushA),
    MPROOF_HOOK_ROW(nvtxRangePop),
    {0},
};
