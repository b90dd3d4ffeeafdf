/* Tables of address ranges, and the functions of a symbol table. */
#include "agent/symbols/spans.h"

#include <stdlib.h>
#include <string.h>

#include "agent/symbols/elf_file.h"
#include "common/memory.h"

void mproof_spans_add(struct mproof_spans *spans, struct mproof_span span)
{
    spans->rows = mproof_reserve(spans->rows, &spans->capacity, spans->count + 1, sizeof(span));
    spans->rows[spans->count++] = span;
}

/* Of several names for one function, the plainest comes last, where the search ends. */
static int by_start(const void *left, const void *right)
{
    const struct mproof_span *a = left, *b = right;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    if (!a->symbol)
        return 0;
    int order = (int)strspn(b->symbol, "_") - (int)strspn(a->symbol, "_");
    if (!order) /* without the version, as in exp@@GLIBC_2.29 */
        order = (int)strcspn(b->symbol, "@") - (int)strcspn(a->symbol, "@");
    return order ? order : strcmp(b->symbol, a->symbol);
}

void mproof_spans_sort(struct mproof_spans *spans)
{
    if (spans->count)
        qsort(spans->rows, spans->count, sizeof(*spans->rows), by_start);
    spans->is_sorted = true;
}

struct mproof_span *mproof_spans_before(const struct mproof_spans *spans, uint64_t address)
{
    size_t low = 0;
    for (size_t high = spans->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (spans->rows[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &spans->rows[low - 1] : NULL;
}

bool mproof_spans_read_symbols(struct mproof_spans *functions, Elf *elf, const char *table)
{
    GElf_Shdr header;
    GElf_Sym symbol;
    Elf_Scn *section = mproof_elf_section(elf, table);
    Elf_Data *data = gelf_getshdr(section, &header) ? elf_getdata(section, NULL) : NULL;
    for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
        int type = GELF_ST_TYPE(symbol.st_info);
        if ((type != STT_FUNC && type != STT_GNU_IFUNC) || symbol.st_shndx == SHN_UNDEF)
            continue;
        const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
        if (name && *name)
            mproof_spans_add(functions, (struct mproof_span){.start = symbol.st_value,
                                                             .size = symbol.st_size,
                                                             .symbol = name});
    }
    return data != NULL;
}
