/* Which CPU this is, in the terms of a recipe's "match" row. */
#ifndef MPROOF_VALIDATE_CPU_H
#define MPROOF_VALIDATE_CPU_H

/* On Arm the family is the implementer and the model the part; on POWER the model is the PVR's. */
struct mproof_cpu {
    char vendor[32]; /* as x86 CPUs give it, "arm" or "power"; else "unknown" */
    unsigned long family, model, stepping;
};

struct mproof_cpu mproof_cpu_identify(void);

#endif
