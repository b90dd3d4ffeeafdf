/* As dependences.c, through the standard library. */
#include <algorithm>
#include <numeric>

#include "dependences.h"

#define KERNEL(name)                                                                           \
    extern "C" __attribute__((noinline, flatten)) void name(double *a, double *b, const int *, \
                                                            long n)

double result;

/* none */
KERNEL(transform)
{
    std::transform(b, b + n, a, [](double x) { return x * x + 1; });
}

/* reduction */
KERNEL(inner_product)
{
    result = std::inner_product(a, a + n, b, 0.0);
}

/* carried:1 */
KERNEL(partial_sum)
{
    std::partial_sum(b, b + n, a);
}

/* carried:1 */
KERNEL(generate)
{
    std::generate(a, a + n, [x = *b]() mutable { return x = 3.7 * x * (1 - x); });
}

int main(int argc, char **argv)
{
    begin(&argc, &argv);
    second[0] = 0.5;
    for (kernel *each : {transform, inner_product, partial_sum, generate})
        repeat(each, first, second);
    return end();
}
