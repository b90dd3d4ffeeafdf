/* A user's own tool for Kokkos and NVTX, which prints what it is told. */
#include <stdint.h>
#include <stdio.h>

void kokkosp_begin_parallel_for(const char *label, uint32_t device, uint64_t *id)
{
    static uint64_t last = 100;
    *id = ++last;
    printf("tool: kernel %s on %u\n", label, device);
}

void kokkosp_end_parallel_for(uint64_t id)
{
    printf("tool: end %d\n", (int)id);
}
void kokkosp_finalize_library(void)
{
    puts("tool: finalize");
}

static int depth;

static int push(const char *name)
{
    printf("tool: push %s\n", name);
    return depth++;
}

static int pop(void)
{
    return --depth;
}
static uint64_t start(const char *name)
{
    return 4000 + *name;
}

struct callbacks {
    size_t bytes;
    int (*get_functions)(int module, void ****slots, unsigned *last);
};

int InitializeInjectionNvtx2(const struct callbacks *(*get_table)(uint32_t))
{
    void ***slots;
    unsigned last;
    get_table(1)->get_functions(1, &slots, &last);
    *slots[5] = start;
    *slots[7] = kokkosp_end_parallel_for;
    *slots[9] = push;
    *slots[11] = pop;
    return 1;
}
