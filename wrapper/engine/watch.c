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
    /* A hot trace also gets one watch from some blocks ahead, which sees its outer loops begin. */
    APPROACH_TICKS = 4,
    APPROACH_BLOCKS = 4,
    APPROACH_STAGE = 1,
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

/* Blocks to watch from when they are next entered. A trace that loses its slot gets it back. */
static struct entry {
    uintptr_t pc;
    bool is_approach;
} awaited_entries[AWAITED_ENTRIES];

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

static struct entry *slot_of(uintptr_t pc)
{
    return &awaited_entries[mproof_hash_word(pc) % AWAITED_ENTRIES];
}

static bool has_budget(unsigned number)
{
    const struct stage *stage = &stages[number];
    uint64_t made = watches_of[number];
    return made < stage->most_watches && all_ticks >= made * made * stage->spacing &&
           copied_instructions < allowed_instructions() && record->count < MPROOF_WATCHES &&
           used_words + stage->words + WATCHED_WORDS <= MPROOF_WATCH_WORDS;
}

static bool is_due(const struct trace *trace)
{
    return trace && trace->watch_stage < STAGES &&
           trace->watch_ticks >= stages[trace->watch_stage].ticks && has_budget(trace->watch_stage);
}

/* As the budget shrinks, code must be hotter to get some of it. */
static uint32_t rarity(void)
{
    uint32_t eighths =
        MPROOF_MAX(copied_instructions * 8 / MOST_INSTRUCTIONS, record->count * 8 / MPROOF_WATCHES);
    return eighths < 5 ? 1 : 1U << (eighths - 3);
}

/* The rarest ways into a loop lead back out of the loops around it, to where they all begin. */
static struct block *find_approach(const struct thread *thread, struct block *block)
{
    struct block *approach = NULL;
    for (int i = 0; i <= APPROACH_BLOCKS; i++) {
        const struct exit *rarest = NULL;
        for (const struct exit *exit = block->incoming; exit; exit = exit->next_incoming)
            if (exit->kind == EXIT_DIRECT && exit->fragment->blocks[0] != block &&
                (!rarest || mproof_exit_runs(&thread->counters, exit) <
                                mproof_exit_runs(&thread->counters, rarest)))
                rarest = exit;
        if (!rarest)
            break;
        approach = i ? block : NULL;
        block = rarest->fragment->blocks[0];
    }
    return approach;
}

static void await(struct thread *thread, struct block *block, bool is_approach)
{
    *slot_of(block->pc) = (struct entry){block->pc, is_approach};
    mproof_cache_report_entries(thread, block);
}

void mproof_watch_tick(struct thread *thread, const struct exit *exit)
{
    struct block *head = exit->fragment->blocks[0];
    struct trace *trace = exit->trace;
    if (!may_watch(thread) || last_word || !trace || !head->row || ++all_ticks % rarity())
        return;
    if (!trace->watch_ticks) /* before its ways in are unlinked */
        trace->approach = find_approach(thread, head);
    trace->watch_ticks += trace->watch_ticks < UINT8_MAX;
    if (trace->watch_ticks == APPROACH_TICKS && trace->approach)
        await(thread, trace->approach, true);
    if (!is_due(trace))
        return;
    has_ticked = !stages[trace->watch_stage].from_entry;
    if (!has_ticked)
        await(thread, head, false);
}

/* The stage of the watch that waits to begin here, or STAGES. */
static unsigned take_awaited(const struct thread *thread, const struct exit *from)
{
    struct entry *entry = slot_of(thread->pc);
    struct trace *trace = has_ticked ? from->trace : NULL;
    if (!has_ticked && entry->pc == thread->pc && thread->pc != from->fragment->blocks[0]->pc) {
        entry->pc = 0;
        if (entry->is_approach)
            return has_budget(APPROACH_STAGE) ? APPROACH_STAGE : STAGES;
        const struct block *block = mproof_block_find(&thread->blocks, thread->pc);
        trace = block && block->fragment ? block->fragment->trace : NULL;
    }
    has_ticked = false;
    return is_due(trace) ? trace->watch_stage++ : STAGES;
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
    unsigned stage = take_awaited(thread, from);
    if (stage == STAGES || !may_watch(thread))
        return;
    began_at = mproof_ticks();
    if (!commit(thread, used_words + WATCHED_WORDS))
        return;
    current_stage = stage;
    watches_of[current_stage]++;
    current = (struct mproof_watched_run){used_words, from->fragment->blocks[from->blocks - 1]->row,
                                          thread->machine.regs[STACK_POINTER]};
    last_word = used_words + stages[stage].words;
}

bool mproof_watch_goes_on(struct thread *thread, const struct exit *from)
{
    if (thread->index || !all_ticks)
        return false;
    if (!from || !from->fragment || !from->fragment->is_watched) {
        if (last_word) /* a signal has come between */
            finish();
        if (from && from->fragment && from->kind <= EXIT_INDIRECT)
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
