/* The inlined routines of a compilation unit. */
#pragma once

#include <elfutils/libdw.h>
#include <stdbool.h>

#include "agent/symbols.h"

/* Their names are still symbols. The caller frees the rows. */
struct mproof_inlined_ranges mproof_inlined_read(Dwarf_Die *unit);
