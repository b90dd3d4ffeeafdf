/* A venue's folder holds a link for each topic, and a folder with an entry for each agent. */
#include "agent/meeting.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/memory.h"

/* A node that takes longer is not waited for. It adds its part to the profile when it is done. */
#define PATIENCE_SECONDS 2.0

void mproof_meeting_attend(struct mproof_meeting *meeting, const char *place, const char *job,
                           const char *agent_name)
{
    char *folder = mproof_format("%s/.mproof-%s", place, job);
    if (mproof_folder_make(folder) != 0) {
        free(folder);
        return;
    }
    struct mproof_venue *venue = &meeting->venues[meeting->count++];
    venue->folder = folder;
    venue->attendees = mproof_format("%s/agents", folder);
    venue->own_entry = mproof_format("%s/%s", venue->attendees, agent_name);
    mproof_folder_make(venue->attendees);
    mknod(venue->own_entry, S_IFREG | 0600, 0);
}

/* The last venue is asked last, so it decides: it is the one that all writers of the path see. */
char *mproof_meeting_agree(const struct mproof_meeting *meeting, const char *topic,
                           const char *proposal)
{
    char *agreed = proposal ? mproof_format("%s", proposal) : NULL;
    for (size_t i = 0; i < meeting->count && mproof_folder_is_mine(meeting->venues[i].folder);
         i++) {
        char value[PATH_MAX] = "", *link = mproof_format("%s/%s", meeting->venues[i].folder, topic);
        if ((!agreed || symlink(agreed, link) != 0) &&
            readlink(link, value, sizeof(value) - 1) > 0) {
            free(agreed);
            agreed = mproof_format("%s", value);
        }
        free(link);
    }
    return agreed;
}

void mproof_meeting_leave(const struct mproof_meeting *meeting)
{
    for (const struct mproof_venue *venue = meeting->venues;
         venue < meeting->venues + meeting->count; venue++) {
        unlink(venue->own_entry);
        if (rmdir(venue->attendees) == 0)
            mproof_folder_remove(venue->folder);
    }
}

bool mproof_meeting_is_over(struct mproof_meeting *meeting)
{
    bool over = true;
    for (struct mproof_venue *venue = meeting->venues; venue < meeting->venues + meeting->count;
         venue++) {
        double idle = mproof_folder_idle_seconds(venue->attendees, &venue->watch);
        if (idle > PATIENCE_SECONDS)
            mproof_folder_remove(venue->folder);
        else if (idle >= 0)
            over = false;
    }
    return over;
}
