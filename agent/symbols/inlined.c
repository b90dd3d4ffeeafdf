/* Reads from DWARF which routines the compiler has put into their callers. */
#include "agent/symbols/inlined.h"

#include <dwarf.h>
#include <fnmatch.h>

#include "agent/symbols/spelling.h"
#include "common/memory.h"

enum {
    DEEPEST_SCOPE = 64
};

/*
 * What is declared inline or stands in a header, like an accessor or the standard library, is a
 * part of its caller to the programmer too.
 */
static bool is_routine(Dwarf_Die *instance)
{
    Dwarf_Attribute attribute;
    Dwarf_Word how = DW_INL_inlined;
    dwarf_formudata(dwarf_attr_integrate(instance, DW_AT_inline, &attribute), &how);
    const char *name = dwarf_diename(instance);
    if (how == DW_INL_declared_inlined || !name || !fnmatch("operator[!A-Za-z0-9_]*", name, 0))
        return false;
    /* clang makes the body of a parallel region an inlined function. */
    if (mproof_symbol_is_region(name))
        return false;
    /* libdw takes the number 0, which clang gives to the unit's own file, for none. */
    const char *file = dwarf_decl_file(instance);
    return file ? !fnmatch("*.@(c|cc|cpp|cxx|cu|f|for|f[0-9][0-9])", file,
                           FNM_EXTMATCH | FNM_CASEFOLD)
                : dwarf_hasattr_integrate(instance, DW_AT_decl_file);
}

static void add_ranges(struct mproof_inlined_ranges *ranges, Dwarf_Die *instance)
{
    Dwarf_Attribute attribute;
    const char *symbol =
        dwarf_formstring(dwarf_attr_integrate(instance, DW_AT_linkage_name, &attribute))
            ?: dwarf_diename(instance);
    Dwarf_Addr base, start, end;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(instance, next, &base, &start, &end)) > 0;) {
        ranges->rows = mproof_reserve(ranges->rows, &ranges->capacity, ranges->count + 1,
                                      sizeof(*ranges->rows));
        ranges->rows[ranges->count++] = (struct mproof_inlined){symbol, start, end - start};
    }
}

static void read_scope(struct mproof_inlined_ranges *ranges, Dwarf_Die *scope, int depth)
{
    Dwarf_Die inner;
    if (depth == DEEPEST_SCOPE || dwarf_child(scope, &inner) != 0)
        return;
    do {
        int tag = dwarf_tag(&inner);
        if (tag == DW_TAG_inlined_subroutine && is_routine(&inner))
            add_ranges(ranges, &inner);
        if (tag == DW_TAG_inlined_subroutine || tag == DW_TAG_subprogram ||
            tag == DW_TAG_lexical_block || tag == DW_TAG_namespace || tag == DW_TAG_module)
            read_scope(ranges, &inner, depth + 1);
    } while (dwarf_siblingof(&inner, &inner) == 0);
}

struct mproof_inlined_ranges mproof_inlined_read(Dwarf_Die *unit)
{
    struct mproof_inlined_ranges ranges = {0};
    read_scope(&ranges, unit, 0);
    return ranges;
}
