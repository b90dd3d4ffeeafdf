/* Heap memory that is never NULL. */
#include "common/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/status.h"

static void *checked(void *memory)
{
    if (!memory) {
        mproof_say("out of memory");
        exit(EXIT_FAILURE);
    }
    return memory;
}

void *mproof_allocate(size_t count, size_t size)
{
    return checked(calloc(count ? count : 1, size));
}

void *mproof_resize(void *array, size_t count, size_t size)
{
    return checked(reallocarray(array, count ? count : 1, size));
}

void *mproof_reserve(void *array, size_t *capacity, size_t count, size_t size)
{
    if (array && count <= *capacity)
        return array;
    *capacity = count > 2 * *capacity ? count : 2 * *capacity;
    return mproof_resize(array, *capacity, size);
}

char *mproof_format(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return checked(length < 0 ? NULL : text);
}
