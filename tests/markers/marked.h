/* What marked.c calls and doubles.c or LIKWID defines, and work with a known number of FLOPs. */
#pragma once

#include <stdint.h>

/* Weak, since most of the tests do without LIKWID. */
__attribute__((weak)) int likwid_markerStartRegion(const char *name);
__attribute__((weak)) int likwid_markerStopRegion(const char *name);

extern uint64_t cali_loop_attr_id;
void cali_begin_region(const char *name);
void cali_end_region(const char *name);
void cali_begin_string(uint64_t attribute, const char *value);
void cali_end(uint64_t attribute);
void construct_function(void *object, const char *name) __asm__("_ZN4cali8FunctionC1EPKc");
void destroy_function(void *object) __asm__("_ZN4cali8FunctionD1Ev");

int nvtxRangePushA(const char *name);
int nvtxRangePop(void);
uint64_t nvtxRangeStartA(const char *name);
void nvtxRangeEnd(uint64_t range);

void newer_kokkos_initialize(void);
void newer_kokkos_kernel(const char *label, void (*body)(int), int thousands);

static __attribute__((noinline, unused)) void work(int thousands)
{
    static volatile double sum;
    for (int i = 0; i < 1000 * thousands; i++)
        sum = sum + 1;
}
