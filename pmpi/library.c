/* Finds the program's MPI library, however it was loaded, and checks that it is ours. */
#include "pmpi/library.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/status.h"
#include "wrapper/unwind/objects.h"

#ifdef OPEN_MPI
#define FAMILY "Open MPI"
#define FAMILY_SYMBOL "ompi_mpi_comm_world"
#else
#define FAMILY "MPICH"
#define FAMILY_SYMBOL "MPIR_Dup_fn"
#endif

struct mproof_mpi_library mproof_mpi;
static uintptr_t inside_library;

static bool is_ours(const void *symbol)
{
    struct mproof_loaded_object own, other;
    return mproof_objects_find((uintptr_t)is_ours, &own) &&
           mproof_objects_find((uintptr_t)symbol, &other) && own.bias == other.bias;
}

/* An object that has the symbol stays open, so that the address stays good. */
static void *search_object(const char *path, const char *symbol)
{
    void *object = *path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    void *found = object ? dlsym(object, symbol) : NULL;
    if (found && !is_ours(found))
        return found;
    if (object)
        dlclose(object);
    return NULL;
}

static void *search_from(uintptr_t address, const char *symbol)
{
    struct mproof_loaded_object object;
    return mproof_objects_find(address, &object) ? search_object(object.name, symbol) : NULL;
}

/* Opening an object is not allowed inside dl_iterate_phdr, so this only copies a name. */
struct cursor {
    int skip;
    char path[1024];
};

static int copy_mpi_path(struct dl_phdr_info *object, size_t size, void *data)
{
    (void)size;
    struct cursor *cursor = data;
    if (!strstr(object->dlpi_name, "libmpi") || cursor->skip-- > 0)
        return 0;
    snprintf(cursor->path, sizeof cursor->path, "%s", object->dlpi_name);
    return 1;
}

static void *search_mpi_objects(const char *symbol)
{
    void *found = NULL;
    for (int index = 0; !found; index++) {
        struct cursor cursor = {.skip = index};
        if (!dl_iterate_phdr(copy_mpi_path, &cursor))
            break;
        found = search_object(cursor.path, symbol);
    }
    return found;
}

/* Under Python or a plug-in, MPI is outside the global scope and only its user can see it. */
static void *search(void *scope, const char *symbol, uintptr_t user)
{
    int saved_errno = errno;
    void *found = dlsym(scope, symbol);
    if (!found) {
        found = search_from(user, symbol);
        if (!found)
            found = search_mpi_objects(symbol);
        dlerror();
    }
    errno = saved_errno;
    return found;
}

void *mproof_library_next(const char *symbol, uintptr_t caller)
{
    return search(RTLD_NEXT, symbol, caller);
}

/* The global scope comes first, because the program holds the live copy of a variable it names. */
static void *lookup(const char *symbol)
{
    return search(RTLD_DEFAULT, symbol, inside_library);
}

/* MPI cannot be asked here, and a job of a thousand ranks should not say a thing as often. */
static bool speaks_for_job(void)
{
    static const char *const variables[] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK",
                                            "SLURM_PROCID"};
    for (size_t i = 0; i < sizeof variables / sizeof *variables; i++) {
        const char *rank = getenv(variables[i]);
        if (rank)
            return !strcmp(rank, "0");
    }
    return true;
}

/* MPI_Type_get_envelope could tell these, but it is an error on a type made with large counts. */
#ifdef OPEN_MPI

static const char basic_type_names[][24] = {
    "ompi_mpi_double", "ompi_mpi_float",   "ompi_mpi_int",      "ompi_mpi_long",
    "ompi_mpi_char",   "ompi_mpi_byte",    "ompi_mpi_dblprec",  "ompi_mpi_real",
    "ompi_mpi_real8",  "ompi_mpi_integer", "ompi_mpi_dblcplex", "ompi_mpi_logical",
};
static MPI_Datatype basic_types[sizeof basic_type_names / sizeof *basic_type_names];

bool mproof_library_is_basic_type(MPI_Datatype type)
{
    for (size_t i = 0; i < sizeof basic_types / sizeof *basic_types; i++)
        if (type == basic_types[i])
            return true;
    return false;
}

/* The middle of Open MPI's request. What comes before it depends on the build. */
struct outcome {
    MPI_Status status;
    const void *completion;
    int state;
};

/* The empty request is complete and not yet waited for, and has a status by which to find it. */
static const char *empty_request;

static size_t find_outcome(void)
{
    enum {
        REQUEST_BYTES = 160 /* at least */
    };
    for (size_t at = 0; empty_request && at + sizeof(struct outcome) <= REQUEST_BYTES;
         at += sizeof(void *)) {
        const MPI_Status *status = (const void *)(empty_request + at);
        if (status->MPI_SOURCE == MPI_PROC_NULL && status->MPI_TAG == MPI_ANY_TAG)
            return at;
    }
    return SIZE_MAX;
}

/* If a request has failed already, what MPI_Waitall returns depends on whether it gets statuses. */
bool mproof_library_minds_statuses(const MPI_Request *requests, int count)
{
    static _Atomic size_t known_offset;
    if (!known_offset)
        known_offset = find_outcome();
    size_t offset = known_offset;
    for (int i = 0; i < count && offset != SIZE_MAX && requests[i]; i++) {
        const struct outcome *done = (const void *)(empty_request + offset);
        const struct outcome *outcome = (const void *)((const char *)requests[i] + offset);
        if (outcome->completion == done->completion && outcome->state == done->state &&
            outcome->status.MPI_ERROR != MPI_SUCCESS)
            return true;
    }
    return false;
}

static void bind_handles(void)
{
    mproof_mpi.world = lookup("ompi_mpi_comm_world");
    empty_request = lookup("ompi_request_empty");
    for (size_t i = 0; i < sizeof basic_types / sizeof *basic_types; i++)
        basic_types[i] = lookup(basic_type_names[i]);
    mproof_mpi.no_status[MPROOF_F08] = lookup("MPI_F_STATUS_IGNORE");
    mproof_mpi.no_statuses[MPROOF_F08] = lookup("MPI_F_STATUSES_IGNORE");
}

#else

bool mproof_library_is_basic_type(MPI_Datatype type)
{
    return type >> 24 == MPI_BYTE >> 24;
}

bool mproof_library_minds_statuses(const MPI_Request *requests, int count)
{
    (void)requests, (void)count;
    return false;
}

static void bind_handles(void)
{
    mproof_mpi.world = MPI_COMM_WORLD;
    mproof_mpi.no_status[MPROOF_F08] = lookup("MPI_F08_STATUS_IGNORE");
    mproof_mpi.no_statuses[MPROOF_F08] = lookup("MPI_F08_STATUSES_IGNORE");
}

#endif

bool mproof_library_bind(uintptr_t caller)
{
    inside_library = (uintptr_t)mproof_library_next("PMPI_Comm_rank", caller);
    bool complete = search_from(inside_library, FAMILY_SYMBOL);
    dlerror();
#define BIND(name) complete &= (mproof_mpi.name = lookup("PMPI_" #name)) != NULL;
    MPROOF_LIBRARY_CALLS(BIND)
    mproof_mpi.no_status[MPROOF_FORTRAN] = lookup("MPI_F_STATUS_IGNORE");
    mproof_mpi.no_statuses[MPROOF_FORTRAN] = lookup("MPI_F_STATUSES_IGNORE");
    if (complete)
        bind_handles();
    else if (speaks_for_job())
        mproof_say("this libmproof.so was built for " FAMILY ", but the program uses %s; "
                   "the job runs unprofiled",
                   mproof_library_version());
    return complete;
}

const char *mproof_library_version(void)
{
    static char text[8192]; /* the largest MPI_MAX_LIBRARY_VERSION_STRING of any family */
    int length;
    if (!mproof_mpi.Get_library_version || mproof_mpi.Get_library_version(text, &length))
        return "another MPI";
    text[strcspn(text, ",\n")] = '\0';
    for (char *tab = text; (tab = strchr(tab, '\t'));)
        *tab = ' ';
    return text;
}

bool mproof_library_world_group(const void *session, enum mproof_language language,
                                MPI_Group *group)
{
    if (!session)
        return mproof_mpi.Comm_group(mproof_mpi.world, group) == MPI_SUCCESS;

    /* In each family, a session's handle has the type of a communicator's. */
    int (*from_set)(MPI_Comm, const char *, MPI_Group *) = lookup("PMPI_Group_from_session_pset");
    MPI_Comm (*from_fortran)(MPI_Fint) = language == MPROOF_C ? NULL : lookup("PMPI_Session_f2c");
    MPI_Comm handle =
        from_fortran ? from_fortran(*(const MPI_Fint *)session) : *(const MPI_Comm *)session;
    return from_set && from_set(handle, "mpi://WORLD", group) == MPI_SUCCESS;
}

void mproof_library_report_bypass(void)
{
    int (*initialized)(int *) = search_mpi_objects("PMPI_Initialized");
    int started = 0;
    if (initialized && initialized(&started) == MPI_SUCCESS && started && speaks_for_job())
        mproof_say("no profile: no MPI call was intercepted. The program calls into an MPI library "
                   "that it opened itself, or another tool comes first in LD_PRELOAD");
}
