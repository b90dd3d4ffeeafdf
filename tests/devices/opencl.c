/*
 * Launches kernels in four queues, of which it asks only one to be profiled. What it prints on
 * standard output must not depend on mproof; on standard error it gives its own times of `add`.
 */
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <mpi.h>
#include <stdio.h>

enum {
    COUNT = 1 << 14
};

static const char *source =
    "kernel void add(global float *sum, global const float *a, global const float *b)"
    "{ int i = get_global_id(0); sum[i] = a[i] + b[i]; }"
    "kernel void scale(global float *a, long factor) { a[get_global_id(0)] *= factor; }";

static void describe(cl_command_queue queue, cl_event event)
{
    cl_ulong bits = 0, list[8] = {0}, start;
    size_t bytes = 0;
    clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof bits, &bits, NULL);
    int error = clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES_ARRAY, sizeof list, list, &bytes);
    printf("queue %lx, list %d %zu %lx %lx, times %d\n", bits, error, bytes, list[0], list[1],
           clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL));
    clReleaseEvent(event);
}

static cl_ulong time_of(cl_event event, cl_profiling_info what)
{
    cl_ulong ns;
    clGetEventProfilingInfo(event, what, sizeof ns, &ns, NULL);
    return ns;
}

int main(int argc, char **argv)
{
    static float numbers[COUNT] = {1};
    cl_platform_id platform;
    cl_device_id device;
    if (clGetPlatformIDs(1, &platform, NULL) ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL))
        return puts("no device") < 0;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    clBuildProgram(program, 1, &device, "-cl-kernel-arg-info", NULL, NULL);
    cl_command_queue timed = clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, NULL);
    cl_command_queue plain[] = {
        clCreateCommandQueue(context, device, 0, NULL),
        clCreateCommandQueueWithProperties(context, device, NULL, NULL),
        clCreateCommandQueueWithProperties(context, device, (cl_ulong[]){CL_QUEUE_PROPERTIES, 0, 0},
                                           NULL)};

    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    cl_mem a = clCreateBuffer(context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, sizeof numbers,
                              numbers, NULL);
    cl_mem sum = clCreateBuffer(context, CL_MEM_WRITE_ONLY, sizeof numbers, NULL, NULL);
    cl_kernel add = clCreateKernel(program, "add", NULL),
              scale = clCreateKernel(program, "scale", NULL);
    clSetKernelArg(add, 0, sizeof(cl_mem), &sum);
    clSetKernelArg(add, 1, sizeof(cl_mem), &a);
    clSetKernelArg(add, 2, sizeof(cl_mem), &a);
    clSetKernelArg(scale, 0, sizeof(cl_mem), &a);
    clSetKernelArg(scale, 1, sizeof(cl_long), &(cl_long){2});

    size_t count = COUNT;
    cl_event event;
    clEnqueueWriteBuffer(plain[0], a, CL_TRUE, 0, 100, numbers, 0, NULL, NULL);
    for (int i = 0; i < 3; i++) {
        clEnqueueNDRangeKernel(plain[i], scale, 1, NULL, &count, NULL, 0, NULL, NULL);
        clEnqueueNDRangeKernel(plain[i], scale, 1, NULL, &count, NULL, 0, NULL, &event);
        clFinish(plain[i]);
        describe(plain[i], event);
    }
    printf("bad launch %d\n",
           clEnqueueNDRangeKernel(plain[0], scale, 0, NULL, &count, NULL, 0, NULL, NULL));

    cl_ulong run_ns = 0, queued_ns = 0;
    for (int i = 0; i < 1 + 3 * rank; i++) {
        clEnqueueNDRangeKernel(timed, add, 1, NULL, &count, NULL, 0, NULL, &event);
        clWaitForEvents(1, &event);
        run_ns +=
            time_of(event, CL_PROFILING_COMMAND_END) - time_of(event, CL_PROFILING_COMMAND_START);
        queued_ns += time_of(event, CL_PROFILING_COMMAND_START) -
                     time_of(event, CL_PROFILING_COMMAND_QUEUED);
        clReleaseEvent(event);
    }
    clEnqueueReadBuffer(timed, sum, CL_TRUE, 0, sizeof numbers, numbers, 0, NULL, NULL);
    printf("result %g\n", numbers[0]);
    fprintf(stderr, "add %d %lu %lu\n", rank, run_ns, queued_ns);
    return MPI_Finalize();
}
