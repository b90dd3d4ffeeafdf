/* Functions from symbol tables and perf maps, and lines from DWARF. */
#include "agent/symbols.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "agent/symbols/elf_file.h"
#include "agent/symbols/inlined.h"
#include "agent/symbols/process_files.h"
#include "agent/symbols/spans.h"
#include "agent/symbols/spelling.h"
#include "agent/symbols/x86_64/references.h"
#include "common/memory.h"
#include "profile/keys.h"

enum {
    MOST_NESTED_REGIONS = 8
};

struct mproof_object {
    struct mproof_object *next;
    char *path;
    int64_t modified_ns;
    pid_t pid;                     /* whose generated code it stands for; else 0 */
    int64_t map_bytes, text_bytes; /* how much of its two sources of names has been read */
    bool knows_openers;
    Elf *elf, *debug_file;
    Dwarf *dwarf;
    struct mproof_spans functions, units;
    struct mproof_elf_contents unwind_index, unwind_frames;
    struct mproof_keys unnamed; /* by start, the functions without a symbol that were asked for */
    const char **made_names;    /* of each of them */
    size_t made_capacity;
    struct mproof_keys read_units;         /* by offset, those whose inlined routines are known */
    struct mproof_inlined_ranges *inlined; /* of each of them */
};

static struct mproof_keys names;

/* Frees `text`, and returns the one lasting copy of it. */
static const char *keep(char *text)
{
    uint32_t number = mproof_keys_number(&names, text, strlen(text));
    free(text);
    return mproof_keys_bytes(&names, number);
}

static struct mproof_object *open_object(const char *path, int64_t modified_ns, pid_t pid)
{
    static struct mproof_object *opened;
    for (struct mproof_object *known = opened; known; known = known->next)
        if (known->modified_ns == modified_ns && known->pid == pid && !strcmp(known->path, path))
            return known;

    struct mproof_object *object = mproof_allocate(1, sizeof(*object));
    *object = (struct mproof_object){.next = opened,
                                     .path = mproof_format("%s", path),
                                     .modified_ns = modified_ns,
                                     .pid = pid,
                                     .elf = mproof_elf_open(path, modified_ns)};
    if (!object->elf)
        object->elf = mproof_elf_read(mproof_process_files_find(path, modified_ns));
    if (object->elf && !mproof_elf_section(object->elf, ".debug_line"))
        object->debug_file = mproof_elf_open_debug_file(object->elf, path);
    return opened = object;
}

struct mproof_object *mproof_symbols_open(const char *path, int64_t modified_ns)
{
    return open_object(path, modified_ns, 0);
}

static void read_map(struct mproof_object *object, FILE *map, int64_t *offset)
{
    if (!map)
        return;
    mproof_spans_read_perf_map(&object->functions, map, offset);
    fclose(map);
}

struct mproof_object *mproof_symbols_open_generated(pid_t pid, const char *text, size_t most_bytes)
{
    FILE *map = mproof_process_files_perf_map(pid);
    bool has_text = most_bytes && pid > 0;
    struct mproof_object *object = open_object("", 0, map || has_text ? pid : 0);
    read_map(object, map, &object->map_bytes);
    if (has_text && !object->text_bytes)
        read_map(object, fmemopen((char *)text, strnlen(text, most_bytes), "r"),
                 &object->text_bytes);
    return object;
}

const char *mproof_symbols_object_name(const struct mproof_object *object)
{
    return *object->path ? basename(object->path) : "[generated]";
}

static void load_functions(struct mproof_object *object)
{
    struct mproof_spans *functions = &object->functions;
    if (!mproof_spans_read_symbols(functions, object->elf, ".symtab") &&
        !mproof_spans_read_symbols(functions, object->debug_file, ".symtab"))
        mproof_spans_read_symbols(functions, object->elf, ".dynsym");
    mproof_spans_sort(functions);
    object->unwind_index = mproof_elf_contents(object->elf, ".eh_frame_hdr");
    object->unwind_frames = mproof_elf_contents(object->elf, ".eh_frame");
    mproof_spans_read_stubs(functions, object->elf);
    mproof_spans_sort(functions);
}

static void note_opener(uint64_t user, uint64_t target, void *functions)
{
    struct mproof_span *region = mproof_spans_before(functions, target);
    if (region && region->start == target && !region->opener &&
        mproof_symbol_is_nameless_region(region->symbol) && user - target >= region->size)
        region->opener = user;
}

/* Older versions of clang leave the routine out of a region's symbol, but it uses the address. */
static const struct mproof_span *find_opener(struct mproof_object *object,
                                             const struct mproof_span *region)
{
    if (!object->knows_openers)
        mproof_x86_each_reference(object->elf, note_opener, &object->functions);
    object->knows_openers = true;
    for (int depth = 0; region && depth < MOST_NESTED_REGIONS; depth++) {
        if (!mproof_symbol_is_nameless_region(region->symbol))
            return region;
        uint64_t user = region->opener;
        region = mproof_spans_before(&object->functions, user);
        if (region && user - region->start >= region->size)
            return NULL;
    }
    return NULL;
}

static void name_function(struct mproof_object *object, struct mproof_span *span)
{
    if (object->pid && strncmp(span->symbol, "_Z", 2) != 0) { /* a JIT's names are free text */
        span->name = keep(mproof_format("%s", span->symbol));
        return;
    }
    if (!mproof_symbol_is_region(span->symbol)) {
        span->name = keep(mproof_symbol_spell(span->symbol));
        return;
    }
    const struct mproof_span *opener =
        mproof_symbol_is_nameless_region(span->symbol) ? find_opener(object, span) : span;
    span->routine = opener ? keep(mproof_symbol_spell(opener->symbol)) : "parallel region";
    uint32_t line = mproof_symbols_line(object, span->start).line;
    span->name =
        keep(line ? mproof_format("%s (omp line %u)", span->routine, line)
                  : mproof_format("%s (omp at 0x%" PRIx64 ")", span->routine, span->start));
}

static const char *name_by_address(struct mproof_object *object, uint64_t start)
{
    size_t known = object->unnamed.count;
    uint32_t number = mproof_keys_number(&object->unnamed, &start, sizeof(start));
    if (number == known) {
        object->made_names = mproof_reserve(object->made_names, &object->made_capacity, known + 1,
                                            sizeof(*object->made_names));
        object->made_names[number] =
            keep(mproof_format("%s+0x%" PRIx64, mproof_symbols_object_name(object), start));
    }
    return object->made_names[number];
}

struct mproof_function mproof_symbols_function(struct mproof_object *object, uint64_t address)
{
    if (!object->functions.is_sorted)
        load_functions(object);
    struct mproof_function function = {.start = address};
    struct mproof_span *span = mproof_spans_before(&object->functions, address);
    if (span && address - span->start < span->size)
        function = (struct mproof_function){.start = span->start, .size = span->size};
    else
        mproof_elf_function_bounds(object->unwind_index, object->unwind_frames, address, &function);

    if (!span || span->start != function.start) {
        function.name = name_by_address(object, function.start);
        return function;
    }
    if (!span->name)
        name_function(object, span);
    function.name = span->name;
    function.routine = span->routine;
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
                mproof_spans_add(&object->units,
                                 (struct mproof_span){.start = start,
                                                      .size = end - start,
                                                      .unit = dwarf_dieoffset(&die)});
    }
    mproof_spans_sort(&object->units);
}

static bool find_unit(struct mproof_object *object, uint64_t address, Dwarf_Die *unit)
{
    if (!object->units.is_sorted)
        load_units(object);
    const struct mproof_span *span = mproof_spans_before(&object->units, address);
    return span && address - span->start < span->size &&
           dwarf_offdie(object->dwarf, span->unit, unit);
}

struct mproof_source_line mproof_symbols_line(struct mproof_object *object, uint64_t address)
{
    Dwarf_Die die;
    Dwarf_Line *row = find_unit(object, address, &die) ? dwarf_getsrc_die(&die, address) : NULL;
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

static struct mproof_inlined_ranges inlined_in_unit(struct mproof_object *object, uint64_t address)
{
    Dwarf_Die unit;
    if (!find_unit(object, address, &unit))
        return (struct mproof_inlined_ranges){0};
    Dwarf_Off offset = dwarf_dieoffset(&unit);
    size_t known = object->read_units.count;
    uint32_t number = mproof_keys_number(&object->read_units, &offset, sizeof(offset));
    if (number == known) {
        object->inlined = mproof_resize(object->inlined, known + 1, sizeof(*object->inlined));
        struct mproof_inlined_ranges ranges = object->inlined[number] = mproof_inlined_read(&unit);
        for (size_t i = 0; i < ranges.count; i++)
            ranges.rows[i].name = keep(mproof_symbol_spell(ranges.rows[i].name));
    }
    return object->inlined[number];
}

struct mproof_inlined_ranges mproof_symbols_inlined(struct mproof_object *object,
                                                    struct mproof_function function)
{
    struct mproof_inlined_ranges all = inlined_in_unit(object, function.start), own = {0};
    for (size_t i = 0; i < all.count; i++)
        if (all.rows[i].start - function.start < function.size) {
            own.rows = mproof_reserve(own.rows, &own.capacity, own.count + 1, sizeof(*own.rows));
            own.rows[own.count++] = all.rows[i];
        }
    return own;
}

const char *mproof_symbols_inlined_at(struct mproof_object *object, uint64_t address)
{
    struct mproof_inlined_ranges all = inlined_in_unit(object, address);
    for (size_t i = all.count; i-- > 0;)
        if (address - all.rows[i].start < all.rows[i].size)
            return all.rows[i].name;
    return "";
}
