/*
 * What the generated wrappers are made of. Every MPI argument is an integer or a pointer, so a
 * wrapper passes each on as a whole machine word: nothing is changed even if the program's MPI has
 * other handle types than the one this library was built for.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "wrapper/rank/sites.h"

typedef intptr_t mproof_word;
typedef mproof_word (*mproof_forwarded)(mproof_word, ...);

enum mproof_language {
    MPROOF_C,
    MPROOF_FORTRAN, /* mpif.h and use mpi */
    MPROOF_F08,
};

enum mproof_behaviour {
    MPROOF_CALL_LOCAL,   /* returns without waiting for another rank */
    MPROOF_CALL_PREPARE, /* makes a persistent request: its bytes move with each MPI_Start */
    MPROOF_CALL_IO,      /* reads or writes a file on its own: all of its time is transfer */
    MPROOF_CALL_POLL,    /* all of its time is waiting, unless it finds something */
    MPROOF_CALL_BLOCK,   /* may wait */
    MPROOF_CALL_SYNC,    /* waits for all ranks */
    MPROOF_CALL_START,   /* from here on: the life cycle, which is not counted */
    MPROOF_CALL_FINISH,
    MPROOF_CALL_ABORT,
    MPROOF_CALL_CONTROL,
};

enum mproof_payload {
    MPROOF_PAYLOAD_NONE,
    MPROOF_PAYLOAD_BUFFER,         /* count x type */
    MPROOF_PAYLOAD_SEND,           /* that, to a peer */
    MPROOF_PAYLOAD_FETCH,          /* that, from a peer's window */
    MPROOF_PAYLOAD_RECEIVE,        /* what the status says has arrived */
    MPROOF_PAYLOAD_CLAIM,          /* none, but it takes a message for a later MPI_Mrecv */
    MPROOF_PAYLOAD_ROOTED,         /* count x type, on the ranks that take part */
    MPROOF_PAYLOAD_SHARE,          /* this rank's block of a gather or scatter */
    MPROOF_PAYLOAD_ALLTOALL,       /* a block from each peer */
    MPROOF_PAYLOAD_REDUCE_SCATTER, /* a block for each member */
    MPROOF_PAYLOAD_NEIGHBORS,      /* a block to each neighbour */
    MPROOF_PAYLOAD_SETTLE,         /* none, but it completes one-sided transfers */
    MPROOF_PAYLOAD_START,          /* that of its persistent requests */
    MPROOF_PAYLOAD_COMPLETE,       /* none, but it completes requests */
    MPROOF_PAYLOAD_FORGET,         /* none, but it frees a request */
};

/* The parameters that are read. */
enum mproof_role {
    MPROOF_ARG_COUNT,
    MPROOF_ARG_BIGCOUNT, /* an MPI_Count even in the plain form */
    MPROOF_ARG_COUNTS,
    MPROOF_ARG_TYPE,
    MPROOF_ARG_TYPES,
    MPROOF_ARG_ROOTCOUNT, /* these three describe the buffer that holds every rank's block */
    MPROOF_ARG_ROOTCOUNTS,
    MPROOF_ARG_ROOTTYPE,
    MPROOF_ARG_PARTITIONS,
    MPROOF_ARG_PEER,
    MPROOF_ARG_TAG,
    MPROOF_ARG_ROOT,
    MPROOF_ARG_COMM,
    MPROOF_ARG_WIN,
    MPROOF_ARG_REQUEST,  /* a new one */
    MPROOF_ARG_REQUESTS, /* `length` old ones, or one */
    MPROOF_ARG_LENGTH,
    MPROOF_ARG_FLAG,
    MPROOF_ARG_INDEX,
    MPROOF_ARG_OUTCOUNT,
    MPROOF_ARG_INDICES,
    MPROOF_ARG_STATUS,
    MPROOF_ARG_STATUSES,
    MPROOF_ARG_LEVEL,
    MPROOF_ARG_NAME,
    MPROOF_ARG_SESSION,
    MPROOF_ARG_FILE,
    MPROOF_ARG_NEWFILE,
    MPROOF_ARG_OLDFILE,
    MPROOF_ARG_IERROR,
    MPROOF_ROLES,
};

/* One exported symbol. It holds no pointer, so that loading the library relocates nothing. */
struct mproof_entry {
    uint16_t function; /* the same in every language */
    uint8_t language, behaviour, payload;
    bool large;
    uint8_t position[MPROOF_ROLES]; /* from 1; 0 if it has no such parameter */
    char name[36], symbol[48];
};

static inline bool mproof_entry_is_probe(const struct mproof_entry *entry)
{
    return entry->position[MPROOF_ARG_TAG] && entry->position[MPROOF_ARG_STATUS] &&
           !entry->position[MPROOF_ARG_PEER];
}

/* One call in progress. */
struct mproof_call {
    const struct mproof_entry *entry;
    mproof_word *args; /* by position */
    struct {
        uintptr_t pc;
    } caller;
    const struct mproof_site *site; /* NULL unless it is being counted */
    int64_t ierror;                 /* stands in for an optional argument that was left out */
    void *requests; /* the handles as they were before the call; NULL if they are not needed */
    uint64_t newest_request;
    void *statuses;       /* where the call leaves them; NULL if that is not known */
    mproof_word old_file; /* the one that the call closes */
    void *heap;           /* holds the two above when `scratch` is too small */
    int64_t scratch[64];
};

/* For the calls that start, steer and end a rank's recording. */
void mproof_lifecycle_before(const struct mproof_call *call);
void mproof_lifecycle_after(const struct mproof_call *call, bool succeeded);
