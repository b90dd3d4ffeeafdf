/* The file that a command writes. A path that is NULL or "-" means standard output. */
#ifndef MPROOF_CLI_OUTPUT_H
#define MPROOF_CLI_OUTPUT_H

#include <stdio.h>

#include "common/status.h"

/* Refuses to write over an HDF5 file: a slip of the hand must not cost a profile. */
mproof_status mproof_outfile_open(const char *path, FILE **out);

/* Reports any error since the file was opened, unless `status` is a failure already. */
mproof_status mproof_outfile_close(const char *path, FILE *file, mproof_status status);

#endif
