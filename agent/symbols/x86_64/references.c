/* It reads files, not the running machine, so it is built everywhere. */
#include "agent/symbols/x86_64/references.h"

#include <stdbool.h>
#include <string.h>

#include "agent/symbols/elf_file.h"

enum {
    LEA = 0x8d,
    MODRM_ADDRESSING = 0xc7,
    RIP_RELATIVE = 0x05,
    CALL = 0xe8,
    JUMP = 0xe9,
    MOVE_IMMEDIATE = 0xb8, /* plus the register */
};

void mproof_x86_each_reference(Elf *elf, void (*visit)(uint64_t user, uint64_t target, void *data),
                               void *data)
{
    GElf_Ehdr header;
    if (!gelf_getehdr(elf, &header) || header.e_machine != EM_X86_64)
        return;
    struct mproof_elf_contents text = mproof_elf_contents(elf, ".text");
    for (uint64_t at = 2; at + sizeof(int32_t) <= text.size; at++) {
        unsigned char before = text.bytes[at - 1];
        bool is_relative =
            before == CALL || before == JUMP ||
            (text.bytes[at - 2] == LEA && (before & MODRM_ADDRESSING) == RIP_RELATIVE);
        if (!is_relative && !(header.e_type == ET_EXEC && (before & ~7) == MOVE_IMMEDIATE))
            continue;
        int32_t operand;
        memcpy(&operand, text.bytes + at, sizeof(operand));
        uint64_t target = operand + (is_relative ? text.address + at + sizeof(operand) : 0);
        if (target - text.address < text.size)
            visit(text.address + at, target, data);
    }
}
