/* What a function's code says of the paths that a watch did not take. */
#include <stdlib.h>
#include <string.h>

#include "agent/code/dependence/execution.h"
#include "common/memory.h"
#include "wrapper/engine/arch.h"

const struct segment_dataflow *mproof_segment_dataflow(struct segment *segment)
{
    if (segment->dataflow)
        return segment->dataflow;
    const struct node_block *block = segment->block;
    struct dataflow decoded[BLOCK_INSTRUCTIONS], *at = decoded;
    for (uint64_t address = segment->address;
         block && address <= segment->last_instruction && at < decoded + BLOCK_INSTRUCTIONS;
         address += at++->length) {
        size_t offset = address - block->address;
        if (offset >= block->length ||
            !mproof_dataflow_decode(block->code + offset, block->length - offset, address, at))
            *at = (struct dataflow){.length = UINT8_MAX, .operation = OPERATION_OPAQUE};
    }
    size_t count = at - decoded;
    segment->dataflow = mproof_allocate(1, sizeof(*segment->dataflow) + count * sizeof(*at));
    segment->dataflow->count = count;
    memcpy(segment->dataflow->instructions, decoded, count * sizeof(*at));
    return segment->dataflow;
}

bool mproof_loop_can_avoid(const struct execution *execution, const struct segment *avoided)
{
    const struct function_graph *graph = execution->graph;
    uint32_t header = graph->loops[execution->loop].header;
    if (avoided->runs >= graph->segments[header].runs)
        return false;
    bool *is_reached = mproof_allocate(graph->segment_count, sizeof(*is_reached));
    uint32_t *stack = mproof_allocate(graph->segment_count + 1, sizeof(*stack)), height = 0;
    for (stack[height++] = header; height && !is_reached[header];) {
        const struct segment *from = &graph->segments[stack[--height]];
        for (uint32_t i = 0; i < from->edge_count; i++) {
            uint32_t to = from->edges[i].to;
            if (!is_reached[to] && &graph->segments[to] != avoided &&
                mproof_loop_holds(graph, execution->loop, &graph->segments[to]))
                is_reached[stack[height++] = to] = true;
        }
    }
    bool closes = is_reached[header];
    free(stack);
    free(is_reached);
    return closes;
}

double mproof_runs_of_step(const struct execution *execution, const struct dataflow *step)
{
    const struct function_graph *graph = execution->graph;
    double runs = 0;
    for (struct segment *segment = graph->segments;
         segment < graph->segments + graph->segment_count; segment++) {
        if (segment->loop != execution->loop)
            continue;
        const struct segment_dataflow *code = mproof_segment_dataflow(segment);
        for (const struct dataflow *at = code->instructions; at < code->instructions + code->count;
             at++)
            if (at->operation == step->operation && at->constant == step->constant &&
                at->outputs == step->outputs && at->input_count == 1 && !at->loads &&
                at->inputs[0].location == step->inputs[0].location)
                runs += segment->runs;
    }
    return runs;
}

/* Only the last write before the loop counts, as the code is laid out. */
bool mproof_is_loaded_before(const struct execution *execution, uint64_t global)
{
    const struct function_graph *graph = execution->graph;
    uint64_t unwritten = execution->read_first;
    for (uint32_t i = graph->loops[execution->loop].header; global && i--;) {
        if (mproof_loop_holds(graph, execution->loop, &graph->segments[i]))
            continue;
        const struct segment_dataflow *code = mproof_segment_dataflow(&graph->segments[i]);
        for (const struct dataflow *at = code->instructions + code->count;
             at-- > code->instructions;) {
            if (at->outputs & unwritten && at->operation == OPERATION_COPY && at->global == global)
                return true;
            unwritten &= ~at->outputs;
        }
    }
    return false;
}
