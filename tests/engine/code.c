/* Code that comes, goes and changes, and control flow that leaves the beaten track. */
#define _GNU_SOURCE
#include <fenv.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <ucontext.h>
#include <unistd.h>

#include "guest.h"

enum {
    PAGE = 4096,
    RWX = PROT_READ | PROT_WRITE | PROT_EXEC
};

/* Returns the FLOPs that it did. */
static int (*volatile function)(void);
static pthread_barrier_t turn;

static void call_often(int expected)
{
    for (int i = 0; i < 1500; i++) {
        CHECK(function() == expected);
        did_flops(expected);
    }
}

static void *call_in_turns(void *unused)
{
    for (int version = 1; version <= 6; version++) {
        pthread_barrier_wait(&turn);
        call_often(version % 2 ? 2 : 4);
        pthread_barrier_wait(&turn);
    }
    return unused;
}

/* Another thread runs each version too, and must not go on running its copy of the last. */
static void run_versions(void (*load)(int flops))
{
    pthread_t other;
    pthread_barrier_init(&turn, NULL, 2);
    CHECK(!pthread_create(&other, NULL, call_in_turns, NULL));
    for (int version = 1; version <= 6; version++) {
        load(version % 2 ? 2 : 4);
        pthread_barrier_wait(&turn);
        call_often(version % 2 ? 2 : 4);
        pthread_barrier_wait(&turn);
    }
    pthread_join(other, NULL);
}

static void load_plugin(int flops)
{
    static void *library;
    CHECK(!library || !dlclose(library));
    CHECK(library = dlopen(getenv(flops == 2 ? "PLUGIN_2" : "PLUGIN_4"), RTLD_LAZY));
    function = (int (*)(void))dlsym(library, "plugin");
}

static void reloading(void)
{
    run_versions(load_plugin);
}

static uint8_t *written, *executed;

static uint8_t *map(size_t bytes, int protection, int file)
{
    void *start =
        mmap(NULL, bytes, protection, file < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED, file, 0);
    CHECK(start != MAP_FAILED);
    return start;
}

/* The entry stays the same, and jumps to the part that changes. */
static void generate(int flops)
{
    const uint8_t code[] = {
        0xeb, 0, flops == 2 ? 0x66 : 0x90, 0x0f, 0x58, 0xc9, 0xb8, flops, 0, 0, 0, 0xc3};
    memcpy(written, code, sizeof(code));
    function = (int (*)(void))executed;
}

static void generate_and_protect(int flops)
{
    CHECK(!mprotect(written, PAGE, PROT_READ | PROT_WRITE));
    generate(flops);
    CHECK(!mprotect(written, PAGE, PROT_READ | PROT_EXEC));
}

static void jit_protected(void)
{
    written = executed = map(PAGE, PROT_NONE, -1);
    run_versions(generate_and_protect);
}

static void jit_writable(void)
{
    written = executed = map(PAGE, RWX, -1);
    run_versions(generate);
}

static void jit_mapped_twice(void)
{
    int file = memfd_create("code", 0);
    CHECK(!ftruncate(file, PAGE));
    written = map(PAGE, PROT_READ | PROT_WRITE, file);
    executed = map(PAGE, PROT_READ | PROT_EXEC, file);
    run_versions(generate);
}

/* As the Java virtual machine does, to tell which processor it has. */
/*
 * Indirect calls of the functions that stay pass the engine's stubs for others with the same low
 * address bits. A sample of the time that falls there must not look at their code, which is gone.
 */
static void unmapped_neighbours(void)
{
    enum {
        ALIKE = 64 << 10,
        STAYING = 4,
        ALL = 12
    };
    const uint8_t code[] = {0x90, 0x90, 0xeb, 0, 0x31, 0xc0, 0xc3};
    uint8_t *first = map(ALL * ALIKE, PROT_READ | PROT_WRITE, -1);
    for (int i = 0; i < ALL; i++)
        memcpy(first + i * ALIKE, code, sizeof(code));
    CHECK(!mprotect(first, ALL * ALIKE, PROT_READ | PROT_EXEC));
    for (int i = 0; i < ALL; i++)
        CHECK(!(function = (int (*)(void))(first + i * ALIKE))());
    CHECK(!munmap(first + STAYING * ALIKE, (ALL - STAYING) * ALIKE));
    for (int i = 0; i < 10000000; i++)
        CHECK(!(function = (int (*)(void))(first + i % STAYING * ALIKE))());
}

static void alignment_checks(void)
{
    const uint8_t toggle[] = {0x9c, 0x0f, 0xba, 0x3c, 0x24, 18, 0x9d}; /* pushf; btc; popf */
    const uint8_t between[] = {0xeb, 0, 0x9c, 0x58};                   /* jmp; pushf; pop rax */
    uint8_t *code = map(PAGE, RWX, -1), *end = mempcpy(code, toggle, sizeof(toggle));
    end = mempcpy(mempcpy(end, between, sizeof(between)), toggle, sizeof(toggle));
    *end = 0xc3;
    CHECK(((int (*)(void))code)() >> 18 & 1);
}

static void *run_much_code(void *unused)
{
    const uint8_t block[] = {0xf2, 0x0f, 0x58, 0xc9, 0x74, 0}; /* addsd; jz to the next */
    const size_t blocks = 200000, bytes = blocks * sizeof(block) + 1;
    uint8_t *code = map(bytes, PROT_READ | PROT_WRITE, -1);
    for (size_t i = 0; i < blocks; i++)
        memcpy(code + i * sizeof(block), block, sizeof(block));
    code[bytes - 1] = 0xc3;
    CHECK(!mprotect(code, bytes, PROT_READ | PROT_EXEC));
    ((void (*)(void))code)();
    did_flops((long)blocks);
    work(100000);
    return unused;
}

/* More than a worker's translations have room for. */
static void much_code(void)
{
    pthread_t worker;
    CHECK(!pthread_create(&worker, NULL, run_much_code, NULL) && !pthread_join(worker, NULL));
}

static ucontext_t fibers[2];

static void fiber(void)
{
    for (;;) {
        work(300);
        swapcontext(&fibers[1], &fibers[0]);
    }
}

static void fibers_and_jumps(void)
{
    static jmp_buf back;
    const size_t bytes = 2048;
    uint8_t *stack = map(2L * PAGE, PROT_READ | PROT_WRITE, -1);
    CHECK(!mprotect(stack, PAGE, PROT_NONE) && !getcontext(&fibers[1]));
    fibers[1].uc_stack = (stack_t){stack + PAGE, 0, bytes};
    makecontext(&fibers[1], fiber, 0);
    for (volatile int i = 0; i < 20000; i++) {
        swapcontext(&fibers[0], &fibers[1]);
        if (!setjmp(back))
            longjmp(back, 1);
    }
}

/* Its unwind rules point far up the stack, as those of a fiber's first frame may. */
void spin_under_wrong_rules(void);
__asm__(".text; spin_under_wrong_rules: .cfi_startproc; .cfi_def_cfa_offset 8192\n"
        "mov $100000000, %eax; 1: dec %eax; jnz 1b; ret; .cfi_endproc");

static void stack_beside_unmapped_memory(void)
{
    uint8_t *stack = map(4L * PAGE, PROT_READ | PROT_WRITE, -1);
    for (int round = 0; round < 4; round++) {
        CHECK(!getcontext(&fibers[1]) && (round < 3 || !munmap(stack + PAGE, 3L * PAGE)));
        fibers[1].uc_stack = (stack_t){stack, 0, PAGE};
        fibers[1].uc_link = &fibers[0];
        makecontext(&fibers[1], spin_under_wrong_rules, 0);
        swapcontext(&fibers[0], &fibers[1]);
    }
}

#if __has_include(<sys/rseq.h>)
#include <sys/rseq.h>

static void ignore(int number)
{
    (void)number;
}

/* It spins until the kernel restarts it, which a signal makes sure of. */
static void restartable(void)
{
    if (!__rseq_size)
        _Exit(77);
    struct rseq *area = (struct rseq *)((char *)__builtin_thread_pointer() + __rseq_offset);
    signal(SIGALRM, ignore);
    ualarm(1000, 1000);
    __asm__ volatile(".pushsection .data; .balign 32; 1: .quad 0, 2f, 3f - 2f, 4f; .popsection\n"
                     "lea 1b(%%rip), %%rax; mov %%rax, %0; 2: jmp 2b; 3: .long %c1; 4:"
                     : "=m"(area->rseq_cs)
                     : "i"(RSEQ_SIG)
                     : "rax");
    ualarm(0, 0);
}
#else
static void restartable(void)
{
    _Exit(77);
}
#endif

/* It is laid out like the description of a restartable sequence, and stored like one. */
static void table_of_functions(void)
{
    const void *stored;
    __asm__ volatile(".pushsection .data; .balign 32; 1: .quad 0, 2f, 8, 1b; .popsection\n"
                     "lea 1b(%%rip), %%rax; mov %%rax, %0; 2:"
                     : "=m"(stored)
                     :
                     : "rax");
}

static void floating_point_state(void)
{
    CHECK(!fesetround(FE_UPWARD) && !feclearexcept(FE_ALL_EXCEPT));
    feenableexcept(FE_ALL_EXCEPT);
    work(20000000);
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK(!fetestexcept(FE_ALL_EXCEPT) && fegetround() == FE_UPWARD);
    fedisableexcept(FE_ALL_EXCEPT);
}

/* The FLOPs that it prints are those outside the pause. */
static void paused(void)
{
    work(200000);
    MPI_Pcontrol(0);
    work(5000000);
    did_flops(-5000000);
    MPI_Pcontrol(1);
}

/* A far return to the same code segment: harmless, but beyond the engine. */
static void uncopyable(void)
{
    __asm__ volatile(
        "sub $128, %%rsp; mov %%cs, %%eax; push %%rax; lea 1f(%%rip), %%rax; push %%rax; lretq;"
        "1: add $128, %%rsp"
        :
        :
        : "rax", "memory");
    work(5000);
    MPI_Barrier(MPI_COMM_WORLD);
    mproof_phase_begin("afterwards");
    work(700);
    mproof_phase_end("afterwards");
}

static sigjmp_buf after_tiles;

static void leave_tiles(int number)
{
    siglongjmp(after_tiles, number);
}

/* tdpbf16ps, which faults as long as no tiles are set up. */
static void tiles(void)
{
    signal(SIGILL, leave_tiles);
    if (!sigsetjmp(after_tiles, 1))
        __asm__ volatile(".byte 0xc4, 0xe2, 0x6a, 0x5c, 0xc1");
}

static void refuse_executable_memory(void)
{
    const int set_memory_deny_write_execute = 65;
    if (prctl(set_memory_deny_write_execute, 1, 0, 0, 0))
        _Exit(77);
}

SCENARIOS(SCENARIO(reloading), SCENARIO(jit_protected), SCENARIO(jit_writable),
          SCENARIO(jit_mapped_twice), SCENARIO(alignment_checks), SCENARIO(much_code),
          SCENARIO(fibers_and_jumps), SCENARIO(floating_point_state), SCENARIO(uncopyable),
          SCENARIO(paused), SCENARIO(stack_beside_unmapped_memory), SCENARIO(restartable),
          SCENARIO(tiles), SCENARIO(unmapped_neighbours), SCENARIO(table_of_functions),
          {"refused", fibers_and_jumps, refuse_executable_memory})
