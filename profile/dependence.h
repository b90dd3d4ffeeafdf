/* What the iterations of a loop need from each other. The numbers are stored, so they stay. */
#pragma once

/* In the order in which one finding outweighs another. */
enum mproof_dependence_kind {
    MPROOF_DEPENDENCE_UNWATCHED,
    MPROOF_DEPENDENCE_FEW_ITERATIONS,
    MPROOF_DEPENDENCE_SCATTERED, /* stores that could meet, in more iterations than were watched */
    MPROOF_DEPENDENCE_UNPLACED,  /* arrays that overlap or not, depending on where the loop began */
    MPROOF_DEPENDENCE_NONE,
    MPROOF_DEPENDENCE_REDUCTION,
    MPROOF_DEPENDENCE_UNSEEN_PATH,
    MPROOF_DEPENDENCE_MAY_OVERLAP,
    MPROOF_DEPENDENCE_RESET, /* some iterations set a register, perhaps to what it was before a call
                              */
    MPROOF_DEPENDENCE_DROPPED_LANES,
    MPROOF_DEPENDENCE_OPAQUE,
    /* These are carried. */
    MPROOF_DEPENDENCE_STORE_AFTER_LOAD,
    MPROOF_DEPENDENCE_STORE_AFTER_STORE,
    MPROOF_DEPENDENCE_LOAD_AFTER_STORE,
    MPROOF_DEPENDENCE_REGISTER,
    MPROOF_DEPENDENCE_KINDS,
};

/* What else in a loop matters to a compiler that would vectorise it, as bits. */
enum {
    MPROOF_LOOP_HAS_INNER_LOOPS = 1,
    MPROOF_LOOP_CALLS = 2,
    MPROOF_LOOP_BRANCHES = 4,
    MPROOF_LOOP_STORES = 8,
    MPROOF_LOOP_STORES_BY_INDEX = 16,
    MPROOF_LOOP_REDUCES_FLOATS = 32,
    MPROOF_LOOP_FEATURES = 63,
};
