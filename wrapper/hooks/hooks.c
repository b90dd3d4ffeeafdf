/* Installs the hooks of each library as it is loaded. */
#include "wrapper/hooks/hooks.h"

#include <string.h>

#include "common/spin_lock.h"
#include "wrapper/hooks/dynamic.h"

static struct mproof_hook *const tables[] = {mproof_caliper_hooks, mproof_likwid_hooks,
                                             mproof_nvtx_hooks, mproof_petsc_hooks, mproof_wait_hooks, mproof_opencl_command_hooks, mproof_opencl_event_hooks, mproof_opencl_kernel_hooks, mproof_opencl_queue_hooks};

#define EACH_HOOK(hook)                                                \
    for (size_t table = 0; table < sizeof tables / sizeof *tables; table++) \
        for (struct mproof_hook *hook = tables[table]; (hook)->name; (hook)++)

/* The loader lists objects in the order in which they came. */
struct scan {
    size_t index, first_new;
    struct mproof_hook *new_hooks;
};

static size_t scanned_objects;
static unsigned long long scanned_loads, scanned_unloads;

static void install(const struct mproof_dynamic *object, struct mproof_hook *hook, struct scan *scan)
{
    ElfW(Sym) *symbol = mproof_dynamic_find(object, hook->name);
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

static int scan_object(struct dl_phdr_info *info, size_t size, void *argument)
{
    (void)size;
    struct scan *scan = argument;
    if (!scan->index) {
        if (info->dlpi_adds == scanned_loads)
            return 1;
        if (info->dlpi_subs != scanned_unloads) { /* a library may come back at another address */
            scan->first_new = 0;
            EACH_HOOK(hook)
                hook->is_found = false;
        }
        scanned_loads = info->dlpi_adds;
        scanned_unloads = info->dlpi_subs;
    }
    scanned_objects = ++scan->index;
    if (scan->index <= scan->first_new)
        return 0;
    struct mproof_dynamic object = mproof_dynamic_of(info);
    EACH_HOOK(hook)
        if (!hook->is_found)
            install(&object, hook, scan);
    return 0;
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
    mproof_lock_take(&lock);
    struct scan scan = {.first_new = scanned_objects};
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
