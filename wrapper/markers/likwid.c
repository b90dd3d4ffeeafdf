/* LIKWID's regions, which may overlap and are ended by name. Its Fortran forms call these. */
#include "wrapper/hooks/hooks.h"
#include "wrapper/rank/phases.h"

static int (*real_likwid_markerStartRegion)(const char *name);
static int (*real_likwid_markerStopRegion)(const char *name);

MPROOF_HOOK int hook_likwid_markerStartRegion(const char *name)
{
    MPROOF_GATE_FRAME;
    mproof_phases_open(name);
    return real_likwid_markerStartRegion(name);
}

MPROOF_HOOK int hook_likwid_markerStopRegion(const char *name)
{
    MPROOF_GATE_FRAME;
    int result = real_likwid_markerStopRegion(name);
    mproof_phases_end(name, false);
    return result;
}

struct mproof_hook mproof_likwid_hooks[] = {
    MPROOF_HOOK_ROW(likwid_markerStartRegion),
    MPROOF_HOOK_ROW(likwid_markerStopRegion),
    {0},
};
