/* PETSc's logging stages. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "wrapper/hooks/handles.h"
#include "wrapper/hooks/hooks.h"
#include "wrapper/markers/stack.h"

enum {
    MAIN_STAGE = 0 /* PETSc pushes it itself, around the whole program */
};

static int (*real_PetscLogStageRegister)(const char *name, int *stage);
static int (*real_PetscLogStagePush)(int stage);
static int (*real_PetscLogStagePop)(void);

static struct mproof_handles names;

MPROOF_HOOK int hook_PetscLogStageRegister(const char *name, int *stage)
{
    MPROOF_POLL_GATE_FRAME;
    int error = real_PetscLogStageRegister(name, stage);
    if (!error && name && stage)
        free((char *)mproof_handles_put(&names, *stage, 0, (uintptr_t)strdup(name)));
    return error;
}

MPROOF_HOOK int hook_PetscLogStagePush(int stage)
{
    MPROOF_GATE_FRAME;
    int error = real_PetscLogStagePush(stage);
    if (error)
        return error;
    char number[32];
    const char *name = (const char *)mproof_handles_get(&names, stage, 0);
    if (!name) { /* PETSc has registered it by a call within itself */
        snprintf(number, sizeof number, "stage %d", stage);
        name = number;
    }
    bool is_main = stage == MAIN_STAGE && (name == number || !strcmp(name, "Main Stage"));
    mproof_marker_push(&names, is_main ? NULL : name);
    return 0;
}

MPROOF_HOOK int hook_PetscLogStagePop(void)
{
    MPROOF_GATE_FRAME;
    mproof_marker_pop(&names);
    return real_PetscLogStagePop();
}

struct mproof_hook mproof_petsc_hooks[] = {
    MPROOF_HOOK_ROW(PetscLogStageRegister),
    MPROOF_HOOK_ROW(PetscLogStagePush),
    MPROOF_HOOK_ROW(PetscLogStagePop),
    {0},
};
