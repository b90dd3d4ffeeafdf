/* What is worked out from the sampled call tree, in the order in which it runs. */
#pragma once

#include "merge/statistics/selection.h"
#include "merge/workspace.h"

/* A profile that has no tree gets none, and the other steps then do nothing. */
void mproof_join_call_trees(struct mproof_analysis *analysis);

/*
 * Makes analysis->profile a view that has routines as phases: those that were chosen, or else
 * those into which the main loop divides, if the program marks few. Returns why it cannot, or NULL.
 */
const char *mproof_add_routine_phases(struct mproof_analysis *analysis,
                                      const struct mproof_selection *selection);

/* Completes the figures of the profile's phase with this row, if that is one of them. */
void mproof_finish_routine_phase(const struct mproof_analysis *analysis, size_t row,
                                 struct mproof_phase *phase);

/* After the phases and the code: the rows of the tree, the libraries and each phase's functions. */
void mproof_analyse_call_tree(struct mproof_analysis *analysis);
void mproof_analyse_libraries(struct mproof_analysis *analysis);
void mproof_find_phase_functions(struct mproof_analysis *analysis);
