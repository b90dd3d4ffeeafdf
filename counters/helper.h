/* Runs one of the installed helper programs, which answer in JSON. */
#ifndef MPROOF_COUNTERS_HELPER_H
#define MPROOF_COUNTERS_HELPER_H

#include <jansson.h>

/*
 * Waits until the program, and anything that it started, has closed its standard output. The
 * caller owns the result, which is NULL if the program failed or had to be killed as too slow.
 */
json_t *mproof_helper_run(const char *name);

#endif
