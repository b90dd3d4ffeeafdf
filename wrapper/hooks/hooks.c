/* Installs the hooks of each library as it is loaded. */
#include "wrapper/hooks/hooks.h"

#include <string.h>

#include "common/spin_lock.h"
#include "wrapper/hooks/dynamic.h"

static struct mproof_hook *const tables[] = {
    mproof_caliper_hooks,      mproof_likwid_hooks,        mproof_nvtx_hooks,
    mproof_petsc_hooks,        mproof_wait_hooks,          mproof_opencl_command_hooks,
    mproof_opencl_event_hooks, mproof_opencl_kernel_hooks, mproof_opencl_queue_hooks};

#define EACH_HOOK(hook)                                                     \
    for (size_t table = 0; table < sizeof tables / sizeof *tables; table++) \
        for (struct mproof_hook *hook = tables[table]; (hook)->name; (hook)++)

/* The loader lists objects in the order in which they came, and counts its loads and unloads. */
struct scan {
    unsigned long long loads, unloads;
    size_t remaining; /* objects in the list, from the next one on */
    size_t new_objects;
    struct mproof_hook *doubted, *new_hooks;
};

static void install(const struct mproof_dynamic *object, struct mproof_hook *hook,
                    struct scan *scan)
{
    ElfW(Sym) *symbol = hook->is_found ? NULL : mproof_dynamic_find(object, hook->name);
    if (!symbol || ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC)
        return;
    hook->is_found = true;
    void *address = (void *)(object->bias + symbol->st_value);
    if (address == hook->stand_in)
        return;
    memcpy(hook->real, &address, sizeof address);
    if (hook->stand_in &&
        mproof_dynamic_store(object, &symbol->st_value, (uintptr_t)hook->stand_in - object->bias)) {
        hook->next_new = scan->new_hooks;
        scan->new_hooks = hook;
    }
}

static int count_object(struct dl_phdr_info *info, size_t size, void *argument)
{
    (void)size;
    struct scan *scan = argument;
    scan->loads = info->dlpi_adds;
    scan->unloads = info->dlpi_subs;
    scan->remaining++;
    return 0;
}

static int scan_object(struct dl_phdr_info *info, size_t size, void *argument)
{
    (void)size;
    struct scan *scan = argument;
    bool is_new = scan->remaining-- <= scan->new_objects;
    if (!is_new && !scan->doubted)
        return 0;
    struct mproof_dynamic object = mproof_dynamic_of(info);
    for (struct mproof_hook *hook = scan->doubted; hook; hook = hook->next_doubted)
        install(&object, hook, scan);
    if (is_new)
        EACH_HOOK(hook) install(&object, hook, scan);
    return 0;
}

/* A library that was closed may come back at another address, so its hooks are looked for again. */
static void doubt_found_hooks(struct scan *scan)
{
    EACH_HOOK(hook)
    {
        if (!hook->is_found)
            continue;
        hook->is_found = false;
        hook->next_doubted = scan->doubted;
        scan->doubted = hook;
    }
}

static void rebind_slot(const struct mproof_dynamic *object, const char *name, uintptr_t *slot,
                        void *new_hooks)
{
    for (const struct mproof_hook *hook = new_hooks; hook; hook = hook->next_new)
        if (!memcmp(slot, hook->real, sizeof *slot) && !strcmp(name, hook->name))
            mproof_dynamic_store(object, slot, (uintptr_t)hook->stand_in);
}

/* The objects that were loaded together with a library may be bound to it already. */
static int rebind_object(struct dl_phdr_info *info, size_t size, void *new_hooks)
{
    (void)size;
    struct mproof_dynamic object = mproof_dynamic_of(info);
    mproof_dynamic_each_slot(&object, rebind_slot, new_hooks);
    return 0;
}

/* A program that is built with -pg has its own __gmon_start__, so this is a constructor too. */
__attribute__((constructor)) static void install_new_hooks(void)
{
    static mproof_lock lock;
    static unsigned long long scanned_loads, scanned_unloads;
    mproof_lock_take(&lock);
    struct scan scan = {0};
    dl_iterate_phdr(count_object, &scan);
    scan.new_objects = scan.loads - scanned_loads;
    if (scan.unloads != scanned_unloads)
        doubt_found_hooks(&scan);
    scanned_loads = scan.loads;
    scanned_unloads = scan.unloads;
    if (scan.new_objects || scan.doubted)
        dl_iterate_phdr(scan_object, &scan);
    if (scan.new_hooks)
        dl_iterate_phdr(rebind_object, scan.new_hooks);
    mproof_lock_release(&lock);
}

/*
 * The C library's start-up code in every object calls this, if it exists, after relocation and
 * before the object's constructors. Wrapping dlopen would not do: it looks at who calls it.
 */
// NOLINTNEXTLINE(bugprone-reserved-identifier)
MPROOF_GATE void __gmon_start__(void)
{
    MPROOF_POLL_GATE_FRAME;
    install_new_hooks();
}
