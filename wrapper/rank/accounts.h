/*
 * The kernel's accounts at the two ends of the recording. The agent reads them in between, but
 * cannot hit those moments.
 */
#pragma once

/* On the thread that started MPI. */
void mproof_rank_open_accounts(void);

void mproof_rank_close_accounts(void);
