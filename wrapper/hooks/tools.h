/*
 * Kokkos and NVTX open the tool that an environment variable names, and look its functions up with
 * dlsym. Where the user names none, getenv names this library; the environment stays as it is. The
 * asking object's dlsym then gives hooks, which call the user's tool if there is one. This works
 * for statically linked programs too.
 */
#pragma once

#include "wrapper/hooks/dynamic.h"

struct mproof_tool_interface {
    const char *variables[2]; /* that name the tool; the second may be NULL */

    /* Whether it is safe to answer with this library, for a variable that is not set. NULL: always.
     */
    bool (*may_attach)(const char *variable, const struct mproof_dynamic *asker);

    const char *symbol_prefix;

    /* What dlsym returns for such a symbol, given the user's tool's or NULL. */
    void *(*stand_in)(const char *symbol, void *users);
};

extern const struct mproof_tool_interface mproof_kokkos_tool, mproof_nvtx_tool;
