/* The socket is abstract, so nothing stays behind. No data passes through it. */
#include "profile/writer_socket.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "common/hash.h"
#include "common/memory.h"

enum {
    LONGEST_WAIT_MS = 5000,
    BACKLOG = 16,
};

/* The folder is named by its inode, as there are many ways to spell its path. */
static struct sockaddr_un address_for(const char *path)
{
    const char *name = basename(path);
    char *folder = mproof_format("%.*s.", (int)(name - path), path);
    struct stat status = {0};
    stat(folder, &status);
    free(folder);
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path + 1, sizeof(address.sun_path) - 1, "mproof-%u-%llx-%llx-%llx",
             geteuid(), (unsigned long long)status.st_dev, (unsigned long long)status.st_ino,
             (unsigned long long)mproof_hash(MPROOF_HASH_START, name, strlen(name)));
    return address;
}

static int new_socket(void)
{
    return socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
}

int mproof_writer_listen(const char *path)
{
    struct sockaddr_un address = address_for(path);
    int listener = new_socket();
    if (listener < 0 || (bind(listener, (struct sockaddr *)&address, sizeof(address)) == 0 &&
                         listen(listener, BACKLOG) == 0))
        return listener;
    close(listener);
    return -1;
}

bool mproof_writer_await(const char *path)
{
    struct sockaddr_un address = address_for(path);
    int connection = new_socket();
    if (connection < 0)
        return false;
    bool has_saved =
        connect(connection, (struct sockaddr *)&address, sizeof(address)) == 0 &&
        poll(&(struct pollfd){.fd = connection, .events = POLLIN}, 1, LONGEST_WAIT_MS) == 1;
    close(connection);
    return has_saved;
}
