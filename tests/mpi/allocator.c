/* A program's own allocator: powers of two from a static arena, poisoned when they are freed. */
#include <pthread.h>
#include <stdint.h>
#include <string.h>

struct header {
    void *block;
    size_t size_class;
};

static _Alignas(64) char arena[512 << 20];
static size_t used;
static void *free_blocks[64];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void *memalign(size_t alignment, size_t bytes)
{
    size_t size_class = 64 - __builtin_clzl(bytes + alignment + 2 * sizeof(struct header));
    pthread_mutex_lock(&lock);
    char *block = free_blocks[size_class];
    if (block) {
        free_blocks[size_class] = *(void **)block;
    } else {
        block = arena + used;
        used += 1UL << size_class;
    }
    pthread_mutex_unlock(&lock);
    uintptr_t start = ((uintptr_t)block + sizeof(struct header) + alignment - 1) & -alignment;
    ((struct header *)start)[-1] = (struct header){block, size_class};
    return (void *)start;
}

size_t malloc_usable_size(void *memory)
{
    const struct header *header = (struct header *)memory - 1;
    return (char *)header->block + (1UL << header->size_class) - (char *)memory;
}

void free(void *memory)
{
    if (!memory)
        return;
    struct header header = ((struct header *)memory)[-1];
    memset(memory, 0xa5, malloc_usable_size(memory));
    pthread_mutex_lock(&lock);
    *(void **)header.block = free_blocks[header.size_class];
    free_blocks[header.size_class] = header.block;
    pthread_mutex_unlock(&lock);
}

void *malloc(size_t bytes)
{
    return memalign(16, bytes);
}

void *calloc(size_t count, size_t bytes)
{
    return memset(memalign(16, count * bytes), 0, count * bytes);
}

void *realloc(void *old, size_t bytes)
{
    if (old && malloc_usable_size(old) >= bytes)
        return old;
    void *memory = malloc(bytes);
    if (old)
        memcpy(memory, old, malloc_usable_size(old));
    free(old);
    return memory;
}

int posix_memalign(void **memory, size_t alignment, size_t bytes)
{
    *memory = memalign(alignment, bytes);
    return 0;
}

void *aligned_alloc(size_t alignment, size_t bytes)
{
    return memalign(alignment, bytes);
}
