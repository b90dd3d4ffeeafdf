/*
 * Where the agents of a job on several nodes meet: in hidden folders, one where the job began and
 * one beside the profile, as either place may not be shared. They agree there on the profile's
 * path, which only some may have been told, and see who is yet to finish.
 */
#ifndef MPROOF_MEETING_H
#define MPROOF_MEETING_H

#include <stddef.h>

#include "common/folders.h"

struct mproof_venue {
    char *folder, *attendees, *own_entry;
    struct mproof_folder_watch watch;
};

/* All zeros is the meeting of a job on one node, or of an agent that can reach no folder. */
struct mproof_meeting {
    struct mproof_venue venues[2];
    size_t count;
};

/*
 * Call it for each place before the ranks enter MPI_Init, which none leaves until all agents have
 * attended.
 */
void mproof_meeting_attend(struct mproof_meeting *meeting, const char *place, const char *job,
                           const char *agent_name);

/*
 * The first value that any agent proposed for `topic`, which the caller frees; NULL if none has.
 * A NULL proposal only asks.
 */
char *mproof_meeting_agree(const struct mproof_meeting *meeting, const char *topic,
                           const char *proposal);

/* Says that this agent's final part is saved. */
void mproof_meeting_leave(const struct mproof_meeting *meeting);

/* True, and the folders gone, once all have left or none has for a while. */
bool mproof_meeting_is_over(struct mproof_meeting *meeting);

#endif
