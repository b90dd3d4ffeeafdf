/* From records to a part: on machines that this one is not, over long times, and from garbage. */
#include <math.h>
#include <sys/mman.h>

#include "agent/part.h"
#include "common/code_record.h"
#include "common/memory.h"
#include "common/stack_record.h"
#include "profile/file.h"
#include "tests/agent/fuzzing.h"

enum {
    MOST_RANKS = 8
};

/* Two sockets, each with one L3 and four cores of two hardware threads. */
#define MACHINE "package:2 l3:1(size=32MiB) l2:4(size=1MiB) l1d:1(size=48KiB) core:1 pu:2"

struct fixture {
    struct mproof_node node;
    struct mproof_member members[MOST_RANKS];
    struct mproof_link links[MOST_RANKS];
    struct mproof_record *records[MOST_RANKS];
};

static struct fixture *new_node(void)
{
    struct fixture *fixture = mproof_allocate(1, sizeof(*fixture));
    fixture->node.job = "test";
    fixture->node.origin = mproof_instant_now();
    fixture->node.members.rows = fixture->members;
    hwloc_topology_init(&fixture->node.topology);
    assert_int_equal(hwloc_topology_set_synthetic(fixture->node.topology, MACHINE), 0);
    hwloc_topology_load(fixture->node.topology);
    return fixture;
}

static void free_node(struct fixture *fixture)
{
    for (size_t i = 0; i < fixture->node.members.count; i++) {
        munmap(fixture->records[i], sizeof(struct mproof_record));
        const struct mproof_mapping *regions = fixture->members[i].regions;
        for (int region = MPROOF_REGION_CODE; region < MPROOF_REGION_COUNT; region++)
            if (regions[region].start)
                munmap((void *)regions[region].start, regions[region].bytes);
        hwloc_bitmap_free(fixture->members[i].cpus);
        for (int level = 0; level < MPROOF_CACHE_LEVELS; level++)
            hwloc_bitmap_free(fixture->members[i].cache_cpus[level]);
    }
    hwloc_topology_destroy(fixture->node.topology);
    free(fixture);
}

static void *sparse(size_t bytes)
{
    return mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE,
                -1, 0);
}

/* A running rank with `threads` equally busy threads, which may use the CPUs in `mask`. */
static struct mproof_record *add_rank(struct fixture *fixture, uint32_t mask, uint32_t threads)
{
    size_t rank = fixture->node.members.count++;
    struct mproof_record *record = sparse(sizeof(*record));
    record->state = MPROOF_RECORD_RUNNING;
    record->rank = (int32_t)rank;
    record->world_size = MOST_RANKS;
    record->started_ticks = mproof_ticks();
    record->counters.known = ~(mproof_metric_set)0;
    record->counters.thread_count = threads;
    for (uint32_t thread = 0; thread < threads; thread++)
        record->counters.threads[thread].counts.of[MPROOF_FLOPS] = 1000;
    for (int cpu = 0; cpu < 32; cpu++)
        if (mask >> cpu & 1)
            CPU_SET(cpu, fixture->links[rank].cpus);
    fixture->records[rank] = record;
    fixture->members[rank] =
        (struct mproof_member){.record = record, .link = &fixture->links[rank]};
    mproof_placement_add(fixture->node.topology, &fixture->node.members);
    return record;
}

static void caches_are_shared_by_the_ranks_that_reach_them(void **state)
{
    (void)state;
    struct fixture *fixture = new_node();
    add_rank(fixture, 0x0001, 1); /* the two threads of core 0 */
    add_rank(fixture, 0x0002, 1);
    add_rank(fixture, 0x00f0, 1); /* cores 2 and 3 */
    add_rank(fixture, 0xff00, 1); /* the second socket */
    const uint32_t instances[][3] = {{1, 1, 1}, {1, 1, 1}, {2, 2, 1}, {4, 4, 1}};
    const uint32_t ranks[][3] = {{2, 2, 3}, {2, 2, 3}, {1, 1, 3}, {1, 1, 1}};
    const uint64_t bytes[] = {48 << 10, 1 << 20, 32 << 20};
    for (int rank = 0; rank < 4; rank++) {
        const struct mproof_node_facts *facts = &fixture->links[rank].facts;
        assert_memory_equal(facts->cache_bytes, bytes, sizeof(bytes));
        assert_memory_equal(facts->cache_instances, instances[rank], sizeof(*instances));
        assert_memory_equal(facts->cache_ranks, ranks[rank], sizeof(*ranks));
    }
    free_node(fixture);
}

static void cores_are_counted_as_the_scheduler_would_give_them(void **state)
{
    (void)state;
    static const struct {
        uint32_t masks[3], threads, rank_cores, used, shared;
    } cases[] = {
        {{0xffff, 0xffff, 0xffff}, 1, 1, 3, 0},
        {{0xffff, 0xffff, 0xffff}, 4, 4, 8, 0},
        {{0x000f, 0x000f, 0x000f}, 1, 1, 2, 1},
        {{0x0001, 0x0002, 0x0003}, 2, 1, 1, 1},
        {{0x000f, 0x0003, 0xff00}, 8, 2, 6, 0},
        {{1U << 20, 1U << 21, 1U << 22}, 1, 1, 3, 0}, /* masks of another machine */
    };
    for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
        struct fixture *fixture = new_node();
        for (int rank = 0; rank < 3; rank++)
            add_rank(fixture, cases[i].masks[rank], cases[i].threads);
        struct mproof_profile *part = mproof_part_build(&fixture->node);
        assert_int_equal(part->ranks.rows[0].cores, cases[i].rank_cores);
        assert_int_equal(part->nodes.rows[0].cores_used, cases[i].used);
        assert_int_equal(part->nodes.rows[0].shared_cores, cases[i].shared);
        mproof_profile_free(part);
        free_node(fixture);
    }
}

static void a_month_s_series_is_bounded_and_adds_up(void **state)
{
    (void)state;
    struct fixture *fixture = new_node();
    int64_t *counts = add_rank(fixture, 1, 1)->counters.threads[0].counts.of;
    struct mproof_series *series = &fixture->node.series;
    const int64_t step_ns = INT64_C(10000000000), month_ns = step_ns * 6 * 60 * 24 * 30;
    for (int64_t now_ns = step_ns; now_ns < month_ns; now_ns += step_ns) {
        counts[MPROOF_FLOPS] += 5;
        counts[MPROOF_DRAM_READ_BYTES] =
            now_ns / step_ns + below(10000); /* estimates go back too */
        bool is_due = now_ns >= series->due_ns;
        mproof_series_observe(series, &fixture->node.members, now_ns);
        if (is_due)
            series->samples[series->count - 1].ticks = now_ns;
    }
    struct mproof_profile *part = mproof_profile_new();
    struct mproof_series_sample last = {
        month_ns, {(double)counts[MPROOF_FLOPS], (double)counts[MPROOF_DRAM_READ_BYTES]}};
    mproof_series_store(series, 0, last, 1e-9, part);

    assert_in_range(part->series.count, MPROOF_SERIES_SAMPLES / 2, MPROOF_SERIES_SAMPLES);
    double flops = 0, bytes = 0, seconds = 0;
    for (const struct mproof_series_row *row = part->series.rows;
         row < part->series.rows + part->series.count; row++) {
        assert_true(row->dram_bytes >= 0 && row->seconds < 1e-9 * (double)month_ns / 100);
        flops += row->flops;
        bytes += row->dram_bytes;
        seconds += row->seconds;
    }
    assert_true(flops == last.sums[MPROOF_SUM_FLOPS] && bytes == last.sums[MPROOF_SUM_DRAM_BYTES]);
    assert_true(fabs(seconds - 1e-9 * (double)month_ns) < 1e-3);
    mproof_profile_free(part);
    free_node(fixture);
}

static uint32_t ranks_warned(const struct mproof_profile *part, const char *words)
{
    uint32_t ranks = 0;
    for (size_t i = 0; i < part->warnings.count; i++)
        if (strstr(mproof_profile_text(part, part->warnings.rows[i].text), words))
            ranks += part->warnings.rows[i].ranks;
    return ranks;
}

static void nothing_is_left_out_of_a_record_without_a_warning(void **state)
{
    (void)state;
    struct fixture *fixture = new_node();
    struct mproof_record *full = add_rank(fixture, 1, MPROOF_RECORD_THREADS);
    strcpy(full->notes[0], "by two threads");
    strcpy(full->notes[1], "by two threads");
    strcpy(full->notes[2] + 1, "unfinished");
    strcpy(full->notes[MPROOF_RECORD_NOTES - 1], "the last that fits");
    full->lost_notes = true;
    full->object_count = MPROOF_RECORD_OBJECTS;
    full->uncounted_children_ns = 250000000;
    add_rank(fixture, 2, 1)->uncounted_children_ns = 1000000000;
    add_rank(fixture, 4, 1);

    struct mproof_profile *part = mproof_part_build(&fixture->node);
    const char *once[] = {"by two threads", "the last that fits", "too many warnings",
                          "too many threads", "too many libraries"};
    for (size_t i = 0; i < sizeof(once) / sizeof(*once); i++)
        assert_int_equal(ranks_warned(part, once[i]), 1);
    assert_int_equal(ranks_warned(part, "unfinished"), 0);
    assert_int_equal(ranks_warned(part, "they used 1.25 s of CPU time"), 2);
    mproof_profile_free(part);
    free_node(fixture);
}

enum {
    ROWS = 4
};

static void fill_tables(struct mproof_record *record)
{
    static const char text[] = "\0/proc/self/exe\0a\0b\0c\0d";
    memcpy(record->text, text, sizeof(text));
    record->objects[1].path = 1;
    record->object_count = 2;
    record->phase_count = record->site_count = record->message_count = ROWS;
    for (int i = 0; i < ROWS; i++) {
        struct mproof_place place = {0x10000 + below(0x40000), 1};
        record->notes[i][0] = 'n';
        record->phases[i] = (struct mproof_record_phase){
            .name = 16 + 2 * i, .parent = i - 1, .kind = below(3), .opening = i, .calls = 1};
        record->sites[i] =
            (struct mproof_record_site){.name = 16, .inside = i % 2, .place = place, .sizes = {1}};
        record->messages[i] = (struct mproof_record_message){0, i, 1, 8};
    }
}

static void scribble_on(struct mproof_record *record)
{
    const struct {
        void *start;
        size_t bytes;
    } targets[] = {
        {record, offsetof(struct mproof_record, version)},
        {record, offsetof(struct mproof_record, notes)},
        {&record->counters, offsetof(struct mproof_record_counters, threads[2])},
        {record->objects, 2 * sizeof(*record->objects)},
        {record->openings, ROWS * sizeof(*record->openings)},
        {&record->phases[below(ROWS)], offsetof(struct mproof_record_phase, closed.counts.of[2])},
        {record->sites, ROWS * sizeof(*record->sites)},
        {record->messages, ROWS * sizeof(*record->messages)},
        {record->text, 32},
    };
    size_t target = below(sizeof(targets) / sizeof(*targets));
    scribble(targets[target].start, targets[target].bytes);
}

/* Overlapping blocks of short x86 instructions, many of them jumps, in a function of this program.
 */
static struct mproof_mapping random_code(void)
{
    enum {
        BLOCKS = 24,
        BYTES = 64
    };
    static const uint8_t instructions[][2] = {{0x75, 0xf6}, {0x74, 0x04}, {0xeb, 0xfa},
                                              {0xff, 0xe0}, {0x8b, 0x07}, {0xd8, 0xc1},
                                              {0x90, 0xc3}};
    struct mproof_code_record *code = sparse(sizeof(*code));
    code->block_count = BLOCKS;
    code->code_bytes = 2 * BYTES;
    for (size_t at = 0; at < code->code_bytes; at += 2)
        memcpy(code->code + at, instructions[below(sizeof(instructions) / sizeof(*instructions))],
               2);
    uint64_t start = 0x20000 + below(0x20000), object = below(2);
    for (uint32_t i = 1; i < BLOCKS; i++) {
        struct mproof_code_block *block = &code->blocks[i];
        uint32_t at = 2 * below(BYTES / 2);
        *block = (struct mproof_code_block){.place = {start + at, object},
                                            .code = at,
                                            .length = 2 + 2 * below(4),
                                            .threads = 1,
                                            .phase = below(ROWS),
                                            .phase_lead = 1};
        for (int sum = 0; sum < MPROOF_BLOCK_SUMS; sum++)
            block->sums[sum] = below(1000);
    }
    for (uint32_t changes = below(20); changes > 0; changes--) {
        scribble(code->blocks, BLOCKS * sizeof(*code->blocks));
        scribble(code->code, BYTES);
    }
    if (below(200) == 0)
        scribble(code, offsetof(struct mproof_code_record, blocks));
    return (struct mproof_mapping){code, sizeof(*code)};
}

static struct mproof_mapping random_stacks(const struct mproof_code_record *code)
{
    enum {
        FRAMES = 24
    };
    struct mproof_stack_record *stacks = sparse(sizeof(*stacks));
    stacks->frame_count = FRAMES;
    stacks->has_counts = below(2);
    for (uint32_t i = MPROOF_FIRST_FRAME; i < FRAMES; i++) {
        struct mproof_sampled_frame *frame = &stacks->frames[i];
        *frame = (struct mproof_sampled_frame){.caller = 1 + below(i - 1),
                                               .kind = below(2) ? MPROOF_FRAME_NATIVE : below(5),
                                               .place = code->blocks[i].place};
        for (int figure = 0; figure < MPROOF_FRAME_FIGURES; figure++)
            frame->figures[figure] = below(1000000);
    }
    for (uint32_t changes = below(20); changes > 0; changes--)
        scribble(stacks->frames, FRAMES * sizeof(*stacks->frames));
    return (struct mproof_mapping){stacks, sizeof(*stacks)};
}

static void a_record_full_of_nonsense_still_gives_a_valid_part(void **state)
{
    (void)state;
    long parts = 0;
    for (long round = rounds(60); round > 0; round--) {
        struct fixture *fixture = new_node();
        for (int rank = 0; rank < 3; rank++) {
            struct mproof_record *record = add_rank(fixture, below(0x10000), 2);
            fill_tables(record);
            fixture->members[rank].regions[MPROOF_REGION_CODE] = random_code();
            fixture->members[rank].regions[MPROOF_REGION_STACKS] =
                random_stacks(fixture->members[rank].regions[MPROOF_REGION_CODE].start);
            for (uint32_t changes = below(60); changes > 0; changes--)
                scribble_on(record);
        }
        mproof_series_observe(&fixture->node.series, &fixture->node.members, 1);
        struct mproof_profile *part = mproof_part_build(&fixture->node);
        if (part) {
            struct mproof_refusal why = {""};
            assert_int_equal(mproof_profile_write(part, "part.h5"), MPROOF_OK);
            mproof_profile_free(mproof_file_read("part.h5", &why));
            assert_string_equal(why.text, "");
            parts++;
        }
        mproof_profile_free(part);
        free_node(fixture);
    }
    assert_true(parts > rounds(50));
}

static void work_beside_a_listener_counts_only_while_the_listener_s_time_does(void **state)
{
    (void)state;
    const int64_t day_ticks = INT64_C(1) << 48;
    for (int follows_main = 0; follows_main < 2; follows_main++) {
        struct fixture *fixture = new_node();
        struct mproof_record *record = add_rank(fixture, 1, 1);
        record->state = MPROOF_RECORD_FINALIZED;
        record->is_frozen = true;
        record->frozen = (struct mproof_reading){
            .ticks = day_ticks, .mpi_ticks = day_ticks / 2, .others_mpi_ticks = day_ticks / 4};
        record->others_clock = 1 << MPROOF_MPI_CLOCK_SHIFT;
        record->others_overlap_ns = INT64_MAX;
        record->follows_main = follows_main;
        struct mproof_profile *part = mproof_part_build(&fixture->node);
        assert_int_equal(!isnan(part->ranks.rows[0].times.mpi_seconds), follows_main);
        mproof_profile_free(part);
        free_node(fixture);
    }
}

static void a_rank_that_is_held_up_as_it_starts_keeps_all_its_bytes(void **state)
{
    (void)state;
    struct fixture *fixture = new_node();
    struct mproof_record *record = add_rank(fixture, 1, 1);
    record->state = MPROOF_RECORD_FINALIZED;
    record->is_frozen = true;
    record->frozen.ticks = 1000;
    record->first_accounts.ticks = record->started_ticks - 9000;
    record->last_accounts.ticks = record->started_ticks + 1000;
    record->last_accounts.of[MPROOF_ACCOUNT_WRITE_BYTES] = 3000;
    mproof_watch_members(&fixture->node.watch, &fixture->node.members);
    assert_int_equal(fixture->members[0].watch.sums[MPROOF_ACCOUNT_WRITE_BYTES], 3000);
    free_node(fixture);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(caches_are_shared_by_the_ranks_that_reach_them),
        cmocka_unit_test(cores_are_counted_as_the_scheduler_would_give_them),
        cmocka_unit_test(a_month_s_series_is_bounded_and_adds_up),
        cmocka_unit_test(nothing_is_left_out_of_a_record_without_a_warning),
        cmocka_unit_test(work_beside_a_listener_counts_only_while_the_listener_s_time_does),
        cmocka_unit_test(a_rank_that_is_held_up_as_it_starts_keeps_all_its_bytes),
        cmocka_unit_test(a_record_full_of_nonsense_still_gives_a_valid_part),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, remove_scratch_folder);
}
