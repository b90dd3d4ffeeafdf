/* The life cycle of a rank's recording. */
#pragma once

#include "common/record.h"

/* Before MPI starts. False, after one line to the user, means that the job runs unprofiled. */
bool mproof_rank_prepare(void);

/* Once MPI has started. */
void mproof_rank_start(int rank, int world_size, const char *mpi_library);

/* Leaves out the time from the end of the last session until another begins, if one ever does. */
void mproof_rank_rest(bool resting);

/* Before MPI ends: makes the figures final. */
void mproof_rank_stop(enum mproof_record_state ending);
