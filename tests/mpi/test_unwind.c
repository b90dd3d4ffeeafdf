/* The stack walker against the C library's, and on stacks that make no sense. */
#include <alloca.h>
#include <execinfo.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "wrapper/node/link.h"
#include "wrapper/unwind/unwind.h"

#define NOINLINE __attribute__((noinline))

enum {
    MOST = 64
};

static uintptr_t stack_end;
static unsigned seed = 1;
static int walks;

bool mproof_node_commit(void *start, size_t bytes)
{
    return start && bytes;
}

static int unwind(struct mproof_frame frame, uintptr_t end, uintptr_t *callers, int most)
{
    struct mproof_cached_unwind none = {.length = -1};
    return mproof_unwind_and_cache(frame, &frame.fp, end, callers, most, &none);
}

NOINLINE static void compare_walks(void)
{
    const uintptr_t *fp_slot = __builtin_frame_address(0);
    struct mproof_frame frame = {.pc = (uintptr_t)__builtin_return_address(0),
                                 .sp = (uintptr_t)__builtin_dwarf_cfa(),
                                 .fp = *fp_slot};
    void *reference[MOST];
    uintptr_t callers[MOST];
    int length = backtrace(reference, MOST), first = 0;
    while ((uintptr_t)reference[first++] != frame.pc)
        assert_true(first < length);
    int count = unwind(frame, stack_end, callers, MOST);
    assert_in_range(count, 2, length - first);
    assert_memory_equal(callers, reference + first, count * sizeof *callers);
    assert_int_equal(unwind(frame, UINTPTR_MAX, callers, MOST), length - first);

    struct mproof_cached_unwind cached = {0};
    mproof_unwind_and_cache(frame, fp_slot, stack_end, callers, 2, &cached);
    assert_true(mproof_cached_unwind_holds(&cached));
    cached.words[cached.length - 1].value++;
    assert_false(mproof_cached_unwind_holds(&cached));
    walks++;
}

static void descend(int depth);
static int library_depth;

static void keep(void *memory)
{
    __asm__ volatile("" : : "r"(memory) : "memory");
}

NOINLINE static void plain_frame(int depth)
{
    char room[70000];
    descend(depth);
    keep(room);
}

NOINLINE static void growing_frame(int depth)
{
    void *room = alloca(1 + rand_r(&seed) % 999);
    descend(depth);
    keep(room);
}

/* Without the sanitizer's own frame, GCC describes this one with expressions. */
NOINLINE __attribute__((no_sanitize("address"))) static void realigned_frame(int depth)
{
    _Alignas(64) char aligned[64];
    char room[depth + 1];
    descend(depth);
    keep(aligned);
    keep(room);
}

static int descend_from_library(const void *a, const void *b)
{
    descend(library_depth);
    return a != b;
}

NOINLINE static void library_frames(int depth)
{
    char pair[2] = {0};
    library_depth = depth;
    qsort(pair, 2, 1, descend_from_library);
}

NOINLINE static void descend(int depth)
{
    static void (*const frames[])(int) = {plain_frame, growing_frame, realigned_frame,
                                          library_frames};
    if (depth)
        frames[rand_r(&seed) % (depth < 3 ? 4 : 3)](depth - 1);
    else
        compare_walks();
    keep(&depth);
}

static void finds_the_same_callers(void **state)
{
    (void)state;
    stack_end = (uintptr_t)__builtin_frame_address(0);
    for (int round = 0; round < 300; round++)
        descend(2 + round % 10);
    assert_true(walks >= 300);
}

static void stays_inside_a_stack_of_noise(void **state)
{
    (void)state;
    enum {
        WORDS = 256
    };
    uintptr_t *stack = malloc(WORDS * sizeof *stack), callers[MOST];
    uintptr_t bases[] = {(uintptr_t)qsort, (uintptr_t)strtod, (uintptr_t)descend, (uintptr_t)stack};
    int found = 0;
    for (int round = 0; round < 20000; round++) {
        for (int i = 0; i < WORDS; i++)
            stack[i] = bases[rand_r(&seed) % 4] + rand_r(&seed) % (round % 2 ? 2048 : 1 << 20);
        struct mproof_frame frame = {stack[0], (uintptr_t)stack, stack[1], round % 3 == 0,
                                     0,        stack[2]};
        found += unwind(frame, (uintptr_t)(stack + WORDS), callers, MOST);
    }
    assert_true(found > 1000);
    free(stack);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_the_same_callers),
        cmocka_unit_test(stays_inside_a_stack_of_noise),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
