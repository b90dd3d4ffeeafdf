/*
 * A node's call tree while it is built: the sampled stacks of all its ranks, by function. The
 * steps below run in this order, and mproof_part_add_tree stores the result.
 */
#pragma once

#include "agent/tree/frames.h"

#define MPROOF_UNKNOWN_CALLERS "(unknown callers)"

enum routine_role {
    ROLE_APPLICATION,
    ROLE_SYSTEM,      /* the C library and its kin */
    ROLE_INTERPRETER, /* left out of the tree, in which Python's own functions stand */
    ROLE_OPENMP,      /* left out too, so that a region stands right under its routine */
    ROLE_POOL,        /* a library that hands tasks to threads of its own */
};

/* A function, an MPI call, or a name for a part of the tree. */
struct routine {
    mproof_text name, library, path;
    enum mproof_tree_kind kind;
    enum routine_role role;
    struct mproof_object *object; /* NULL unless it is machine code */
    uint64_t start;
    struct mproof_inlined_ranges inlined;
    bool is_visited;     /* for one that was inlined: samples have met its own code */
    uint32_t first_call; /* and on through `next_of_routine`; MPROOF_NO_ROW at the end */
    double *counts;      /* by metric, for the whole node; NULL if not known */
};

/* A routine under one chain of callers. It comes after its caller. Figures are its own. */
struct call {
    uint32_t caller, routine, next_of_routine;
    double entries, samples;
    double seconds, mpi_seconds; /* elapsed, on the ranks' main threads */
    double thread_seconds;       /* of the other threads */
    struct mproof_stored_split split;
    uint32_t row; /* of the stored tree: its own, or that of the caller that takes it in */
};

/* What one rank did in one call, in one function: the call's own, or one that is left out. */
struct visit {
    uint32_t rank, call, routine;
    double seconds, mpi_seconds, thread_seconds;
    double figures[MPROOF_FRAME_FIGURES];
    uint32_t inlined; /* see struct position */
};

#define TREE_LIST(type)         \
    struct {                    \
        type *rows;             \
        size_t count, capacity; \
    }
#define TREE_APPEND(list, ...)                                                                  \
    ((list).rows =                                                                              \
         mproof_reserve((list).rows, &(list).capacity, (list).count + 1, sizeof(*(list).rows)), \
     (list).rows[(list).count++] = (__typeof__(*(list).rows)){__VA_ARGS__})

struct call_tree {
    struct mproof_part_builder *builder;
    struct mproof_keys routine_keys, call_keys;
    TREE_LIST(struct routine) routines;
    TREE_LIST(struct call) calls;
    TREE_LIST(struct visit) visits;
    uint32_t *roots; /* each rank's program; MPROOF_NO_ROW if it was not sampled */
    bool lacks_split;
};

/* routines.c: each returns a row of `routines`, or of `calls`, which it adds if need be. */
uint32_t mproof_tree_named(struct call_tree *tree, enum mproof_tree_kind kind, mproof_text name,
                           mproof_text library);
uint32_t mproof_tree_function(struct call_tree *tree, struct mproof_object *object,
                              uint64_t address);
uint32_t mproof_tree_inlined(struct call_tree *tree, uint32_t function, size_t range);
uint32_t mproof_tree_call(struct call_tree *tree, uint32_t caller, uint32_t routine);

/* A frame, as it stands in the tree. */
struct position {
    uint32_t call;
    uint32_t routine; /* the innermost machine code */
    bool is_in_openmp;
    uint32_t inlined; /* the innermost routine that was put into that code there, or 0 */
};

/* walk.c: where a frame at an address of `routine` leads from its caller's position. */
struct position mproof_tree_step(struct call_tree *tree, struct position caller, uint32_t routine,
                                 uint64_t address, bool has_python);

/* From a call of `routine`, on through the routines that are inlined at the address. */
struct position mproof_tree_enter_inlined(struct call_tree *tree, uint32_t call, uint32_t routine,
                                          uint64_t address);

/* The routine of each of a rank's frames, or MPROOF_NO_ROW; the caller frees the array. */
uint32_t *mproof_tree_routines_of(struct call_tree *tree, uint32_t rank, uint32_t frame_count,
                                  bool *has_python);

/* Time in the OpenMP runtime itself, which is waiting for the most part, gets a call of its own. */
uint32_t mproof_tree_leaf(struct call_tree *tree, struct position position);

/* Copies a frame's figures into a visit. False if it has none. */
bool mproof_visit_read(struct visit *visit, const struct mproof_sampled_frame *frame);

/* entries.c: `calls` has the call of each frame of a main thread, and else MPROOF_NO_ROW. */
void mproof_tree_count_entries(struct call_tree *tree, const struct mproof_sampled_frame *frames,
                               uint32_t count, const uint32_t *calls);

/* main_thread.c, and other_threads.c once all ranks have had that. */
void mproof_tree_add_main_thread(struct call_tree *tree, const struct mproof_part_rank *rank);
void mproof_tree_add_other_threads(struct call_tree *tree);

/* prune.c: adds the part's rows, and sets each call's `row`. */
void mproof_tree_store_calls(struct call_tree *tree);

/* counts.c: fills in their counts. Returns each visit's FLOPs or other work, to be freed. */
double *mproof_tree_share_counts(struct call_tree *tree);

/* ranks.c */
void mproof_tree_store_ranks(struct call_tree *tree, const double *work);

/* flat.c: the libraries, and where the engine has not listed them the functions. */
void mproof_tree_store_libraries(struct call_tree *tree);
void mproof_tree_store_functions(struct call_tree *tree);
