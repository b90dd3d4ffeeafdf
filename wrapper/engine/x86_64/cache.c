/* The life of fragments. */
#include "wrapper/engine/x86_64/cache.h"

#include <string.h>

#include "wrapper/engine/engine.h"
#include "wrapper/engine/mappings.h"
#include "wrapper/engine/x86_64/stubs.h"
#include "wrapper/engine/x86_64/translate.h"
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
    return low;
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

static void flush(struct thread *thread)
{
    mproof_thread_save_vectors(thread);
    mproof_thread_fold(thread);
    mproof_ledger_publish(&thread->ledger);
    mproof_ledger_forget(&thread->ledger);
    mproof_pool_empty(&thread->code, PAGE_BYTES);
    struct pool *pools[] = {&thread->data, &thread->fragments, &thread->exits, &thread->counters,
                            &thread->active};
    for (size_t i = 0; i < sizeof(pools) / sizeof(*pools); i++)
        mproof_pool_empty(pools[i], 0);
    thread->blocks = (struct block_table){.pool = &thread->data};
    memset(thread->doorways, 0, DOORWAY_SLOTS * sizeof(*thread->doorways));
    thread->traces = NULL;
    thread->last_exit = NULL;
}

static void drop(struct thread *thread, struct block *block)
{
    for (struct exit *exit = block->incoming; exit; exit = exit->next_incoming)
        mproof_exit_unlink(thread, exit);
    block->incoming = NULL;
    block->fragment = NULL;
    block->flags_dead = false;
    block->kind = BLOCK_UNKNOWN;
}

void mproof_cache_invalidate(struct thread *thread, uintptr_t start, uintptr_t end)
{
    for (struct fragment *fragment = first_fragment(thread); fragment < end_of_fragments(thread);
         fragment++) {
        struct block *head = fragment->blocks[0];
        for (int i = 0; i < fragment->block_count && head->fragment == fragment; i++)
            if (fragment->blocks[i]->pc < end &&
                fragment->blocks[i]->pc + fragment->blocks[i]->length > start)
                drop(thread, head);
    }
}

/* Of a debugger that has attached since the start. It could not go on from a copy of one. */
static bool has_breakpoint(const struct plan *plan)
{
    const uint8_t int3 = 0xcc;
    for (const struct step *step = plan->steps; step < plan->steps + plan->step_count; step++)
        if (step->instruction.flow == FLOW_TRAP && *(const uint8_t *)step->instruction.pc == int3)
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
    for (int i = 0; i < plan.step_count; i++)
        if (plan.steps[i].instruction.multiplies_tiles)
            mproof_engine_missed("the work of AMX's matrix instructions");
    bool may_repeat = !thread->ledger.leads || block->first;
    bool is_listed = block->kind == BLOCK_CODE && block->owner == OWNER_APPLICATION;
    block->row = is_listed ? mproof_code_enter(block->pc, block->length, may_repeat) : 0;
    block->first = block->fragment = mproof_translate(thread, &plan, NULL, false);
    return true;
}

static void open_doorway(struct thread *thread, struct block *block)
{
    struct emitter out = mproof_emit_begin(thread);
    struct exit *exit = mproof_doorway_emit(&out, block);
    mproof_emit_end(&out);
    mproof_exit_link(thread, exit, block);
}

void mproof_cache_model_trace(struct thread *thread, struct trace *trace)
{
    if (trace->is_modelled || mproof_engine.model == MODEL_OFF)
        return;
    trace->is_modelled = true;
    trace->next = thread->traces;
    thread->traces = trace;
    if (thread->watching)
        mproof_trace_redirect(thread, trace, true);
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
    block->fragment = trace->plain = mproof_translate(thread, &plan, trace, false);
    if (trace->loops || block->is_heavy || mproof_engine.model == MODEL_ALWAYS)
        mproof_cache_model_trace(thread, trace);

    struct exit *exit = block->incoming;
    block->incoming = NULL;
    for (struct exit *next; exit; exit = next) {
        next = exit->next_incoming;
        mproof_exit_link(thread, exit, block);
    }
}

static int64_t runs_of(const struct thread *thread, const struct fragment *fragment)
{
    int64_t runs = 0;
    for (int i = 0; i < fragment->exit_count; i++)
        runs += mproof_ledger_runs(&thread->ledger, &fragment->exits[i]);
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
    int64_t runs = mproof_ledger_runs(&thread->ledger, from);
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

static void make_twin(struct thread *thread, struct trace *trace)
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
    trace->watched = mproof_translate(thread, &plan, trace, true);
    thread->ledger.traffic.window.cost_ticks += mproof_ticks() - thread->delayed_since;
    mproof_trace_redirect(thread, trace, thread->watching);
}

static bool is_settled(const struct thread *thread, const struct exit *from, struct block *block,
                       bool indirectly)
{
    return block && block->fragment &&
           (block->has_doorway || !indirectly || block->kind == BLOCK_SYSCALL) &&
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
        (mproof_ledger_runs(&thread->ledger, from) >= HOT_RUNS || source->blocks[0]->is_heavy))
        return NULL;
    uint8_t *destination = mproof_exit_destination(thread, from);
    return destination != source->entry + JUMP_BYTES ? destination : NULL;
}

struct block *mproof_cache_reach(struct thread *thread, struct exit *from, bool indirectly)
{
    struct block *block = mproof_block_find(&thread->blocks, thread->pc);
    if (is_settled(thread, from, block, indirectly))
        return block;
    if (!mproof_translate_has_room(thread)) {
        flush(thread);
        return mproof_translate_has_room(thread) ? mproof_cache_reach(thread, NULL, false) : NULL;
    }

    if (!block)
        block = mproof_block_add(&thread->blocks, thread->pc);
    if (from && from->kind == EXIT_STALE)
        drop(thread, block);
    if (from && from->kind == EXIT_REDIRECT)
        make_twin(thread, from->fragment->trace);
    if (!block->fragment && !translate_block(thread, block))
        return NULL;
    block->begins_path |= indirectly || (from && from->fragment && from->fragment->trace);
    if (block->kind != BLOCK_SYSCALL && indirectly && !block->has_doorway)
        open_doorway(thread, block);
    if (block->kind != BLOCK_SYSCALL && from && !from->is_linked &&
        (from->kind == EXIT_DIRECT || from->kind == EXIT_DOORWAY))
        mproof_exit_link(thread, from, block);
    struct block *hot = from ? newly_hot(thread, from, block) : NULL;
    if (hot)
        promote(thread, hot);
    return block;
}

void mproof_cache_watch(struct thread *thread, bool watching)
{
    if (watching == thread->watching)
        return;
    thread->watching = watching;
    for (struct trace *trace = thread->traces; trace; trace = trace->next)
        mproof_trace_redirect(thread, trace, watching);
}
