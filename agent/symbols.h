/*
 * Names for addresses in ELF files. Each object is read once, and only as far as is asked; what is
 * returned stays valid until the program ends. Only local files are used. One thread at a time.
 */
#pragma once

#include <stdint.h>
#include <sys/types.h>

struct mproof_object;

/*
 * Never NULL. If the file is gone or its st_mtim is no longer `modified_ns` (0: any), and the agent
 * does not hold the old one, every address is named "object+0xaddress".
 */
struct mproof_object *mproof_symbols_open(const char *path, int64_t modified_ns);

/*
 * The code that a rank has generated. Its names come from the process's perf map, and from more
 * such lines in `text`, which ends with a NUL or after `most_bytes`.
 */
struct mproof_object *mproof_symbols_open_generated(pid_t pid, const char *text, size_t most_bytes);

/* The file's name without its folder. */
const char *mproof_symbols_object_name(const struct mproof_object *object);

struct mproof_function {
    const char *name;     /* demangled, without parameters; "object+0xstart" if it has no symbol */
    uint64_t start, size; /* the address itself and 0 where not even the bounds are known */
    const char *routine;  /* for an OpenMP region, the function that opens it; else NULL */
};

struct mproof_function mproof_symbols_function(struct mproof_object *object, uint64_t address);

struct mproof_source_line {
    const char *file; /* "" if not known */
    uint32_t line;    /* 0 if not known */
};

/* The first call for an object reads its debugging information, which can take a while. */
struct mproof_source_line mproof_symbols_line(struct mproof_object *object, uint64_t address);

/* A stretch of code of a routine that the compiler has put into its caller. */
struct mproof_inlined {
    const char *name;
    uint64_t start, size;
};

/* Of those that hold one address, the outer come first. */
struct mproof_inlined_ranges {
    struct mproof_inlined *rows;
    size_t count, capacity;
};

/* Those in a function; none without debugging information. The caller frees the rows. */
struct mproof_inlined_ranges mproof_symbols_inlined(struct mproof_object *object,
                                                    struct mproof_function function);

/* The name of the innermost at an address, or "". */
const char *mproof_symbols_inlined_at(struct mproof_object *object, uint64_t address);
