/* Options that give a chart's size and ranges. Each leaves `out` alone if it is not given. */
#pragma once

#include "cli/command.h"
#include "viz_export/draw/axes.h"

/* As in 800x500, 9x7cm or 3.6in. In pixels; a height that is left out is 0. */
mproof_status mproof_argument_size(const struct mproof_arguments *arguments, const char *name,
                                   struct mproof_xy *out);

/* As in 0.01:100, for a logarithmic axis. An end that is left out is 0. */
mproof_status mproof_argument_range(const struct mproof_arguments *arguments, const char *name,
                                    struct mproof_range *out);
