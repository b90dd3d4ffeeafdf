/*
 * Tells the links that cross iterations apart, as a compiler would: by the cycles that they form.
 * Whatever is not shown to be an induction, a reduction or a value loaded ahead is a dependence.
 */
#include <math.h>
#include <stdlib.h>

#include "agent/code/dependence/execution.h"
#include "common/memory.h"

/* In the order of how hard a value is to get without running the iterations before. */
enum nature {
    NATURE_INVARIANT,
    NATURE_INDUCTION, /* or worked out from those */
    NATURE_LOADED,    /* and unchanged since */
    NATURE_COMPUTED,
    NATURE_REDUCTION,
};

struct vertex {
    uint32_t order, cycle; /* `cycle` names its strongly connected part, from 1 */
    enum nature nature;
    bool is_cyclic;
    bool is_constant;   /* whenever it runs, which need not be in each iteration */
    bool shares_memory; /* it loads from an array that the loop also stores to */
    bool is_used;       /* of a part: a value of it goes elsewhere than to a variable in memory */
    bool is_result;     /* it stores a reduction's value there */
};

struct judgement {
    const struct execution *execution;
    struct finding *finding;
    struct vertex *vertices;
    uint32_t *stack, *sorted; /* by part, each after those that it uses */
    uint32_t visited, height, sorted_count;
};

#define EACH_LINK(each, execution, node)                                                          \
    for (const struct link *each = link_at(execution, (execution)->nodes[node].first_link); each; \
         each = link_at(execution, each->next))

static const struct link *link_at(const struct execution *execution, uint32_t index)
{
    return index == NO_NODE ? NULL : &execution->links[index];
}

static const struct dataflow *dataflow_of(const struct execution *execution, uint32_t node)
{
    return &execution->nodes[node].instruction->dataflow;
}

static bool moves_value(const struct link *link)
{
    return link->kind <= LINK_MEMORY;
}

static bool is_variable(const struct execution *execution, uint32_t node)
{
    return execution->nodes[node].walk.accesses &&
           mproof_walk_is_fixed(&execution->nodes[node].walk);
}

void mproof_finding_add(struct finding *finding, enum mproof_dependence_kind kind, double distance,
                        uint32_t store, uint32_t load)
{
    bool are_alike = kind == finding->kind || (kind >= MPROOF_DEPENDENCE_LOAD_AFTER_STORE &&
                                               finding->kind >= MPROOF_DEPENDENCE_LOAD_AFTER_STORE);
    if (are_alike ? distance < finding->distance : kind > finding->kind)
        *finding = (struct finding){kind, distance, store, load, finding->features};
}

/* Tarjan's algorithm. Returns the earliest node on the stack that this one uses. */
static uint32_t visit(struct judgement *judgement, uint32_t node)
{
    struct vertex *vertices = judgement->vertices;
    uint32_t base = judgement->height, earliest = vertices[node].order = ++judgement->visited;
    judgement->stack[judgement->height++] = node;
    EACH_LINK(link, judgement->execution, node)
    {
        if (!moves_value(link) || vertices[link->from].cycle)
            continue;
        uint32_t reached = vertices[link->from].order ?: visit(judgement, link->from);
        earliest = reached < earliest ? reached : earliest;
    }
    while (earliest == vertices[node].order && judgement->height > base) {
        uint32_t member = judgement->stack[--judgement->height];
        vertices[member].cycle = node + 1;
        judgement->sorted[judgement->sorted_count++] = member;
    }
    return earliest;
}

/* The last iteration may be cut short. */
static bool runs_alike(const struct execution *execution, uint32_t number)
{
    const struct node *node = &execution->nodes[number];
    uint32_t missed = execution->iterations - node->iterations;
    return !node->runs_vary && missed <= (node->iteration < execution->iterations) &&
           (node->iteration == execution->iterations || !node->runs_before ||
            node->runs == node->runs_before);
}

/* Whether any iteration of the whole run went around it. */
static bool is_in_branch(const struct execution *execution, const struct node *node)
{
    return !node->calls && node->instruction->segment->loop == execution->loop &&
           mproof_loop_can_avoid(execution, node->instruction->segment);
}

/* Whether it is one of several like steps of a counter, of which each iteration takes one. */
static bool is_copied_step(const struct execution *execution, uint32_t number)
{
    const struct loop *loop = &execution->graph->loops[execution->loop];
    const struct dataflow *step = dataflow_of(execution, number);
    if (step->operation != OPERATION_ADD_INTEGERS || step->input_count != 1 || step->loads ||
        !(step->outputs >> step->inputs[0].location & 1) ||
        !is_in_branch(execution, &execution->nodes[number]))
        return false;
    double runs = mproof_runs_of_step(execution, step);
    return runs > execution->nodes[number].instruction->segment->runs &&
           fabs(runs - loop->iterations) <= 1e-4 * loop->iterations + loop->entries;
}

/* Whether iterations skip it, though the watch may have seen none do so. */
static bool is_skipped_elsewhere(const struct execution *execution, uint32_t number)
{
    return is_in_branch(execution, &execution->nodes[number]) && !is_copied_step(execution, number);
}

/* A compiler may copy the step of a counter into each branch of the body. */
static bool steps_evenly(struct judgement *judgement, const uint32_t *members, size_t count)
{
    const struct execution *execution = judgement->execution;
    const struct node *copy = NULL;
    uint32_t copies_ran = 0;
    for (size_t i = 0; i < count; i++) {
        const struct node *node = &execution->nodes[members[i]];
        const struct dataflow *dataflow = &node->instruction->dataflow;
        if (node->terms_vary)
            return false;
        /* No iteration has used what only the last one made. */
        if (node->iterations == 1 && node->iteration == execution->iterations)
            continue;
        if (runs_alike(execution, members[i])) {
            if (is_skipped_elsewhere(execution, members[i]))
                mproof_finding_add(judgement->finding, MPROOF_DEPENDENCE_UNSEEN_PATH, NAN, NO_NODE,
                                   NO_NODE);
            continue;
        }
        if (node->runs_vary || node->runs > 1 || dataflow->input_count > 1 ||
            (copy && copy->instruction->dataflow.constant != dataflow->constant))
            return false;
        copy = node;
        copies_ran += node->iterations - (node->iteration == execution->iterations);
    }
    return !copy || copies_ran == execution->iterations - 1;
}

/* What the members of a cycle do. */
struct cycle {
    uint32_t operations; /* a bit for each, but copies */
    enum nature inputs;
    bool is_carried, is_in_memory, has_floats;
    bool is_chain; /* each member takes the cycle's value once, as a term */
};

static struct cycle describe(const struct judgement *judgement, const uint32_t *members,
                             size_t count)
{
    const struct execution *execution = judgement->execution;
    struct cycle cycle = {.is_chain = true};
    for (size_t i = 0; i < count; i++) {
        const struct dataflow *dataflow = dataflow_of(execution, members[i]);
        const struct node *node = &execution->nodes[members[i]];
        uint32_t own_inputs = 0;
        EACH_LINK(link, execution, members[i])
        {
            const struct vertex *from = &judgement->vertices[link->from];
            if (!moves_value(link))
                continue;
            if (from->cycle != judgement->vertices[members[i]].cycle) {
                cycle.inputs = from->nature > cycle.inputs ? from->nature : cycle.inputs;
                continue;
            }
            cycle.is_carried |= link->nearest;
            cycle.is_in_memory |= link->kind == LINK_MEMORY && !node->walk.is_private;
            cycle.is_chain &= link->role == ROLE_TERM || dataflow->operation == OPERATION_SELECT;
            own_inputs |= 1U << link->input;
        }
        cycle.is_chain &=
            !(own_inputs & (own_inputs - 1)) || dataflow->operation == OPERATION_SELECT;
        if (dataflow->loads && !mproof_walk_is_fixed(&node->walk) && cycle.inputs < NATURE_LOADED)
            cycle.inputs = NATURE_LOADED;
        if (dataflow->operation != OPERATION_COPY && dataflow->operation != OPERATION_WIDEN)
            cycle.operations |= 1U << dataflow->operation;
        cycle.has_floats |= dataflow->element_bytes;
    }
    return cycle;
}

/* As in m = x > m ? x : m, where what is chosen must be what was compared. */
static bool chooses_extreme(const struct judgement *judgement, const uint32_t *members,
                            size_t count)
{
    const struct execution *execution = judgement->execution;
    for (size_t i = 0; i < count; i++) {
        if (dataflow_of(execution, members[i])->operation != OPERATION_SELECT)
            continue;
        EACH_LINK(chosen, execution, members[i])
        {
            bool was_compared =
                judgement->vertices[chosen->from].cycle == judgement->vertices[members[i]].cycle;
            EACH_LINK(flags, execution, members[i])
            {
                if (dataflow_of(execution, flags->from)->operation == OPERATION_COMPARE) {
                    EACH_LINK(compared, execution, flags->from)
                    was_compared |= compared->from == chosen->from;
                }
            }
            if (!was_compared)
                return false;
        }
    }
    return true;
}

static enum nature nature_of(struct judgement *judgement, const uint32_t *members, size_t count)
{
    const struct execution *execution = judgement->execution;
    struct cycle cycle = describe(judgement, members, count);
    const struct dataflow *only = dataflow_of(execution, members[0]);
    /* The copies form one cycle only if the watch saw the branches taken in turns. */
    bool is_counter =
        count == 1 && cycle.inputs <= NATURE_INDUCTION && is_copied_step(execution, members[0]);
    for (size_t i = 0; i < count; i++)
        judgement->vertices[members[i]].is_cyclic = cycle.is_carried || is_counter;
    if (is_counter)
        return NATURE_INDUCTION;
    if (!cycle.is_carried) {
        judgement->vertices[members[0]].is_constant =
            cycle.inputs == NATURE_INVARIANT && !cycle.is_in_memory;
        if (!runs_alike(execution, members[0]) || judgement->vertices[members[0]].shares_memory)
            return NATURE_COMPUTED;
        if (cycle.inputs <= (cycle.has_floats ? NATURE_INVARIANT : NATURE_INDUCTION))
            return cycle.inputs;
        return count == 1 && !cycle.operations &&
                       ((only->loads && !is_variable(execution, members[0])) ||
                        cycle.inputs == NATURE_LOADED)
                   ? NATURE_LOADED
                   : NATURE_COMPUTED;
    }
    if (cycle.is_chain && cycle.operations == 1U << OPERATION_ADD_INTEGERS &&
        cycle.inputs == NATURE_INVARIANT && !cycle.is_in_memory &&
        steps_evenly(judgement, members, count))
        return NATURE_INDUCTION;

    bool is_associative = cycle.operations >= 1U << OPERATION_ADD_INTEGERS &&
                          !(cycle.operations & (cycle.operations - 1));
    bool is_extreme = cycle.operations == (1U << OPERATION_COMPARE | 1U << OPERATION_SELECT) &&
                      chooses_extreme(judgement, members, count);
    if (!cycle.is_chain || (!is_associative && !is_extreme) ||
        judgement->vertices[judgement->vertices[members[0]].cycle - 1].is_used)
        return NATURE_COMPUTED;
    judgement->finding->features |= cycle.has_floats ? MPROOF_LOOP_REDUCES_FLOATS : 0;
    return NATURE_REDUCTION;
}

/* A sum may be stored to its variable in each iteration, as long as nothing else reads it there. */
static void find_uses(struct judgement *judgement)
{
    const struct execution *execution = judgement->execution;
    struct vertex *vertices = judgement->vertices;
    for (uint32_t i = judgement->sorted_count; i--;) {
        uint32_t node = judgement->sorted[i];
        const struct dataflow *dataflow = dataflow_of(execution, node);
        bool is_dead_end = dataflow->operation == OPERATION_COPY && dataflow->stores &&
                           is_variable(execution, node) &&
                           !vertices[vertices[node].cycle - 1].is_used;
        EACH_LINK(link, execution, node)
        {
            vertices[node].shares_memory |=
                link->kind == LINK_MEMORY && !is_variable(execution, node);
            vertices[link->from].shares_memory |=
                link->kind == LINK_STORE_AFTER_LOAD && !is_variable(execution, link->from);
            if (moves_value(link) && vertices[link->from].cycle != vertices[node].cycle &&
                (!is_dead_end || link->role == ROLE_ADDRESS))
                vertices[vertices[link->from].cycle - 1].is_used = true;
        }
    }
}

static enum mproof_dependence_kind kind_of(const struct judgement *judgement,
                                           const struct link *link)
{
    const struct execution *execution = judgement->execution;
    const struct vertex *from = &judgement->vertices[link->from],
                        *to = &judgement->vertices[link->to];
    const struct node *later = &execution->nodes[link->to];
    if (!moves_value(link)) {
        bool is_private = later->walk.is_private && (later->iterations > 1 || later->calls ||
                                                     later->instruction->dataflow.is_in_frame);
        if (is_private || (to->is_result && is_variable(execution, link->from) &&
                           (from->is_result || from->nature == NATURE_REDUCTION)))
            return MPROOF_DEPENDENCE_NONE;
        return link->kind == LINK_STORE_AFTER_LOAD ? MPROOF_DEPENDENCE_STORE_AFTER_LOAD
                                                   : MPROOF_DEPENDENCE_STORE_AFTER_STORE;
    }
    if (link->kind == LINK_MEMORY &&
        (!is_variable(execution, link->from) || !is_variable(execution, link->to)))
        return MPROOF_DEPENDENCE_LOAD_AFTER_STORE;
    if (from->nature == NATURE_REDUCTION)
        return MPROOF_DEPENDENCE_REDUCTION;
    bool is_renewed = link->nearest == link->farthest && runs_alike(execution, link->from);
    if (from->is_cyclic
            ? from->nature == NATURE_INDUCTION && (is_renewed || link->farthest == 1)
            : from->nature <= NATURE_LOADED && is_renewed && link->kind == LINK_REGISTER)
        return is_renewed && !from->is_cyclic && is_skipped_elsewhere(execution, link->from)
                   ? MPROOF_DEPENDENCE_UNSEEN_PATH
                   : MPROOF_DEPENDENCE_NONE;
    if (link->kind == LINK_MEMORY)
        return MPROOF_DEPENDENCE_LOAD_AFTER_STORE;
    if (!from->is_constant || !execution->has_calls)
        return MPROOF_DEPENDENCE_REGISTER;
    const struct dataflow *source = dataflow_of(execution, link->from);
    return source->operation == OPERATION_COPY && mproof_is_loaded_before(execution, source->global)
               ? MPROOF_DEPENDENCE_NONE
               : MPROOF_DEPENDENCE_RESET;
}

/* Vector code that stores lane by lane also loads lanes that it then drops. */
static bool may_drop_lanes(const struct execution *execution, const struct link *link)
{
    const struct dataflow *load =
        dataflow_of(execution, link->kind == LINK_MEMORY ? link->to : link->from);
    size_t bytes = load->joins_vectors ? 2 * sizeof(double) : load->loads ? load->bytes : 0;
    if (bytes <= sizeof(double))
        return false;
    bool stores = false;
    for (uint32_t node = 0; node < execution->node_count; node++) {
        if (!dataflow_of(execution, node)->stores || execution->nodes[node].walk.is_private)
            continue;
        if (dataflow_of(execution, node)->bytes >= bytes)
            return false;
        stores = true;
    }
    return stores;
}

void mproof_execution_judge_links(const struct execution *execution, struct finding *finding)
{
    size_t count = execution->node_count;
    struct judgement judgement = {execution, finding, mproof_allocate(count, sizeof(struct vertex)),
                                  mproof_allocate(count, sizeof(uint32_t)),
                                  .sorted = mproof_allocate(count, sizeof(uint32_t))};
    struct vertex *vertices = judgement.vertices;
    const uint32_t *sorted = judgement.sorted;
    for (uint32_t node = 0; node < count; node++)
        if (!vertices[node].order)
            visit(&judgement, node);
    find_uses(&judgement);
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && vertices[sorted[end]].cycle == vertices[sorted[start]].cycle)
            end++;
        enum nature nature = nature_of(&judgement, sorted + start, end - start);
        for (size_t i = start; i < end; i++) {
            struct vertex *vertex = &vertices[sorted[i]];
            vertex->nature = nature;
            EACH_LINK(link, execution, sorted[i])
            vertex->is_result |=
                moves_value(link) && is_variable(execution, sorted[i]) &&
                (nature == NATURE_REDUCTION || vertices[link->from].nature == NATURE_REDUCTION);
        }
    }

    for (const struct link *link = execution->links;
         link < execution->links + execution->link_count; link++) {
        enum mproof_dependence_kind kind = link->nearest ? kind_of(&judgement, link) : 0;
        if (kind >= MPROOF_DEPENDENCE_STORE_AFTER_LOAD && may_drop_lanes(execution, link))
            kind = MPROOF_DEPENDENCE_DROPPED_LANES;
        bool loads_first = link->kind == LINK_STORE_AFTER_LOAD;
        bool is_carried = kind >= MPROOF_DEPENDENCE_STORE_AFTER_LOAD;
        /* Distances are slow to work out, and none is below 1. */
        if (is_carried && finding->kind >= kind && finding->distance == 1)
            continue;
        mproof_finding_add(
            finding, kind, is_carried ? mproof_source_distance(execution, link) : NAN,
            loads_first ? link->to : link->from, loads_first ? link->from : link->to);
    }
    if (execution->swapper != NO_NODE)
        mproof_finding_add(finding, MPROOF_DEPENDENCE_REGISTER, 1, NO_NODE, execution->swapper);
    free(judgement.vertices);
    free(judgement.stack);
    free(judgement.sorted);
}
