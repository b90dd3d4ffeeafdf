/* Knows the system's libraries and their routines for I/O by name. */
#include <fnmatch.h>
#include <string.h>

#include "agent/accounts/split.h"
#include "common/memory.h"

#define C_LIBRARIES "lib@(c|pthread|rt)[.-]*"
#define FILE_LIBRARIES "lib@(hdf5|netcdf|pnetcdf|adios|cgns|silo|darshan)*"
#define RUNTIMES \
    "@(ld-*|lib@(stdc++|c++|gfortran|ifcore|flang|gomp|omp|iomp5|fmt)[.-]*|libifcoremt*)"

static bool matches(const char *pattern, const char *name)
{
    return !fnmatch(pattern, name, FNM_EXTMATCH);
}

/* An alias may begin with underscores and "libc_" or "IO_", and end with "64" or "_chk". */
static bool is_io_of_c_library(const char *name)
{
    return matches(
               "*(_)?(libc_|isoc99_|isoc23_)@(*printf|*scanf|?(f|p)@(read|write)?(v)|"
               "?(f)@(put|get)@(s|c|char)|getline|getdelim|?(f|fre)open?(at|dir)|?(f)close|"
               "fflush|?(l|f)seek?(o)|f?(data)sync|msync|?(f|l|x|fx|lx)stat?(at|x)|readdir|"
               "?(f)truncate|unlink|rename|mkdir|creat|strtod)?(64)?(_chk|_2|_unlocked|_nocancel)",
               name) ||
           matches("_IO_*", name);
}

/* These names are unique, so they count wherever they are linked. */
static bool is_io_of_language(const char *name)
{
    return matches("@(_gfortran_@(st|transfer)_*|for_@(read|write)_*|_FortranAio*|f90io_*|"
                   "gz@(open|read|gets|write|puts|printf|flush|close)*|"
                   "fmt::v*|std::*@([io]stream|filebuf|fstream|num_put|num_get)*)",
                   name) &&
           !matches("std::@(_Function|thread|__invoke|vector|for_each)*", name);
}

static enum mproof_code_role role_of(const char *function, const char *object)
{
    if (matches("lib@(mproof|Zydis|Zycore)[.-]*", object))
        return MPROOF_CODE_OF_TOOL;
    if (matches(FILE_LIBRARIES, object) || is_io_of_language(function))
        return MPROOF_CODE_FOR_IO;
    if (matches(C_LIBRARIES, object))
        return is_io_of_c_library(function) ? MPROOF_CODE_FOR_IO : MPROOF_CODE_OF_SYSTEM;
    return matches(RUNTIMES, object) ? MPROOF_CODE_OF_SYSTEM : MPROOF_CODE_OF_PROGRAM;
}

/* Matching is slow, and every save meets the same functions in every rank. Valid until the next
 * call. */
static uint8_t *kept_role(struct mproof_object *object, struct mproof_function function)
{
    static struct mproof_keys known;
    static uint8_t *roles;
    static size_t capacity;
    uint64_t key[] = {(uintptr_t)object, function.start};
    size_t count = known.count, number = mproof_keys_number(&known, key, sizeof(key));
    if (number == count) {
        roles = mproof_reserve(roles, &capacity, count + 1, sizeof(*roles));
        roles[number] = role_of(function.name, mproof_symbols_object_name(object));
    }
    return &roles[number];
}

static bool is_unnamed(struct mproof_function function)
{
    return strstr(function.name, "+0x") != NULL;
}

/* The system's unnamed functions go by their library's name. */
struct mproof_named_frame mproof_name_code(struct mproof_object *object, uint64_t address)
{
    struct mproof_function function = mproof_symbols_function(object, address);
    struct mproof_named_frame named = {function.name, mproof_symbols_object_name(object),
                                       *kept_role(object, function), false};
    if (named.role != MPROOF_CODE_OF_PROGRAM && is_unnamed(function))
        named.function = named.object;
    return named;
}

static bool is_in_object(const struct mproof_sampled_frame *frame)
{
    return frame->kind == MPROOF_FRAME_NATIVE && frame->place.object;
}

void mproof_learn_io_functions(struct mproof_part_builder *builder,
                               const struct mproof_record *record,
                               const struct mproof_sampled_frame *frames, uint32_t count)
{
    for (uint32_t row = count; row-- > MPROOF_FIRST_FRAME;) {
        uint32_t outer = frames[row].caller;
        if (outer >= row || !is_in_object(&frames[row]) || !is_in_object(&frames[outer]))
            continue;
        struct mproof_place place = frames[outer].place;
        struct mproof_object *object = mproof_part_object(builder, record, place);
        if (strncmp(mproof_symbols_object_name(object), "libgfortran", strlen("libgfortran")) !=
                0 ||
            mproof_name_sampled(builder, record, &frames[row]).role != MPROOF_CODE_FOR_IO)
            continue;
        *kept_role(object, mproof_symbols_function(object, place.address)) = MPROOF_CODE_FOR_IO;
    }
}

struct mproof_named_frame mproof_name_sampled(struct mproof_part_builder *builder,
                                              const struct mproof_record *record,
                                              const struct mproof_sampled_frame *frame)
{
    if (frame->kind == MPROOF_FRAME_NATIVE)
        return mproof_name_code(mproof_part_object(builder, record, frame->place),
                                frame->place.address);
    if (frame->kind != MPROOF_FRAME_PYTHON)
        return (struct mproof_named_frame){"", "", MPROOF_CODE_OF_SYSTEM, false};
    const char *function =
        mproof_profile_text(builder->part, mproof_part_text(builder, record, frame->function));
    const char *file =
        mproof_profile_text(builder->part, mproof_part_text(builder, record, frame->file));
    struct mproof_named_frame named = {function, basename(file), MPROOF_CODE_OF_PROGRAM, true};
    if ((matches("@(*/numpy/lib/*npyio*|*/@(logging|h5py)/*)", file) && *function != '<') ||
        (matches("*/json/__init__.py", file) && matches("@(dump|load)", function)))
        named.role = MPROOF_CODE_FOR_IO;
    else if (matches("@(<frozen *|<__array_function__ *|*/numpy/*)", file))
        named.role = MPROOF_CODE_OF_SYSTEM;
    return named;
}
