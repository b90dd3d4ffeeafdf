/* Chooses the profile's path. */
#include "agent/output.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/memory.h"
#include "common/settings.h"
#include "profile/parts.h"
#include "profile/placeholder.h"
#include "profile/writer_socket.h"

static char *absolute(const struct mproof_output *output, const char *path)
{
    const char *home = getenv("HOME");
    if (home && !strncmp(path, "~/", 2))
        return mproof_format("%s%s", home, path + 1);
    return *path == '/' ? mproof_format("%s", path)
                        : mproof_format("%s/%s", output->start_folder, path);
}

static void make_plain(char *name)
{
    for (; *name; name++)
        if (!isalnum((unsigned char)*name) && !strchr("._+-", *name))
            *name = '_';
}

/* The nodes of a job may run different programs. */
static char *default_name(const struct mproof_output *output, const char *program)
{
    char *own = mproof_format("mproof-%.64s-%s.h5", program, output->job);
    make_plain(own);
    char *name = mproof_meeting_agree(&output->meeting, "name", own);
    free(own);
    return name;
}

static char *wanted_path(const struct mproof_output *output, const char *name)
{
    const char *own = mproof_setting(MPROOF_SETTING_OUTPUT);
    char *setting =
        *own ? mproof_format("%s", own) : mproof_meeting_agree(&output->meeting, "output", NULL);
    char *given = absolute(output, setting ? setting : name), *path;
    struct stat status;
    if (!*basename(given) || (stat(given, &status) == 0 && S_ISDIR(status.st_mode)))
        path = mproof_format("%s%s%s", given, *basename(given) ? "/" : "", name);
    else /* a spawned world leaves the name to the world that the user started */
        path = output->spawned ? mproof_parts_own_path(given, output->job)
                               : mproof_format("%s", given);
    free(given);
    free(setting);
    return path;
}

void mproof_output_open(struct mproof_output *output, const char *host, bool on_several_nodes)
{
    output->agent_name = mproof_format("agent-%.64s-%d", host, getpid());
    make_plain(output->agent_name);
    output->readers = -1;
    pthread_mutex_init(&output->holding, NULL);
    if (on_several_nodes)
        mproof_meeting_attend(&output->meeting, output->start_folder, output->job,
                              output->agent_name);
    const char *setting = mproof_setting(MPROOF_SETTING_OUTPUT);
    if (!*setting)
        return;
    free(mproof_meeting_agree(&output->meeting, "output", setting));
    char *path = wanted_path(output, "");
    *strrchr(path, '/') = '\0';
    if (on_several_nodes && strcmp(path, output->start_folder) != 0)
        mproof_meeting_attend(&output->meeting, path, output->job, output->agent_name);
    free(path);
}

static void *put_placeholder(void *argument)
{
    struct mproof_output *output = argument;
    pthread_mutex_lock(&output->holding);
    if (output->path_to_hold)
        mproof_placeholder_put(output->path_to_hold, output->job);
    pthread_mutex_unlock(&output->holding);
    return NULL;
}

void mproof_output_hold_name(struct mproof_output *output)
{
    pthread_t thread;
    if (!output->holds_name && pthread_create(&thread, NULL, put_placeholder, output) == 0)
        pthread_detach(thread);
    output->holds_name = true;
}

static void set_path_to_hold(struct mproof_output *output, const char *path)
{
    pthread_mutex_lock(&output->holding);
    output->path_to_hold = path;
    pthread_mutex_unlock(&output->holding);
}

static void withdraw(struct mproof_output *output)
{
    set_path_to_hold(output, NULL);
    mproof_publish_withdraw(output->places);
}

/* Another node may have made MPROOF_OUTPUT known since the last call. */
static void claim_wanted_place(struct mproof_output *output)
{
    struct mproof_destination *place = output->places;
    char *path = wanted_path(output, output->name);
    if (!place->path || strcmp(path, place->path) != 0) {
        if (place->path)
            withdraw(output);
        *place = mproof_destination_at(path, output->job, output->agent_name);
        output->readers = mproof_writer_listen(path);
        mproof_publish_claim(place);
        set_path_to_hold(output, place->path);
    }
    free(path);
}

void mproof_output_claim(struct mproof_output *output, const char *program)
{
    const char *spare_folders[MPROOF_OUTPUT_PLACES] = {NULL, output->start_folder,
                                                       mproof_folder_temporary(), "/var/tmp"};
    output->name = default_name(output, program);
    claim_wanted_place(output);
    for (int i = 1; i < MPROOF_OUTPUT_PLACES; i++) {
        char *path = mproof_format("%s/%s", spare_folders[i], output->name);
        output->places[i] = mproof_destination_at(path, output->job, output->agent_name);
        free(path);
    }
}

/* Every save tries the wanted place first, because a full disk may have been cleared. */
void mproof_output_save(struct mproof_output *output, const struct mproof_profile *part, bool final)
{
    if (!output->has_saved)
        claim_wanted_place(output);
    output->has_saved = true;
    if (output->readers < 0) /* an earlier job's agent had the socket */
        output->readers = mproof_writer_listen(output->places->path);

    int place = 0, first_error = mproof_publish(output->places, part, final, &output->meeting);
    for (int error = first_error; error && ++place < MPROOF_OUTPUT_PLACES;)
        error = mproof_publish(&output->places[place], part, final, &output->meeting);
    bool is_news = place != output->last_place && place != 0;
    output->last_place = place;
    if (!is_news)
        return;
    const char *host = mproof_profile_text(part, part->nodes.rows[0].name);
    if (place < MPROOF_OUTPUT_PLACES)
        mproof_say("%s cannot write %s: %s; using %s instead", host, output->places->path,
                   strerror(first_error), output->places[place].path);
    else
        mproof_say("%s cannot write %s: %s; nor has it room anywhere else", host,
                   output->places->path, strerror(first_error));
}

void mproof_output_close(struct mproof_output *output, const struct mproof_profile *part)
{
    mproof_meeting_leave(&output->meeting);
    if (part && output->last_place < MPROOF_OUTPUT_PLACES)
        mproof_publish_join(&output->places[output->last_place], part, &output->meeting);
    withdraw(output);
}
