/* libdwfl is not used to find debug files, because it may ask a debuginfod server for them. */
#include "agent/symbols/elf_file.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "common/clock.h"
#include "common/eh_frame.h"
#include "common/memory.h"

#define DEBUG_ROOT "/usr/lib/debug"

enum {
    LONGEST_BUILD_ID = 64,
    /*
     * A program may overwrite a plugin that it has closed, and a mapping of the file would then
     * give wrong names or SIGBUS. Only files that are too large to copy quickly are mapped.
     */
    LARGEST_COPIED_BYTES = 4 << 20,
};

Elf *mproof_elf_read(int file)
{
    struct stat status;
    if (fstat(file, &status) != 0)
        return NULL;
    elf_version(EV_CURRENT);
    Elf *elf =
        elf_begin(file, status.st_size > LARGEST_COPIED_BYTES ? ELF_C_READ_MMAP : ELF_C_READ, NULL);
    if (elf_kind(elf) == ELF_K_ELF && elf_cntl(elf, ELF_C_FDREAD) == 0)
        return elf;
    elf_end(elf);
    return NULL;
}

Elf *mproof_elf_open(const char *path, int64_t modified_ns)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
        (modified_ns && modified_ns != mproof_timespec_ns(status.st_mtim)))
        return NULL;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return NULL;
    Elf *elf = mproof_elf_read(file);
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
    Elf *debug = mproof_elf_open(path, 0);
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
        Elf *debug = mproof_elf_open(candidate, 0);
        free(candidate);
        size_t size;
        const char *bytes = elf_rawfile(debug, &size);
        if (bytes && crc32_z(0, (const Bytef *)bytes, size) == checksum)
            return debug;
        elf_end(debug);
    }
    return NULL;
}

Elf *mproof_elf_open_debug_file(Elf *elf, const char *path)
{
    return open_by_build_id(elf) ?: open_by_link(elf, path);
}

Elf_Scn *mproof_elf_section(Elf *elf, const char *name)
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

struct mproof_elf_contents mproof_elf_contents(Elf *elf, const char *name)
{
    GElf_Shdr header;
    Elf_Scn *section = mproof_elf_section(elf, name);
    Elf_Data *data = gelf_getshdr(section, &header) ? elf_rawdata(section, NULL) : NULL;
    return data ? (struct mproof_elf_contents){data->d_buf, header.sh_addr, data->d_size}
                : (struct mproof_elf_contents){0};
}

static int64_t word_at(struct mproof_elf_contents section, uint64_t offset)
{
    int32_t word = 0;
    if (offset < section.size && section.size - offset >= sizeof(word))
        memcpy(&word, section.bytes + offset, sizeof(word));
    return word;
}

/* libdw would tell only the range of one unwind rule, not that of the whole function. */
void mproof_elf_function_bounds(struct mproof_elf_contents index, struct mproof_elf_contents frames,
                                uint64_t address, struct mproof_function *function)
{
    enum {
        FDE_START = 8,
        FDE_SIZE = 12
    };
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
