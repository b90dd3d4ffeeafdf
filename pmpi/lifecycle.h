/* The calls that start, steer and end a rank's recording. */
#ifndef MPROOF_LIFECYCLE_H
#define MPROOF_LIFECYCLE_H

#include "pmpi/entry.h"

void mproof_lifecycle_before(const struct mproof_call *call);
void mproof_lifecycle_after(const struct mproof_call *call, bool succeeded);

#endif
