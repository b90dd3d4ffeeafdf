/* Runs one save at a time. It works on a copy of the node, which the main thread keeps changing. */

#include <fcntl.h>
#include <math.h>
#include <stdlib.h>

#include "agent/agent.h"
#include "agent/publish.h"
#include "common/memory.h"
#include "profile/join.h"

/* The rate of a shorter stretch is mostly noise. */
#define SUSTAINED_SECONDS 0.1

enum {
    STACK_BYTES =
        16 << 20 /* finding loops recurses, and "ulimit -s unlimited" gives threads little */
};

/* The most that the node sustained over the whole run or in a phase. */
static double peak_dram_gbytes_per_s(const struct mproof_profile *part)
{
    size_t whole = part->phases.count;
    struct stretch {
        double seconds, bytes;
    } *stretches = mproof_allocate(whole + 1, sizeof(*stretches));
    for (size_t i = 0; i < part->series.count; i++) {
        stretches[whole].seconds += part->series.rows[i].seconds;
        stretches[whole].bytes += part->series.rows[i].dram_bytes;
    }
    for (size_t i = 0; i < part->rank_phases.count; i++) {
        const struct mproof_rank_phase_row *row = &part->rank_phases.rows[i];
        stretches[row->phase].seconds = fmax(stretches[row->phase].seconds, row->times.seconds);
        stretches[row->phase].bytes += mproof_both_ways(row->counts[MPROOF_DRAM_READ_BYTES],
                                                        row->counts[MPROOF_DRAM_WRITE_BYTES],
                                                        part->ranks.rows[row->rank].dram_source);
    }
    double peak = 0;
    for (size_t i = 0; i <= whole; i++)
        if (stretches[i].seconds >= SUSTAINED_SECONDS)
            peak = fmax(peak, 1e-9 * stretches[i].bytes / stretches[i].seconds);
    free(stretches);
    return peak;
}

/* A job that was cut short may be about to lose its agent too, so it is saved at once. */
static void recheck_roofs(struct mproof_node *node, struct mproof_profile *part)
{
    for (size_t i = 0; i < part->ranks.count; i++)
        if (part->ranks.rows[i].ending != MPROOF_ENDED_FINALIZED)
            return;
    hwloc_bitmap_t cpus = mproof_placement_cpus(&node->members);
    mproof_roofs_recheck(node->topology, cpus, peak_dram_gbytes_per_s(part), &node->roofs.roofs);
    hwloc_bitmap_free(cpus);
    mproof_part_set_roofs(part, &node->roofs.roofs);
}

/* Most names that were looked up belong to rows that were then pruned. A join copies only the rest.
 */
static struct mproof_profile *without_unused_texts(struct mproof_profile *part)
{
    struct mproof_join join = {0};
    mproof_join_add(&join, part, MPROOF_OVERLAP_REFUSED, &(struct mproof_refusal){0});
    return mproof_join_finish(&join);
}

static void save(struct mproof_node *node, bool final)
{
    const struct mproof_members *members = &node->members;
    struct mproof_profile *part = mproof_part_build(node);
    if (part) {
        mproof_hardware_complete(node, part);
        for (size_t i = 0; i < members->count; i++)
            if (members->rows[i].link->has_namesake)
                mproof_part_warn(part,
                                 "several jobs ran at once under one name, so their profiles may "
                                 "have swapped ranks: start each with an mproof run of its own",
                                 MPROOF_NO_ROW);
        if (final)
            recheck_roofs(node, part);
        part = without_unused_texts(part);
        mproof_publish_save(part, final);
        /* A rank that ended early may go now. Others wait for the whole profile. */
        for (size_t i = 0; i < members->count; i++)
            if (members->rows[i].died_ticks && !mproof_member_has_finalized(&members->rows[i]))
                members->rows[i].link->is_saved = true;
    }
    if (final)
        mproof_publish_close(part);
    mproof_profile_free(part);
}

static void *work(void *argument)
{
    struct mproof_saver *saver = argument;
    const struct mproof_member *leader = mproof_members_leader(&saver->snapshot.members);
    if (saver->task == MPROOF_CLAIM_PATH)
        mproof_publish_claim(leader ? leader->link->program : "");
    else
        save(&saver->snapshot, saver->task == MPROOF_SAVE_FINAL);
    free(saver->snapshot.members.rows);
    saver->cpu_ns[1] = saver->cpu_ns[0];
    saver->cpu_ns[0] = mproof_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    int finished = saver->finished;
    saver->busy = false;
    close(finished);
    return NULL;
}

void mproof_saver_start(struct mproof_saver *saver, const struct mproof_node *node,
                        enum mproof_saver_task task)
{
    if (saver->has_thread)
        pthread_join(saver->thread, NULL);
    saver->snapshot = *node;
    saver->snapshot.members.rows =
        mproof_allocate(node->members.count, sizeof(*node->members.rows));
    saver->snapshot.members.count = 0;
    /* A member that is still inside MPI_Init may yet turn out to be of another world. */
    for (const struct mproof_member *member = node->members.rows;
         member < node->members.rows + node->members.count; member++)
        if (task == MPROOF_CLAIM_PATH ||
            (mproof_member_has_started(member) && !member->link->has_withdrawn))
            saver->snapshot.members.rows[saver->snapshot.members.count++] = *member;
    saver->task = task;
    int ends[2] = {-1, -1};
    if (pipe2(ends, O_CLOEXEC) == 0)
        mproof_server_wake_on(ends[0]);
    saver->finished = ends[1];
    saver->busy = true;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    saver->has_thread = pthread_create(&saver->thread, &attributes, work, saver) == 0;
    pthread_attr_destroy(&attributes);
    if (!saver->has_thread)
        work(saver);
}
