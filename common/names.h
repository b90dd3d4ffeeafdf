/* Long names of code, as compilers and call paths give them, made short enough for a label. */
#pragma once

/*
 * A copy without outer namespaces, template arguments, offsets and callers with no name:
 * "ns::Grid<3>::sweep+0x1f" gives "Grid::sweep". A lambda keeps the function in which it stands.
 * The caller frees the copy.
 */
char *mproof_name_brief(const char *name);

/* Printable text itself or, if it is wider than these columns, a brief copy that is kept. */
const char *mproof_name_within(const char *name, int width);

/*
 * Says that this name, which must last, may be shown. Such names keep as much in their brief forms
 * as tells them apart. Not for several threads.
 */
void mproof_name_introduce(const char *name);
