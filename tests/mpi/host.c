/* Opens a plug-in privately and runs it; with a second argument, calls its MPI library directly. */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    void *plugin = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
    if (!plugin)
        return puts(dlerror());
    if (argc == 2)
        return ((int (*)(void))dlsym(plugin, "whole_job"))();
    ((int (*)(void *, void *))dlsym(plugin, "MPI_Init"))(NULL, NULL);
    return ((int (*)(void))dlsym(plugin, "MPI_Finalize"))();
}
