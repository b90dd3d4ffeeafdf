/* What the files that fill a part's tables share. */
#pragma once

#include "agent/part.h"
#include "agent/symbols.h"
#include "profile/keys.h"

struct mproof_part_builder {
    struct mproof_profile *part;
    const struct mproof_member *members; /* one for each row of the part's ranks */
    double seconds_per_tick;
    struct mproof_keys phases, calls; /* number the rows of those tables */
    struct mproof_account_builder *accounts;
    struct call_tree *tree;
    double stolen_share; /* what a hypervisor took from the CPUs, over the time that they worked */
};

/* A rank, read at one moment. */
struct mproof_part_rank {
    uint32_t row;
    const struct mproof_record *record;
    int64_t now_ticks;
    struct mproof_reading total;
    mproof_metric_set known;
    bool mpi_time_known;
};

static inline uint32_t mproof_at_most(uint32_t count, uint32_t most)
{
    return count < most ? count : most;
}

double mproof_part_seconds(const struct mproof_part_builder *builder, int64_t ticks);
struct mproof_times mproof_part_times(const struct mproof_part_builder *builder,
                                      const struct mproof_part_rank *rank,
                                      const struct mproof_reading *reading);

/* Adds the first `count` metrics to `sums`, where those that are not known become NaN. */
void mproof_part_add_counts(double *sums, int count, const struct mproof_counts *counts,
                            mproof_metric_set known);

/* A string of the record, as a text of the part. */
mproof_text mproof_part_text(struct mproof_part_builder *builder,
                             const struct mproof_record *record, mproof_record_string string);

/* The object that a place of the record lies in. */
struct mproof_object *mproof_part_object(struct mproof_part_builder *builder,
                                         const struct mproof_record *record,
                                         struct mproof_place place);

/* The same object for a file that was seen from outside the rank, and so has only its path. */
struct mproof_object *mproof_part_object_at_path(const struct mproof_record *record,
                                                 const char *path);

/* False, with a warning, if the rank's time in MPI does not tell when it worked. */
bool mproof_part_check_mpi_time(struct mproof_part_builder *builder,
                                const struct mproof_part_rank *rank);

void mproof_part_add_phases(struct mproof_part_builder *builder,
                            const struct mproof_part_rank *rank);
void mproof_part_add_calls(struct mproof_part_builder *builder,
                           const struct mproof_part_rank *rank);
void mproof_part_add_devices(struct mproof_part_builder *builder,
                             const struct mproof_part_rank *rank);
void mproof_part_add_messages(struct mproof_part_builder *builder,
                              const struct mproof_part_rank *rank);

/* The time split and what the ranks used. A rank's come after its phases. */
void mproof_part_begin_accounts(struct mproof_part_builder *builder,
                                const struct mproof_node *node);
void mproof_part_add_accounts(struct mproof_part_builder *builder,
                              const struct mproof_part_rank *rank);
void mproof_part_finish_accounts(struct mproof_part_builder *builder,
                                 const struct mproof_node *node);

/* After all ranks: one thread's row may have negative bins, but their sum must not. */
void mproof_part_finish_calls(struct mproof_profile *part);

/* The call tree: each rank's stacks in turn, and then, after the code, the tables. */
void mproof_part_add_stacks(struct mproof_part_builder *builder,
                            const struct mproof_part_rank *rank);
void mproof_part_add_tree(struct mproof_part_builder *builder);

/* In between: whether a function is in the tree, and the sums by metric that the tree shares out.
 */
bool mproof_part_has_sampled(struct mproof_part_builder *builder, struct mproof_object *object,
                             uint64_t address);
double *mproof_part_function_counts(struct mproof_part_builder *builder,
                                    struct mproof_object *object, uint64_t function,
                                    uint64_t address);

/* Functions and loops, for all ranks together. Only where the software engine can run. */
void mproof_part_add_code(struct mproof_part_builder *builder);

/* After the phases, for all ranks together. */
void mproof_part_add_reuses(struct mproof_part_builder *builder);

/* The row of the part's phases for a phase of a record, if the part has it; else MPROOF_NO_ROW. */
uint32_t mproof_part_find_phase(struct mproof_part_builder *builder,
                                const struct mproof_record *record, uint32_t phase);
