/*
 * Rewrites one x86-64 function again and again, as a compiler does that never has a page both
 * writable and executable. Usage: rewritten_code REWRITES
 */
#include <err.h>
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

enum {
    PAGE_BYTES = 4096,
    MOV_TO_EAX = 0xb8,
    RET = 0xc3
};

struct __attribute__((packed)) constant_function {
    uint8_t mov;
    int32_t value;
    uint8_t ret;
};

static void protect(void *page, int access)
{
    if (mprotect(page, PAGE_BYTES, PROT_READ | access))
        err(1, "mprotect");
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    const long rewrites = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    void *page = mmap(NULL, PAGE_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int32_t value = 0; value < rewrites; value++) {
        protect(page, PROT_WRITE);
        *(struct constant_function *)page = (struct constant_function){MOV_TO_EAX, value, RET};
        protect(page, PROT_EXEC);
        if (((int32_t(*)(void))page)() != value)
            errx(1, "old code ran after rewrite %d", value);
    }
    printf("flops: 0\n");
    return MPI_Finalize();
}
