/* Translates blocks as they are reached, makes traces of hot ones, and drops stale ones. */
#include "wrapper/engine/code_cache.h"

#include <string.h>

#include "common/log.h"
#include "wrapper/engine/engine.h"
#include "wrapper/engine/mappings.h"
#include "wrapper/engine/plan.h"
#include "wrapper/process/threads.h"

enum {
    HOT_RUNS = 250,
    /* A block that no loop and no trace leads to has to wait longer to begin a trace. */
    VERY_HOT_RUNS = 1500,
};

static struct fragment *first_fragment(const struct thread *thread)
{
    return (struct fragment *)thread->fragments.start;
}

static struct fragment *end_of_fragments(const struct thread *thread)
{
    return (struct fragment *)(thread->fragments.start + thread->fragments.used);
}

static const struct fragment *fragment_at(const struct thread *thread, uintptr_t address)
{
    const struct fragment *low = first_fragment(thread), *high = end_of_fragments(thread);
    if (low == high || address < (uintptr_t)low->entry ||
        address >= (uintptr_t)thread->code.start + thread->code.used)
        return NULL;
    while (high - low > 1) {
        const struct fragment *middle = low + (high - low) / 2;
        *((uintptr_t)middle->entry <= address ? &low : &high) = middle;
    }
    return address - (uintptr_t)low->entry < low->code_bytes ? low : NULL;
}

const struct position *mproof_cache_position_at(const struct thread *thread, uintptr_t address,
                                                const struct fragment **fragment)
{
    const struct fragment *found = *fragment = fragment_at(thread, address);
    if (!found || !found->position_count)
        return NULL;
    const struct position *position = &found->positions[found->position_count - 1];
    while (position > found->positions && (uintptr_t)found->entry + position->offset > address)
        position--;
    return position;
}

const struct block *mproof_cache_block_at(const struct thread *thread, uintptr_t address)
{
    const struct fragment *fragment;
    const struct position *position = mproof_cache_position_at(thread, address, &fragment);
    return position ? mproof_fragment_block_of(fragment, position->instruction) : NULL;
}

/* Whether the thread's pools can hold another fragment. */
static bool has_room(struct thread *thread)
{
    const size_t exits = 2 * MOST_EXITS;
    return mproof_block_table_ensure(&thread->blocks) &&
           mproof_pool_ensure(&thread->code, 128 << 10) &&
           mproof_pool_ensure(&thread->data, 64 << 10) &&
           mproof_pool_ensure(&thread->fragments, 4 * sizeof(struct fragment)) &&
           mproof_pool_ensure(&thread->exits, exits * sizeof(struct exit)) &&
           mproof_pool_ensure(&thread->counter_pool, exits * sizeof(int32_t)) &&
           mproof_pool_ensure(&thread->active, exits * sizeof(struct active_exit));
}

static void empty_cache(struct thread *thread)
{
    mproof_thread_save_vectors(thread);
    mproof_thread_flush(thread);
    mproof_thread_counters_publish(&thread->counters);
    mproof_thread_counters_forget(&thread->counters);
    mproof_pool_empty(&thread->code, PAGE_BYTES);
    struct pool *pools[] = {&thread->data, &thread->fragments, &thread->exits,
                            &thread->counter_pool, &thread->active};
    for (size_t i = 0; i < sizeof(pools) / sizeof(*pools); i++)
        mproof_pool_empty(pools[i], 0);
    thread->blocks = (struct block_table){.pool = &thread->data};
    memset(thread->lookup_table, 0, LOOKUP_SLOTS * sizeof(*thread->lookup_table));
    memset(thread->fragments_by_page, 0, sizeof(thread->fragments_by_page));
    thread->traces = NULL;
    thread->last_exit = NULL;
    thread->samples.read = thread->samples.written;
}

static void link_exit(struct thread *thread, struct exit *exit, struct block *block)
{
    mproof_patch_exit(thread, exit, block);
    exit->is_linked = true;
    exit->next_incoming = block->incoming;
    block->incoming = exit;
}

static void drop(struct thread *thread, struct block *block)
{
    for (struct exit *exit = block->incoming; exit; exit = exit->next_incoming) {
        mproof_unpatch_exit(thread, exit);
        exit->is_linked = false;
    }
    block->incoming = NULL;
    block->fragment = NULL;
    block->flags_dead = false;
    block->kind = BLOCK_UNKNOWN;
}

/* Lists a fragment under a page that it was copied from, so that a change there finds it. */
struct page_entry {
    const struct fragment *fragment;
    const struct block *head; /* the fragment's first */
    struct page_entry *next;
};

static struct fragment *translate(struct thread *thread, const struct plan *plan,
                                  struct trace *trace)
{
    struct fragment *fragment = mproof_translate(thread, plan, trace, false);
    for (int i = 0; i < plan->block_count; i++) {
        const struct block *block = plan->blocks[i];
        for (uintptr_t page = block->pc / PAGE_BYTES; page * PAGE_BYTES < block->pc + block->length;
             page++) {
            struct page_entry **bucket = &thread->fragments_by_page[page % PAGE_BUCKETS];
            if (*bucket && (*bucket)->fragment == fragment)
                continue;
            struct page_entry *entry = mproof_pool_take(&thread->data, sizeof(*entry));
            *entry = (struct page_entry){fragment, plan->blocks[0], *bucket};
            *bucket = entry;
        }
    }
    return plan->blocks[0]->fragment = fragment;
}

/* False once the fragment is out of use, for this reason or an earlier one. */
static bool survives(struct thread *thread, const struct fragment *fragment, uintptr_t start,
                     uintptr_t end)
{
    struct block *head = fragment->blocks[0];
    for (int i = 0; i < fragment->block_count && head->fragment == fragment; i++)
        if (fragment->blocks[i]->pc < end &&
            fragment->blocks[i]->pc + fragment->blocks[i]->length > start)
            drop(thread, head);
    return head->fragment == fragment;
}

void mproof_cache_invalidate(struct thread *thread, uintptr_t start, uintptr_t end)
{
    uintptr_t first = start / PAGE_BYTES, last = MPROOF_MIN(end / PAGE_BYTES, first + PAGE_BUCKETS);
    for (uintptr_t page = first; page < last; page++)
        for (struct page_entry **link = &thread->fragments_by_page[page % PAGE_BUCKETS]; *link;)
            if (survives(thread, (*link)->fragment, start, end))
                link = &(*link)->next;
            else
                *link = (*link)->next;
}

/* A page has hundreds of entries, all out of cache, so the one that is found moves to the front. */
const struct block *mproof_cache_block_holding(struct thread *thread, uintptr_t pc)
{
    struct page_entry **bucket = &thread->fragments_by_page[pc / PAGE_BYTES % PAGE_BUCKETS];
    for (struct page_entry **link = bucket, *entry; (entry = *link); link = &entry->next) {
        const struct block *block = entry->head;
        if (pc - block->pc < block->length && block->kind == BLOCK_CODE) {
            *link = entry->next;
            entry->next = *bucket;
            *bucket = entry;
            return block;
        }
    }
    return NULL;
}

bool mproof_cache_would_count(struct thread *thread, uintptr_t pc)
{
    struct code_mapping mapping;
    mproof_thread_save_vectors(thread);
    return mproof_mappings_find_code(pc, &mapping) && mapping.owner == OWNER_APPLICATION;
}

/* Of a debugger that has attached since the start. It could not go on from a copy of one. */
static bool has_breakpoint(const struct plan *plan)
{
    for (const struct step *step = plan->steps; step < plan->steps + plan->step_count; step++)
        if (mproof_is_breakpoint(&step->instruction))
            return mproof_debugger_is_attached();
    return false;
}

static bool translate_block(struct thread *thread, struct block *block)
{
    struct plan plan;
    mproof_thread_save_vectors(thread);
    if (!mproof_plan_block(block, &plan))
        return false;
    if (has_breakpoint(&plan)) {
        drop(thread, block);
        return false;
    }
    /* This is how an OpenMP runtime calls a thread's share of a parallel region. */
    if (block->kind == BLOCK_CODE && block->owner == OWNER_THREADING &&
        block->flow == FLOW_CALL_INDIRECT && !block->through_slot && thread->index &&
        thread->counters.row)
        thread->counters.row->is_in_team = true;
    uint32_t flops = 0;
    for (int i = 0; i < plan.step_count; i++) {
        flops += mproof_work_flops(&plan.steps[i].instruction.work);
        if (plan.steps[i].instruction.multiplies_tiles)
            mproof_engine_missed("the work of AMX's matrix instructions");
    }
    bool may_repeat = !thread->counters.is_first || block->replaces_another;
    bool is_listed = block->kind == BLOCK_CODE && block->owner == OWNER_APPLICATION;
    block->row = is_listed ? mproof_code_enter(block->pc, block->length, flops, may_repeat) : 0;
    block->first = translate(thread, &plan, NULL);
    return true;
}

static void add_lookup_entry(struct thread *thread, struct block *block)
{
    link_exit(thread, mproof_emit_lookup_entry(thread, block->pc), block);
    block->has_lookup_entry = true;
}

void mproof_cache_model_trace(struct thread *thread, struct trace *trace)
{
    if (trace->is_modelled || mproof_engine.model == MODEL_OFF)
        return;
    trace->is_modelled = true;
    trace->next = thread->traces;
    thread->traces = trace;
    if (thread->is_instrumenting)
        mproof_patch_trace(thread, trace, true);
}

static void promote(struct thread *thread, struct block *block)
{
    if (block->kind != BLOCK_CODE || block->fragment->trace || !mproof_block_is_current(block))
        return;
    struct plan plan;
    mproof_thread_save_vectors(thread);
    mproof_plan_trace(thread, block, &plan);
    if (has_breakpoint(&plan))
        return;
    struct trace *trace = mproof_pool_take(&thread->data, sizeof(*trace));
    trace->loops = plan.loops;
    trace->plain = translate(thread, &plan, trace);
    if (trace->loops || block->is_heavy || mproof_engine.model == MODEL_ALWAYS)
        mproof_cache_model_trace(thread, trace);

    struct exit *exit = block->incoming;
    block->incoming = NULL;
    for (struct exit *next; exit; exit = next) {
        next = exit->next_incoming;
        link_exit(thread, exit, block);
    }
}

static int64_t runs_of(const struct thread *thread, const struct fragment *fragment)
{
    int64_t runs = 0;
    for (int i = 0; i < fragment->exit_count; i++)
        runs += mproof_exit_runs(&thread->counters, &fragment->exits[i]);
    return runs;
}

/* The block that should now begin a trace, if any. */
static struct block *newly_hot(const struct thread *thread, const struct exit *from,
                               struct block *to)
{
    if (from->kind > EXIT_INDIRECT)
        return NULL;
    struct block *source = from->fragment->blocks[0];
    if (from->fragment != source->fragment || from->fragment->trace)
        return NULL;
    int64_t runs = mproof_exit_runs(&thread->counters, from);
    if (source->is_heavy)
        return source;
    if (runs < HOT_RUNS)
        return NULL;
    if (source->flow != FLOW_CALL && from->kind == EXIT_DIRECT && to->pc <= source->pc &&
        to->fragment && !to->fragment->trace)
        return to;
    return runs_of(thread, from->fragment) >= (source->begins_path ? 1L : 2L) * VERY_HOT_RUNS
               ? source
               : NULL;
}

static void make_instrumented_copy(struct thread *thread, struct trace *trace)
{
    struct block *head = trace->plain->blocks[0];
    if (head->fragment != trace->plain)
        return;
    if (!mproof_block_is_current(head)) {
        drop(thread, head);
        return;
    }
    struct plan plan;
    mproof_thread_save_vectors(thread);
    mproof_plan_again(thread, trace->plain, &plan);
    if (has_breakpoint(&plan)) {
        drop(thread, head);
        return;
    }
    trace->instrumented = mproof_translate(thread, &plan, trace, true);
    mproof_patch_trace(thread, trace, thread->is_instrumenting);
}

int mproof_cache_make_watched_copy(struct thread *thread, struct fragment *plain)
{
    struct plan plan;
    mproof_thread_save_vectors(thread);
    mproof_plan_again(thread, plain, &plan);
    if (has_room(thread) && !has_breakpoint(&plan))
        plain->watched = mproof_translate_watched(thread, &plan, plain->trace);
    return plan.step_count;
}

void mproof_cache_report_entries(struct thread *thread, struct block *block)
{
    for (struct exit **link = &block->incoming, *exit; (exit = *link);) {
        if (exit->kind != EXIT_DIRECT || exit->fragment->blocks[0] == block) {
            link = &exit->next_incoming;
            continue;
        }
        mproof_unpatch_exit(thread, exit);
        exit->is_linked = false;
        *link = exit->next_incoming;
    }
}

static bool is_settled(const struct thread *thread, const struct exit *from, struct block *block,
                       bool indirectly)
{
    return block && block->fragment &&
           (block->has_lookup_entry || !indirectly || block->kind == BLOCK_SYSCALL) &&
           (!from ||
            ((from->is_linked || from->kind == EXIT_INDIRECT || block->kind == BLOCK_SYSCALL) &&
             !newly_hot(thread, from, block)));
}

uint8_t *mproof_cache_follow(const struct thread *thread, const struct exit *from)
{
    if (from->kind != EXIT_DIRECT || !from->is_linked)
        return NULL;
    const struct fragment *source = from->fragment;
    if (!source->trace &&
        (mproof_exit_runs(&thread->counters, from) >= HOT_RUNS || source->blocks[0]->is_heavy))
        return NULL;
    return mproof_exit_destination(thread, from);
}

struct block *mproof_cache_reach(struct thread *thread, struct exit *from, bool indirectly)
{
    struct block *block = mproof_block_find(&thread->blocks, thread->pc);
    if (is_settled(thread, from, block, indirectly))
        return block;
    if (!has_room(thread)) {
        mproof_log(ENGINE, DEBUG, "the code cache is full, and is emptied");
        empty_cache(thread);
        return has_room(thread) ? mproof_cache_reach(thread, NULL, false) : NULL;
    }

    if (!block)
        block = mproof_block_add(&thread->blocks, thread->pc);
    if (from && from->kind == EXIT_STALE)
        drop(thread, block);
    if (from && from->kind == EXIT_REDIRECT)
        make_instrumented_copy(thread, from->fragment->trace);
    /* Counts that are not yet in the record belong to the old code, which keeps the old block. */
    if (!block->fragment && block->first)
        block = mproof_block_replace(&thread->blocks, block);
    if (!block->fragment && !translate_block(thread, block))
        return NULL;
    block->begins_path |= indirectly || (from && from->fragment && from->fragment->trace);
    if (block->kind != BLOCK_SYSCALL && indirectly && !block->has_lookup_entry)
        add_lookup_entry(thread, block);
    if (block->kind != BLOCK_SYSCALL && from && !from->is_linked &&
        (from->kind == EXIT_DIRECT || from->kind == EXIT_LOOKUP))
        link_exit(thread, from, block);
    struct block *hot = from ? newly_hot(thread, from, block) : NULL;
    if (hot)
        promote(thread, hot);
    return block;
}

void mproof_cache_instrument(struct thread *thread, bool is_instrumenting)
{
    if (is_instrumenting == thread->is_instrumenting)
        return;
    thread->is_instrumenting = is_instrumenting;
    for (struct trace *trace = thread->traces; trace; trace = trace->next)
        mproof_patch_trace(thread, trace, is_instrumenting);
}
