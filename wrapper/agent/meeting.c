/* The meeting folder holds a link for each topic, and a folder with an entry for each agent. */
#include "wrapper/agent/meeting.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/memory.h"

/* A node that takes longer is not waited for. It adds its part to the profile when it is done. */
#define PATIENCE_SECONDS 2.0

void mproof_meeting_attend(struct mproof_meeting *meeting, const char *start_folder,
                           const char *job, const char *agent_name)
{
    char *folder = mproof_format("%s/.mproof-%s", start_folder, job);
    if (mproof_folder_make(folder) != 0) {
        free(folder);
        return;
    }
    meeting->folder = folder;
    meeting->attendees = mproof_format("%s/agents", folder);
    meeting->own_entry = mproof_format("%s/%s", meeting->attendees, agent_name);
    mproof_folder_make(meeting->attendees);
    mknod(meeting->own_entry, S_IFREG | 0600, 0);
}

char *mproof_meeting_agree(const struct mproof_meeting *meeting, const char *topic,
                           const char *proposal)
{
    char value[PATH_MAX] = "";
    if (meeting->folder && mproof_folder_is_mine(meeting->folder)) {
        char *link = mproof_format("%s/%s", meeting->folder, topic);
        if ((!proposal || symlink(proposal, link) != 0) &&
            readlink(link, value, sizeof(value) - 1) > 0)
            proposal = value;
        free(link);
    }
    return proposal ? mproof_format("%s", proposal) : NULL;
}

void mproof_meeting_leave(const struct mproof_meeting *meeting)
{
    if (!meeting->folder)
        return;
    unlink(meeting->own_entry);
    if (rmdir(meeting->attendees) == 0)
        mproof_folder_remove(meeting->folder);
}

bool mproof_meeting_is_over(struct mproof_meeting *meeting)
{
    double idle =
        meeting->folder ? mproof_folder_idle_seconds(meeting->attendees, &meeting->watch) : -1;
    if (idle > PATIENCE_SECONDS)
        mproof_folder_remove(meeting->folder);
    return idle < 0 || idle > PATIENCE_SECONDS;
}
