/* Joining in any order and grouping, and reading damaged files. */
#include <math.h>
#include <poll.h>
#include <pty.h>
#include <stdio.h>
#include <sys/stat.h>

#include "common/memory.h"
#include "profile/parts.h"
#include "profile/progress.h"
#include "tests/agent/fuzzing.h"
#include "tests/agent/synthetic.h"

enum {
    MOST_NODES = 7
};

/* HDF5 leaks what it had read of a damaged file. */
__attribute__((visibility("default"))) const char *__lsan_default_suppressions(void) // NOLINT
{
    return "leak:libhdf5";
}

/* What a cell means, whatever the order of the rows and texts that it refers to. */
static void describe_row(FILE *out, const struct mproof_profile *profile, enum mproof_table_id id,
                         size_t index, bool briefly) // NOLINT(misc-no-recursion)
{
    const struct mproof_table_schema *schema = &mproof_schema[id];
    char *row = mproof_table_of(profile, id)->rows + index * schema->row_bytes;
    for (size_t c = 0; c < (briefly ? 1 : schema->column_count); c++) {
        const struct mproof_column *column = &schema->columns[c];
        uint32_t *cell = mproof_cell(row, column);
        if (column->kind == MPROOF_COLUMN_ROW && *cell != MPROOF_NO_ROW)
            describe_row(out, profile, column->detail, *cell, true);
        else if (column->kind == MPROOF_COLUMN_TEXT)
            fprintf(out, "%s,", mproof_profile_text(profile, *cell));
        else if (column->kind == MPROOF_COLUMN_CHARACTERS)
            fprintf(out, "%s,", (char *)cell);
        else if (column->kind == MPROOF_COLUMN_REAL)
            fprintf(out, "%a,", *(double *)(row + column->offset));
        else
            fprintf(out, "%u,", *cell);
    }
}

/* Adds every row of the tables from `first` on to a set. Returns how many rows there are. */
static size_t collect_rows(const struct mproof_profile *profile, enum mproof_table_id first,
                           struct mproof_keys *set)
{
    size_t rows = 0;
    for (int id = first; id < MPROOF_TABLE_COUNT; id++)
        for (size_t row = 0; row < mproof_table_of(profile, id)->count; row++, rows++) {
            char *text;
            size_t length;
            FILE *out = open_memstream(&text, &length);
            fputs(mproof_schema[id].name, out);
            describe_row(out, profile, id, row, false);
            fclose(out);
            mproof_keys_number(set, text, length);
            free(text);
        }
    return rows;
}

static struct synthetic_job random_job(void)
{
    uint32_t nodes = 1 + below(MOST_NODES);
    return (struct synthetic_job){nodes + below(20), nodes,    below(5), 1 + below(3),
                                  below(1000),       below(2), true,     false};
}

/* Each node knows the phases in an order of its own. */
static struct mproof_profile *part_of(const struct synthetic_job *job, uint32_t node)
{
    struct mproof_profile *part = synthetic_part(job, node);
    for (uint32_t i = 0; i < job->phases; i++) {
        char name[32];
        snprintf(name, sizeof(name), "step %u", (i + node) % (job->phases + 1));
        part->phases.rows[i].name = mproof_profile_intern(part, name);
    }
    return part;
}

static struct mproof_profile *read_back(struct mproof_profile *profile)
{
    struct mproof_refusal why = {""};
    assert_int_equal(mproof_profile_write(profile, "copy.h5"), MPROOF_OK);
    mproof_profile_free(profile);
    profile = mproof_file_read("copy.h5", &why);
    assert_string_equal(why.text, "");
    return profile;
}

static struct mproof_profile *join_at_random(const struct synthetic_job *job)
{
    struct mproof_profile *pile[MOST_NODES];
    size_t count = 0;
    do
        pile[count] = part_of(job, count);
    while (++count < job->nodes);
    while (count > 1) {
        struct mproof_join join = {0};
        struct mproof_refusal why;
        for (size_t group = 2 + below(count - 1); group > 0; group--) {
            size_t pick = below(count);
            assert_true(mproof_join_add(&join, pile[pick], MPROOF_OVERLAP_REFUSED, &why));
            pile[pick] = pile[--count];
        }
        struct mproof_profile *joined = mproof_join_finish(&join);
        pile[count++] = below(2) ? read_back(joined) : joined;
    }
    return pile[0];
}

static void any_order_and_grouping_gives_the_same_rows(void **state)
{
    (void)state;
    for (long round = rounds(8); round > 0; round--) {
        struct synthetic_job job = random_job();
        struct mproof_profile *one = join_at_random(&job), *other = join_at_random(&job);
        struct mproof_keys set = {0};
        size_t rows = collect_rows(one, 0, &set);
        assert_int_equal(set.count, rows);
        assert_int_equal(collect_rows(other, 0, &set), rows);
        assert_int_equal(set.count, rows);
        mproof_keys_clear(&set);

        /* Those are the parts' own rows, but for the roofs, of which the best are kept. */
        for (uint32_t node = 0; node < job.nodes; node++) {
            struct mproof_profile *part = part_of(&job, node);
            collect_rows(part, MPROOF_TABLE_nodes, &set);
            mproof_profile_free(part);
        }
        rows = set.count;
        assert_int_equal(collect_rows(one, MPROOF_TABLE_nodes, &set), rows);
        assert_int_equal(set.count, rows);
        assert_true(mproof_profile_is_complete(one));
        for (uint32_t rank = 0; rank < job.ranks; rank++)
            assert_int_equal(one->ranks.rows[rank].rank, rank);
        mproof_keys_clear(&set);
        mproof_profile_free(one);
        mproof_profile_free(other);
    }
}

static void a_newer_part_replaces_its_node_and_nothing_else(void **state)
{
    (void)state;
    struct synthetic_job job = {.ranks = 9,
                                .nodes = 3,
                                .phases = 2,
                                .types = 2,
                                .seed = 5,
                                .round_robin = true,
                                .details = true};
    struct mproof_profile *older = join_at_random(&job), *loaded;
    struct mproof_keys set = {0};
    size_t rows = collect_rows(older, MPROOF_TABLE_threads, &set);
    older->ranks.rows[4].ending = MPROOF_STILL_RUNNING;
    assert_int_equal(mproof_profile_write(older, "run.h5"), MPROOF_OK);
    struct mproof_profile *newer = part_of(&job, 1);
    mkdir("run-synthetic5.h5.parts", 0700);
    assert_int_equal(mproof_profile_write(newer, "run-synthetic5.h5.parts/1.h5"), MPROOF_OK);
    newer->ranks.rows[0].ending = MPROOF_STILL_RUNNING;
    assert_int_equal(mproof_profile_write(newer, "run-synthetic5.h5.parts/1.running.h5"),
                     MPROOF_OK);

    assert_int_equal(mproof_profile_load((const char *[]){"run.h5"}, 1, &loaded), MPROOF_OK);
    assert_true(mproof_profile_is_complete(loaded));
    assert_int_equal(loaded->warnings.count, 1);
    assert_int_equal(loaded->warnings.rows[0].ranks, job.ranks);
    assert_int_equal(collect_rows(loaded, MPROOF_TABLE_threads, &set), rows - job.nodes + 1);
    assert_int_equal(set.count, rows + 1); /* the merged warning */
    mproof_keys_clear(&set);
    mproof_profile_free(older);
    mproof_profile_free(newer);
    mproof_profile_free(loaded);
}

static void marked_phases_displace_automatic_ones_and_clean_roofs_disturbed_ones(void **state)
{
    (void)state;
    struct synthetic_job job = {
        .ranks = 2, .nodes = 2, .phases = 1, .types = 1, .seed = 5, .details = true};
    struct mproof_profile *first = part_of(&job, 0), *second = part_of(&job, 1);
    first->phases.rows[0].automatic = true;
    first->roofs.rows[0].roof.origin = MPROOF_ROOF_DISTURBED;
    second->roofs.rows[0].roof.rate = 1;
    struct mproof_join join = {0};
    struct mproof_refusal why;
    mproof_join_add(&join, first, MPROOF_OVERLAP_REFUSED, &why);
    mproof_join_add(&join, second, MPROOF_OVERLAP_REFUSED, &why);
    struct mproof_profile *whole = read_back(mproof_join_finish(&join));
    assert_int_equal(whole->phases.count, 1);
    assert_string_equal(mproof_profile_text(whole, whole->phases.rows[0].name), "step 1");
    assert_int_equal(whole->rank_phases.count, 1);
    assert_int_equal(whole->rank_phases.rows[0].rank, 1);
    assert_true(whole->roofs.rows[0].roof.rate == 1);
    mproof_profile_free(whole);
}

/* Whatever is accepted can be joined and walked, and is accepted again once written. */
static bool is_accepted(const struct synthetic_job *job, const char *path)
{
    struct mproof_refusal why = {""};
    struct mproof_profile *profile = mproof_file_read(path, &why);
    assert_true(!profile == (*why.text != 0));
    if (!profile)
        return false;
    struct mproof_join join = {0};
    mproof_join_add(&join, profile, MPROOF_OVERLAP_REFUSED, &why);
    mproof_join_add(&join, part_of(job, 0), MPROOF_OVERLAP_IS_OLDER, &why);
    profile = read_back(mproof_join_finish(&join));
    struct mproof_keys set = {0};
    collect_rows(profile, 0, &set);
    mproof_keys_clear(&set);
    mproof_profile_free(profile);
    return true;
}

static void nonsense_in_tables_is_refused_or_harmless(void **state)
{
    (void)state;
    long refused = 0;
    for (long round = rounds(60); round > 0; round--) {
        struct synthetic_job job = random_job();
        struct mproof_profile *profile = part_of(&job, below(job.nodes));
        for (uint32_t changes = 1 + below(4); changes > 0; changes--) {
            enum mproof_table_id id = below(MPROOF_TABLE_COUNT);
            struct mproof_table *table = mproof_table_of(profile, id);
            size_t row_bytes = mproof_schema[id].row_bytes;
            if (table->count && below(8) == 0)
                table->count = below(table->count);
            else if (table->count) /* the indices come first */
                scribble(table->rows + below(table->count) * row_bytes, below(2) ? row_bytes : 12);
        }
        assert_int_equal(mproof_profile_write(profile, "fuzz.h5"), MPROOF_OK);
        mproof_profile_free(profile);
        refused += !is_accepted(&job, "fuzz.h5");
    }
    assert_in_range(refused, rounds(10), rounds(58));
}

static void damaged_bytes_are_refused_or_change_nothing(void **state)
{
    (void)state;
    struct synthetic_job job = {
        .ranks = 4, .nodes = 1, .phases = 2, .types = 1, .seed = 1, .details = true};
    struct mproof_profile *profile = read_back(part_of(&job, 0));
    struct mproof_keys set = {0};
    size_t rows = collect_rows(profile, 0, &set);
    mproof_profile_free(profile);
    static char good[1 << 16], bad[sizeof(good)];
    FILE *file = fopen("copy.h5", "r");
    size_t size = fread(good, 1, sizeof(good), file);
    fclose(file);

    for (long round = rounds(150); round > 0; round--) {
        memcpy(bad, good, size);
        scribble(bad, size);
        file = fopen("fuzz.h5", "w");
        fwrite(bad, 1, below(10) ? size : below(size), file);
        fclose(file);
        struct mproof_refusal why;
        profile = mproof_file_read("fuzz.h5", &why);
        assert_true(!profile || (collect_rows(profile, 0, &set) == rows && set.count == rows));
        mproof_profile_free(profile);
    }
    mproof_keys_clear(&set);
}

static void long_work_shows_progress_on_a_terminal(void **state)
{
    (void)state;
    int terminal, stream, saved = dup(STDERR_FILENO);
    if (openpty(&terminal, &stream, NULL, NULL, NULL) != 0)
        skip();
    struct mproof_profile *part = part_of(
        &(struct synthetic_job){.ranks = 1, .nodes = 1, .phases = 1, .types = 1, .seed = 1}, 0);
    mproof_progress("starting", 0, 1);
    poll(NULL, 0, 450);
    dup2(stream, STDERR_FILENO);
    mproof_profile_write(part, "copy.h5");
    dup2(saved, STDERR_FILENO);
    mproof_profile_free(part);
    char shown[64] = "";
    assert_int_equal(poll(&(struct pollfd){.fd = terminal, .events = POLLIN}, 1, 10000), 1);
    assert_true(read(terminal, shown, sizeof(shown) - 1) > 0);
    assert_non_null(strstr(shown, "\rmproof: writing "));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_order_and_grouping_gives_the_same_rows),
        cmocka_unit_test(a_newer_part_replaces_its_node_and_nothing_else),
        cmocka_unit_test(marked_phases_displace_automatic_ones_and_clean_roofs_disturbed_ones),
        cmocka_unit_test(nonsense_in_tables_is_refused_or_harmless),
        cmocka_unit_test(damaged_bytes_are_refused_or_change_nothing),
        cmocka_unit_test(long_work_shows_progress_on_a_terminal),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, remove_scratch_folder);
}
