/* Writing an output file. */
#include "cli/output.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "profile/file.h"

mproof_status mproof_output_write(const char *path, mproof_writer *write,
                                  const struct mproof_export *export)
{
    if (!path || !strcmp(path, "-"))
        return write(stdout, export);
    struct stat about;
    if (stat(path, &about) == 0 && S_ISREG(about.st_mode) && mproof_file_hdf5_version(path) >= 0)
        return mproof_fail(MPROOF_ERR_USAGE, "%s is an HDF5 file and will not be overwritten",
                           path);
    FILE *file = fopen(path, "w");
    if (file) {
        mproof_status status = write(file, export);
        bool failed = ferror(file);
        if ((fclose(file) == 0 && !failed) || status != MPROOF_OK)
            return status;
    }
    return mproof_fail(MPROOF_ERR_SYSTEM, "cannot write %s: %s", path, strerror(errno));
}
