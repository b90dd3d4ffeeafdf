/*
 * GDB's JIT interface is a list of ELF files in memory, whose sections have their run-time
 * addresses. Another thread may free one at any moment, so the kernel copies them for us.
 */
#include "wrapper/rank/jit_names.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "wrapper/hooks/dynamic.h"
#include "wrapper/recording.h"

enum {
    MAP_BYTES = 256 << 10,
    MOST_FILES = 10000,
    MOST_COPIED_BYTES = 64 << 20, /* of all files, which bounds the delay of MPI_Finalize */
    LONGEST_NAME = 400,
};

struct jit_entry {
    const struct jit_entry *next, *previous;
    const void *file;
    uint64_t bytes;
};

struct jit_descriptor {
    uint32_t version, action;
    const struct jit_entry *changed, *first;
};

struct map {
    char *text;
    size_t length, copied_bytes;
};

static bool copy(void *to, const void *from, size_t bytes)
{
    return process_vm_readv(getpid(), &(struct iovec){to, bytes}, 1,
                            &(struct iovec){(void *)from, bytes}, 1, 0) == (ssize_t)bytes;
}

static bool fits(uint64_t offset, uint64_t bytes, uint64_t file_bytes)
{
    return offset <= file_bytes && bytes <= file_bytes - offset;
}

static void add_function(struct map *map, uint64_t start, uint64_t size, const char *name)
{
    size_t room = MAP_BYTES - map->length;
    size_t length = snprintf(map->text + map->length, room, "%" PRIx64 " %" PRIx64 " %.*s\n", start,
                             size, LONGEST_NAME, name);
    map->length += length < room ? length : 0;
    map->text[map->length] = '\0';
}

/* `file` is followed by a NUL. */
static void add_file(struct map *map, const char *file, uint64_t bytes)
{
    const Elf64_Ehdr *header = (const void *)file;
    if (bytes < sizeof *header || memcmp(file, ELFMAG, SELFMAG) != 0 || header->e_type != ET_REL ||
        !fits(header->e_shoff, header->e_shnum * sizeof(Elf64_Shdr), bytes))
        return;
    const Elf64_Shdr *sections = (const void *)(file + header->e_shoff);
    for (const Elf64_Shdr *table = sections; table < sections + header->e_shnum; table++) {
        if (table->sh_type != SHT_SYMTAB || table->sh_link >= header->e_shnum ||
            !fits(table->sh_offset, table->sh_size, bytes))
            continue;
        const Elf64_Sym *symbols = (const void *)(file + table->sh_offset);
        for (const Elf64_Sym *symbol = symbols; symbol < symbols + table->sh_size / sizeof *symbol;
             symbol++) {
            uint64_t name = sections[table->sh_link].sh_offset + symbol->st_name;
            if (ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_size &&
                symbol->st_shndx < header->e_shnum && name < bytes)
                add_function(map, sections[symbol->st_shndx].sh_addr + symbol->st_value,
                             symbol->st_size, file + name);
        }
    }
}

static int add_object(struct dl_phdr_info *info, size_t size, void *argument)
{
    (void)size;
    struct map *map = argument;
    struct mproof_dynamic object = mproof_dynamic_of(info);
    const ElfW(Sym) *symbol = mproof_dynamic_find(&object, "__jit_debug_descriptor");
    if (!symbol || !(map->text || (map->text = calloc(MAP_BYTES, 1))))
        return 0;
    struct jit_entry entry = {
        .next = ((struct jit_descriptor *)(object.bias + symbol->st_value))->first};
    for (int files = 0;
         files < MOST_FILES && entry.next && copy(&entry, entry.next, sizeof entry) &&
         fits(map->copied_bytes, entry.bytes, MOST_COPIED_BYTES);
         files++) {
        char *file = calloc(entry.bytes + 1, 1);
        if (file && copy(file, entry.file, entry.bytes))
            add_file(map, file, entry.bytes);
        free(file);
        map->copied_bytes += entry.bytes;
    }
    return 0;
}

void mproof_jit_names_record(void)
{
    int saved_errno = errno;
    struct map map = {0};
    dl_iterate_phdr(add_object, &map);
    if (map.length)
        mproof_record->jit_map = mproof_recording_text(map.text);
    free(map.text);
    errno = saved_errno;
}
