/*
 * Many like steps, most of which run natively, with some event among them.
 * Usage: steps EVENT. Each step is the phase "step". Prints the FLOPs of all steps.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <omp.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "../engine/guest.h"

enum {
    STEPS = 4000,
    STEP_FLOPS = 200000,
    WARM_UP_FLOPS = 300000000,
    PAGE = 4096,
};

static int step;

static void regular(void)
{
    work(STEP_FLOPS);
}

/* Two callers share one call of MPI, at the same depth, with different work before it. */
__attribute__((noipa)) static void work_and_reduce(long flops)
{
    work(flops);
    MPI_Allreduce(MPI_IN_PLACE, &flops, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
}

static void shared_wrapper(void)
{
    work_and_reduce(STEP_FLOPS / 10);
    work_and_reduce(STEP_FLOPS / 2);
    work_and_reduce(STEP_FLOPS / 5);
    work(7);
}

static void parallel(void)
{
#pragma omp parallel num_threads(2)
    {
        /* A worker's backtrace must still lead through its runtime, to where the thread began. */
        void *frames[16];
        Dl_info outermost;
        CHECK(!omp_get_thread_num() || (dladdr(frames[backtrace(frames, 16) - 1], &outermost) &&
                                        strstr(outermost.dli_fname, "libc.so")));
        work(STEP_FLOPS * (1L + omp_get_thread_num()));
    }
}

/* The markers come from one thread, in the midst of the other's task. */
static void marked_in_region(void)
{
#pragma omp parallel num_threads(2)
    for (int part = 0; part < 2; part++) {
#pragma omp master
        mproof_phase_begin(part ? "second" : "first");
#pragma omp barrier
        work(STEP_FLOPS / (part ? 4 : 2));
#pragma omp barrier
#pragma omp master
        mproof_phase_end(part ? "second" : "first");
    }
}

static void two_parents(void)
{
    for (volatile int part = 0; part < 2; part++) {
        mproof_phase_begin(part ? "second" : "first");
        mproof_phase_begin("shared");
        work(STEP_FLOPS / (part ? 2 : 1));
        mproof_phase_end("shared");
        mproof_phase_end(part ? "second" : "first");
    }
}

static void resumed_in_region(void)
{
    if (step != STEPS - 1)
        return;
    MPI_Pcontrol(0);
#pragma omp parallel num_threads(2)
    {
#pragma omp barrier
#pragma omp master
        MPI_Pcontrol(1);
#pragma omp barrier
        work(STEP_FLOPS);
    }
}

static volatile int cleaned;

static void clean_up(const int *unused)
{
    (void)unused;
    cleaned = 1;
}

static void *call_kernel_for_ever(void *unused)
{
    int guard __attribute__((cleanup(clean_up), unused)) = 0;
    for (;;)
        CHECK(write(-1, "", 0) < 0);
    return unused;
}

/* The C library installs its handler for cancellation at the first use. */
static void late_cancellation(void)
{
    static pthread_t victim;
    regular();
    if (step == STEPS / 2)
        CHECK(!pthread_create(&victim, NULL, call_kernel_for_ever, NULL));
    if (step == STEPS - 1)
        CHECK(!pthread_cancel(victim) && !pthread_join(victim, NULL) && cleaned);
}

static void small_signal_stack(void)
{
    static char stack[2048];
    if (step == STEPS / 2)
        sigaltstack(&(stack_t){stack, 0, sizeof(stack)}, NULL);
    regular();
}

static void long_late_step(void)
{
    work(step == STEPS - 100 ? STEPS * (long)STEP_FLOPS : STEP_FLOPS);
}

static void *work_in_thread(void *unused)
{
    work(1000L * STEP_FLOPS);
    return unused;
}

static void late_thread(void)
{
    pthread_t thread;
    regular();
    if (step % 1000 == 999)
        CHECK(!pthread_create(&thread, NULL, work_in_thread, NULL) && !pthread_join(thread, NULL));
}

static void late_child(void)
{
    regular();
    if (step % 1000 != 999)
        return;
    int status;
    pid_t child = fork();
    for (int i = 0; !child && i < 100; i++) {
        mproof_phase_begin("step");
        regular();
        mproof_phase_end("step");
    }
    if (!child)
        _exit(3);
    CHECK(waitpid(child, &status, 0) == child && WEXITSTATUS(status) == 3);
}

/* The engine's copy of one version must not outlive it, whenever it is replaced. */
static void rewritten_code(void)
{
    static unsigned char *code;
    int version = step / 333;
    if (!code)
        code = mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (step % 333 == 0) {
        CHECK(!mprotect(code, PAGE, PROT_READ | PROT_WRITE));
        memcpy(code, (unsigned char[]){0xb8, version, 0, 0, 0, 0xc3}, 6); /* mov to eax; ret */
        CHECK(!mprotect(code, PAGE, PROT_READ | PROT_EXEC));
    }
    CHECK(((int (*)(void))code)() == version);
    regular();
}

static void reloaded_library(void)
{
    static void *library;
    static int (*plugin)(void);
    int flops = step / 333 % 2 ? 2 : 4;
    if (step % 333 == 0) {
        CHECK(!library || !dlclose(library));
        CHECK(library = dlopen(getenv(flops == 2 ? "PLUGIN_2" : "PLUGIN_4"), RTLD_LAZY));
        plugin = (int (*)(void))dlsym(library, "plugin");
    }
    CHECK(plugin() == flops);
    did_flops(flops);
    regular();
}

static volatile int alarms;

static void see_own_address(int number, siginfo_t *info, void *context)
{
    Dl_info where;
    (void)number, (void)info;
    CHECK(dladdr((void *)((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP], &where));
    alarms++;
}

/* A handler that is installed between bursts must never see the engine's addresses in one. */
static void late_handler(void)
{
    struct sigaction action = {.sa_sigaction = see_own_address, .sa_flags = SA_SIGINFO}, old;
    if (step % 1000 == 500) {
        CHECK(!sigaction(SIGURG, &action, &old));
        CHECK(old.sa_sigaction == (step == 500 ? NULL : see_own_address));
    }
    if (step == 500) {
        struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGURG};
        event._sigev_un._tid = gettid();
        timer_t timer;
        CHECK(!timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer));
        CHECK(!timer_settime(timer, 0, &(struct itimerspec){{0, 1000}, {0, 1000}}, NULL));
    }
    regular();
    CHECK(step < STEPS - 1 || (alarms && signal(SIGURG, SIG_IGN) != SIG_ERR));
}

/* Samples of the time interrupt no sleep, and cut no read short. */
static void system_calls(void)
{
    static char bytes[1 << 18];
    static int file;
    file = file ? file : open("/dev/zero", O_RDONLY);
    CHECK(read(file, bytes, sizeof(bytes)) == sizeof(bytes) && (step % 8 || !usleep(1)));
    regular();
}

static ucontext_t fibers[2];

static void fiber(void)
{
    for (;;) {
        regular();
        swapcontext(&fibers[1], &fibers[0]);
    }
}

/* The stack has no room for a signal frame. */
static void small_stack(void)
{
    if (!step) {
        char *stack =
            mmap(NULL, 2L * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        CHECK(!mprotect(stack, PAGE, PROT_NONE) && !getcontext(&fibers[1]));
        fibers[1].uc_stack = (stack_t){stack + PAGE, 0, 1024};
        makecontext(&fibers[1], fiber, 0);
    }
    swapcontext(&fibers[0], &fibers[1]);
}

static void killed(void)
{
    if (step == STEPS - 1) {
        printf("%ld\n", flops_done);
        fflush(stdout);
        raise(SIGKILL);
    }
    regular();
}

static void *run_steps(void *event)
{
#pragma omp parallel num_threads( \
    event == parallel || event == marked_in_region || event == resumed_in_region ? 2 : 1)
    work(WARM_UP_FLOPS);
    flops_done = 0;
    for (step = 0; step < STEPS; step++) {
        mproof_phase_begin("step");
        ((void (*)(void))event)();
        mproof_phase_end("step");
    }
    return NULL;
}

static void parallel_in_another_thread(void)
{
    pthread_t thread;
    CHECK(!pthread_create(&thread, NULL, run_steps, parallel) && !pthread_join(thread, NULL));
}

static void in_another_thread(void)
{
    pthread_t thread;
    CHECK(!pthread_create(&thread, NULL, run_steps, regular) && !pthread_join(thread, NULL));
}

int main(int argc, char **argv)
{
    static const struct scenario events[] = {
        SCENARIO(regular),           SCENARIO(shared_wrapper),
        SCENARIO(parallel),          SCENARIO(long_late_step),
        SCENARIO(late_thread),       SCENARIO(late_child),
        SCENARIO(rewritten_code),    SCENARIO(reloaded_library),
        SCENARIO(late_handler),      SCENARIO(system_calls),
        SCENARIO(small_stack),       SCENARIO(killed),
        SCENARIO(in_another_thread), SCENARIO(parallel_in_another_thread),
        SCENARIO(marked_in_region),  SCENARIO(two_parents),
        SCENARIO(resumed_in_region), SCENARIO(late_cancellation),
        SCENARIO(small_signal_stack)};
    const struct scenario *event = events;
    while (strcmp(event->name, argv[1]) != 0)
        CHECK(++event < events + sizeof(events) / sizeof(*events));
    MPI_Init(&argc, &argv);
    if (strstr(event->name, "in_another_thread"))
        event->run();
    else
        run_steps(event->run);
    printf("%ld\n", flops_done);
    return MPI_Finalize();
}
