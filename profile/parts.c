/* Names and finds the files of a job. */
#include "profile/parts.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "common/memory.h"

#define PARTS_SUFFIX ".parts"
#define EXTENSION ".h5"
#define RUNNING ".running" EXTENSION

enum {
    DEEPEST_GROUP = 4 /* so that a link to a folder above cannot lead in circles */
};

static bool ends_with(const char *text, size_t length, const char *end)
{
    return length >= strlen(end) && !memcmp(text + length - strlen(end), end, strlen(end));
}

char *mproof_parts_own_path(const char *path, const char *job)
{
    /* The job's name may come from a file, and must not lead out of the folder. */
    char *tag = mproof_format("-%.48s", job);
    for (char *c = tag; *c; c++)
        if (!isalnum((unsigned char)*c) && !strchr("-._", *c))
            *c = '_';
    const char *name = basename(path), *dot = strrchr(name, '.');
    size_t stem = dot && dot != name ? (size_t)(dot - path) : strlen(path);
    bool is_tagged = ends_with(path, stem, tag) || ends_with(path, strlen(path), tag);
    char *own = mproof_format("%.*s%s%s", (int)stem, path, is_tagged ? "" : tag, path + stem);
    free(tag);
    return own;
}

char *mproof_parts_folder(const char *path, const char *job)
{
    char *own = mproof_parts_own_path(path, job);
    char *folder = mproof_format("%s" PARTS_SUFFIX, own);
    free(own);
    return folder;
}

char *mproof_part_path(const char *folder, uint32_t first_rank, bool final)
{
    return mproof_format("%s/%u%s", folder, first_rank, final ? EXTENSION : RUNNING);
}

bool mproof_path_has_extension(const char *path)
{
    return ends_with(path, strlen(path), EXTENSION);
}

bool mproof_path_is_parts(const char *path)
{
    size_t length = strlen(path);
    while (length && path[length - 1] == '/')
        length--;
    return ends_with(path, length, PARTS_SUFFIX);
}

bool mproof_path_is_part(const char *path)
{
    const char *name = basename(path), *rest = name + strspn(name, "0123456789");
    return rest > name && (!strcmp(rest, EXTENSION) || !strcmp(rest, RUNNING));
}

bool mproof_path_exists(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0;
}

bool mproof_path_is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

int mproof_file_move_aside(const char *path, const char *own_job, bool say_so)
{
    struct stat status;
    if (lstat(path, &status) != 0)
        return errno == ENOENT ? 0 : errno;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return S_ISDIR(status.st_mode) ? EISDIR : ENOTSUP;

    struct mproof_file_label label = mproof_file_read_label(path);
    const char *job = *label.job ? label.job : "earlier";
    char *aside = mproof_parts_own_path(path, job);
    for (int number = 2; mproof_path_exists(aside) || (number == 2 && !strcmp(job, own_job));
         number++) {
        char *tag = mproof_format("%d-%s", number, job);
        free(aside);
        aside = mproof_parts_own_path(path, tag);
        free(tag);
    }
    int error = rename(path, aside) == 0 ? 0 : errno;
    if (!error && say_so)
        mproof_say("the earlier %s is now %s", basename(path), basename(aside));
    free(aside);
    return error;
}

static bool is_final(const char *path)
{
    return !ends_with(path, strlen(path), RUNNING);
}

static int final_first(const void *first, const void *second)
{
    const char *a = *(char *const *)first, *b = *(char *const *)second;
    int order = is_final(b) - is_final(a);
    return order ? order : strverscmp(basename(a), basename(b));
}

static void add_parts(struct mproof_paths *list, size_t *capacity, const char *folder, size_t most,
                      int depth)
{
    DIR *entries = opendir(folder);
    for (const struct dirent *entry;
         entries && !list->is_cut_short && (entry = readdir(entries));) {
        const char *name = entry->d_name;
        char *path = mproof_format("%s/%s", folder, name);
        if (*name != '.' && mproof_path_has_extension(name)) {
            list->paths = mproof_reserve(list->paths, capacity, list->count + 1, sizeof(char *));
            list->paths[list->count++] = path;
            list->final_count += is_final(name);
            list->is_cut_short = list->count > most;
            continue;
        }
        if (depth < DEEPEST_GROUP &&
            !strncmp(name, MPROOF_GROUP_PREFIX, strlen(MPROOF_GROUP_PREFIX)))
            add_parts(list, capacity, path, most, depth + 1);
        free(path);
    }
    if (entries)
        closedir(entries);
}

struct mproof_paths mproof_parts_list(const char *folder, size_t most)
{
    struct mproof_paths list = {0};
    add_parts(&list, &(size_t){0}, folder, most, 0);
    if (list.count)
        qsort(list.paths, list.count, sizeof(*list.paths), final_first);
    return list;
}

void mproof_paths_free(struct mproof_paths *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->paths[i]);
    free(list->paths);
    *list = (struct mproof_paths){0};
}
