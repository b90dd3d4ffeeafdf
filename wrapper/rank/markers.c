/* The functions that mproof.h, the Fortran module and the Python module look up. */
#include "wrapper/engine/gate.h"
#include "wrapper/rank/phases.h"

MPROOF_GATE void mproof_phase_begin(const char *name)
{
    MPROOF_GATE_FRAME;
    mproof_phases_begin(name, true);
}

MPROOF_GATE void mproof_phase_end(const char *name)
{
    MPROOF_GATE_FRAME;
    mproof_phases_end(name, true);
}
