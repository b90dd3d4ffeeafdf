/* Reads code records. They are the ranks' memory, so no count or index in them is trusted. */
#include "agent/code/gather.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "agent/tree/frames.h"
#include "common/memory.h"

enum {
    BLOCKS_READ_IN_FULL = 60000,
    REGION_BYTES = 16 << 10,
    REGIONS = 1 << 16,
};
static const double least_share = 5e-3; /* of time or FLOPs, for a large program's region */

const struct mproof_code_record *mproof_code_of(const struct mproof_member *member)
{
    const struct mproof_mapping *region = &member->regions[MPROOF_REGION_CODE];
    return region->bytes == sizeof(struct mproof_code_record) ? region->start : NULL;
}

static void add_block(struct node_code *code, const struct mproof_record *record,
                      struct mproof_object *object, const struct mproof_code_block *block,
                      const uint8_t *bytes)
{
    /* Generated code can change in place, so each version of it stays apart. */
    bool is_generated = !block->place.object;
    uint64_t key[] = {(uintptr_t)object, block->place.address, block->length,
                      is_generated ? (uintptr_t)bytes : 0};
    uint32_t number = mproof_keys_number(&code->block_keys, key, sizeof(key));
    if (number == code->block_count) {
        code->blocks = mproof_reserve(code->blocks, &code->block_capacity, ++code->block_count,
                                      sizeof(*code->blocks));
        code->blocks[number] = (struct node_block){.object = object,
                                                   .address = block->place.address,
                                                   .code = bytes,
                                                   .length = block->length,
                                                   .flops = block->flops,
                                                   .phase = MPROOF_NO_ROW,
                                                   .is_generated = is_generated};
    }

    struct node_block *sum = &code->blocks[number];
    for (int i = 0; i < MPROOF_BLOCK_SUMS; i++)
        sum->sums[i] += (double)block->sums[i];
    sum->threads += mproof_at_most(block->threads, record->counters.thread_count);
    if (sum->phase == MPROOF_NO_ROW && block->phase_lead && block->phase < record->phase_count &&
        record->has_marked_phases)
        sum->phase = mproof_part_find_phase(code->builder, record, block->phase);
}

/* Stretches of a rank's code, by a hash of their place. */
struct regions {
    float ns[REGIONS], flops[REGIONS];
    bool wanted[REGIONS];
};

static size_t region_of(struct mproof_place place)
{
    return (place.object * 40503U + place.address / REGION_BYTES) % REGIONS;
}

static void want_around(struct regions *regions, size_t region)
{
    for (size_t step = 0; step < 3; step++)
        regions->wanted[(region + step + REGIONS - 1) % REGIONS] = true;
}

/* A compiler inside the job runs much code a few times, which would delay the job's end. */
static void choose_regions(const struct mproof_member *member, uint32_t rows,
                           struct regions *regions)
{
    const struct mproof_code_record *recorded = mproof_code_of(member);
    memset(regions->wanted, rows <= BLOCKS_READ_IN_FULL, sizeof(regions->wanted));
    if (rows <= BLOCKS_READ_IN_FULL)
        return;
    double ns = 0, flops = 0;
    for (uint32_t row = 1; row < rows; row++) {
        const struct mproof_code_block *block = &recorded->blocks[row];
        ns += (double)block->sums[MPROOF_BLOCK_NS];
        regions->ns[region_of(block->place)] += (float)block->sums[MPROOF_BLOCK_NS];
        double own_flops = (double)block->sums[MPROOF_BLOCK_RUNS] * block->flops;
        flops += own_flops;
        regions->flops[region_of(block->place)] += (float)own_flops;
        if (!block->place.object)
            want_around(regions, region_of(block->place));
    }
    for (size_t region = 0; region < REGIONS; region++)
        if (regions->ns[region] > ns * least_share || regions->flops[region] > flops * least_share)
            want_around(regions, region);

    uint32_t frame_count;
    const struct mproof_sampled_frame *frames = mproof_frames_of(member, &frame_count);
    for (uint32_t row = MPROOF_FIRST_FRAME; row < frame_count; row++)
        for (uint32_t frame = row;
             frame && (double)frames[row].figures[MPROOF_FRAME_CPU_NS] > ns * least_share;
             frame = frames[frame].caller < frame ? frames[frame].caller : 0)
            want_around(regions, region_of(frames[frame].place));
}

static void add_rank(struct node_code *code, const struct mproof_member *member)
{
    const struct mproof_code_record *recorded = mproof_code_of(member);
    if (!recorded)
        return;
    code->known &= member->record->counters.known;
    struct mproof_object *objects[MPROOF_RECORD_OBJECTS] = {NULL};
    uint32_t rows = mproof_at_most(recorded->block_count, MPROOF_CODE_BLOCKS);
    uint32_t code_bytes = mproof_at_most(recorded->code_bytes, MPROOF_CODE_BYTES);
    struct regions *regions = mproof_allocate(1, sizeof(*regions));
    choose_regions(member, rows, regions);
    for (uint32_t row = 1; row < rows; row++) {
        struct mproof_code_block block = recorded->blocks[row];
        if (!regions->wanted[region_of(block.place)] || block.sums[MPROOF_BLOCK_RUNS] <= 0 ||
            !block.length || block.place.object >= MPROOF_RECORD_OBJECTS ||
            (uint64_t)block.code + block.length > code_bytes)
            continue;
        struct mproof_object **object = &objects[block.place.object];
        if (!*object)
            *object = mproof_part_object(code->builder, member->record, block.place);
        add_block(code, member->record, *object, &block, recorded->code + block.code);
    }
    free(regions);
}

static int compare_places(const struct mproof_object *object, uint64_t address,
                          const struct node_block *block)
{
    if (object != block->object)
        return (uintptr_t)object < (uintptr_t)block->object ? -1 : 1;
    return (address > block->address) - (address < block->address);
}

static int by_place(const void *a, const void *b)
{
    const struct node_block *block = a;
    return compare_places(block->object, block->address, b);
}

static bool continues(const struct node_function *function, const struct node_block *block)
{
    const struct node_block *last = block - 1;
    if (block->object != last->object)
        return false;
    if (function->symbol.size)
        return block->address - function->symbol.start < function->symbol.size;
    return block->is_generated ? !mproof_symbols_function(block->object, block->address).size
                               : block->address <= last->address + last->length;
}

static void find_functions(struct node_code *code)
{
    code->functions = mproof_allocate(code->block_count, sizeof(*code->functions));
    struct node_function *function = NULL;
    for (struct node_block *block = code->blocks; block < code->blocks + code->block_count;
         block++) {
        if (!function || !continues(function, block)) {
            function = &code->functions[code->function_count++];
            function->blocks = block;
            function->symbol = mproof_symbols_function(block->object, block->address);
            if (block->is_generated && !function->symbol.size)
                function->symbol = (struct mproof_function){.name = "generated code"};
        }
        /* An estimate that was taken back can leave a little less than nothing. */
        for (int i = 0; i < MPROOF_BLOCK_SUMS; i++)
            block->sums[i] = fmax(block->sums[i], 0);
        function->block_count++;
        function->ns += block->sums[MPROOF_BLOCK_NS];
        function->weight += block->sums[MPROOF_BLOCK_RUNS] * block->length;
        function->flops += block->sums[MPROOF_BLOCK_RUNS] * block->flops;
    }
}

void mproof_code_gather(struct mproof_part_builder *builder, struct node_code *code)
{
    *code = (struct node_code){.builder = builder, .known = ~(mproof_metric_set)0};
    for (size_t rank = 0; rank < builder->part->ranks.count; rank++)
        add_rank(code, &builder->members[rank]);
    mproof_keys_clear(&code->block_keys);
    if (code->block_count)
        qsort(code->blocks, code->block_count, sizeof(*code->blocks), by_place);
    find_functions(code);
}

struct node_function *mproof_code_function_at(const struct node_code *code,
                                              const struct mproof_object *object, uint64_t address)
{
    size_t low = 0, high = code->function_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (compare_places(object, address, code->functions[middle].blocks) < 0)
            high = middle;
        else
            low = middle + 1;
    }
    if (!low)
        return NULL;
    struct node_function *function = &code->functions[low - 1];
    const struct node_block *last = &function->blocks[function->block_count - 1];
    return last->object == object && address < last->address + last->length ? function : NULL;
}
