/* Stands in for getenv, and for the dlsym of an object that looks for a tool. */
#include "wrapper/hooks/tools.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

/* dlsym looks at who calls it, so the stand-in must leave by a jump however it is compiled. */
#ifdef __clang__
#define ENDS_IN_JUMP
#define JUMP __attribute__((musttail)) return
#else
#define ENDS_IN_JUMP __attribute__((optimize("O2")))
#define JUMP return
#endif

static const struct mproof_tool_interface *const interfaces[] = {&mproof_kokkos_tool,
                                                                 &mproof_nvtx_tool, NULL};

ENDS_IN_JUMP static void *hook_dlsym(void *handle, const char *symbol)
{
    for (const struct mproof_tool_interface *const *tool = interfaces; *tool; tool++)
        if (handle != RTLD_DEFAULT && handle != RTLD_NEXT &&
            !strncmp(symbol, (*tool)->symbol_prefix, strlen((*tool)->symbol_prefix))) {
            void *function = (*tool)->stand_in(symbol, dlsym(handle, symbol));
            dlerror();
            return function;
        }
    JUMP dlsym(handle, symbol);
}

static void rebind_dlsym(const struct mproof_dynamic *object, const char *name, uintptr_t *slot,
                         void *is_rebound)
{
    if (!strcmp(name, "dlsym"))
        *(bool *)is_rebound |= mproof_dynamic_store(object, slot, (uintptr_t)hook_dlsym);
}

static char *attach(const struct mproof_tool_interface *tool, const char *variable, char *value,
                    const void *caller)
{
    /* Where a sanitizer or another tool passes the call on, the name still lies in the asker. */
    struct mproof_dynamic asker;
    if (!mproof_dynamic_at(variable, &asker) && !mproof_dynamic_at(caller, &asker))
        return value;
    bool is_rebound = false;
    mproof_dynamic_each_slot(&asker, rebind_dlsym, &is_rebound);
    Dl_info self;
    if (value || !is_rebound || (tool->may_attach && !tool->may_attach(variable, &asker)) ||
        !dladdr(interfaces, &self))
        return value;
    return (char *)self.dli_fname;
}

/* Until the constructor has run. It differs from getenv only where preloading is refused. */
static char *(*next_getenv)(const char *name) = secure_getenv;

__attribute__((constructor)) static void look_up_getenv(void)
{
    next_getenv = (char *(*)(const char *))dlsym(RTLD_NEXT, "getenv") ?: next_getenv;
}

__attribute__((visibility("default"))) char *getenv(const char *name)
{
    /* An indirect function's resolver may ask before this library is relocated. The C library has
     * no environment then either. */
    static const void *volatile own_address = (const void *)&own_address;
    if (own_address != &own_address)
        return NULL;
    char *value = next_getenv(name);
    for (const struct mproof_tool_interface *const *tool = interfaces; *tool; tool++)
        for (int i = 0; i < 2 && (*tool)->variables[i]; i++)
            if (*name == *(*tool)->variables[i] && !strcmp(name, (*tool)->variables[i]))
                return attach(*tool, name, value, __builtin_return_address(0));
    return value;
}
