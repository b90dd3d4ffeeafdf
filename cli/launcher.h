/* What each MPI launcher must be told so that it forwards variables to the ranks. */
#pragma once

/* A value for LD_PRELOAD: `list`, which may be NULL, and then `library`. */
char *mproof_preload_list(const char *list, const char *library);

/*
 * The command line, changed so that the ranks get this process's LD_PRELOAD and MPROOF_*, and get
 * `library` even where the command sets LD_PRELOAD itself. It is meant for exec, and never freed.
 */
char **mproof_launcher_command(const char *const *words, const char *library);
