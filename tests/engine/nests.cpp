// Loops whose trip counts and access patterns are known. The tests find them by their comments.
#define OMPI_SKIP_MPICXX
#include <cmath>
#include <mpi.h>

namespace grid
{
const int rows = 500, columns = 1000;
double values[rows][columns], roots[rows];
int order[rows * columns];

__attribute__((noinline)) void smooth(double scale)
{
    for (int i = 0; i < rows; i++) {      // rows
        for (int j = 0; j < columns; j++) // columns
            values[i][j] = (values[i][j] + scale) / scale;
        roots[i] = std::sqrt(values[i][0]);
    }
}

__attribute__((noinline)) double sum_by_columns()
{
    double sum = 0;
    for (int j = 0; j < columns; j++)
        for (int i = 0; i < rows; i++) // transposed
            sum += values[i][j];
    return sum;
}

__attribute__((noinline)) double sum_in_order(const double *flat)
{
    double sum = 0;
    for (int i = 0; i < rows * columns; i++) // indirect
        sum += flat[order[i]] * i;
    return sum;
}

__attribute__((noinline)) double sum_edges(int width)
{
    double sum = 0;
    for (int pass = 0; pass < 100; pass++)
        for (int i = 0; i < rows; i++)
            for (int j = 0; j < width; j++) // short
                sum += values[i][j];
    return sum;
}
} // namespace grid

int main(int argc, char **argv)
{
    for (long i = 0; i < (long)grid::rows * grid::columns; i++)
        grid::order[i] = (int)(i * i % 499979);
    MPI_Init(&argc, &argv);
    double sum = 0;
    for (int step = 0; step < 40; step++) { // steps
        grid::smooth(argc + 2);
        sum += grid::sum_by_columns() + grid::sum_in_order(grid::values[0]);
        sum += grid::sum_edges(argc + 4);
    }
    MPI_Finalize();
    return sum < 0;
}
