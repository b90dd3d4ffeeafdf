/* Opens ELF files and their separate debug files, and finds their sections. */
#pragma once

#include <gelf.h>

#include "agent/symbols.h"

/* NULL if it cannot be read, or its st_mtim is not `modified_ns` (0: any). */
Elf *mproof_elf_open(const char *path, int64_t modified_ns);

/* The same from a descriptor, which may be -1 and is not needed afterwards. */
Elf *mproof_elf_read(int file);

/* The separate file with the symbols and lines of the object at `path`, or NULL. */
Elf *mproof_elf_open_debug_file(Elf *elf, const char *path);

/* NULL if there is no such section, or it has no contents. `elf` may be NULL. */
Elf_Scn *mproof_elf_section(Elf *elf, const char *name);

struct mproof_elf_contents {
    const unsigned char *bytes;
    uint64_t address, size;
};

struct mproof_elf_contents mproof_elf_contents(Elf *elf, const char *name);

/* Fills in the function around an address from .eh_frame_hdr and .eh_frame, which stripping leaves.
 */
void mproof_elf_function_bounds(struct mproof_elf_contents index, struct mproof_elf_contents frames,
                                uint64_t address, struct mproof_function *function);
