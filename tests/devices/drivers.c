/* Stands for CUDA, HIP and Level Zero. Each wait lasts 20 ms, and returns its last argument. */
#include <stddef.h>
#include <string.h>
#include <time.h>

static long now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static int spin(int result)
{
    static volatile double sum;
    for (long end = now_ns() + 20000000; now_ns() < end;)
        sum = sum + 1;
    return result;
}

int cuStreamSynchronize(int result)
{
    return spin(result);
}
int cuEventSynchronize(int result)
{
    return spin(result);
}
int cudaStreamSynchronize(int result)
{
    return cuStreamSynchronize(result);
}
int zeEventHostSynchronize(void *event, int result)
{
    return spin(event ? 0 : result);
}

int hipMemcpy2D(void *to, size_t a, void *from, size_t b, size_t width, size_t height, int result)
{
    nanosleep(&(struct timespec){.tv_nsec = 20000000}, NULL);
    return to || from ? 0 : (int)(a + b + width + height) + result;
}

/* The real driver binds its own functions to itself, as an alias does here. */
static int own_event_synchronize(int) __attribute__((alias("cuEventSynchronize")));

int cuGetProcAddress_v2(const char *name, int (**function)(int))
{
    *function = strcmp(name, "cuEventSynchronize") ? NULL : own_event_synchronize;
    return !*function;
}
