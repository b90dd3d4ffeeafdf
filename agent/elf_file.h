/* Opening ELF files and finding their parts. The files stay in memory until the program ends. */
#ifndef MPROOF_ELF_FILE_H
#define MPROOF_ELF_FILE_H

#include <gelf.h>
#include <stdbool.h>

/* NULL if it cannot be read, or its st_mtim is not `modified_ns` (0: any). */
Elf *mproof_elf_open(const char *path, int64_t modified_ns);

/* The separate file with the object's symbols and lines, by build ID or debug link; or NULL. */
Elf *mproof_elf_open_debug_file(Elf *elf, const char *path);

/* NULL if there is no such section, or it has no contents. */
Elf_Scn *mproof_elf_section(Elf *elf, const char *name);

/* The function around an address, from the unwinding tables, which stripping leaves in. */
bool mproof_elf_function_bounds(Elf *elf, uint64_t address, uint64_t *start, uint64_t *size);

#endif
