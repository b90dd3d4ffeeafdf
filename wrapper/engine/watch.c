/* Chooses what to watch, within a fixed budget, and writes the record. Only one thread does. */
#include "wrapper/engine/watch.h"

#include "common/log.h"
#include "wrapper/engine/code_cache.h"
#include "wrapper/engine/engine.h"
#include "wrapper/engine/mappings.h"

enum {
    AWAITED_ENTRIES = 1 << 8,
    /* Instructions to copy: so many at once, and more as the engine runs, up to a limit. */
    FIRST_INSTRUCTIONS = 8000,
    INSTRUCTIONS_A_TICK = 8,
    MOST_INSTRUCTIONS = 24000,
    COMMIT_WORDS = 8 << 10,
};

/*
 * A loop that runs only once must be watched at once. Others are watched again from their first
 * iteration, which tells where their arrays begin, and the hottest for long enough to see the loop
 * around them. Those watches come ever more slowly, so that a job's setup cannot use them up.
 */
static const struct stage {
    uint8_t ticks; /* that must have found the loop */
    bool from_entry;
    uint32_t words, most_watches;
    uint32_t spacing; /* watch n of the stage waits for n * n times so many ticks */
} stages[] = {{1, false, 1 << 10, MPROOF_WATCHES, 0},
              {1, true, 4 << 10, MPROOF_WATCHES, 0},
              {5, true, 32 << 10, 8, 10},
              {50, true, 128 << 10, 2, 500}};
#define STAGES (sizeof(stages) / sizeof(*stages))

/* Traces to watch when they are next entered. One that loses its slot gets it back at a tick. */
static uintptr_t awaited_entries[AWAITED_ENTRIES];

static struct mproof_watch_record *record;
static struct mproof_watched_run current;
static uint32_t used_words, committed_words, copied_instructions, watches_of[STAGES];
static uint64_t all_ticks; /* 0 in a rank that does not watch */
static uint32_t last_word; /* at which the current watch ends; 0 if there is none */
static uint8_t current_stage;
static bool has_ticked;
static int64_t began_at, spent_ticks; /* for the log */
static uint32_t passes;

void mproof_watch_start(struct mproof_watch_record *shared)
{
    record = shared;
}

static uint32_t allowed_instructions(void)
{
    return MPROOF_MIN(FIRST_INSTRUCTIONS + INSTRUCTIONS_A_TICK * all_ticks, MOST_INSTRUCTIONS);
}

/* Ranks mostly run the same loops. The last one stands for the workers if the first is a master. */
static bool may_watch(const struct thread *thread)
{
    const struct mproof_record *rank = mproof_engine.record;
    return !thread->index && record && (!rank->rank || rank->rank == rank->world_size - 1) &&
           mproof_engine.model != MODEL_ALWAYS && !mproof_engine_is_paused();
}

static uintptr_t *slot_of(uintptr_t pc)
{
    return &awaited_entries[mproof_hash_word(pc) % AWAITED_ENTRIES];
}

static const struct stage *due_stage(const struct trace *trace)
{
    if (trace->watch_stage == STAGES)
        return NULL;
    const struct stage *stage = &stages[trace->watch_stage];
    uint32_t made = watches_of[trace->watch_stage];
    return trace->watch_ticks >= stage->ticks && made < stage->most_watches &&
                   all_ticks >= (uint64_t)made * made * stage->spacing &&
                   copied_instructions < allowed_instructions() &&
                   used_words + stage->words + WATCHED_WORDS <= MPROOF_WATCH_WORDS &&
                   record->count < MPROOF_WATCHES
               ? stage
               : NULL;
}

/* As the budget shrinks, code must be hotter to get some of it. */
static uint32_t rarity(void)
{
    uint32_t eighths =
        MPROOF_MAX(copied_instructions * 8 / MOST_INSTRUCTIONS, record->count * 8 / MPROOF_WATCHES);
    return eighths < 4 ? 1 : 1U << (eighths - 2);
}

void mproof_watch_tick(struct thread *thread, const struct exit *exit)
{
    struct block *head = exit->fragment->blocks[0];
    struct trace *trace = exit->trace;
    if (!may_watch(thread) || last_word || !trace || !head->row || ++all_ticks % rarity())
        return;
    trace->watch_ticks += trace->watch_ticks < UINT8_MAX;
    const struct stage *stage = due_stage(trace);
    has_ticked = stage && !stage->from_entry;
    if (stage && stage->from_entry) {
        *slot_of(head->pc) = head->pc;
        mproof_cache_report_entries(thread, head);
    }
}

/* The trace that waits to be watched from here, if any. */
static struct trace *take_awaited(const struct thread *thread, const struct exit *from)
{
    if (has_ticked) {
        has_ticked = false;
        return from->trace;
    }
    if (*slot_of(thread->pc) != thread->pc || thread->pc == from->fragment->blocks[0]->pc)
        return NULL;
    *slot_of(thread->pc) = 0;
    const struct block *block = mproof_block_find(&thread->blocks, thread->pc);
    return block && block->fragment ? block->fragment->trace : NULL;
}

static bool commit(struct thread *thread, uint32_t words)
{
    if (words <= committed_words)
        return true;
    uint32_t end = MPROOF_MIN(words + COMMIT_WORDS, MPROOF_WATCH_WORDS);
    mproof_thread_save_vectors(thread);
    if (!mproof_node_commit(&record->words[committed_words],
                            (end - committed_words) * sizeof(uint64_t)))
        return false;
    committed_words = end;
    return true;
}

static void finish(void)
{
    if (used_words > current.end) {
        current.end = used_words;
        record->watches[record->count] = current;
        record->count++;
    }
    last_word = 0;
    spent_ticks += mproof_ticks() - began_at;
    mproof_log(ENGINE, DEBUG, "%u watches: %u words, %u passes, %u instructions copied, %ld ns",
               record->count, used_words, passes, copied_instructions,
               mproof_ticks_to_ns(spent_ticks));
}

static void begin(struct thread *thread, const struct exit *from)
{
    struct trace *trace = take_awaited(thread, from);
    const struct stage *stage = trace ? due_stage(trace) : NULL;
    if (!stage || !may_watch(thread))
        return;
    began_at = mproof_ticks();
    if (!commit(thread, used_words + WATCHED_WORDS))
        return;
    current_stage = trace->watch_stage++;
    watches_of[current_stage]++;
    current = (struct mproof_watched_run){used_words, from->fragment->blocks[from->blocks - 1]->row,
                                          thread->machine.regs[STACK_POINTER]};
    last_word = used_words + stage->words;
}

bool mproof_watch_goes_on(struct thread *thread, const struct exit *from)
{
    if (thread->index || !all_ticks)
        return false;
    if (!from || !from->fragment || !from->fragment->is_watched) {
        if (last_word) /* a signal has come between */
            finish();
        if (from && from->kind <= EXIT_INDIRECT)
            begin(thread, from);
    } else if (last_word) {
        passes++;
        /* What a watch meets in its first half needs no such watch of its own. */
        if (from->trace && from->trace->watch_stage == current_stage &&
            last_word - used_words > stages[current_stage].words / 2)
            from->trace->watch_stage++;
        for (uint32_t i = 0; i < thread->machine.watched_count; i++)
            record->words[used_words++] = thread->machine.watched[i];
        if (used_words >= last_word || !commit(thread, used_words + WATCHED_WORDS))
            finish();
    }
    return last_word;
}

const struct fragment *mproof_watch_copy(struct thread *thread, const struct block *block)
{
    struct fragment *plain = block->fragment;
    bool is_listed = !block->is_mutable && may_watch(thread);
    for (int i = 0; i < plain->block_count; i++)
        is_listed &= plain->blocks[i]->row != 0;
    if (is_listed && !plain->watched && copied_instructions < allowed_instructions())
        copied_instructions += mproof_cache_make_watched_copy(thread, plain);
    if (is_listed && plain->watched)
        return plain->watched;
    finish();
    return plain;
}
