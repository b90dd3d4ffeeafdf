/* Linked into a program, this counts the entries that Open MPI adds to its tables of handles. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>

static _Atomic int added;

int opal_pointer_array_add(void *table, void *item)
{
    int (*add)(void *, void *) = dlsym(RTLD_NEXT, "opal_pointer_array_add");
    added++;
    return add(table, item);
}

__attribute__((destructor)) static void report(void)
{
    if (added)
        printf("%d handles\n", added);
}
