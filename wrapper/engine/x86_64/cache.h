/* A thread's fragments: making, linking, replacing and dropping them. The caller holds its lock. */
#ifndef MPROOF_CACHE_H
#define MPROOF_CACHE_H

#include "wrapper/engine/x86_64/thread.h"

/*
 * The block at the thread's pc, ready to run; NULL if it cannot be copied. `from`, if not NULL, is
 * the exit that led there, and is linked to it.
 */
struct block *mproof_cache_reach(struct thread *thread, struct exit *from, bool indirectly);

/* Leads all traces to their watched twins, or stops doing so. */
void mproof_cache_watch(struct thread *thread, bool watching);

/* Drops what was copied from a range. Any thread may call it, while the owner runs. */
void mproof_cache_invalidate(struct thread *thread, uintptr_t start, uintptr_t end);

/* Brings the code record up to date, as of the last fold. */
void mproof_cache_publish(struct thread *thread);

/* The fragment in which an address of the thread's code lies; NULL for a shared stub. */
const struct fragment *mproof_cache_fragment_at(const struct thread *thread, uintptr_t address);

#endif
