/* How compilers spell symbols. */
#pragma once

#include <stdbool.h>

#define MPROOF_STUB_SUFFIX "@plt"

/*
 * The function as its source names it, without parameters. An OpenMP region gives the routine
 * that opens it. The caller frees the text.
 */
char *mproof_symbol_spell(const char *symbol);

/* Whether this is the body of an OpenMP region or task. */
bool mproof_symbol_is_region(const char *symbol);

/* Whether it is one whose symbol does not name its routine. */
bool mproof_symbol_is_nameless_region(const char *symbol);
