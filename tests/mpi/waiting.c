/*
 * Rank 1 is late for each of many kinds of call, each in a phase of its own. For each, rank 0
 * prints by the program's own clock how long both were in the phase's calls, and how long it
 * waited.
 */
#include <mproof.h>
#include <unistd.h>

#include "scenario.h"

enum {
    STEPS = 3,
    BYTES = 8 << 20,
};

static char out[BYTES], in[BYTES];
static MPI_Comm reversed;
static MPI_File file;
static MPI_Win window;
static MPI_Request persistent;

static void late_sender(void)
{
    if (rank)
        MPI_Send(out, BYTES, MPI_CHAR, 0, 0, MPI_COMM_WORLD);
    else
        MPI_Recv(in, BYTES, MPI_CHAR, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
}

static void late_receiver(void)
{
    if (rank)
        MPI_Recv(in, BYTES, MPI_CHAR, 1, 5, reversed, MPI_STATUS_IGNORE);
    else
        MPI_Send(out, BYTES, MPI_CHAR, 0, 5, reversed);
}

static void exchange(void)
{
    MPI_Sendrecv(out, BYTES, MPI_CHAR, !rank, 1, in, BYTES, MPI_CHAR, !rank, 1, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
}

static void halo(void)
{
    MPI_Request requests[4];
    MPI_Irecv(in, BYTES - 8, MPI_CHAR, !rank, 2, MPI_COMM_WORLD, &requests[0]);
    MPI_Irecv(in + BYTES - 8, 8, MPI_CHAR, !rank, 3, MPI_COMM_WORLD, &requests[1]);
    MPI_Isend(out, 8, MPI_CHAR, !rank, 3, MPI_COMM_WORLD, &requests[2]);
    MPI_Isend(out, BYTES - 8, MPI_CHAR, !rank, 2, MPI_COMM_WORLD, &requests[3]);
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
}

static void restart(void)
{
    MPI_Start(&persistent);
    MPI_Wait(&persistent, MPI_STATUS_IGNORE);
}

static void probe(void)
{
    MPI_Message message;
    if (rank) {
        late_sender();
        return;
    }
    MPI_Mprobe(1, 0, MPI_COMM_WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(in, BYTES, MPI_CHAR, &message, MPI_STATUS_IGNORE);
}

static void reduce(void)
{
    MPI_Allreduce(MPI_IN_PLACE, in, BYTES / 8, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
}

static void broadcast(void)
{
    MPI_Request request;
    MPI_Ibcast(in, BYTES, MPI_CHAR, 1, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void write_together(void)
{
    MPI_File_set_view(file, 0, MPI_CHAR, MPI_CHAR, "native", MPI_INFO_NULL);
    MPI_File_write_at_all(file, rank * 64, out, 64, MPI_CHAR, MPI_STATUS_IGNORE);
}

static void fence(void)
{
    MPI_Win_fence(0, window);
}

/* The clock is the machine's, and the PMPI_ calls are not seen. */
static void run_late(const struct scenario *kind)
{
    double inside = 0, waited = 0;
    for (int step = 0; step < STEPS; step++) {
        PMPI_Barrier(MPI_COMM_WORLD);
        mproof_phase_begin("delay");
        usleep(rank ? 10000 : 0);
        mproof_phase_end("delay");
        mproof_phase_begin(kind->name);
        double entered = seconds_on(CLOCK_MONOTONIC), last = entered;
        kind->run();
        inside += seconds_on(CLOCK_MONOTONIC) - entered;
        mproof_phase_end(kind->name);
        PMPI_Allreduce(MPI_IN_PLACE, &last, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
        waited += last - entered;
    }
    PMPI_Allreduce(MPI_IN_PLACE, &inside, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0)
        printf("%s %f %f\n", kind->name, inside, waited);
}

int main(void)
{
    static const struct scenario kinds[] = {
        {"late_sender", late_sender}, {"late_receiver", late_receiver},
        {"exchange", exchange},       {"halo", halo},
        {"restart", restart},         {"probe", probe},
        {"reduce", reduce},           {"broadcast", broadcast},
        {"write", write_together},    {"fence", fence},
    };
    void *base;
    memset(in, 0, BYTES);
    memset(out, 1, BYTES);
    start();
    MPI_Comm_split(MPI_COMM_WORLD, 0, !rank, &reversed);
    MPI_Win_allocate(8, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &window);
    CHECK(!MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL,
                         &file));
    if (rank)
        MPI_Send_init(out, BYTES, MPI_CHAR, 0, 4, MPI_COMM_WORLD, &persistent);
    else
        MPI_Recv_init(in, BYTES, MPI_CHAR, 1, 4, MPI_COMM_WORLD, &persistent);
    /* This takes no time, and must not pass for the transfer of a later one. */
    MPI_Allreduce(MPI_IN_PLACE, in, BYTES / 8, MPI_LONG, MPI_SUM, MPI_COMM_SELF);
    for (int i = 0; i < COUNT(kinds); i++)
        run_late(&kinds[i]);
    MPI_Request_free(&persistent);
    MPI_File_close(&file);
    MPI_Win_free(&window);
    return MPI_Finalize();
}
