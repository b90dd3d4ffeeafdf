/* The dependences of a loop, joined over nodes, and what vectors or threads would gain. */
#pragma once

#include "merge/workspace.h"

/* `rows` are those of the profile that make up `code`, whose other figures must be filled. */
void mproof_analyse_dependence(const struct mproof_analysis *analysis, const uint32_t *rows,
                               size_t count, struct mproof_code *code);
