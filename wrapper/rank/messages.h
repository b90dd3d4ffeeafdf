/* This rank's part of the rank-to-rank matrix. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct mproof_message {
    int peer; /* in the whole job */
    int64_t bytes;
};

/* Counts a message to the peer, or one that was `fetched` from it. Any thread may call it. */
void mproof_messages_add(struct mproof_message message, bool fetched);
