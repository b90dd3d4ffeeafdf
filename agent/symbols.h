/*
 * Names for addresses in ELF files. Each object is read once, and only as far as is asked; what is
 * returned stays valid until the program ends. Only local files are used. One thread at a time.
 */
#pragma once

#include <stdint.h>

struct mproof_object;

/*
 * Never NULL. An object that cannot be read, or whose st_mtim is no longer `modified_ns` (0: any),
 * names every address "object+0xaddress". The empty path stands for generated code.
 */
struct mproof_object *mproof_symbols_open(const char *path, int64_t modified_ns);

/* The file's name without its folder. */
const char *mproof_symbols_object_name(const struct mproof_object *object);

struct mproof_function {
    const char *name;     /* demangled, without parameters; "object+0xstart" if it has no symbol */
    uint64_t start, size; /* the address itself and 0 where not even the bounds are known */
};

struct mproof_function mproof_symbols_function(struct mproof_object *object, uint64_t address);

struct mproof_source_line {
    const char *file; /* "" if not known */
    uint32_t line;    /* 0 if not known */
};

/* The first call for an object reads its debugging information, which can take a while. */
struct mproof_source_line mproof_symbols_line(struct mproof_object *object, uint64_t address);
