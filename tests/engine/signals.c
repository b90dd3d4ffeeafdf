/* Signal handlers that return, jump out, and read or change their context. */
#define _GNU_SOURCE
#include <errno.h>
#include <execinfo.h>
#include <poll.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <ucontext.h>
#include <unistd.h>

#include "guest.h"

static volatile sig_atomic_t arrivals;
static sigjmp_buf way_out;
static char *page;

static void handle(int number, void (*handler)(int, siginfo_t *, void *), int flags)
{
    struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO | flags}, now;
    CHECK(!sigaction(number, &action, NULL) && !sigaction(number, NULL, &now));
    CHECK(now.sa_sigaction == handler && !sigismember(&now.sa_mask, SIGUSR2));
}

static void tick_every(long microseconds)
{
    setitimer(ITIMER_REAL, &(struct itimerval){{0, microseconds}, {0, microseconds}}, NULL);
}

static greg_t *registers(void *context)
{
    return ((ucontext_t *)context)->uc_mcontext.gregs;
}

/* Only this thread is to get signals, so MPI's own must be born with them blocked. */
static void block_alarms(void)
{
    sigset_t alarm;
    sigemptyset(&alarm);
    sigaddset(&alarm, SIGALRM);
    pthread_sigmask(arrivals++ ? SIG_UNBLOCK : SIG_BLOCK, &alarm, NULL);
}

static void look_at_context(int number, siginfo_t *info, void *context)
{
    Dl_info where;
    sigset_t blocked;
    CHECK(dladdr((void *)registers(context)[REG_RIP], &where) &&
          !strstr(where.dli_fname, "libmproof"));
    CHECK(info->si_signo == number && !pthread_sigmask(SIG_BLOCK, NULL, &blocked));
    CHECK(sigismember(&blocked, number) && !sigismember(&blocked, SIGUSR2));
    CHECK(!sigismember(&((ucontext_t *)context)->uc_sigmask, SIGUSR2));
    work(100);
    arrivals++;
}

static void timer(void)
{
    block_alarms();
    handle(SIGALRM, look_at_context, 0);
    tick_every(300);
    while (arrivals < 100)
        work(arrivals % 2 ? 3 : 50000);
    CHECK(pause() == -1 && errno == EINTR);
    tick_every(0);
}

static void jump_out(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
    work(10);
    siglongjmp(way_out, 1);
}

static void timer_jumps_out(void)
{
    block_alarms();
    handle(SIGALRM, jump_out, 0);
    for (volatile int round = 0; round < 20; round++) {
        if (!sigsetjmp(way_out, 1)) {
            ualarm(500, 0);
            for (;;)
                ;
        }
        work(500);
    }
}

extern const char faulting_store[], faulting_global[], after_ud2[];
static _Alignas(4096) char guarded[4096];

static void repair(int number, siginfo_t *info, void *context)
{
    greg_t *regs = registers(context);
    arrivals++;
    if (number == SIGILL) {
        CHECK(info->si_addr == after_ud2 - 2 && regs[REG_RIP] == (greg_t)info->si_addr);
        regs[REG_RIP] += 2;
        regs[REG_RDI] = 43;
    } else if (number == SIGSEGV) {
        bool global = info->si_addr == guarded;
        CHECK(global || info->si_addr == page);
        CHECK(regs[REG_RIP] == (greg_t)(global ? faulting_global : faulting_store) &&
              regs[REG_RDI] == 42);
        mprotect(info->si_addr, 1, PROT_READ | PROT_WRITE);
    }
}

/* Often enough that the faults come from traces, and not only from the first copy. */
__attribute__((noinline)) static void faults(void)
{
    handle(SIGSEGV, repair, 0);
    handle(SIGILL, repair, 0);
    handle(SIGTRAP, repair, 0);
    page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int round = 0; round < 2000; round++) {
        long value = 42;
        if (round % 10 == 9)
            CHECK(!mprotect(page, 1, PROT_NONE) && !mprotect(guarded, 1, PROT_NONE));
        __asm__ volatile("addsd %%xmm1, %%xmm1; faulting_store: mov %0, (%2);"
                         "addsd %%xmm1, %%xmm1; faulting_global: mov %0, %1;"
                         "addsd %%xmm1, %%xmm1; int3; ud2; after_ud2:"
                         : "+D"(value), "=m"(guarded)
                         : "r"(page)
                         : "xmm1", "memory");
        CHECK(value == 43);
        did_flops(3);
    }
    CHECK(arrivals == 2 * 2000 + 2 * 200);
}

static void use_signal_stack(void)
{
    static char stack[1 << 16];
    CHECK(!sigaltstack(&(stack_t){stack, 0, sizeof(stack)}, NULL));
}

static int recurse(int depth)
{
    volatile char frame[1000];
    frame[0] = (char)depth;
    return depth < 0 ? 0 : recurse(depth + 1) + frame[0];
}

static void overflow_and_wild_jump(void)
{
    use_signal_stack();
    handle(SIGSEGV, jump_out, SA_ONSTACK);
    for (volatile int round = 0; round < 4; round++) {
        if (!sigsetjmp(way_out, 1))
            CHECK(round % 2 ? recurse(0) && 0 : ((int (*)(void))guarded)() && 0);
        work(500);
    }
}

static void stay_long(int number, siginfo_t *info, void *context)
{
    volatile long canary[64];
    for (int i = 0; i < 64; i++)
        canary[i] = i;
    for (int before = arrivals; arrivals < before + 50;)
        getppid();
    for (int i = 0; i < 64; i++)
        CHECK(canary[i] == i && info->si_signo == number && context);
}

static void nested_on_signal_stack(void)
{
    block_alarms();
    use_signal_stack();
    handle(SIGALRM, look_at_context, SA_ONSTACK);
    handle(SIGUSR1, stay_long, SA_ONSTACK | SA_RESETHAND);
    tick_every(200);
    raise(SIGUSR1);
    tick_every(0);
    CHECK(signal(SIGUSR1, SIG_IGN) == SIG_DFL);
}

static void count_alarm(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
    arrivals++;
}

/* The engine holds signals back around each system call here, and some arrive just as it does. */
static void keep_calling_the_kernel(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
    for (int round = 0; round < 10000; round++) {
        int before = arrivals;
        ualarm(10 + round % 7, 0);
        while (arrivals == before) {
            sigset_t blocked;
            CHECK(!pthread_sigmask(SIG_BLOCK, NULL, &blocked) && !sigismember(&blocked, SIGALRM));
        }
    }
}

static void mask_on_signal_stack(void)
{
    block_alarms();
    use_signal_stack();
    handle(SIGALRM, count_alarm, SA_ONSTACK);
    handle(SIGUSR1, keep_calling_the_kernel, SA_ONSTACK);
    raise(SIGUSR1);
}

static void trace_back(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
    void *frames[32];
    Dl_info where;
    for (int i = backtrace(frames, 32); i--;) {
        CHECK(dladdr(frames[i], &where) && !strstr(where.dli_fname, "libmproof"));
        arrivals += where.dli_sname && !strcmp(where.dli_sname, "main");
    }
}

static void backtraces(void)
{
    handle(SIGUSR1, trace_back, 0);
    for (int i = 0; i < 300; i++)
        raise(SIGUSR1);
    CHECK(arrivals == 300);
}

static void install_again(int number, siginfo_t *info, void *context)
{
    handle(number, install_again, 0);
    if (arrivals++ < 0)
        jump_out(number, info, context);
}

/* In the manner of System V. Inside MPI the handler runs natively. */
static void handler_installs_itself(void)
{
    block_alarms();
    handle(SIGALRM, install_again, 0);
    ualarm(200, 200);
    MPI_Request never;
    MPI_Irecv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_SELF, &never);
    int done;
    while (arrivals < 50)
        MPI_Test(&never, &done, MPI_STATUS_IGNORE);
    ualarm(0, 0);
    MPI_Send(NULL, 0, MPI_INT, 0, 0, MPI_COMM_SELF);
    MPI_Wait(&never, MPI_STATUS_IGNORE);
    if (!sigsetjmp(way_out, 1)) {
        arrivals = -1;
        raise(SIGALRM);
    }
}

static void expect_nothing_else_blocked(int number, siginfo_t *info, void *context)
{
    sigset_t blocked;
    CHECK(!pthread_sigmask(SIG_BLOCK, NULL, &blocked) && sigismember(&blocked, number));
    CHECK(!sigismember(&blocked, SIGALRM) && info->si_signo == number);
    CHECK(sigismember(&((ucontext_t *)context)->uc_sigmask, SIGALRM));
    arrivals++;
}

static void waits_under_another_mask(void)
{
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    handle(SIGUSR1, expect_nothing_else_blocked, 0);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    CHECK(!raise(SIGUSR1) && sigsuspend(&none) && arrivals == 1);
    CHECK(!raise(SIGUSR1) && ppoll(NULL, 0, NULL, &none) && arrivals == 2);
    CHECK(!raise(SIGUSR1) && pselect(0, NULL, NULL, NULL, NULL, &none) && arrivals == 3);
    CHECK(!raise(SIGUSR1) && epoll_pwait(epoll_create1(0), &(struct epoll_event){0}, 1, -1, &none));
    CHECK(arrivals == 4);
}

enum {
    QUEUED_SIGNALS = 5000
};

static void expect_in_order(int number, siginfo_t *info, void *context)
{
    (void)number, (void)context;
    CHECK(info->si_value.sival_int == arrivals++ && !info->si_errno);
}

static void *queue_in_bursts(void *receiver)
{
    for (int i = 0; i < QUEUED_SIGNALS; i++) {
        CHECK(!pthread_sigqueue(*(pthread_t *)receiver, SIGRTMIN, (union sigval){i}));
        while (i % 100 == 99 && arrivals <= i)
            usleep(100);
    }
    return NULL;
}

static void queued_in_order(void)
{
    pthread_t self = pthread_self(), sender;
    handle(SIGRTMIN, expect_in_order, 0);
    CHECK(!pthread_create(&sender, NULL, queue_in_bursts, &self));
    while (arrivals < QUEUED_SIGNALS)
        work(1000);
    pthread_join(sender, NULL);
}

/* The engine cannot know what ran between the jump and the next MPI call, and must say so. */
static void jumps_out_of_mpi(void)
{
    block_alarms();
    handle(SIGALRM, jump_out, 0);
    if (!sigsetjmp(way_out, 1)) {
        ualarm(20000, 0);
        MPI_Recv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    }
}

__attribute__((noinline)) void crash_here(void)
{
    work(4321);
    *(volatile char *)page = 0;
}

static void count_arrival(int number)
{
    (void)number;
    arrivals++;
}

static void *raise_until_told(void *told)
{
    while (!*(_Atomic bool *)told)
        CHECK(!raise(SIGURG));
    return NULL;
}

/* The kernel may choose a handler just before another thread takes it away. */
static void handler_comes_and_goes(void)
{
    _Atomic bool told = false;
    pthread_t raiser;
    CHECK(!pthread_create(&raiser, NULL, raise_until_told, &told));
    for (int i = 0; i < 50000 || !arrivals; i++) {
        signal(SIGURG, i % 2 ? SIG_IGN : SIG_DFL); /* which ignores it too */
        CHECK(signal(SIGURG, count_arrival) == (i % 2 ? SIG_IGN : SIG_DFL));
    }
    told = true;
    CHECK(!pthread_join(raiser, NULL));
}

SCENARIOS(SCENARIO(handler_comes_and_goes), {"timer", timer, block_alarms},
          {"timer_jumps_out", timer_jumps_out, block_alarms},
          {"nested_on_signal_stack", nested_on_signal_stack, block_alarms},
          {"mask_on_signal_stack", mask_on_signal_stack, block_alarms},
          {"jumps_out_of_mpi", jumps_out_of_mpi, block_alarms},
          {"handler_installs_itself", handler_installs_itself, block_alarms},
          SCENARIO(waits_under_another_mask), SCENARIO(faults), SCENARIO(overflow_and_wild_jump),
          SCENARIO(backtraces), SCENARIO(queued_in_order), SCENARIO(crash_here))
