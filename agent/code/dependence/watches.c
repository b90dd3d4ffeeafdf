/* Finds the executions of loops in the ranks' watches, and gives each loop its verdict. */
#include <math.h>
#include <stdlib.h>

#include "agent/code/dependence/execution.h"
#include "common/memory.h"
#include "wrapper/engine/instruction.h"

enum {
    LEAST_ITERATIONS = 8,
    LEAST_OUTER_ITERATIONS = 3,
    EXECUTIONS_A_WATCH = 8, /* of one loop */
    MOST_NODES = 20000,     /* bounds the recursion */
};

struct decoded_block {
    struct decoded_instruction *instructions;
    uint32_t count, words;
};

/* What has been seen of one loop. */
struct evidence {
    struct function_graph *graph;
    uint32_t loop;
    bool *seen; /* by segment */
    uint64_t read_first;
    bool was_seen_whole; /* one of its executions */
    bool may_meet;       /* by an index, in the rest of one that was seen in part */
    const struct mproof_watched_run
        *watch; /* the latest that saw it, with its steps and executions */
    size_t done_steps, executions;
};

struct reader {
    struct node_code *code;
    const struct mproof_member *member;
    struct mproof_keys rows, loops;
    struct decoded_block *blocks;
    struct evidence *evidence;
    struct step *steps;
    size_t block_capacity, evidence_capacity, step_count, step_capacity;
};

/* The record is the rank's memory, so no row or length in it is trusted. */
static struct decoded_block decode_block(const struct reader *reader, uint64_t row)
{
    const struct mproof_code_record *recorded = mproof_code_of(reader->member);
    struct decoded_block decoded = {0};
    if (!row || row >= mproof_at_most(recorded->block_count, MPROOF_CODE_BLOCKS))
        return decoded;
    struct mproof_code_block block = recorded->blocks[row];
    if (block.place.object >= MPROOF_RECORD_OBJECTS ||
        (uint64_t)block.code + block.length >
            mproof_at_most(recorded->code_bytes, MPROOF_CODE_BYTES))
        return decoded;
    struct decoded_instruction at = {
        .object = mproof_part_object(reader->code->builder, reader->member->record, block.place)};
    for (size_t offset = 0, capacity = 0; offset < block.length; offset += at.dataflow.length) {
        at.address = block.place.address + offset;
        if (!mproof_dataflow_decode(recorded->code + block.code + offset, block.length - offset,
                                    at.address, &at.dataflow)) {
            decoded.count = 0;
            break;
        }
        const struct node_function *function =
            mproof_code_function_at(reader->code, at.object, at.address);
        at.graph = function ? function->graph : NULL;
        at.line =
            at.graph && at.dataflow.stores ? mproof_symbols_line(at.object, at.address).line : 0;
        at.segment = at.graph ? mproof_graph_segment_at(at.graph, at.address) : NULL;
        decoded.instructions =
            mproof_reserve(decoded.instructions, &capacity, decoded.count + 1, sizeof(at));
        decoded.instructions[decoded.count++] = at;
        decoded.words += at.dataflow.words;
    }
    return decoded;
}

static struct decoded_block block_of(struct reader *reader, uint64_t row)
{
    size_t known = reader->rows.count;
    uint32_t number = mproof_keys_number(&reader->rows, &row, sizeof(row));
    if (number == known) {
        reader->blocks = mproof_reserve(reader->blocks, &reader->block_capacity, known + 1,
                                        sizeof(*reader->blocks));
        reader->blocks[number] = decode_block(reader, row);
    }
    return reader->blocks[number];
}

static void read_steps(struct reader *reader, const uint64_t *word, const uint64_t *end)
{
    struct decoded_block block = {0};
    reader->step_count = 0;
    for (uint64_t row = 0; word < end;) {
        if (*word != row)
            block = block_of(reader, row = *word);
        if (!block.count || block.words > end - ++word)
            return;
        reader->steps = mproof_reserve(reader->steps, &reader->step_capacity,
                                       reader->step_count + block.count, sizeof(struct step));
        for (uint32_t i = 0; i < block.count; word += block.instructions[i++].dataflow.words)
            reader->steps[reader->step_count++] = (struct step){&block.instructions[i], word};
    }
}

static bool is_in(const struct evidence *evidence, const struct decoded_instruction *at)
{
    return at->graph == evidence->graph &&
           mproof_loop_holds(at->graph, evidence->loop, at->segment);
}

/* Where the execution that begins at a step ends, and how many iterations begin until then. */
static size_t find_end(const struct reader *reader, const struct evidence *evidence, size_t start,
                       uint32_t *iterations)
{
    size_t end = start;
    for (int depth = 0; end < reader->step_count; end++) {
        const struct decoded_instruction *at = reader->steps[end].instruction;
        if (!depth && !is_in(evidence, at))
            break;
        *iterations += !depth && at->address == reader->steps[start].instruction->address;
        depth += at->dataflow.flow == FLOW_CALL || at->dataflow.flow == FLOW_CALL_INDIRECT;
        depth -= depth && at->dataflow.flow == FLOW_RETURN;
    }
    return end;
}

/* Whether it leads to two places in its loop. Blocks that overlap each add their own edges. */
static bool branches(const struct function_graph *graph, const struct segment *segment)
{
    const struct edge *onward = NULL;
    for (uint32_t i = 0; i < segment->edge_count; i++) {
        const struct edge *edge = &segment->edges[i];
        if (graph->segments[edge->to].loop != segment->loop)
            continue;
        if (onward && onward->to != edge->to)
            return true;
        onward = edge;
    }
    return false;
}

static uint32_t features_of(const struct function_graph *graph, uint32_t loop)
{
    uint32_t features = 0;
    for (const struct segment *at = graph->segments; at < graph->segments + graph->segment_count;
         at++)
        if (mproof_loop_holds(graph, loop, at))
            features |= at->loop != loop      ? MPROOF_LOOP_HAS_INNER_LOOPS
                        : branches(graph, at) ? MPROOF_LOOP_BRANCHES
                                              : 0;
    return features;
}

static struct mproof_dependence_end locate(const struct reader *reader,
                                           const struct execution *execution, uint32_t node)
{
    if (node == NO_NODE)
        return (struct mproof_dependence_end){0};
    const struct decoded_instruction *at = execution->nodes[node].instruction;
    struct mproof_source_line source = mproof_symbols_line(at->object, at->address);
    return (struct mproof_dependence_end){
        mproof_profile_intern(reader->code->builder->part, source.file), source.line,
        at->object == execution->nodes->instruction->object ? at->address : 0};
}

/* Arrays often lie end to end, so the least error of an extrapolated count would make them meet. */
static double trips_of(const struct function_graph *graph, const struct loop *loop)
{
    bool is_exact = graph->segments[loop->header].figures.sums[MPROOF_BLOCK_EXTRAPOLATED_RUNS] <= 0;
    return loop->iterations / fmax(loop->entries, 1) * (is_exact ? 1 : 0.99);
}

static void judge(struct reader *reader, struct evidence *evidence, struct execution *execution)
{
    struct loop *loop = &evidence->graph->loops[evidence->loop];
    struct finding finding = {MPROOF_DEPENDENCE_UNWATCHED, NAN, NO_NODE, NO_NODE, 0};
    if (execution->is_opaque || execution->node_count > MOST_NODES) {
        finding.kind = MPROOF_DEPENDENCE_OPAQUE;
    } else {
        /* A doubt about the addresses takes this execution's word away, but not another's. */
        struct finding by_walks = finding;
        mproof_execution_judge_walks(execution, trips_of(evidence->graph, loop), &by_walks);
        finding.kind = MPROOF_DEPENDENCE_NONE;
        mproof_execution_judge_links(execution, &finding);
        finding.features |= by_walks.features;
        by_walks.features = finding.features;
        if (by_walks.kind && finding.kind <= MPROOF_DEPENDENCE_REDUCTION)
            finding = by_walks;
        else
            mproof_finding_add(&finding, by_walks.kind, by_walks.distance, by_walks.store,
                               by_walks.load);
    }

    if (finding.kind == MPROOF_DEPENDENCE_MAY_OVERLAP &&
        finding.features & MPROOF_LOOP_STORES_BY_INDEX) {
        evidence->may_meet = true;
        finding.kind = MPROOF_DEPENDENCE_SCATTERED;
    }
    evidence->was_seen_whole |=
        execution->saw_entry && execution->saw_exit && execution->iterations >= LEAST_ITERATIONS;

    struct mproof_dependence *verdict = &loop->dependence;
    verdict->features |= finding.features | (execution->has_calls ? MPROOF_LOOP_CALLS : 0);
    if (finding.kind >= MPROOF_DEPENDENCE_NONE) {
        verdict->iterations += execution->iterations - !execution->saw_exit;
        evidence->read_first |= execution->read_first;
        for (size_t i = 0; i < execution->node_count; i++)
            if (!execution->nodes[i].calls)
                evidence
                    ->seen[execution->nodes[i].instruction->segment - evidence->graph->segments] =
                    true;
    }
    if (finding.kind > verdict->kind ||
        (finding.kind == verdict->kind && finding.distance < verdict->distance)) {
        verdict->kind = finding.kind;
        verdict->distance = finding.distance;
        verdict->store = locate(reader, execution, finding.store);
        verdict->load = locate(reader, execution, finding.load);
    }
}

static struct evidence *evidence_of(struct reader *reader, struct function_graph *graph,
                                    uint32_t loop)
{
    uint64_t key[] = {(uintptr_t)graph, loop};
    size_t known = reader->loops.count;
    uint32_t number = mproof_keys_number(&reader->loops, key, sizeof(key));
    if (number == known) {
        reader->evidence = mproof_reserve(reader->evidence, &reader->evidence_capacity, known + 1,
                                          sizeof(struct evidence));
        reader->evidence[number] = (struct evidence){
            graph, loop, .seen = mproof_allocate(graph->segment_count, sizeof(bool))};
        graph->loops[loop].dependence = (struct mproof_dependence){
            MPROOF_DEPENDENCE_FEW_ITERATIONS, features_of(graph, loop), .distance = NAN};
    }
    return &reader->evidence[number];
}

static void read_execution(struct reader *reader, const struct mproof_watched_run *watch,
                           struct evidence *evidence, size_t start)
{
    uint32_t iterations = 0;
    size_t end = evidence->done_steps = find_end(reader, evidence, start, &iterations);
    size_t first = start; /* a loop may be entered elsewhere than at its header */
    while (first && is_in(evidence, reader->steps[first - 1].instruction))
        first--;
    struct decoded_block source = block_of(reader, watch->came_from);
    const struct decoded_instruction *before = first          ? reader->steps[first - 1].instruction
                                               : source.count ? source.instructions
                                                              : NULL;
    struct execution execution = {
        .graph = evidence->graph,
        .loop = evidence->loop,
        .stack_pointer = watch->stack_pointer,
        .saw_entry = before && before->dataflow.flow != FLOW_RETURN &&
                     before->graph == evidence->graph && !is_in(evidence, before),
        .saw_exit = end < reader->step_count,
    };
    if (iterations < (execution.saw_entry && execution.saw_exit ? 2 : LEAST_OUTER_ITERATIONS + 1))
        return;
    evidence->executions++;
    mproof_execution_follow(&execution, reader->steps + start, end - start);
    judge(reader, evidence, &execution);
    free(execution.nodes);
    free(execution.links);
}

static void read_watch(struct reader *reader, const struct mproof_watched_run *watch)
{
    struct evidence *evidence = NULL;
    for (size_t i = 0; i < reader->step_count; i++) {
        const struct decoded_instruction *at = reader->steps[i].instruction;
        if (!at->graph || at->segment->loop == NO_LOOP || at->address != at->segment->address ||
            at->segment != &at->graph->segments[at->graph->loops[at->segment->loop].header])
            continue;
        if (!evidence || evidence->graph != at->graph || evidence->loop != at->segment->loop)
            evidence = evidence_of(reader, at->graph, at->segment->loop);
        if (evidence->watch != watch) {
            evidence->watch = watch;
            evidence->done_steps = evidence->executions = 0;
        }
        if (i >= evidence->done_steps && evidence->executions < EXECUTIONS_A_WATCH &&
            at->graph->loops[evidence->loop].dependence.kind < MPROOF_DEPENDENCE_LOAD_AFTER_STORE)
            read_execution(reader, watch, evidence, i);
    }
}

static void read_rank(struct reader *reader)
{
    const struct mproof_code_record *recorded = mproof_code_of(reader->member);
    if (!recorded || !recorded->has_watches)
        return;
    const struct mproof_watch_record *record = &recorded->watches;
    uint32_t count = mproof_at_most(record->count, MPROOF_WATCHES);
    for (uint32_t i = 0, start = 0, end; i < count; i++, start = end) {
        end = mproof_at_most(record->watches[i].end, MPROOF_WATCH_WORDS);
        read_steps(reader, record->words + start, record->words + end);
        read_watch(reader, &record->watches[i]);
    }
    for (size_t i = 0; i < reader->rows.count; i++)
        free(reader->blocks[i].instructions);
    mproof_keys_clear(&reader->rows);
}

/* Whether code that ran only outside the watches could hand something on to a later iteration. */
static bool could_carry(const struct evidence *evidence, struct segment *segment)
{
    const struct segment_dataflow *code = mproof_segment_dataflow(segment);
    for (const struct dataflow *at = code->instructions; at < code->instructions + code->count;
         at++)
        if (at->stores || at->outputs & evidence->read_first || at->flow == FLOW_CALL ||
            at->flow == FLOW_CALL_INDIRECT || at->operation == OPERATION_OPAQUE)
            return true;
    return false;
}

static void conclude(const struct node_code *code, const struct evidence *evidence)
{
    const struct function_graph *graph = evidence->graph;
    struct mproof_dependence *verdict = &graph->loops[evidence->loop].dependence;
    bool is_free =
        verdict->kind == MPROOF_DEPENDENCE_NONE || verdict->kind == MPROOF_DEPENDENCE_REDUCTION;
    if (!(code->known & MPROOF_METRIC_BIT(MPROOF_L2_BYTES)))
        verdict->nest_l3_bytes = verdict->nest_dram_bytes = NAN;
    for (size_t i = 0; i < graph->segment_count; i++) {
        struct segment *segment = &graph->segments[i];
        if (!mproof_loop_holds(graph, evidence->loop, segment))
            continue;
        const double *sums = segment->figures.sums;
        verdict->nest_l3_bytes += sums[MPROOF_BLOCK_L3_BYTES];
        verdict->nest_dram_bytes +=
            sums[MPROOF_BLOCK_DRAM_READ_BYTES] + sums[MPROOF_BLOCK_DRAM_WRITE_BYTES];
        if (is_free && !evidence->seen[i] && could_carry(evidence, segment))
            verdict->kind = MPROOF_DEPENDENCE_UNSEEN_PATH;
    }
    if (is_free && evidence->may_meet && !evidence->was_seen_whole)
        verdict->kind = MPROOF_DEPENDENCE_MAY_OVERLAP;
    if (is_free && verdict->iterations < (verdict->features & MPROOF_LOOP_HAS_INNER_LOOPS
                                              ? LEAST_OUTER_ITERATIONS
                                              : LEAST_ITERATIONS))
        verdict->kind = MPROOF_DEPENDENCE_FEW_ITERATIONS;
}

void mproof_code_find_dependences(struct node_code *code)
{
    struct reader reader = {.code = code};
    for (size_t rank = 0; rank < code->builder->part->ranks.count; rank++) {
        reader.member = &code->builder->members[rank];
        read_rank(&reader);
    }
    for (size_t i = 0; i < reader.loops.count; i++) {
        conclude(code, &reader.evidence[i]);
        free(reader.evidence[i].seen);
    }
    mproof_keys_clear(&reader.loops);
    free(reader.blocks);
    free(reader.evidence);
    free(reader.steps);
}
