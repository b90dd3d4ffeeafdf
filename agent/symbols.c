/*
 * Functions from symbol tables, and lines from DWARF. libdwfl is not used to find debug files,
 * because it may ask a debuginfod server for them.
 */
#include "agent/symbols.h"

#include <demangle.h>
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "common/clock.h"
#include "common/eh_frame.h"
#include "common/memory.h"
#include "profile/keys.h"

#define DEBUG_ROOT "/usr/lib/debug"

enum {
    LONGEST_BUILD_ID = 64,
    /*
     * A program may overwrite a plugin that it has closed, and a mapping of the file would then
     * give wrong names or SIGBUS. Only files that are too large to copy quickly are mapped.
     */
    LARGEST_COPIED_BYTES = 4 << 20,
};

/* The code of a function or of a compilation unit. */
struct span {
    uint64_t start, size;
    const char *symbol, *name; /* of a function; the name is made when it is first asked for */
    Dwarf_Off unit;
};

struct spans {
    struct span *rows;
    size_t count, capacity;
    bool loaded;
};

struct mproof_object {
    struct mproof_object *next;
    char *path;
    int64_t modified_ns;
    Elf *elf, *debug_file;
    Dwarf *dwarf;
    struct spans functions, units;
};

static struct mproof_keys names;

/* NULL if it cannot be read, or its st_mtim is not `modified_ns` (0: any). */
static Elf *open_elf(const char *path, int64_t modified_ns)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
        (modified_ns && modified_ns != mproof_timespec_ns(status.st_mtim)))
        return NULL;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return NULL;
    elf_version(EV_CURRENT);
    Elf *elf =
        elf_begin(file, status.st_size > LARGEST_COPIED_BYTES ? ELF_C_READ_MMAP : ELF_C_READ, NULL);
    if (elf_kind(elf) != ELF_K_ELF || elf_cntl(elf, ELF_C_FDREAD) != 0) {
        elf_end(elf);
        elf = NULL;
    }
    close(file);
    return elf;
}

/* These two look for the separate file with an object's symbols and lines. */
static Elf *open_by_build_id(Elf *elf)
{
    const void *id;
    ssize_t length = dwelf_elf_gnu_build_id(elf, &id);
    if (length < 2 || length > LONGEST_BUILD_ID)
        return NULL;
    char digits[2 * LONGEST_BUILD_ID + 1];
    for (ssize_t i = 0; i < length; i++)
        snprintf(digits + 2 * i, 3, "%02x", ((const unsigned char *)id)[i]);
    char *path = mproof_format(DEBUG_ROOT "/.build-id/%.2s/%s.debug", digits, digits + 2);
    Elf *debug = open_elf(path, 0);
    free(path);
    return debug;
}

static Elf *open_by_link(Elf *elf, const char *path)
{
    static const char *const places[][2] = {{"", ""}, {"", ".debug/"}, {DEBUG_ROOT, ""}};
    GElf_Word checksum;
    const char *name = dwelf_elf_gnu_debuglink(elf, &checksum);
    for (size_t i = 0; name && i < sizeof(places) / sizeof(*places); i++) {
        char *candidate = mproof_format("%s%.*s%s%s", places[i][0], (int)(basename(path) - path),
                                        path, places[i][1], name);
        Elf *debug = open_elf(candidate, 0);
        free(candidate);
        size_t size;
        const char *bytes = elf_rawfile(debug, &size);
        if (bytes && crc32_z(0, (const Bytef *)bytes, size) == checksum)
            return debug;
        elf_end(debug);
    }
    return NULL;
}

/* NULL if there is no such section, or it has no contents. */
static Elf_Scn *find_section(Elf *elf, const char *name)
{
    size_t names;
    if (!elf || elf_getshdrstrndx(elf, &names) != 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        const char *found =
            gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        if (found && !strcmp(found, name) && header.sh_type != SHT_NOBITS)
            return section;
    }
    return NULL;
}

struct contents {
    const unsigned char *bytes;
    uint64_t address, size;
};

static struct contents contents_of(Elf *elf, const char *name)
{
    GElf_Shdr header;
    Elf_Scn *section = find_section(elf, name);
    Elf_Data *data = gelf_getshdr(section, &header) ? elf_rawdata(section, NULL) : NULL;
    return data ? (struct contents){data->d_buf, header.sh_addr, data->d_size}
                : (struct contents){0};
}

static int64_t word_at(struct contents section, uint64_t offset)
{
    int32_t word = 0;
    if (offset < section.size && section.size - offset >= sizeof(word))
        memcpy(&word, section.bytes + offset, sizeof(word));
    return word;
}

/*
 * The function around an address, from the unwinding tables, which stripping leaves in. libdw would
 * tell only the range of one unwind rule, not that of the whole function.
 */
static void find_function_bounds(Elf *elf, uint64_t address, struct mproof_function *function)
{
    enum {
        FDE_START = 8,
        FDE_SIZE = 12
    };
    struct contents index = contents_of(elf, ".eh_frame_hdr"),
                    frames = contents_of(elf, ".eh_frame");
    const struct mproof_eh_frame_entry *entry =
        mproof_eh_frame_search(index.bytes, index.size, (int64_t)(address - index.address));
    if (!entry)
        return;
    uint64_t first = index.address + entry->function;
    uint64_t fde = index.address + entry->description - frames.address;
    uint64_t length = (uint32_t)word_at(frames, fde + FDE_SIZE);
    if (frames.address + fde + FDE_START + word_at(frames, fde + FDE_START) == first &&
        address - first < length)
        *function = (struct mproof_function){.start = first, .size = length};
}

/* Frees `text`, and returns the one lasting copy of it. */
static const char *keep(char *text)
{
    uint32_t number = mproof_keys_number(&names, text, strlen(text));
    free(text);
    return mproof_keys_bytes(&names, number);
}

struct mproof_object *mproof_symbols_open(const char *path, int64_t modified_ns)
{
    static struct mproof_object *opened;
    for (struct mproof_object *known = opened; known; known = known->next)
        if (known->modified_ns == modified_ns && !strcmp(known->path, path))
            return known;

    struct mproof_object *object = mproof_allocate(1, sizeof(*object));
    *object = (struct mproof_object){.next = opened,
                                     .path = mproof_format("%s", path),
                                     .modified_ns = modified_ns,
                                     .elf = open_elf(path, modified_ns)};
    if (object->elf && !find_section(object->elf, ".debug_line") &&
        !(object->debug_file = open_by_build_id(object->elf)))
        object->debug_file = open_by_link(object->elf, path);
    return opened = object;
}

const char *mproof_symbols_object_name(const struct mproof_object *object)
{
    return *object->path ? basename(object->path) : "[generated]";
}

static void add_span(struct spans *spans, struct span span)
{
    spans->rows = mproof_reserve(spans->rows, &spans->capacity, spans->count + 1, sizeof(span));
    spans->rows[spans->count++] = span;
}

/* Of several names for one function, the plainest comes last, where the search ends. */
static int by_start(const void *left, const void *right)
{
    const struct span *a = left, *b = right;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    if (!a->symbol)
        return 0;
    int order = (int)strspn(b->symbol, "_") - (int)strspn(a->symbol, "_");
    if (!order)
        order = (int)strlen(b->symbol) - (int)strlen(a->symbol);
    return order ? order : strcmp(b->symbol, a->symbol);
}

static void finish_loading(struct spans *spans)
{
    if (spans->count)
        qsort(spans->rows, spans->count, sizeof(*spans->rows), by_start);
    spans->loaded = true;
}

/* The last span that starts at or before the address. */
static struct span *span_before(const struct spans *spans, uint64_t address)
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

static bool load_symbols(struct spans *functions, Elf *elf, const char *table)
{
    GElf_Shdr header;
    GElf_Sym symbol;
    Elf_Scn *section = find_section(elf, table);
    Elf_Data *data = gelf_getshdr(section, &header) ? elf_getdata(section, NULL) : NULL;
    for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
        if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF)
            continue;
        const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
        if (name && *name)
            add_span(
                functions,
                (struct span){.start = symbol.st_value, .size = symbol.st_size, .symbol = name});
    }
    return data != NULL;
}

/* gfortran calls a module's procedure __module_MOD_procedure. */
static const char *readable(const char *symbol)
{
    char *plain = mproof_format("%.*s", (int)strcspn(symbol, "@"), symbol);
    /* The compiler's variants of a function go by its name. */
    static const char *const variants[] = {".isra.", ".constprop.", ".part.", ".lto_priv."};
    for (size_t i = 0; i < sizeof(variants) / sizeof(*variants); i++) {
        char *suffix = strstr(plain, variants[i]);
        if (suffix)
            *suffix = 0;
    }
    char *name = strncmp(plain, "_Z", 2) ? NULL : cplus_demangle_v3(plain, DMGL_ANSI);
    const char *separator = strncmp(plain, "__", 2) ? NULL : strstr(plain + 2, "_MOD_");
    if (separator)
        name = mproof_format("%.*s::%s", (int)(separator - plain - 2), plain + 2,
                             separator + strlen("_MOD_"));
    if (name)
        free(plain);
    return keep(name ? name : plain);
}

struct mproof_function mproof_symbols_function(struct mproof_object *object, uint64_t address)
{
    if (!object->functions.loaded) {
        if (!load_symbols(&object->functions, object->elf, ".symtab") &&
            !load_symbols(&object->functions, object->debug_file, ".symtab"))
            load_symbols(&object->functions, object->elf, ".dynsym");
        finish_loading(&object->functions);
    }
    struct mproof_function function = {.start = address};
    struct span *span = span_before(&object->functions, address);
    if (span && address - span->start < span->size)
        function = (struct mproof_function){.start = span->start, .size = span->size};
    else
        find_function_bounds(object->elf, address, &function);

    if (span && span->start == function.start)
        function.name = span->name = span->name ? span->name : readable(span->symbol);
    else
        function.name = keep(
            mproof_format("%s+0x%" PRIx64, mproof_symbols_object_name(object), function.start));
    return function;
}

/* Unpacking the C library's debug file takes longer than all the rest of a short job's end. */
static bool is_c_library(const struct mproof_object *object)
{
    static const char *const stems[] = {"libc.so", "libm.so", "libmvec.so", "ld-linux"};
    for (size_t i = 0; i < sizeof(stems) / sizeof(*stems); i++)
        if (!strncmp(basename(object->path), stems[i], strlen(stems[i])))
            return true;
    return false;
}

/* From the units themselves, because clang writes no .debug_aranges. */
static void load_units(struct mproof_object *object)
{
    if (object->elf && !is_c_library(object))
        object->dwarf = dwarf_begin_elf(object->debug_file ? object->debug_file : object->elf,
                                        DWARF_C_READ, NULL);
    Dwarf_Die die;
    for (Dwarf_CU *unit = NULL; object->dwarf && dwarf_get_units(object->dwarf, unit, &unit, NULL,
                                                                 NULL, &die, NULL) == 0;) {
        Dwarf_Addr base, start, end;
        for (ptrdiff_t next = 0; (next = dwarf_ranges(&die, next, &base, &start, &end)) > 0;)
            if (start && start < end) /* code that the linker dropped starts at 0 */
                add_span(&object->units, (struct span){.start = start,
                                                       .size = end - start,
                                                       .unit = dwarf_dieoffset(&die)});
    }
    finish_loading(&object->units);
}

struct mproof_source_line mproof_symbols_line(struct mproof_object *object, uint64_t address)
{
    if (!object->units.loaded)
        load_units(object);
    Dwarf_Die die;
    const struct span *span = span_before(&object->units, address);
    bool in_unit =
        span && address - span->start < span->size && dwarf_offdie(object->dwarf, span->unit, &die);
    Dwarf_Line *row = in_unit ? dwarf_getsrc_die(&die, address) : NULL;
    const char *file = row ? dwarf_linesrc(row, NULL, NULL) : NULL;
    int line = 0;
    if (!file || dwarf_lineno(row, &line) != 0 || line <= 0)
        return (struct mproof_source_line){"", 0};
    Dwarf_Attribute attribute;
    const char *folder = dwarf_formstring(dwarf_attr(&die, DW_AT_comp_dir, &attribute));
    if (*file != '/' && folder && *folder == '/')
        file = keep(mproof_format("%s/%s", folder, file));
    return (struct mproof_source_line){file, (uint32_t)line};
}
