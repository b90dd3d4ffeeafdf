/* The file that a command writes. A path that is NULL or "-" means standard output. */
#pragma once

#include "viz_export/export.h"

/* Refuses to write over an HDF5 file: a slip of the hand must not cost a profile. */
mproof_status mproof_output_write(const char *path, mproof_writer *write,
                                  const struct mproof_export *export);
