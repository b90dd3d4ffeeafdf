/* The program's MPI library. libmproof.so does not link it, so everything is looked up. */
#pragma once

#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>

#include "pmpi/entry.h"

#define MPROOF_LIBRARY_CALLS(X)   \
    X(Cart_shift)                 \
    X(Cartdim_get)                \
    X(Comm_create_keyval)         \
    X(Comm_get_attr)              \
    X(Comm_group)                 \
    X(Comm_rank)                  \
    X(Comm_remote_group)          \
    X(Comm_remote_size)           \
    X(Comm_set_attr)              \
    X(Comm_size)                  \
    X(Comm_test_inter)            \
    X(Dist_graph_neighbors)       \
    X(Dist_graph_neighbors_count) \
    X(Get_library_version)        \
    X(Graph_neighbors)            \
    X(Graph_neighbors_count)      \
    X(Group_free)                 \
    X(Group_rank)                 \
    X(Group_size)                 \
    X(Group_translate_ranks)      \
    X(Topo_test)                  \
    X(Type_size_x)                \
    X(Win_create_keyval)          \
    X(Win_get_attr)               \
    X(Win_get_group)              \
    X(Win_set_attr)               \
    MPROOF_HANDLE_CONVERTERS(X)

#ifdef OPEN_MPI
#define MPROOF_HANDLE_CONVERTERS(X) X(Comm_f2c) X(Request_f2c) X(Type_f2c) X(Win_f2c)
#define MPROOF_FROM_FORTRAN(kind, handle) mproof_mpi.kind##_f2c(handle)
#else
#define MPROOF_HANDLE_CONVERTERS(X)
#define MPROOF_FROM_FORTRAN(kind, handle) (handle)
#endif

#define MPROOF_LIBRARY_MEMBER(name) __typeof__(PMPI_##name) *(name);
struct mproof_mpi_library {
    MPROOF_LIBRARY_CALLS(MPROOF_LIBRARY_MEMBER)
    MPI_Comm world;
    /* By language: the variables that hold MPI_STATUS_IGNORE and MPI_STATUSES_IGNORE, or NULL. */
    void **no_status[3], **no_statuses[3];
};
extern struct mproof_mpi_library mproof_mpi;

/* The definition of a symbol that `caller` would have reached without this library, or NULL. */
void *mproof_library_next(const char *symbol, uintptr_t caller);

/* Fills in mproof_mpi. False, after one line to the user, if the program has another MPI. */
bool mproof_library_bind(uintptr_t caller);

/* True for the common predefined types, and for no other. */
bool mproof_library_is_basic_type(MPI_Datatype type);

/* True if to pass statuses where the program passes none could change the result of a call. */
bool mproof_library_minds_statuses(const MPI_Request *requests, int count);

/* The first line of the library's description of itself. */
const char *mproof_library_version(void);

/* The group of all of the job's ranks, for the caller to free. `session` may be NULL. */
bool mproof_library_world_group(const void *session, enum mproof_language language,
                                MPI_Group *group);

/* For a process in which no wrapper saw MPI start: says so if it did start. */
void mproof_library_report_bypass(void);
