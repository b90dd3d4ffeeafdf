/*
 * Where the agents of a job on several nodes meet: a hidden folder where the job began. They agree
 * there on the profile's path, which only some may have been told, and see who is yet to finish.
 * An agent that cannot reach the folder does without.
 */
#ifndef MPROOF_MEETING_H
#define MPROOF_MEETING_H

#include "wrapper/agent/folders.h"

/* All zeros is the meeting of a job on one node. */
struct mproof_meeting {
    char *folder, *attendees, *own_entry;
    struct mproof_folder_watch watch;
};

/* Call it before the ranks enter MPI_Init, which none leaves until all agents have attended. */
void mproof_meeting_attend(struct mproof_meeting *meeting, const char *start_folder,
                           const char *job, const char *agent_name);

/*
 * The first value that any agent proposed for `topic`, which the caller frees; NULL if none has.
 * A NULL proposal only asks.
 */
char *mproof_meeting_agree(const struct mproof_meeting *meeting, const char *topic,
                           const char *proposal);

/* Says that this agent's final part is saved. */
void mproof_meeting_leave(const struct mproof_meeting *meeting);

/* True, and the folder gone, once all have left or none has for a while. */
bool mproof_meeting_is_over(struct mproof_meeting *meeting);

#endif
