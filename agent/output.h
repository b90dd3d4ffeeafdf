/* Where a job's profile goes, and where else if it cannot. One thread at a time. */
#ifndef MPROOF_OUTPUT_H
#define MPROOF_OUTPUT_H

#include <pthread.h>

#include "agent/publish.h"

enum {
    MPROOF_OUTPUT_PLACES = 4
};

struct mproof_output {
    const char *job, *start_folder;
    bool spawned;
    char *agent_name, *name; /* the second is the default one for the profile */
    struct mproof_meeting meeting;
    struct mproof_destination places[MPROOF_OUTPUT_PLACES]; /* the first is the one wanted */
    int last_place;
    bool has_saved, holds_name;
    pthread_mutex_t holding;
    const char *path_to_hold; /* under that lock; NULL before the claim and after the close */
    _Atomic int
        readers; /* see writer_socket.h; -1 until the path is known. Any thread may read it */
};

/* Call it before the ranks enter MPI_Init, with the first three members filled in. */
void mproof_output_open(struct mproof_output *output, const char *host, bool on_several_nodes);

/* Then, once a rank has told the program's name: readers know from here on what to wait for. */
void mproof_output_claim(struct mproof_output *output, const char *program);

/* Puts a placeholder at the path, if nothing is there. Never blocks, and may run beside a save. */
void mproof_output_hold_name(struct mproof_output *output);

/* Returns once the figures are safe. Failures are reported here. */
void mproof_output_save(struct mproof_output *output, const struct mproof_profile *part,
                        bool final);

/* With the final part, or NULL if there was nothing to save. */
void mproof_output_close(struct mproof_output *output, const struct mproof_profile *part);

#endif
