/* Heap memory for the programs, which end with a message when it runs out. Never use it in a rank.
 */
#ifndef MPROOF_MEMORY_H
#define MPROOF_MEMORY_H

#include <stddef.h>

/* Zeroed. */
void *mproof_allocate(size_t count, size_t size) __attribute__((returns_nonnull));
void *mproof_resize(void *array, size_t count, size_t size) __attribute__((returns_nonnull));

/* Makes room for `count` items, growing geometrically. */
void *mproof_reserve(void *array, size_t *capacity, size_t count, size_t size);

/* The caller frees the text. */
char *mproof_format(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));

#endif
