/* Generates two functions that each add two numbers, and lists only the first in a perf map. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    static const unsigned char add_and_return[] = {0xf2, 0x0f, 0x58, 0xc1, 0xc3};
    MPI_Init(&argc, &argv);
    char *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(code, add_and_return, sizeof add_and_return);
    memcpy(code + 64, add_and_return, sizeof add_and_return);
    mprotect(code, 4096, PROT_READ | PROT_EXEC);

    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, "w");
    fprintf(map, "%lx %zx JIT:sum a@b.js\n", (unsigned long)code, sizeof add_and_return);
    fclose(map);
    puts(path);

    for (int i = 0; i < 3000; i++)
        ((double (*)(double, double))(i % 3 ? code : code + 64))(1, 2);
    return MPI_Finalize();
}
