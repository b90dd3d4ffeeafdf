/*
 * dlsym cannot do these look-ups: it does not search an object that was opened privately, and it
 * changes what dlerror tells the application.
 */
#include "wrapper/hooks/dynamic.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static void read_entry(struct mproof_dynamic *object, const ElfW(Dyn) * entry)
{
    /* The loader adds the bias to these addresses, unless the section is read-only. */
    uintptr_t value = entry->d_un.d_ptr;
    void *address = (void *)(value < object->bias ? value + object->bias : value);
    // clang-format off
    switch (entry->d_tag) {
    case DT_SYMTAB:    object->symbols = address; break;
    case DT_STRTAB:    object->strings = address; break;
    case DT_GNU_HASH:  object->gnu_hash = address; break;
    case DT_HASH:      object->hash = address; break;
    case DT_RELA:      object->relocations[0].rows = address; break;
    case DT_RELASZ:    object->relocations[0].bytes = value; break;
    case DT_RELACOUNT: object->relocations[0].first = value; break;
    case DT_JMPREL:    object->relocations[1].rows = address; break;
    case DT_PLTRELSZ:  object->relocations[1].bytes = value; break;
    default: break;
    }
    // clang-format on
}

struct mproof_dynamic mproof_dynamic_of(const struct dl_phdr_info *object)
{
    struct mproof_dynamic dynamic = {.bias = object->dlpi_addr,
                                     .segments = object->dlpi_phdr,
                                     .segment_count = object->dlpi_phnum};
    for (int i = 0; i < dynamic.segment_count; i++)
        if (dynamic.segments[i].p_type == PT_DYNAMIC)
            for (const ElfW(Dyn) *entry = (void *)(dynamic.bias + dynamic.segments[i].p_vaddr);
                 entry->d_tag != DT_NULL; entry++)
                read_entry(&dynamic, entry);
    return dynamic;
}

static const ElfW(Phdr) *
    segment_at(const struct mproof_dynamic *object, uint32_t type, uintptr_t address)
{
    for (const ElfW(Phdr) *segment = object->segments;
         segment < object->segments + object->segment_count; segment++)
        if (segment->p_type == type && address - object->bias - segment->p_vaddr < segment->p_memsz)
            return segment;
    return NULL;
}

struct search {
    uintptr_t address;
    struct mproof_dynamic *object;
};

static int holds_address(struct dl_phdr_info *info, size_t size, void *argument)
{
    (void)size;
    const struct search *search = argument;
    *search->object = mproof_dynamic_of(info);
    return segment_at(search->object, PT_LOAD, search->address) != NULL;
}

bool mproof_dynamic_at(const void *address, struct mproof_dynamic *object)
{
    return dl_iterate_phdr(holds_address, &(struct search){(uintptr_t)address, object});
}

static bool defines(const struct mproof_dynamic *object, uint32_t index, const char *name)
{
    const ElfW(Sym) *symbol = &object->symbols[index];
    return symbol->st_shndx != SHN_UNDEF && !strcmp(object->strings + symbol->st_name, name);
}

/* The table has four words of sizes, a Bloom filter, buckets, and a hash for each listed symbol. */
static uint32_t find_by_gnu_hash(const struct mproof_dynamic *object, const char *name)
{
    uint32_t hash = 5381;
    for (const char *letter = name; *letter; letter++)
        hash = hash * 33 + (unsigned char)*letter;
    const uint32_t *table = object->gnu_hash;
    const uint32_t *buckets = (const uint32_t *)((const ElfW(Addr) *)(table + 4) + table[2]);
    const uint32_t *hashes = buckets + table[0] - table[1];
    for (uint32_t index = buckets[hash % table[0]]; index;
         index = hashes[index] & 1 ? 0 : index + 1)
        if ((hashes[index] | 1) == (hash | 1) && defines(object, index, name))
            return index;
    return 0;
}

/* The table has two words of sizes, buckets, and the next in its bucket for each symbol. */
static uint32_t find_by_elf_hash(const struct mproof_dynamic *object, const char *name)
{
    uint32_t hash = 0;
    for (const char *letter = name; *letter; letter++) {
        hash = (hash << 4) + (unsigned char)*letter;
        hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
    }
    const uint32_t *buckets = object->hash + 2, *next = buckets + object->hash[0];
    uint32_t index = buckets[hash % object->hash[0]];
    while (index && !defines(object, index, name))
        index = next[index];
    return index;
}

ElfW(Sym) * mproof_dynamic_find(const struct mproof_dynamic *object, const char *name)
{
    uint32_t index = object->gnu_hash && object->gnu_hash[0] ? find_by_gnu_hash(object, name)
                     : object->hash && object->hash[0]       ? find_by_elf_hash(object, name)
                                                             : 0;
    return index ? &object->symbols[index] : NULL;
}

void mproof_dynamic_each_slot(const struct mproof_dynamic *object,
                              void (*visit)(const struct mproof_dynamic *object, const char *name,
                                            uintptr_t *slot, void *argument),
                              void *argument)
{
    for (int table = 0; table < 2; table++)
        for (size_t i = object->relocations[table].first;
             i < object->relocations[table].bytes / sizeof(ElfW(Rela)); i++) {
            const ElfW(Rela) *row = &object->relocations[table].rows[i];
            if (ELF64_R_SYM(row->r_info) && row->r_offset % sizeof(uintptr_t) == 0)
                visit(object, object->strings + object->symbols[ELF64_R_SYM(row->r_info)].st_name,
                      (uintptr_t *)(object->bias + row->r_offset), argument);
        }
}

static int protection_of(const struct mproof_dynamic *object, uintptr_t address,
                         uintptr_t page_bytes)
{
    /* After relocation the loader closes the pages that end within this segment. */
    if (segment_at(object, PT_GNU_RELRO, address | (page_bytes - 1)))
        return PROT_READ;
    const ElfW(Phdr) *segment = segment_at(object, PT_LOAD, address);
    uint32_t flags = segment ? segment->p_flags : 0;
    return (flags & PF_R ? PROT_READ : 0) | (flags & PF_W ? PROT_WRITE : 0) |
           (flags & PF_X ? PROT_EXEC : 0);
}

bool mproof_dynamic_store(const struct mproof_dynamic *object, uintptr_t *word, uintptr_t value)
{
    int saved_errno = errno;
    uintptr_t page_bytes = getpagesize(), page = (uintptr_t)word & -page_bytes;
    int protection = protection_of(object, (uintptr_t)word, page_bytes);
    bool was_writable = protection & PROT_WRITE;
    bool is_writable = was_writable || (protection && syscall(SYS_mprotect, page, page_bytes,
                                                              protection | PROT_WRITE) == 0);
    if (is_writable)
        __atomic_store_n(word, value, __ATOMIC_RELEASE);
    if (is_writable && !was_writable)
        syscall(SYS_mprotect, page, page_bytes, protection);
    errno = saved_errno;
    return is_writable;
}

bool mproof_dynamic_has_text(const struct mproof_dynamic *object, const void *neighbour,
                             const char *text)
{
    const ElfW(Phdr) *segment = segment_at(object, PT_LOAD, (uintptr_t)neighbour);
    return segment && memmem((const void *)(object->bias + segment->p_vaddr), segment->p_filesz,
                             text, strlen(text));
}
