/* Heap memory for the programs, which end with a message when it runs out. Never use it in a rank.
 */
#pragma once

#include <stddef.h>

/* Zeroed. */
void *mproof_allocate(size_t count, size_t size) __attribute__((returns_nonnull));
void *mproof_resize(void *array, size_t count, size_t size) __attribute__((returns_nonnull));

/* Makes room for `count` items, growing geometrically. */
void *mproof_reserve(void *array, size_t *capacity, size_t count, size_t size);

/* The caller frees the text. */
char *mproof_format(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));

/*
 * Memory that lasts until the program ends, and that nobody frees. The mproof command works out its
 * results once, writes them and ends, so it keeps results and their text here. Not for the agent,
 * which runs as long as the job, and not for several threads.
 */
void *mproof_keep(void *block);
#define mproof_kept_array(count, type) ((type *)mproof_keep(mproof_allocate(count, sizeof(type))))
#define mproof_kept_text(...) ((const char *)mproof_keep(mproof_format(__VA_ARGS__)))
