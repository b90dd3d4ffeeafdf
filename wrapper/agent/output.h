/* Where a job's profile goes, and where else if it cannot. One thread at a time. */
#ifndef MPROOF_OUTPUT_H
#define MPROOF_OUTPUT_H

#include "wrapper/agent/publish.h"

enum {
    MPROOF_OUTPUT_PLACES = 4
};

struct mproof_output {
    const char *job, *start_folder;
    bool spawned;
    char *agent_name;
    struct mproof_meeting meeting;
    struct mproof_destination places[MPROOF_OUTPUT_PLACES]; /* the first is the one wanted */
    int last_place;
    _Atomic int
        readers; /* see writer_socket.h; -1 until the path is known. Any thread may read it */
};

/* Call it before the ranks enter MPI_Init, with the first three members filled in. */
void mproof_output_open(struct mproof_output *output, const char *host, bool on_several_nodes);

/* `part` is NULL while there is nothing to save. Failures are reported here. */
void mproof_output_save(struct mproof_output *output, const struct mproof_profile *part,
                        bool final);

#endif
