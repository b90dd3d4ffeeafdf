/* A thread's fragments: making, linking, replacing and dropping them. The caller holds its lock. */
#pragma once

#include "wrapper/engine/thread.h"

/*
 * The block at the thread's pc, ready to run; NULL if it cannot be copied. `from`, if not NULL, is
 * the exit that led there, and is linked to it.
 */
struct block *mproof_cache_reach(struct thread *thread, struct exit *from, bool indirectly);

/* Has the cache model see the trace from now on. */
void mproof_cache_model_trace(struct thread *thread, struct trace *trace);

/* Leads all modelled traces to their instrumented copys, or stops doing so. */
void mproof_cache_instrument(struct thread *thread, bool is_instrumenting);

/* Drops what was copied from a range. Any thread may call it, while the owner runs. */
void mproof_cache_invalidate(struct thread *thread, uintptr_t start, uintptr_t end);

/* What an address of the thread's code is a copy of; NULL for any other address. */
const struct block *mproof_cache_block_at(const struct thread *thread, uintptr_t address);
const struct position *mproof_cache_position_at(const struct thread *thread, uintptr_t address,
                                                const struct fragment **fragment);

/* A block that has been copied from around one of the application's addresses; or NULL. */
const struct block *mproof_cache_block_holding(struct thread *thread, uintptr_t pc);

/* Whether the code there is the application's, as opposed to MPI's or an OpenMP runtime's. */
bool mproof_cache_would_count(struct thread *thread, uintptr_t pc);

/* Where the exit leads, if that is sure without a look in the table, which mostly misses cache. */
uint8_t *mproof_cache_follow(const struct thread *thread, const struct exit *from);

/* Sets the fragment's `watched`, if it can. Returns how many instructions it decoded. */
int mproof_cache_make_watched_copy(struct thread *thread, struct fragment *plain);

/* Makes the exits that jump to the block from other fragments call the engine once more. */
void mproof_cache_report_entries(struct thread *thread, struct block *block);
