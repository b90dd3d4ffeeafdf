/*
 * Replays the steps with a mark on each register and each cell of memory that says who made its
 * value. Copies and spills hand the mark on, so they leave no trace in the links.
 */
#include <stdlib.h>
#include <string.h>

#include "agent/code/dependence/execution.h"
#include "common/hash.h"
#include "common/memory.h"
#include "wrapper/engine/instruction.h"

enum {
    ENOUGH_ITERATIONS = 64, /* unless stores go by an index */
    SETTLED_ITERATION = 4,  /* by which values that were loaded ahead of the loop are used up */
    DEEPEST_CALL = 64,
    STACK_BELOW = 1 << 20,
    STACK_ABOVE = 8 << 20,
    MEMORY_INPUT = MOST_INPUTS,
};

/* Iterations count from 1. A value from before the loop has 0, and `node` only tells it apart. */
struct mark {
    uint32_t node, iteration;
};

struct cell {
    uint64_t key; /* its address in grains, plus 1 */
    struct mark value, store;
    struct mark load; /* the first since that store, if it did not follow in the same iteration */
    uint8_t store_offset, load_offset; /* of the cell in those accesses */
    bool is_spill;
};

struct replay {
    struct execution *execution;
    struct mark marks[LOCATIONS];
    uint32_t settled[LOCATIONS]; /* the value from before the loop that iterations find there */
    uint64_t written;            /* locations, in this iteration */
    struct cell *cells;
    size_t cell_count, cell_capacity;
    int grain_shift;
    struct mproof_keys node_keys;
    uint64_t calls[DEEPEST_CALL];
    int depth;
    bool scatters;
};

static struct cell *find_cell(struct cell *cells, size_t capacity, uint64_t key)
{
    /* Neighbours stay together, which spares most cache misses. */
    size_t at = mproof_hash_word(key / 8) * 8 + key % 8;
    while (cells[at &= capacity - 1].key && cells[at].key != key)
        at += 9;
    return &cells[at];
}

/* Thread-local variables have small negative addresses, whose ends must not wrap around. */
static uint64_t grain_of(const struct replay *replay, uint64_t address, int offset)
{
    return ((address & INT64_MAX) + offset) >> replay->grain_shift;
}

static struct cell *cell_at(struct replay *replay, uint64_t grain)
{
    if (2 * replay->cell_count >= replay->cell_capacity) {
        size_t capacity = replay->cell_capacity ? 4 * replay->cell_capacity : 256;
        struct cell *cells = mproof_allocate(capacity, sizeof(*cells));
        for (size_t i = 0; i < replay->cell_capacity; i++)
            if (replay->cells[i].key)
                *find_cell(cells, capacity, replay->cells[i].key) = replay->cells[i];
        free(replay->cells);
        replay->cells = cells;
        replay->cell_capacity = capacity;
    }
    struct cell *cell = find_cell(replay->cells, replay->cell_capacity, grain + 1);
    if (!cell->key) {
        cell->key = grain + 1;
        cell->value.node = LOCATIONS + (uint32_t)replay->cell_count++;
    }
    return cell;
}

static uint32_t enter_node(struct replay *replay, struct decoded_instruction *instruction)
{
    struct execution *execution = replay->execution;
    uint64_t calls = replay->calls[replay->depth];
    uint32_t number = instruction->last_node;
    const struct node *guess = number < execution->node_count ? &execution->nodes[number] : NULL;
    if (!guess || guess->calls != calls || guess->instruction->address != instruction->address ||
        guess->instruction->object != instruction->object) {
        uint64_t key[] = {(uintptr_t)instruction->object, instruction->address, calls};
        number = instruction->last_node = mproof_keys_number(&replay->node_keys, key, sizeof(key));
    }
    if (number == execution->node_count) {
        execution->nodes = mproof_reserve(execution->nodes, &execution->node_capacity,
                                          ++execution->node_count, sizeof(struct node));
        execution->nodes[number] = (struct node){.instruction = instruction,
                                                 .calls = calls,
                                                 .first_link = NO_NODE,
                                                 .walk.is_private = true};
    }
    struct node *node = &execution->nodes[number];
    if (node->iteration != execution->iterations) {
        node->runs_vary |= node->runs_before && node->runs != node->runs_before;
        node->runs_before = node->runs;
        node->runs = 0;
    }
    return number;
}

static void add_link(struct execution *execution, struct mark from, struct link wanted)
{
    if (!from.iteration)
        return;
    uint32_t *first = &execution->nodes[wanted.to].first_link, at = *first;
    while (at != NO_NODE &&
           (execution->links[at].from != from.node || execution->links[at].kind != wanted.kind ||
            execution->links[at].input != wanted.input))
        at = execution->links[at].next;
    if (at == NO_NODE) {
        at = execution->link_count++;
        execution->links = mproof_reserve(execution->links, &execution->link_capacity,
                                          execution->link_count, sizeof(struct link));
        wanted.from = from.node;
        wanted.next = *first;
        execution->links[ *first = at] = wanted;
    }
    struct link *link = &execution->links[at];
    uint32_t distance = execution->iterations - from.iteration;
    link->is_within |= !distance;
    if (distance && (!link->nearest || distance < link->nearest)) {
        link->nearest = distance;
        link->offset = wanted.offset;
    }
    link->farthest = distance > link->farthest ? distance : link->farthest;
}

static bool is_on_stack(const struct replay *replay, uint64_t address)
{
    return address - (replay->execution->stack_pointer - STACK_BELOW) < STACK_BELOW + STACK_ABOVE;
}

static void walk_to(struct replay *replay, struct node *node, int64_t address, bool is_first)
{
    struct walk *walk = &node->walk;
    uint32_t iteration = replay->execution->iterations;
    int64_t end = address + node->instruction->dataflow.bytes;
    if (!walk->accesses++) {
        walk->first = walk->latest = walk->low = walk->last_address = address;
        walk->high = end;
        walk->first_iteration = iteration;
    } else if (is_first) {
        int64_t gap = iteration - node->iteration;
        if (node->iterations == 1)
            walk->stride = (address - walk->latest) / gap;
        walk->is_irregular |= address - walk->latest != walk->stride * gap;
        walk->later_starts += address > walk->latest;
        walk->earlier_starts += address < walk->latest;
        walk->latest = address;
    }
    walk->rises |= address > walk->last_address;
    walk->falls |= address < walk->last_address;
    walk->last_address = address;
    walk->low = address < walk->low ? address : walk->low;
    walk->high = end > walk->high ? end : walk->high;
    walk->is_private &= is_on_stack(replay, address) && !walk->stride && !walk->is_irregular;
    replay->scatters |= walk->is_irregular && node->instruction->dataflow.stores;
}

/* With `copied`, a spill's mark goes there if all its cells agree. Returns whether it did. */
static bool load(struct replay *replay, uint32_t node, uint64_t address, struct mark *copied)
{
    struct execution *execution = replay->execution;
    const struct dataflow *dataflow = &execution->nodes[node].instruction->dataflow;
    uint64_t first = grain_of(replay, address, 0);
    uint64_t last = grain_of(replay, address, dataflow->bytes - 1);
    for (uint64_t grain = first; copied && grain <= last; grain++) {
        const struct cell *cell = cell_at(replay, grain);
        if (grain == first)
            *copied = cell->value;
        if (cell->store.iteration
                ? !cell->is_spill || memcmp(copied, &cell->value, sizeof(*copied)) != 0
                : copied->iteration)
            copied = NULL;
    }
    for (uint64_t grain = first; grain <= last; grain++) {
        struct cell *cell = cell_at(replay, grain);
        uint8_t offset = (grain - first) << replay->grain_shift;
        if (!copied)
            add_link(execution, cell->value,
                     (struct link){.to = node,
                                   .kind = cell->is_spill ? LINK_REGISTER : LINK_MEMORY,
                                   .input = MEMORY_INPUT,
                                   .role = dataflow->memory_role,
                                   .offset = cell->store_offset - offset});
        if (!cell->load.iteration && cell->store.iteration != execution->iterations) {
            cell->load = (struct mark){node, execution->iterations};
            cell->load_offset = offset;
        }
    }
    return copied;
}

static void store(struct replay *replay, uint32_t node, uint64_t address, struct mark value,
                  bool is_spill)
{
    struct execution *execution = replay->execution;
    uint64_t first = grain_of(replay, address, 0);
    uint64_t last =
        grain_of(replay, address, execution->nodes[node].instruction->dataflow.bytes - 1);
    for (uint64_t grain = first; grain <= last; grain++) {
        struct cell *cell = cell_at(replay, grain);
        uint8_t offset = (grain - first) << replay->grain_shift;
        add_link(execution, cell->load,
                 (struct link){.to = node,
                               .kind = LINK_STORE_AFTER_LOAD,
                               .offset = cell->load_offset - offset});
        if (cell->store.iteration != execution->iterations)
            add_link(execution, cell->store,
                     (struct link){.to = node,
                                   .kind = LINK_STORE_AFTER_STORE,
                                   .offset = cell->store_offset - offset});
        *cell = (struct cell){cell->key,
                              value,
                              {node, execution->iterations},
                              .store_offset = offset,
                              .is_spill = is_spill};
    }
}

static struct mark read_location(struct replay *replay, uint32_t node, int location)
{
    struct execution *execution = replay->execution;
    struct mark mark = replay->marks[location];
    if (replay->written >> location & 1)
        return mark;
    execution->read_first |= UINT64_C(1) << location;
    if (!mark.iteration && execution->iterations > SETTLED_ITERATION) {
        if (replay->settled[location] && replay->settled[location] != mark.node + 1)
            execution->swapper = node;
        replay->settled[location] = mark.node + 1;
    }
    return mark;
}

static void take_step(struct replay *replay, const struct step *step)
{
    struct execution *execution = replay->execution;
    const struct dataflow *dataflow = &step->instruction->dataflow;
    uint32_t number = enter_node(replay, step->instruction);
    struct node *node = &execution->nodes[number];

    /* A push from memory loads at its operand, and stores on the stack. */
    bool has_stack_word = dataflow->words > dataflow->lanes && dataflow->bytes;
    uint64_t stack = has_stack_word ? step->words[dataflow->lanes] + dataflow->stack_offset : 0;
    const uint64_t *addresses = dataflow->lanes ? step->words : &stack;
    int lanes = dataflow->lanes ?: has_stack_word;
    for (int lane = 0; lane < lanes; lane++)
        walk_to(replay, node, (int64_t)addresses[lane], !node->runs && !lane);
    node->iterations += !node->runs++;
    node->iteration = execution->iterations;

    int values = dataflow->loads;
    for (int i = 0; i < dataflow->input_count; i++)
        values += dataflow->inputs[i].role != ROLE_ADDRESS;
    bool is_spill = dataflow->is_in_frame && lanes && is_on_stack(replay, addresses[0]) &&
                    mproof_walk_is_fixed(&node->walk);
    bool copies = dataflow->operation == OPERATION_COPY && values == 1 && (!lanes || is_spill);
    struct mark result = {number, execution->iterations}, copied;
    for (int i = 0; i < dataflow->input_count; i++) {
        struct mark mark = read_location(replay, number, dataflow->inputs[i].location);
        if (!mark.iteration && i < 2) {
            node->terms_vary |= node->terms[i] && node->terms[i] != mark.node + 1;
            node->terms[i] = mark.node + 1;
        }
        if (copies && dataflow->inputs[i].role != ROLE_ADDRESS)
            result = mark;
        else
            add_link(execution, mark,
                     (struct link){.to = number, .input = i, .role = dataflow->inputs[i].role});
    }
    for (int lane = 0; dataflow->loads && lane < lanes; lane++)
        if (load(replay, number, addresses[lane], copies ? &copied : NULL))
            result = copied;
    for (int lane = 0; dataflow->stores && lane < lanes; lane++)
        store(replay, number, dataflow->stack_offset ? stack : addresses[lane], result,
              is_spill || dataflow->stack_offset);
    for (uint64_t rest = dataflow->outputs; rest; rest &= rest - 1)
        replay->marks[__builtin_ctzll(rest)] = result;
    replay->written |= dataflow->outputs;
}

/* Cells are as large as the smallest store, so that neighbours are never taken for each other. */
static int choose_grain(const struct step *steps, size_t count)
{
    uint64_t sizes = sizeof(uint64_t);
    for (const struct step *step = steps; step < steps + count; step++) {
        const struct dataflow *dataflow = &step->instruction->dataflow;
        if (dataflow->stores && dataflow->lanes)
            sizes |= dataflow->bytes | step->words[0];
    }
    return __builtin_ctzll(sizes);
}

void mproof_execution_follow(struct execution *execution, const struct step *steps, size_t count)
{
    struct replay replay = {.execution = execution, .grain_shift = choose_grain(steps, count)};
    for (uint32_t location = 0; location < LOCATIONS; location++)
        replay.marks[location].node = location;
    execution->swapper = NO_NODE;
    for (const struct step *step = steps; step < steps + count; step++) {
        const struct decoded_instruction *at = step->instruction;
        if (!replay.depth && at->address == steps->instruction->address) {
            if (execution->iterations == ENOUGH_ITERATIONS && !replay.scatters) {
                execution->saw_exit = false;
                break;
            }
            execution->iterations++;
            replay.written = 0;
        }
        execution->is_opaque = at->dataflow.operation == OPERATION_OPAQUE;
        if (execution->is_opaque)
            break;
        take_step(&replay, step);
        if (at->dataflow.flow == FLOW_RETURN && replay.depth) {
            replay.depth--;
        } else if (at->dataflow.flow == FLOW_CALL || at->dataflow.flow == FLOW_CALL_INDIRECT) {
            execution->has_calls = true;
            if (++replay.depth == DEEPEST_CALL) {
                execution->is_opaque = true;
                break;
            }
            replay.calls[replay.depth] =
                mproof_hash(replay.calls[replay.depth - 1], &at->address, sizeof(at->address)) | 1;
        }
    }
    free(replay.cells);
    mproof_keys_clear(&replay.node_keys);
}
