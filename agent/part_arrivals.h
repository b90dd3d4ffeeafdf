/* Copies a rank's arrivals into the part. */
#pragma once

#include "agent/part_builder.h"

/* One of the record's sites, as the part has it. */
struct mproof_site_total {
    uint32_t call; /* MPROOF_NO_ROW if it is left out */
    double seconds, transfer_seconds;
};

/* Takes the record's first `count` arrivals. */
void mproof_part_add_arrivals(struct mproof_part_builder *builder,
                              const struct mproof_part_rank *rank, uint32_t count,
                              const struct mproof_site_total *sites, uint32_t site_count);
