/* How many bytes a call moves, and to whom. */
#ifndef MPROOF_PAYLOAD_H
#define MPROOF_PAYLOAD_H

#include "pmpi/requests.h"

/*
 * For a call that has succeeded: only then are its handles known to be valid. Fills in `traffic`,
 * which starts out zeroed, and enters the call's messages in the record.
 */
void mproof_payload_measure(const struct mproof_call *call, struct mproof_traffic *traffic);

#endif
