/* Phases and pauses that the program marks. Any thread may call these at any time. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    MPROOF_PHASE_NAME_BYTES = 1024 /* longer names are cut */
};

/*
 * A phase that is not `certain` may be an accident of MPI_Pcontrol's missing argument count. It is
 * shown only once an end has matched it, and an end that matches nothing is no mistake.
 */
void mproof_phases_begin(const char *name, bool certain);
void mproof_phases_end(const char *name, bool certain);

/*
 * For markers that were written for another tool, whose rules on nesting may differ: their mistakes
 * raise no warning. The ticket, or the name, ends the phase; the ticket 0 ends nothing.
 */
typedef uint32_t mproof_phase_ticket;
mproof_phase_ticket mproof_phases_open(const char *name);
void mproof_phases_close(mproof_phase_ticket ticket);

/* MPI_Pcontrol. `maybe_name` is whatever stood in for a second argument; NULL from Fortran. */
void mproof_pcontrol(int level, const char *maybe_name);
void mproof_pcontrol_pause(bool paused);

/* Sets the recording running, with the phases that began before MPI started. */
void mproof_phases_start(void);

/* These two need the timeline's lock. */
uint32_t mproof_phases_innermost(void);
void mproof_phases_check_all_ended(void);
