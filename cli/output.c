/* Opening and closing output files. */
#include "cli/output.h"

#include <errno.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>

static bool is_hdf5(const char *path)
{
    static const char signature[] = "\x89HDF\r\n\x1a\n";
    char start[sizeof(signature)] = "";
    struct stat about;
    FILE *file = stat(path, &about) == 0 && S_ISREG(about.st_mode) ? fopen(path, "r") : NULL;
    if (!file)
        return false;
    bool whole = fread(start, strlen(signature), 1, file) == 1;
    fclose(file);
    return whole && !strcmp(start, signature);
}

static mproof_status cannot_write(const char *path)
{
    return mproof_fail(MPROOF_ERR_SYSTEM, "cannot write %s: %s", path, strerror(errno));
}

mproof_status mproof_outfile_open(const char *path, FILE **out)
{
    if (!path || !strcmp(path, "-")) {
        *out = stdout;
        return MPROOF_OK;
    }
    if (is_hdf5(path))
        return mproof_fail(MPROOF_ERR_USAGE, "%s is an HDF5 file and will not be overwritten",
                           path);
    *out = fopen(path, "w");
    return *out ? MPROOF_OK : cannot_write(path);
}

mproof_status mproof_outfile_close(const char *path, FILE *file, mproof_status status)
{
    if (file == stdout)
        return status;
    bool failed = ferror(file);
    failed |= fclose(file) != 0;
    return failed && status == MPROOF_OK ? cannot_write(path) : status;
}
