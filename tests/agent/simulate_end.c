/*
 * The end of a job on many nodes, on a file system whose every operation takes 5 ms. Each node is a
 * process that runs the agent's own code on real files, but has a clock of its own. The parent
 * traces their system calls, charges those on files, and always lets the node run whose clock is
 * furthest behind. So the result does not depend on how many CPUs there are, or how busy they are.
 */
#include <linux/ptrace.h>
#include <malloc.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "agent/publish.h"
#include "common/clock.h"
#include "common/memory.h"
#include "tests/agent/synthetic.h"

#define SECOND_NS INT64_C(1000000000)
#define OPERATION_NS 5000000
#define END_NS (1000 * SECOND_NS)

static const char usage[] =
    "usage: simulate_end [-n NODES] [-r RANKS] [-p PHASES] [-d DEAD] [-l LATE] [-s SECONDS] [-cu]\n"
    "  It writes run.h5, and prints the seconds, the most operations of a node, and their mean.\n"
    "  The last DEAD nodes stop after one save; the last LATE end SECONDS after the others.\n"
    "  -c charges CPU time too; with -u the launcher does not tell the job's size\n";

struct node {
    pid_t process;
    int64_t now_ns, cpu_ns;
    long operations; /* since its ranks ended */
    bool is_ending;
};

static struct synthetic_job job = {.ranks = 200, .nodes = 100, .phases = 3, .types = 1, .seed = 1};
static uint32_t dead_nodes, late_nodes, late_seconds;
static bool charges_cpu, hides_size;
static struct node *nodes; /* shared with them */
static struct node *self;  /* NULL in the parent */

int clock_gettime(clockid_t clock, struct timespec *time)
{
    if (!self || clock != CLOCK_MONOTONIC)
        return (int)syscall(SYS_clock_gettime, clock, time);
    *time = (struct timespec){self->now_ns / SECOND_NS, self->now_ns % SECOND_NS};
    return 0;
}

int usleep(useconds_t microseconds)
{
    self->now_ns += 1000 * (int64_t)microseconds;
    return 0;
}

static _Noreturn void be_node(uint32_t number)
{
    self = &nodes[number];
    mproof_publish_open((struct mproof_publish_job){.name = "synthetic1",
                                                    .start_folder = getcwd(NULL, 0),
                                                    .host = mproof_format("node%u", number),
                                                    .world_size = hides_size ? 0 : job.ranks,
                                                    .on_several_nodes = true});
    mproof_publish_claim("solver");
    struct mproof_profile *part = synthetic_part(&job, number);
    for (size_t i = 0; i < part->ranks.count; i++)
        part->ranks.rows[i].ending = MPROOF_STILL_RUNNING;
    mproof_publish_save(part, false);
    mproof_profile_free(part);
    malloc_trim(0); /* thousands of nodes wait here at once */

    if (syscall(SYS_ptrace, PTRACE_TRACEME, 0, 0, 0) != 0)
        _exit(EXIT_FAILURE);
    raise(SIGSTOP);
    if (number >= job.nodes - dead_nodes)
        _exit(EXIT_SUCCESS);
    part = synthetic_part(&job, number);
    self->cpu_ns = mproof_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    self->is_ending = true;
    mproof_publish_save(part, true);
    mproof_publish_close(part);
    _exit(EXIT_SUCCESS);
}

/* Every call counts, unless it is known not to touch a file. */
static bool is_file_operation(uint64_t call)
{
    static const uint64_t others[] = {
        SYS_brk,     SYS_mmap,       SYS_munmap,         SYS_mremap, SYS_madvise,       SYS_getpid,
        SYS_geteuid, SYS_sysinfo,    SYS_getrandom,      SYS_socket, SYS_bind,          SYS_listen,
        SYS_futex,   SYS_exit_group, SYS_rt_sigprocmask, SYS_lseek,  SYS_clock_gettime, SYS_tgkill};
    for (size_t i = 0; i < sizeof(others) / sizeof(*others); i++)
        if (call == others[i])
            return false;
    return true;
}

static void charge_cpu_time(struct node *node)
{
    clockid_t clock;
    if (!charges_cpu || !node->is_ending || clock_getcpuclockid(node->process, &clock) != 0)
        return;
    int64_t cpu_ns = mproof_clock_ns(clock);
    node->now_ns += cpu_ns - node->cpu_ns;
    node->cpu_ns = cpu_ns;
}

/* Runs a node until it is about to touch a file. False if it ends instead. */
static bool advance(struct node *node)
{
    for (;;) {
        int status;
        syscall(SYS_ptrace, PTRACE_SYSCALL, node->process, 0, 0);
        waitpid(node->process, &status, 0);
        if (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_SUCCESS)
            return false;
        if (!WIFSTOPPED(status) || WSTOPSIG(status) != (SIGTRAP | 0x80))
            abort();
        struct ptrace_syscall_info call;
        syscall(SYS_ptrace, PTRACE_GET_SYSCALL_INFO, node->process, sizeof(call), &call);
        if (call.op != PTRACE_SYSCALL_INFO_ENTRY)
            continue;
        charge_cpu_time(node);
        if (is_file_operation(call.entry.nr)) {
            node->now_ns += OPERATION_NS;
            node->operations += node->is_ending;
            return true;
        }
    }
}

/* Restores a binary heap, with the earliest clock on top, after its top has changed. */
static void sift_down(struct node **heap, size_t count)
{
    for (size_t at = 0, child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && heap[child + 1]->now_ns < heap[child]->now_ns;
        if (heap[at]->now_ns <= heap[child]->now_ns)
            return;
        struct node *later = heap[at];
        heap[at] = heap[child];
        heap[child] = later;
    }
}

/* Later nodes never have earlier clocks, so in their order they form a heap. */
static bool start_node(uint32_t number)
{
    nodes[number].now_ns =
        END_NS + (number + late_nodes >= job.nodes ? late_seconds * SECOND_NS : 0);
    pid_t process = fork();
    if (process == 0)
        be_node(number);
    nodes[number].process = process;
    int status;
    return process > 0 && waitpid(process, &status, 0) == process && WIFSTOPPED(status) &&
           syscall(SYS_ptrace, PTRACE_SETOPTIONS, process, 0,
                   PTRACE_O_TRACESYSGOOD | PTRACE_O_EXITKILL) == 0;
}

static bool read_options(int argc, char **argv)
{
    static const char letters[] = "nrpdls";
    uint32_t *const numbers[] = {&job.nodes,  &job.ranks,  &job.phases,
                                 &dead_nodes, &late_nodes, &late_seconds};
    int letter;
    while ((letter = getopt(argc, argv, "n:r:p:d:l:s:cu")) != -1 && letter != '?') {
        if (strchr(letters, letter))
            *numbers[strchr(letters, letter) - letters] = (uint32_t)strtoul(optarg, NULL, 10);
        charges_cpu |= letter == 'c';
        hides_size |= letter == 'u';
    }
    return letter == -1 && optind == argc && job.nodes > dead_nodes && job.nodes <= job.ranks;
}

int main(int argc, char **argv)
{
    if (!read_options(argc, argv)) {
        fputs(usage, stderr);
        return 2;
    }
    /* Only one process runs at a time, and handing over is quickest on one CPU. */
    cpu_set_t cpu = {0};
    CPU_SET(sched_getcpu(), &cpu);
    sched_setaffinity(0, sizeof(cpu), &cpu);
    job.details = true;
    setenv("MPROOF_OUTPUT", "run.h5", 1);
    /* With HDF5 started here, the nodes share its memory. */
    struct mproof_profile *part = synthetic_part(&job, 0);
    mproof_file_write(part, "/dev/null/draft", "/dev/null/part");
    mproof_profile_free(part);
    malloc_trim(0);

    nodes = mmap(NULL, job.nodes * sizeof(*nodes), PROT_READ | PROT_WRITE,
                 MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    struct node **heap = mproof_kept_array(job.nodes, struct node *);
    for (uint32_t i = 0; i < job.nodes; i++) {
        if (!start_node(i))
            return mproof_fail(77, "cannot start and trace node %u", i);
        heap[i] = &nodes[i];
    }
    for (size_t count = job.nodes; count; sift_down(heap, count))
        if (!advance(*heap))
            *heap = heap[--count];

    int64_t last_ns = 0;
    long most = 0, all = 0;
    for (const struct node *node = nodes; node < nodes + job.nodes; node++) {
        last_ns = node->now_ns > last_ns ? node->now_ns : last_ns;
        most = node->operations > most ? node->operations : most;
        all += node->operations;
    }
    printf("%.2f %ld %.1f\n", 1e-9 * (double)(last_ns - END_NS) - late_seconds, most,
           (double)all / (job.nodes - dead_nodes));
    return 0;
}
