/*
 * Makes MPI calls of every kind on three ranks, and writes to expected.<rank> what the profile must
 * say of each.
 */
#include "scenario.h"

#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

#define CALL(name, bytes, ...)                                     \
    (fprintf(expected, "call MPI_" #name " %ld\n", (long)(bytes)), \
     CHECK(MPI_##name(__VA_ARGS__) == MPI_SUCCESS))
#define WORLD MPI_COMM_WORLD
#define NO_STATUS MPI_STATUS_IGNORE
#define NO_TYPE MPI_DATATYPE_NULL

static FILE *expected;
static int next, previous, out[4096], in[4096];
static const int counts[] = {1, 2, 3}, starts[] = {0, 10, 20};
static MPI_Request request;

static void message(int from, int to, int bytes)
{
    fprintf(expected, "message %d %d %d\n", from, to, bytes);
}

static void finish_request(void)
{
    CALL(Wait, 0, &request, NO_STATUS);
}

/* Completing by polling takes any number of calls. */
#define POLL(name, done, ...)       \
    do                              \
        CALL(name, 0, __VA_ARGS__); \
    while (!(done))

static void point_to_point(void)
{
    MPI_Status status;
    MPI_Message matched;
    CALL(Isend, 40, out, 10, MPI_INT, next, 1, WORLD, &request);
    CALL(Probe, 0, previous, 1, WORLD, NO_STATUS);
    CALL(Recv, 40, in, 1000, MPI_INT, MPI_ANY_SOURCE, 1, WORLD, NO_STATUS);
    CHECK(in[9] == 10000 * previous + 9);
    finish_request();
    message(rank, next, 40);

    CALL(Issend, 12, out, 3, MPI_INT, next, 2, WORLD, &request);
    CALL(Mprobe, 0, previous, 2, WORLD, &matched, NO_STATUS);
    CALL(Mrecv, 12, in, 1000, MPI_INT, &matched, &status);
    CHECK(status.MPI_SOURCE == previous && status.MPI_TAG == 2);
    finish_request();
    message(rank, next, 12);

    /* The second type gets the handle of the first. */
    for (int blocks = 5; blocks <= 6; blocks++) {
        MPI_Datatype strided;
        MPI_Type_vector(blocks, 2, 7, MPI_INT, &strided);
        CALL(Type_commit, 0, &strided);
        CALL(Sendrecv, 16 * blocks, out, 2, strided, previous, 3, in, 99, MPI_INT, next, 3, WORLD,
             NO_STATUS);
        MPI_Type_free(&strided);
        message(rank, previous, 16 * blocks);
    }

    CALL(Send, 0, out, 10, MPI_INT, MPI_PROC_NULL, 0, WORLD);
    CALL(Recv, 0, in, 10, MPI_INT, MPI_PROC_NULL, 0, WORLD, NO_STATUS);
    CALL(Irecv, 0, in, 10, MPI_INT, previous, 999, WORLD, &request);
    CALL(Cancel, 0, &request);
    finish_request();

    CALL(Isend, 8, out, 2, MPI_INT, next, 4, WORLD, &request);
    MPI_Request receive;
    CALL(Mprobe, 0, previous, 4, WORLD, &matched, NO_STATUS);
    CALL(Imrecv, 8, in, 1000, MPI_INT, &matched, &receive);
    CALL(Wait, 0, &receive, NO_STATUS);
    finish_request();
    message(rank, next, 8);

    /* Nothing ever arrives for these. */
    CALL(Irecv, 0, in, 10, MPI_INT, previous, 999, WORLD, &request);
    CALL(Cancel, 0, &request);
    CALL(Request_free, 0, &request);
    CALL(Irecv, 0, in, 10, MPI_INT, previous, 998, WORLD, &request);
    PMPI_Cancel(&request);
    PMPI_Wait(&request, NO_STATUS);

    int position = 0;
    void *memory;
    CALL(Alloc_mem, 0, 64, MPI_INFO_NULL, &memory);
    CALL(Pack, 0, out, 4, MPI_INT, memory, 64, &position, WORLD);
    CALL(Free_mem, 0, memory);
}

/* Each receive has room for more than it gets. */
static void post(MPI_Request *requests, int count)
{
    for (int i = 0; i < count; i++)
        CALL(Irecv, 4 * (i % 7), in + 10 * i, 10, MPI_INT, previous, i, WORLD, &requests[i]);
    for (int i = 0; i < count; i++) {
        CALL(Send, 4 * (i % 7), out, i % 7, MPI_INT, next, i, WORLD);
        message(rank, next, 4 * (i % 7));
    }
}

static void completion(void)
{
    MPI_Request requests[400];
    MPI_Status statuses[5];
    int flag, index, indices[5], done;
    post(requests, 400);
    CALL(Waitall, 0, 400, requests, MPI_STATUSES_IGNORE);
    post(requests, 5);
    POLL(Testall, flag, 5, requests, &flag, statuses);
    CHECK(statuses[4].MPI_TAG == 4);
    post(requests, 5);
    POLL(Waitany, index == MPI_UNDEFINED, 5, requests, &index, NO_STATUS);
    post(requests, 5);
    POLL(Testany, flag && index == MPI_UNDEFINED, 5, requests, &index, &flag, NO_STATUS);
    post(requests, 5);
    POLL(Waitsome, done == MPI_UNDEFINED, 5, requests, &done, indices, MPI_STATUSES_IGNORE);
    post(requests, 5);
    POLL(Testsome, done == MPI_UNDEFINED, 5, requests, &done, indices, statuses);
    post(requests, 1);
    POLL(Test, flag, requests, &flag, NO_STATUS);
}

static void persistent(void)
{
    MPI_Request pair[2];
    CALL(Recv_init, 0, in, 100, MPI_INT, previous, 0, WORLD, &pair[0]);
    CALL(Send_init, 0, out, 6, MPI_INT, next, 0, WORLD, &pair[1]);
    for (int i = 0; i < 3; i++) {
        if (i) {
            CALL(Startall, 48, 2, pair);
        } else {
            CALL(Start, 24, &pair[0]);
            CALL(Start, 24, &pair[1]);
        }
        CALL(Waitall, 0, 2, pair, MPI_STATUSES_IGNORE);
        message(rank, next, 24);
    }
    CALL(Waitall, 0, 2, pair, MPI_STATUSES_IGNORE);
    CALL(Request_free, 0, &pair[0]);
    CALL(Request_free, 0, &pair[1]);
}

/* Arguments that MPI ignores are as wrong as they can be. */
static void collectives(void)
{
    int own = 4 * counts[rank], mine[] = {rank + 1, rank + 1, rank + 1};
    CALL(Bcast, 20, in, 5, MPI_INT, 1, WORLD);
    CALL(Allreduce, 28, MPI_IN_PLACE, in, 7, MPI_INT, MPI_MAX, WORLD);
    CALL(Reduce, 8, out, rank ? NULL : in, 2, MPI_INT, MPI_SUM, 0, WORLD);
    CALL(Exscan, 4, out, in, 1, MPI_INT, MPI_SUM, WORLD);
    if (rank == 0) {
        CALL(Gather, 12, MPI_IN_PLACE, 77, NO_TYPE, in, 3, MPI_INT, 0, WORLD);
        CALL(Gatherv, own, MPI_IN_PLACE, 77, NO_TYPE, in, counts, starts, MPI_INT, 0, WORLD);
        CALL(Scatter, 12, out, 3, MPI_INT, MPI_IN_PLACE, 77, NO_TYPE, 0, WORLD);
        CALL(Scatterv, own, out, counts, starts, MPI_INT, MPI_IN_PLACE, 77, NO_TYPE, 0, WORLD);
    } else {
        CALL(Gather, 12, out, 3, MPI_INT, NULL, 77, NO_TYPE, 0, WORLD);
        CALL(Gatherv, own, out, counts[rank], MPI_INT, NULL, NULL, NULL, NO_TYPE, 0, WORLD);
        CALL(Scatter, 12, NULL, 77, NO_TYPE, in, 3, MPI_INT, 0, WORLD);
        CALL(Scatterv, own, NULL, NULL, NULL, NO_TYPE, in, counts[rank], MPI_INT, 0, WORLD);
    }
    CALL(Allgather, 8, MPI_IN_PLACE, 77, NO_TYPE, in, 2, MPI_INT, WORLD);
    CALL(Allgatherv, own, MPI_IN_PLACE, 77, NO_TYPE, in, counts, starts, MPI_INT, WORLD);
    CALL(Alltoall, 24, MPI_IN_PLACE, 77, NO_TYPE, in, 2, MPI_INT, WORLD);
    CALL(Alltoallv, 24, out, counts, starts, MPI_INT, in, mine, starts, MPI_INT, WORLD);
    MPI_Datatype sent[] = {MPI_CHAR, MPI_SHORT, MPI_INT},
                 got[] = {sent[rank], sent[rank], sent[rank]};
    CALL(Alltoallw, 1 + 4 + 12, out, counts, starts, sent, in, mine, (int[]){0, 16, 32}, got,
         WORLD);
    CALL(Reduce_scatter, 24, out, in, counts, MPI_INT, MPI_SUM, WORLD);
    CALL(Reduce_scatter_block, 24, out, in, 2, MPI_INT, MPI_SUM, WORLD);
    CALL(Iallreduce, 36, out, in, 9, MPI_INT, MPI_SUM, WORLD, &request);
    finish_request();
    CHECK(in[1] == 30003);
    CALL(Ibarrier, 0, WORLD, &request);
    finish_request();
}

/* A freed handle comes back with other members. */
static void reordered_communicators(void)
{
    for (int shift = 0; shift < 3; shift++) {
        MPI_Comm turned;
        CALL(Comm_split, 0, WORLD, 0, (shift + 3 - rank) % 3, &turned);
        int me = (shift + 3 - rank) % 3;
        CALL(Sendrecv_replace, 4, in, 1, MPI_INT, (me + 1) % 3, 0, (me + 2) % 3, 0, turned,
             NO_STATUS);
        message(rank, previous, 4);
        CALL(Comm_free, 0, &turned);
    }
}

/* Ranks 0 and 1 face rank 2. */
static void intercommunicator(void)
{
    MPI_Comm side, inter;
    CALL(Comm_split, 0, WORLD, rank / 2, rank, &side);
    CALL(Intercomm_create, 0, side, 0, WORLD, rank == 2 ? 0 : 2, 7, &inter);
    if (rank == 0) {
        CALL(Bcast, 0, NULL, 0, MPI_INT, MPI_PROC_NULL, inter);
        CALL(Gather, 0, NULL, 77, NO_TYPE, NULL, 77, NO_TYPE, MPI_PROC_NULL, inter);
    } else if (rank == 1) {
        CALL(Bcast, 8, out, 2, MPI_INT, MPI_ROOT, inter);
        CALL(Gather, 0, NULL, 77, NO_TYPE, in, 4, MPI_INT, MPI_ROOT, inter);
        CALL(Recv, 20, in, 5, MPI_INT, 0, 0, inter, NO_STATUS);
    } else {
        CALL(Bcast, 8, in, 2, MPI_INT, 1, inter);
        CALL(Gather, 16, out, 4, MPI_INT, NULL, 77, NO_TYPE, 1, inter);
        CALL(Send, 20, out, 5, MPI_INT, 1, 0, inter);
        message(2, 1, 20);
    }
    CALL(Alltoall, rank == 2 ? 8 : 4, out, 1, MPI_INT, in, 1, MPI_INT, inter);
    CALL(Comm_free, 0, &inter);
    CALL(Comm_free, 0, &side);
}

static void neighborhoods(void)
{
    MPI_Comm line, ring;
    CALL(Cart_create, 0, WORLD, 1, (int[]){3}, (int[]){0}, 0, &line);
    CALL(Neighbor_alltoall, rank == 1 ? 16 : 8, out, 2, MPI_INT, in, 2, MPI_INT, line);
    for (int peer = 0; peer < 3; peer++)
        if (abs(peer - rank) == 1)
            message(rank, peer, 8);
    CALL(Dist_graph_create_adjacent, 0, WORLD, 1, &previous, counts, 1, &next, counts,
         MPI_INFO_NULL, 0, &ring);
    CALL(Ineighbor_alltoallv, 12, out, &counts[2], starts, MPI_INT, in, &counts[2], starts, MPI_INT,
         ring, &request);
    finish_request();
    message(rank, next, 12);
#if MPI_VERSION >= 4
    CALL(Neighbor_allgather_init, 0, out, 4, MPI_INT, in, 4, MPI_INT, ring, MPI_INFO_NULL,
         &request);
    CALL(Start, 16, &request);
    finish_request();
    message(rank, next, 16);
    CALL(Request_free, 0, &request);
#endif
    CALL(Comm_free, 0, &line);
    CALL(Comm_free, 0, &ring);
}

static void one_sided(void)
{
    MPI_Win win;
    int *base, old;
    CALL(Win_allocate, 0, 400, 4, MPI_INFO_NULL, WORLD, &base, &win);
    CALL(Win_fence, 0, 0, win);
    CALL(Put, 40, out, 10, MPI_INT, next, 0, 10, MPI_INT, win);
    message(rank, next, 40);
    CALL(Win_fence, 0, MPI_MODE_NOSUCCEED, win);
    CHECK(base[3] == 10000 * previous + 3);
    CALL(Win_lock, 0, MPI_LOCK_SHARED, next, 0, win);
    CALL(Get, 12, in, 3, MPI_INT, next, 0, 3, MPI_INT, win);
    CALL(Get_accumulate, 8, NULL, 0, NO_TYPE, in + 5, 2, MPI_INT, next, 4, 2, MPI_INT, MPI_NO_OP,
         win);
    CALL(Fetch_and_op, 4, out, &old, MPI_INT, next, 9, MPI_SUM, win);
    CALL(Win_unlock, 0, next, win);
    for (int bytes = 4; bytes <= 12; bytes += 4)
        message(next, rank, bytes);
    CALL(Win_free, 0, &win);
}

static void files(void)
{
    MPI_File file;
    CALL(File_open, 0, WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    CALL(File_write_at_all, 100, file, 100 * rank, out, 25, MPI_INT, NO_STATUS);
    CALL(File_sync, 0, file);
    CALL(Barrier, 0, WORLD);
    CALL(File_read_at, 60, file, 240, in, 1000, MPI_INT, NO_STATUS);
    CHECK(in[0] == 20010);
    CALL(File_iread_at, 8, file, 0, in, 2, MPI_INT, &request);
    finish_request();
    CALL(File_read_at_all_begin, 0, file, 0, in, 5, MPI_INT);
    CALL(File_read_at_all_end, 20, file, in, NO_STATUS);
    CALL(File_read_at_all, 4 * rank, file, 0, in, rank, MPI_INT, NO_STATUS);
    CALL(File_close, 0, &file);
}

static void persistent_collective(void)
{
#ifdef OMPI_HAVE_MPI_EXT_PCOLLREQ
    fprintf(expected, "call MPIX_Allreduce_init 0\n");
    MPIX_Allreduce_init(out, in, 3, MPI_INT, MPI_SUM, WORLD, MPI_INFO_NULL, &request);
#else
    CALL(Allreduce_init, 0, out, in, 3, MPI_INT, MPI_SUM, WORLD, MPI_INFO_NULL, &request);
#endif
    for (int i = 0; i < 2; i++) {
        CALL(Start, 12, &request);
        finish_request();
    }
    CALL(Request_free, 0, &request);
}

static void partitioned(void)
{
#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
    MPI_Request pair[2];
    CALL(Precv_init, 0, in, 2, 6, MPI_INT, previous, 0, WORLD, MPI_INFO_NULL, &pair[0]);
    CALL(Psend_init, 0, out, 4, 3, MPI_INT, next, 0, WORLD, MPI_INFO_NULL, &pair[1]);
    CALL(Startall, 96, 2, pair);
    CALL(Pready_range, 0, 0, 3, pair[1]);
    CALL(Waitall, 0, 2, pair, MPI_STATUSES_IGNORE);
    message(rank, next, 48);
    CALL(Request_free, 0, &pair[0]);
    CALL(Request_free, 0, &pair[1]);
    CALL(Isendrecv, 20, out, 5, MPI_INT, next, 0, in, 9, MPI_INT, previous, 0, WORLD, &request);
    finish_request();
    message(rank, next, 20);
#endif
}

static void large_counts(void)
{
#if MPI_VERSION >= 4
    CALL(Isend_c, 44, out, 11, MPI_INT, next, 0, WORLD, &request);
    CALL(Recv_c, 44, in, 100, MPI_INT, previous, 0, WORLD, NO_STATUS);
    finish_request();
    message(rank, next, 44);
    CALL(Allgatherv_c, 4 * counts[rank], out, counts[rank], MPI_INT, in, (MPI_Count[]){1, 2, 3},
         (MPI_Aint[]){0, 10, 20}, MPI_INT, WORLD);
#endif
}

int main(void)
{
    char name[32];
    start();
    CHECK(ranks == 3);
    next = (rank + 1) % 3;
    previous = (rank + 2) % 3;
    for (int i = 0; i < COUNT(out); i++)
        out[i] = 10000 * rank + i;
    snprintf(name, sizeof name, "expected.%d", rank);
    expected = fopen(name, "w");

    point_to_point();
    completion();
    persistent();
    collectives();
    reordered_communicators();
    intercommunicator();
    neighborhoods();
    one_sided();
    files();
    persistent_collective();
    partitioned();
    large_counts();
    printf("rank %d has %d\n", rank, in[1]);
    fclose(expected);
    return MPI_Finalize();
}
