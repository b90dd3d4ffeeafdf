/* What programs do that a sampler could disturb. Each part lasts for many samples. */
#include <dlfcn.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "../mpi/scenario.h"

__attribute__((noipa)) static void *spin(void *unused)
{
    FOR_CPU_MS (30)
        work(10000);
    return unused;
}

static ucontext_t home, fiber;

static void run_fiber(void)
{
    for (;;) {
        work(1000000);
        swapcontext(&fiber, &home);
    }
}

/* Its stack has no room for a signal's frame, and nothing is mapped on either side. */
static void small_fiber(void)
{
    size_t page = getpagesize();
    char *pages = mmap(NULL, 3 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(pages + page, page, PROT_READ | PROT_WRITE);
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){pages + page, 0, 1024};
    makecontext(&fiber, run_fiber, 0);
    FOR_CPU_MS (50)
        swapcontext(&home, &fiber);
}

static void *spin_until_cancelled(void *unused)
{
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL); // NOLINT(cert-pos47-c)
    for (;;)
        work(10000);
    return unused;
}

/* The C library tells the other threads of setuid with the signal that the sampler uses too. */
static void threads(void)
{
    pthread_attr_t least;
    pthread_attr_init(&least);
    pthread_attr_setstacksize(&least, 2 * PTHREAD_STACK_MIN);
    pthread_t small, endless;
    CHECK(!pthread_create(&small, &least, spin, NULL));
    CHECK(!pthread_create(&endless, NULL, spin_until_cancelled, NULL));
    for (int i = 0; i < 3; i++) {
        spin(NULL);
        CHECK(!setuid(getuid()));
    }
    void *result;
    CHECK(!pthread_cancel(endless) && !pthread_join(endless, &result) &&
          result == PTHREAD_CANCELED);
    CHECK(!pthread_join(small, NULL));
}

static void children(void)
{
    for (int execs = 0; execs < 2; execs++) {
        pid_t child = fork();
        if (!child) {
            spin(NULL);
            if (execs)
                execlp("true", "true", NULL);
            _exit(execs);
        }
        int status;
        spin(NULL);
        CHECK(waitpid(child, &status, 0) == child && status == 0);
    }
}

static volatile sig_atomic_t signals;

static void count_signal(int number)
{
    (void)number;
    work(20000);
    signals++;
}

static void own_profiler(void)
{
    sigaction(SIGPROF, &(struct sigaction){.sa_handler = count_signal, .sa_flags = SA_ONSTACK},
              NULL);
    setitimer(ITIMER_PROF, &(struct itimerval){{0, 1000}, {0, 1000}}, NULL);
    while (signals < 10)
        work(10000);
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    setitimer(ITIMER_PROF, &(struct itimerval){{0, 0}, {0, 0}}, NULL);
    signal(SIGPROF, SIG_IGN);
    spin(NULL);
    CHECK(!ppoll(NULL, 0, &(struct timespec){.tv_nsec = 1000}, &before));
    sigprocmask(SIG_SETMASK, &before, NULL);
}

#ifdef __x86_64__
/* It has no unwind tables, so a walk searches its frame, and finds a pointer into the library. */
int close_with_pointer(void *library, void *pointer, int (*close)(void *library));
__asm__(".text; .globl close_with_pointer; close_with_pointer:"
        "push %rsi; call *%rdx; pop %rsi; ret");

static void closed_library(void)
{
    FOR_CPU_MS (200) {
        void *library = dlopen("libresolv.so.2", RTLD_NOW);
        CHECK(library != NULL);
        CHECK(!close_with_pointer(library, (char *)dlsym(library, "ns_initparse") + 1, dlclose));
    }
}
#endif

int main(void)
{
    start_at(MPI_THREAD_FUNNELED);
    small_fiber();
    threads();
    children();
    own_profiler();
#ifdef __x86_64__
    closed_library();
#endif
    return MPI_Finalize();
}
