/*
 * Names for the stubs of the procedure linkage table (PLT), which have no symbols. Linkers lay them
 * out after a header, in the order of the slots that they jump through.
 */
#include <stdlib.h>

#include "agent/symbols/elf_file.h"
#include "agent/symbols/spans.h"
#include "agent/symbols/spelling.h"
#include "common/memory.h"

enum {
    STUB_BYTES = 16,
    LONGEST_HEADER = 32,
};

struct slot {
    uint64_t address;
    const char *symbol; /* NULL if not known */
};

static int by_address(const void *left, const void *right)
{
    const struct slot *a = left, *b = right;
    return (a->address > b->address) - (a->address < b->address);
}

/* A slot that an indirect function of the file itself fills has that one's address, not its name.
 */
static size_t read_slots(const struct mproof_spans *functions, Elf *elf, struct slot **slots)
{
    GElf_Shdr header, symbols_header;
    Elf_Scn *section = mproof_elf_section(elf, ".rela.plt");
    Elf_Scn *symbols = mproof_elf_section(elf, ".dynsym");
    if (!gelf_getshdr(section, &header) || !gelf_getshdr(symbols, &symbols_header))
        return 0;
    size_t count = 0, capacity = 0;
    for (GElf_Rela row; gelf_getrela(elf_getdata(section, NULL), (int)count, &row); count++) {
        GElf_Sym symbol;
        const struct mproof_span *chooser = mproof_spans_before(functions, row.r_addend);
        struct slot slot = {.address = row.r_offset};
        if (!GELF_R_SYM(row.r_info))
            slot.symbol =
                chooser && chooser->start == (uint64_t)row.r_addend ? chooser->symbol : NULL;
        else if (gelf_getsym(elf_getdata(symbols, NULL), (int)GELF_R_SYM(row.r_info), &symbol))
            slot.symbol = elf_strptr(elf, symbols_header.sh_link, symbol.st_name);
        *slots = mproof_reserve(*slots, &capacity, count + 1, sizeof(slot));
        (*slots)[count] = slot;
    }
    if (count)
        qsort(*slots, count, sizeof(**slots), by_address);
    return count;
}

static void add_stub(struct mproof_spans *functions, uint64_t start, uint64_t size,
                     const char *target)
{
    char *symbol = target ? mproof_format("%s" MPROOF_STUB_SUFFIX, target) : NULL;
    if (size)
        mproof_spans_add(functions, (struct mproof_span){
                                        .start = start, .size = size, .symbol = symbol ?: "PLT"});
}

void mproof_spans_read_stubs(struct mproof_spans *functions, Elf *elf)
{
    static const char *const ordered[] = {".plt", ".plt.sec"}, *const others[] = {".plt.got",
                                                                                  ".iplt"};
    struct slot *slots = NULL;
    size_t slot_count = read_slots(functions, elf, &slots);
    for (size_t i = 0; i < 2; i++) {
        struct mproof_elf_contents table = mproof_elf_contents(elf, ordered[i]);
        size_t count = table.size - slot_count * STUB_BYTES <= LONGEST_HEADER ? slot_count : 0;
        uint64_t header_bytes = table.size - count * STUB_BYTES;
        add_stub(functions, table.address, header_bytes, NULL);
        for (size_t stub = 0; stub < count; stub++)
            add_stub(functions, table.address + header_bytes + stub * STUB_BYTES, STUB_BYTES,
                     slots[stub].symbol);
        table = mproof_elf_contents(elf, others[i]);
        add_stub(functions, table.address, table.size, NULL);
    }
    free(slots);
}
