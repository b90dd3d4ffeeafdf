/*
 * Takes back the names of calls that the program's MPI lacks. An indirect function could answer
 * for each name, but the loader would ask it before this library is relocated, and complain.
 */
#include "pmpi/exports.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "pmpi/library.h"

struct missing {
    size_t count;
    uintptr_t wrappers[MPROOF_FUNCTIONS];
};

static const Elf64_Phdr *find_segment(const struct dl_phdr_info *object, uint32_t type)
{
    for (int i = 0; i < object->dlpi_phnum; i++)
        if (object->dlpi_phdr[i].p_type == type)
            return &object->dlpi_phdr[i];
    return NULL;
}

/* What the loader has left of an address's page; 0 if it lies outside the object. */
static int protection_at(const struct dl_phdr_info *object, uintptr_t address)
{
    uintptr_t offset = address - object->dlpi_addr, page_mask = -(uintptr_t)getpagesize();
    const Elf64_Phdr *sealed = find_segment(object, PT_GNU_RELRO);
    if (sealed && offset >= (sealed->p_vaddr & page_mask) &&
        offset < ((sealed->p_vaddr + sealed->p_memsz) & page_mask))
        return PROT_READ;
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && offset - segment->p_vaddr < segment->p_memsz)
            return PROT_READ | (segment->p_flags & PF_W ? PROT_WRITE : 0) |
                   (segment->p_flags & PF_X ? PROT_EXEC : 0);
    }
    return 0;
}

/* For dl_iterate_phdr. It uses the system call, since this library interposes mprotect. */
static int clear_word(struct dl_phdr_info *object, size_t size, void *word)
{
    (void)size;
    int protection = protection_at(object, (uintptr_t)word);
    uintptr_t page = (uintptr_t)word & -(uintptr_t)getpagesize();
    if (protection && syscall(SYS_mprotect, page, 1, protection | PROT_WRITE) == 0) {
        *(volatile uintptr_t *)word = 0;
        syscall(SYS_mprotect, page, 1, protection);
    }
    return protection;
}

static void *at(uintptr_t address)
{
    return (void *)address; // NOLINT(performance-no-int-to-ptr)
}

static uintptr_t dynamic_entry(const struct dl_phdr_info *object, int64_t tag)
{
    const Elf64_Phdr *segment = find_segment(object, PT_DYNAMIC);
    for (const Elf64_Dyn *entry = segment ? at(object->dlpi_addr + segment->p_vaddr) : NULL;
         entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

/* The loader relocates these entries only where it can write to them. */
static const void *dynamic_table(const struct dl_phdr_info *object, int64_t tag)
{
    uintptr_t address = dynamic_entry(object, tag);
    return at(address < object->dlpi_addr ? address + object->dlpi_addr : address);
}

/*
 * For dl_iterate_phdr. Clears an object's weak references to the missing calls. Without a list of
 * those, it only says whether the object has a weak reference to any call of MPI.
 */
static int visit_weak_references(struct dl_phdr_info *object, size_t size, void *list)
{
    const struct missing *missing = list;
    const Elf64_Sym *symbols = dynamic_table(object, DT_SYMTAB);
    const char *names = dynamic_table(object, DT_STRTAB);
    const Elf64_Rela *relocations = dynamic_table(object, DT_RELA);
    size_t count = dynamic_entry(object, DT_RELASZ) / sizeof(*relocations);
    for (size_t i = dynamic_entry(object, DT_RELACOUNT); i < count; i++) {
        const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];
        if (ELF64_ST_BIND(symbol->st_info) != STB_WEAK || symbol->st_shndx != SHN_UNDEF ||
            strncmp(names + symbol->st_name, "MPI", 3) != 0)
            continue;
        if (!missing)
            return true;
        uintptr_t *reference = at(object->dlpi_addr + relocations[i].r_offset);
        for (size_t call = 0; call < missing->count; call++)
            if (*reference == missing->wrappers[call])
                clear_word(object, size, reference);
    }
    return false;
}

/* The loader passes over a symbol whose value is 0, in dlsym and for objects that it loads later.
 */
static void hide(const void *wrapper)
{
    Dl_info unused;
    Elf64_Sym *symbol;
    if (dladdr1(wrapper, &unused, (void **)&symbol, RTLD_DL_SYMENT) && symbol)
        dl_iterate_phdr(clear_word, &symbol->st_value);
}

/* Until an MPI is loaded the names must stay, since one may yet come. References are bound for
 * good. */
static void withdraw(uintptr_t caller, bool has_mpi)
{
    static struct missing missing;
    static bool is_done;
    Dl_info own;
    if (is_done || !dladdr(mproof_exported_calls, &own))
        return;
    is_done = has_mpi;
    missing.count = 0;
    void *library = dlopen(own.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    for (const char *name = mproof_exported_calls; library && *name; name += strlen(name) + 1) {
        const void *wrapper = mproof_library_next(name, caller) ? NULL : dlsym(library, name);
        if (wrapper)
            missing.wrappers[missing.count++] = (uintptr_t)wrapper;
        if (wrapper && has_mpi)
            hide(wrapper);
    }
    if (missing.count)
        dl_iterate_phdr(visit_weak_references, &missing);
}

void mproof_exports_withdraw_missing(uintptr_t caller)
{
    withdraw(caller, true);
}

/* A program may ask before it starts MPI, or to learn whether it has an MPI at all. */
__attribute__((constructor)) static void withdraw_at_start(void)
{
    int saved_errno = errno;
    bool has_mpi = dlsym(RTLD_NEXT, "PMPI_Init");
    if (has_mpi || dl_iterate_phdr(visit_weak_references, NULL))
        withdraw(0, has_mpi);
    dlerror();
    errno = saved_errno;
}
