/* Waits for each kind of device, and prints the results and its own timing. */
#include <mpi.h>
#include <stdio.h>

int cudaStreamSynchronize(int result);
int zeEventHostSynchronize(void *event, int result);
int hipMemcpy2D(void *to, size_t a, void *from, size_t b, size_t width, size_t height, int result);
int cuGetProcAddress_v2(const char *name, int (**function)(int));

static void wait_inside_mpi(void *in, void *out, int *count, MPI_Datatype *type)
{
    (void)in, (void)out, (void)count, (void)type;
    cudaStreamSynchronize(0);
}

int main(int argc, char **argv)
{
    int (*looked_up)(int), cells[2] = {0};
    cuGetProcAddress_v2("cuEventSynchronize", &looked_up);
    cudaStreamSynchronize(0);
    MPI_Init(&argc, &argv);

    double started = MPI_Wtime();
    int results[] = {cudaStreamSynchronize(1), looked_up(2), hipMemcpy2D(NULL, 0, NULL, 1, 0, 1, 1),
                     zeEventHostSynchronize(NULL, 4)};
    double seconds = MPI_Wtime() - started;

    MPI_Op operation;
    MPI_Op_create(wait_inside_mpi, 1, &operation);
    MPI_Reduce_local(&cells[0], &cells[1], 1, MPI_INT, operation);
    printf("%d %d %d %d %.9f\n", results[0], results[1], results[2], results[3], seconds);
    return MPI_Finalize();
}
