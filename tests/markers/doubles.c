/* Stands for the libraries that Debian lacks: Caliper, NVTX, and the way Kokkos 4 loads its tool.
 */
#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "marked.h"

uint64_t cali_loop_attr_id = 7;

void cali_begin_region(const char *name)
{
    printf("begin %s\n", name);
}
void cali_end_region(const char *name)
{
    printf("end %s\n", name);
}
void cali_begin_string(uint64_t attribute, const char *value)
{
    printf("%d=%s\n", (int)attribute, value);
}
void cali_end(uint64_t attribute)
{
    printf("unset %d\n", (int)attribute);
}
void construct_function(void *object, const char *name)
{
    printf("enter %s %d\n", name, !object);
}
void destroy_function(void *object)
{
    printf("leave %d\n", !object);
}

/* The loader calls this while it relocates this library, before it has relocated mproof's. */
__attribute__((used)) static void *choose_opener(void)
{
    return getenv("NEVER_SET") ? NULL : (void *)dlopen;
}

static void *chosen_opener(const char *path, int flags) __attribute__((ifunc("choose_opener")));

static void *open_tool(const char *path)
{
    return path ? chosen_opener(path, RTLD_NOW | RTLD_GLOBAL) : NULL;
}

enum {
    START = 5,
    END = 7,
    PUSH = 9,
    POP = 11,
    LAST = 15
};
static void *core[LAST + 1];

static int get_functions(int module, void ****slots, unsigned *last)
{
    static void **places[LAST + 1];
    for (int i = 0; i <= LAST; i++)
        places[i] = &core[i];
    *slots = places;
    *last = LAST;
    return module == 1;
}

static const void *get_table(uint32_t table)
{
    static const struct {
        size_t bytes;
        void *get_functions;
    } callbacks = {sizeof callbacks, get_functions};
    return table == 1 ? &callbacks : NULL;
}

static void *nvtx_function(int index)
{
    static bool is_ready;
    void *tool =
        is_ready || getenv("WITHOUT_TOOLS") ? NULL : open_tool(getenv("NVTX_INJECTION64_PATH"));
    is_ready = true;
    if (tool)
        ((int (*)(void *))dlsym(tool, "InitializeInjectionNvtx2"))(get_table);
    return core[index];
}

int nvtxRangePushA(const char *name)
{
    int (*push)(const char *) = nvtx_function(PUSH);
    return push ? push(name) : -2;
}

int nvtxRangePop(void)
{
    int (*pop)(void) = nvtx_function(POP);
    return pop ? pop() : -2;
}

uint64_t nvtxRangeStartA(const char *name)
{
    uint64_t (*start)(const char *) = nvtx_function(START);
    return start ? start(name) : 0;
}

void nvtxRangeEnd(uint64_t range)
{
    void (*end)(uint64_t) = nvtx_function(END);
    if (end)
        end(range);
}

static void (*begin_kernel)(const char *, uint32_t, uint64_t *), (*end_kernel)(uint64_t);
static bool fences = true;

void newer_kokkos_initialize(void)
{
    const char *older = getenv("KOKKOS_PROFILE_LIBRARY"), *newer = getenv("KOKKOS_TOOLS_LIBS");
    if (older)
        puts("the older variable is deprecated");
    if (older && newer && strcmp(older, newer) != 0)
        abort();
    void *tool = open_tool(newer ?: older);
    if (!tool)
        return;
    begin_kernel = dlsym(tool, "kokkosp_begin_parallel_for");
    end_kernel = dlsym(tool, "kokkosp_end_parallel_for");
    void (*request)(uint32_t, bool *) = dlsym(tool, "kokkosp_request_tool_settings");
    if (request)
        request(1, &fences);
}

void newer_kokkos_kernel(const char *label, void (*body)(int), int thousands)
{
    uint64_t id = 0;
    if (begin_kernel && fences)
        puts("fence");
    if (begin_kernel)
        begin_kernel(label, 0, &id);
    body(thousands);
    if (end_kernel)
        end_kernel(id);
}
