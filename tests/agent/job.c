/*
 * An MPI program that does what its arguments say, in order. A step is NAME or NAME=VALUE, and
 * "2:" before it means that only rank 2 does it.
 */
#include <errno.h>
#include <fcntl.h>
#include <mpi.h>
#include <mproof.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    REUSED_FILES = 64
};

static int rank;
static char *program;
static volatile sig_atomic_t child_signals;

static int number(const char *value)
{
    return (int)strtol(value, NULL, 10);
}

static void init(const char *value)
{
    (void)value;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
}

static void finalize(const char *value)
{
    (void)value;
    MPI_Finalize();
}

static void barrier(const char *value)
{
    (void)value;
    MPI_Barrier(MPI_COMM_WORLD);
}

static void receive(const char *sender)
{
    MPI_Recv(NULL, 0, MPI_INT, number(sender), 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void call_abort(const char *code)
{
    MPI_Abort(MPI_COMM_WORLD, number(code));
}

static void spawn(const char *count)
{
    MPI_Comm children;
    char *steps[] = {"init", "begin=child", "end=child", "disconnect", "finalize", NULL};
    MPI_Comm_spawn(program, steps, number(count), MPI_INFO_NULL, 0, MPI_COMM_WORLD, &children,
                   MPI_ERRCODES_IGNORE);
    MPI_Comm_disconnect(&children);
}

static void disconnect(const char *value)
{
    (void)value;
    MPI_Comm parent;
    MPI_Comm_get_parent(&parent);
    MPI_Comm_disconnect(&parent);
}

/* One FLOP for each of `count`. */
static void work(const char *count)
{
    volatile double sum = 0;
    for (int i = number(count); i > 0; i--)
        sum = sum + 1;
}

static void sleep_ms(const char *ms)
{
    usleep(1000 * number(ms));
}

static void create(const char *path)
{
    close(open(path, O_CREAT | O_WRONLY, 0644));
}

static void await(const char *path)
{
    while (access(path, F_OK) != 0)
        usleep(2000);
}

static void print(const char *text)
{
    /* MPICH unbuffers the stream, and a newline written apart would mix the ranks' lines. */
    char line[256];
    snprintf(line, sizeof(line), "%s\n", text);
    fputs(line, stdout);
}

static void print_variable(const char *name)
{
    printf("%s=%s\n", name, getenv(name));
}

static void shell(const char *command)
{
    if (system(command) != 0) // NOLINT(cert-env33-c)
        abort();
}

static void *read_for_ever(void *stream)
{
    fgetc(stream);
    return NULL;
}

static void *exit_on_cue(void *path)
{
    await(path);
    _exit(EXIT_FAILURE);
}

static void start_quitter(const char *path)
{
    pthread_t thread;
    pthread_create(&thread, NULL, exit_on_cue, (void *)path);
}

/* A thread that holds a stream's lock until the process ends. */
static void start_reader(const char *value)
{
    (void)value;
    int ends[2];
    pthread_t thread;
    if (pipe(ends) != 0)
        abort();
    FILE *stream = fdopen(ends[0], "r");
    pthread_create(&thread, NULL, read_for_ever, stream);
    while (ftrylockfile(stream) == 0)
        funlockfile(stream);
}

static void call_exit(const char *code)
{
    exit(number(code));
}

static void call_raise(const char *signal_number)
{
    raise(number(signal_number));
}

static void change_folder(const char *path)
{
    if (chdir(path) != 0)
        abort();
}

static void count_child_signal(int signal_number)
{
    (void)signal_number;
    child_signals++;
}

static void watch_children(const char *value)
{
    (void)value;
    signal(SIGCHLD, count_child_signal);
}

static void reap(const char *value)
{
    (void)value;
    pid_t child = waitpid(-1, NULL, __WALL);
    printf("wait: %d, %s; SIGCHLD: %d\n", child, strerror(errno), child_signals);
}

/* A child that outlives the job, with the parent's memory but not its streams. */
static void fork_daemon(const char *until_path)
{
    if (fork() != 0)
        return;
    setsid();
    closefrom(0);
    alarm(100);
    await(until_path);
    _exit(0);
}

static void reuse_descriptors(const char *path)
{
    closefrom(STDERR_FILENO + 1);
    for (int i = 0; i < REUSED_FILES; i++)
        open(path, O_CREAT | O_WRONLY | O_APPEND, 0644);
}

/* Sends standard output and error through a command. */
static void start_filter(const char *command)
{
    int ends[2];
    if (pipe(ends) != 0)
        abort();
    if (fork() == 0) {
        dup2(ends[0], STDIN_FILENO);
        closefrom(STDERR_FILENO + 1);
        execl("/bin/sh", "sh", "-c", command, NULL);
        abort();
    }
    dup2(ends[1], STDOUT_FILENO);
    dup2(ends[1], STDERR_FILENO);
    close(ends[0]);
    close(ends[1]);
}

static void close_descriptor(const char *file)
{
    fflush(stdout);
    close(number(file));
}

/* The file takes the lowest free descriptor, and stays open. */
static void write_data(const char *path)
{
    int file = open(path, O_CREAT | O_WRONLY | O_APPEND, 0644);
    dprintf(file, "data in %d\n", file);
}

static void become_subreaper(const char *value)
{
    (void)value;
    prctl(PR_SET_CHILD_SUBREAPER, 1UL);
}

static void reap_all(const char *value)
{
    (void)value;
    int count = 0, is_subreaper;
    for (siginfo_t child; waitid(P_ALL, 0, &child, WEXITED) == 0;)
        count++;
    prctl(PR_GET_CHILD_SUBREAPER, &is_subreaper);
    printf("%d children; SIGCHLD: %d; subreaper: %d\n", count, child_signals, is_subreaper);
}

/* The child goes on with the steps. The parent ends as the first child does that it sees end. */
static void wrap(const char *value)
{
    (void)value;
    int status;
    if (fork() != 0)
        _exit(wait(&status) > 0 ? WEXITSTATUS(status) : EXIT_FAILURE);
}

static void exit_at_once(const char *code)
{
    fflush(stdout);
    _exit(number(code));
}

static void count_descriptors(const char *value)
{
    (void)value;
    int count = 0;
    for (int file = 0; file < 1024; file++)
        count += fcntl(file, F_GETFD) >= 0;
    printf("%d descriptors\n", count);
}

/* Left for exit to flush. */
static void write_results(const char *path)
{
    FILE *file = fopen(path, "w");
    for (int line = 0; file && line < 1000; line++)
        fprintf(file, "%d\n", line);
}

static const char *last_path;

static void create_last(const char *path)
{
    last_path = path;
}

__attribute__((destructor)) static void at_the_end(void)
{
    if (last_path)
        create(last_path);
}

static const struct {
    const char *name;
    void (*run)(const char *value);
} steps[] = {
    {"init", init},
    {"finalize", finalize},
    {"barrier", barrier},
    {"receive", receive},
    {"abort", call_abort},
    {"spawn", spawn},
    {"disconnect", disconnect},
    {"begin", mproof_phase_begin},
    {"end", mproof_phase_end},
    {"work", work},
    {"sleep", sleep_ms},
    {"create", create},
    {"last", create_last},
    {"await", await},
    {"print", print},
    {"variable", print_variable},
    {"shell", shell},
    {"reader", start_reader},
    {"quitter", start_quitter},
    {"exit", call_exit},
    {"raise", call_raise},
    {"chdir", change_folder},
    {"watch", watch_children},
    {"reap", reap},
    {"daemon", fork_daemon},
    {"reuse", reuse_descriptors},
    {"descriptors", count_descriptors},
    {"results", write_results},
    {"filter", start_filter},
    {"close", close_descriptor},
    {"data", write_data},
    {"subreaper", become_subreaper},
    {"children", reap_all},
    {"wrap", wrap},
    {"_exit", exit_at_once},
};

static void take_step(const char *step)
{
    char *after_rank;
    long only = strtol(step, &after_rank, 10);
    if (*after_rank == ':' && only != rank)
        return;
    step = *after_rank == ':' ? after_rank + 1 : step;
    size_t length = strcspn(step, "=");
    for (size_t i = 0; i < sizeof(steps) / sizeof(*steps); i++)
        if (strlen(steps[i].name) == length && !strncmp(steps[i].name, step, length)) {
            steps[i].run(step + length + (step[length] == '='));
            return;
        }
    abort();
}

int main(int argc, char **argv)
{
    program = argv[0];
    for (int i = 1; i < argc; i++)
        take_step(argv[i]);
    return 0;
}
