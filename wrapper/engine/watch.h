/*
 * Watches hot code for a moment, so that the agent can tell the dependences of its loops. The
 * thread then runs copies that note their addresses, and enters the engine after each.
 */
#pragma once

#include "common/watch_record.h"
#include "wrapper/engine/thread.h"

/* The record's words are not committed yet. Without a record, nothing is watched. */
void mproof_watch_start(struct mproof_watch_record *record);

/* A tick has found the thread at this exit. */
void mproof_watch_tick(struct thread *thread, const struct exit *exit);

/*
 * The thread is about to go on at its pc, after `from` unless that is NULL. Returns whether it is
 * watched from there.
 */
bool mproof_watch_goes_on(struct thread *thread, const struct exit *from);

/* If so, this is the copy of the block to run. */
const struct fragment *mproof_watch_copy(struct thread *thread, const struct block *block);
