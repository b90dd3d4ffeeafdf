/* Heap memory that is never NULL. */
#include "common/memory.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/status.h"

enum {
    LARGE_BYTES = 8 << 20
};

static void *checked(void *memory)
{
    if (!memory) {
        mproof_say("out of memory");
        exit(EXIT_FAILURE);
    }
    return memory;
}

/* A table of millions of rows takes longer to fault in small pages than to fill. */
static void *in_huge_pages(void *memory, size_t bytes)
{
    size_t offset = (uintptr_t)memory % getpagesize();
    if (bytes >= LARGE_BYTES)
        madvise((char *)memory - offset, offset + bytes, MADV_HUGEPAGE);
    return memory;
}

void *mproof_allocate(size_t count, size_t size)
{
    return in_huge_pages(checked(calloc(count ? count : 1, size)), count * size);
}

void *mproof_resize(void *array, size_t count, size_t size)
{
    return in_huge_pages(checked(reallocarray(array, count ? count : 1, size)), count * size);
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

/* The list tells leak checkers that these blocks are meant to stay. */
void *mproof_keep(void *block)
{
    static void **blocks;
    static size_t count, capacity;
    blocks = mproof_reserve(blocks, &capacity, count + 1, sizeof(*blocks));
    return blocks[count++] = block;
}
