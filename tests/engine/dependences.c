/*
 * Loops with known dependences. The comment above each function has the verdicts of its loops from
 * the outermost in, with the distance after a colon. `unsure` is carried and `free` is
 * none, but either may be unknown.
 */
#include <math.h>
#include <stdlib.h>

#include "dependences.h"

#define ANY __attribute__((unused))
#define KERNEL(name)                                                                        \
    __attribute__((noinline)) void name(ANY double *a, ANY double *b, ANY const int *index, \
                                        ANY long n)

long rows = 24; /* a constant would be unrolled away */
double result, scratch[COUNT];

/* none */
KERNEL(triad)
{
    for (long i = 0; i < n; i++)
        a[i] = b[i] * 0.5 + b[i + n];
}

/* none */
KERNEL(in_place)
{
    for (long i = 0; i < n; i++)
        a[i] = a[i] * 0.5 + 1;
}

/* none */
KERNEL(stencil)
{
    for (long i = 1; i < n; i++)
        a[i] = (b[i - 1] + b[i] + b[i + 1]) * 0.3;
}

/* carried:1 */
KERNEL(stencil_in_place)
{
    for (long i = 1; i < n; i++)
        a[i] = (a[i - 1] + a[i + 1]) * 0.5;
}

/* carried:1 */
KERNEL(prefix)
{
    double sum = 0;
    for (long i = 0; i < n; i++)
        a[i] = sum += b[i];
}

/* carried:3 */
KERNEL(three_back)
{
    for (long i = 3; i < n; i++)
        a[i] = a[i - 3] * 0.5 + b[i];
}

/* carried:16 */
KERNEL(sixteen_back)
{
    for (long i = 16; i < n; i++)
        a[i] = a[i - 16] * 0.5 + b[i];
}

/* carried:1500 */
KERNEL(far_back)
{
    for (long i = 1500; i < 2 * n; i++)
        a[i] = a[i - 1500] * 0.5 + b[i];
}

/* carried:1 */
KERNEL(one_ahead)
{
    for (long i = 0; i < n; i++)
        a[i] = a[i + 1] * 0.5 + b[i];
}

/* carried:1 */
KERNEL(aliased)
{
    for (long i = 0; i < n; i++)
        a[i] = b[i] * 0.5 + 1;
}

/* carried:1 */
KERNEL(shift)
{
    double before = 0;
    for (long i = 0; i < n; i++) {
        double own = a[i];
        a[i] = before + b[i];
        before = own;
    }
}

/* none */
KERNEL(halves)
{
    for (long i = 0; i < n; i++)
        a[i] = a[i + n] * 0.5 + 1;
}

/* unsure */
KERNEL(mirror)
{
    for (long i = 0; i < 2 * n; i++)
        a[i] = a[2 * n - 1 - i] * 0.5 + 1;
}

/* reduction */
KERNEL(dot)
{
    double sum = 0;
    for (long i = 0; i < n; i++)
        sum += a[i] * b[i];
    result = sum;
}

/* reduction */
KERNEL(sum_in_memory)
{
    for (long i = 0; i < n; i++)
        *a += b[i];
}

/* reduction */
KERNEL(largest)
{
    double most = 0;
    for (long i = 0; i < n; i++)
        most = b[i] > most ? b[i] : most;
    result = most;
}

/* reduction */
KERNEL(integer_sum)
{
    int sum = 0;
    for (long i = 0; i < n; i++)
        sum += index[i];
    result = sum;
}

/* carried:1 */
KERNEL(horner)
{
    double value = 0;
    for (long i = 0; i < n; i++)
        value = value * 0.5 + b[i];
    result = value;
}

/* carried:1 */
KERNEL(random_numbers)
{
    unsigned state = 1;
    for (long i = 0; i < n; i++)
        a[i] = state = state * 1664525 + 1013904223;
}

/* carried:1 */
KERNEL(chase)
{
    int at = 0;
    for (long i = 0; i < n; i++)
        at = index[at];
    result = at;
}

/* carried */
KERNEL(compaction)
{
    long kept = 0;
    for (long i = 0; i < n; i++)
        if (index[i] & 1)
            a[kept++] = b[i];
}

/* unsure */
KERNEL(rare_update)
{
    double scale = 1;
    for (long i = 0; i < 2 * n; i++) {
        if (__builtin_expect(b[i] < 0, 0))
            scale = scale / 3 - b[i];
        a[i] = b[i] * scale;
    }
}

/* unsure */
KERNEL(rare_skip)
{
    long kept = 0;
    for (long i = 0; i < 2 * n; i++)
        if (b[i] >= 0)
            a[kept++] = b[i];
}

/* none */
KERNEL(gather)
{
    for (long i = 0; i < n; i++)
        a[i] = b[index[i]] * 2;
}

/* none */
KERNEL(permutation)
{
    for (long i = 0; i < n; i++)
        a[index[i]] += b[i];
}

/* carried */
KERNEL(histogram)
{
    for (long i = 0; i < n; i++)
        a[index[i] % 100] += b[i];
}

/* none */
KERNEL(unrolled)
{
    for (long i = 0; i < n; i += 4) {
        a[i] = b[i] * 2;
        a[i + 1] = b[i + 1] * 3;
        a[i + 2] = b[i + 2] * 4;
        a[i + 3] = b[i + 3] * 5;
    }
}

/* none */
KERNEL(calls)
{
    for (long i = 0; i < n; i++)
        a[i] = exp(b[i]);
}

/* none reduction */
KERNEL(matrix_vector)
{
    for (long i = 0; i < rows; i++) {
        double sum = 0;
        for (long j = 0; j < n / rows; j++)
            sum += b[i * (n / rows) + j] * b[j];
        a[i] = sum;
    }
}

/* carried:1 none */
KERNEL(rows_in_turn)
{
    for (long i = 1, row = n / rows; i < rows; i++)
        for (long j = 0; j < row; j++)
            a[i * row + j] = a[(i - 1) * row + j] * 0.5 + 1;
}

/* none carried:1 */
KERNEL(along_rows)
{
    for (long i = 0, row = n / rows; i < rows; i++)
        for (long j = 1; j < row; j++)
            a[i * row + j] = a[i * row + j - 1] * 0.5 + 1;
}

/* free */
KERNEL(red_points)
{
    for (long i = 1; i < 2 * n; i += 2)
        a[i] = (a[i - 1] + a[i + 1]) * 0.5;
}

/* carried:1 */
KERNEL(every_other)
{
    for (long i = 1; i < n; i++)
        a[2 * i] = a[2 * i - 2] * 0.5 + b[i];
}

/* carried:1 */
KERNEL(bytes)
{
    unsigned char *text = (unsigned char *)scratch;
    for (long i = 1; i < n; i++)
        text[i] = text[i - 1] * 3 + index[i];
}

static __thread volatile long state;

/* carried:1 */
KERNEL(thread_local_state)
{
    for (long i = 0; i < n; i++)
        ((char *)scratch)[i] = (char)(state = state / 2 + index[i]);
}

__attribute__((noinline)) double smoothed(double value)
{
    static double before;
    return before = 0.5 * (before + value);
}

/* carried:1 */
KERNEL(state_in_callee)
{
    for (long i = 0; i < n; i++)
        a[i] = smoothed(b[i]);
}

/* unsure */
KERNEL(held_value)
{
    double held = 0;
    for (long i = 0; i < n; i++) {
        if (index[i] % 4 == 0)
            held = b[i];
        a[i] = held * 0.5;
    }
}

/* unsure */
KERNEL(running_maximum)
{
    double most = 0;
    for (long i = 0; i < n; i++)
        a[i] = most = b[i] > most ? b[i] : most;
}

/* unsure */
KERNEL(gather_in_place)
{
    for (long i = 0; i < n; i++)
        a[i] = a[index[i]] * 0.5 + 1;
}

/* unsure */
KERNEL(sparse_histogram)
{
    for (long i = 0; i < n; i++)
        a[index[i] / 2] += b[i];
}

/* unsure */
KERNEL(late_pivot)
{
    for (long i = 0; i < 2 * n; i++)
        a[i] = a[2 * n - 50] * 0.5 + 1;
}

/* unsure */
KERNEL(doubling)
{
    for (long i = 600; i < n; i++)
        a[2 * i] = a[i] * 0.5 + 1;
}

/* carried:1 */
KERNEL(triangle)
{
    for (long i = 0, at = 0; i < n; at += i++)
        a[i] = b[at & 1023];
}

/* unsure */
KERNEL(constant_after_call)
{
    double scale = 0.75;
    for (long i = 0; i < n; i++) {
        if (index[i] % 16 == 0) {
            b[i] = cbrt(b[i]);
            scale = 0.375;
        }
        a[i] = b[i] * scale;
    }
}

/* none */
KERNEL(call_in_branch)
{
    for (long i = 0; i < n; i++) {
        a[i] = b[i] * 0.625;
        if (index[i] % 4 == 0)
            a[i] = exp(a[i]);
    }
}

/* none reduction */
KERNEL(sparse_rows)
{
    for (long i = 0, count = n / rows * 8; i < count; i++) {
        double sum = 0;
        for (long j = 2 * i, end = j + rows; j < end; j++)
            sum += b[index[j]];
        a[i] = sum;
    }
}

int main(int argc, char **argv)
{
    // clang-format off
    static kernel *const kernels[] = {
        triad, in_place, stencil, stencil_in_place, prefix, three_back, sixteen_back, far_back,
        one_ahead, shift, halves, mirror, dot, sum_in_memory, largest, integer_sum, horner,
        random_numbers, chase, compaction, rare_update, gather, permutation, histogram, unrolled,
        calls, matrix_vector, rows_in_turn, along_rows, red_points, every_other, bytes,
        thread_local_state, state_in_callee, held_value, running_maximum, gather_in_place,
        sparse_histogram, late_pivot, doubling, triangle,
        constant_after_call, call_in_branch, sparse_rows, rare_skip};
    // clang-format on
    begin(&argc, &argv);
    for (size_t i = 0; i < sizeof(kernels) / sizeof(*kernels); i++)
        repeat(kernels[i], first, second);
    repeat(aliased, first + 1, first);
    return end();
}
