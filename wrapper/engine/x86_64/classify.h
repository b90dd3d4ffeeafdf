/* The floating-point work of an instruction, by the rule of Intel's FP_ARITH_INST_RETIRED. */
#pragma once

#include <Zydis/Zydis.h>

#include "wrapper/engine/x86_64/decode.h"

struct arithmetic {
    uint8_t flops_per_lane; /* 0 for anything but arithmetic */
    uint8_t element_bits;   /* 80 on the x87 */
    uint8_t trait;
    bool packed, fused;
};

struct arithmetic mproof_classify_mnemonic(ZydisMnemonic mnemonic);

/* Fills in the FLOPs, the trait and the mask of `out`. */
void mproof_classify(const ZydisDecodedInstruction *decoded, struct instruction *out);
