/* Knows the system's libraries and their routines for I/O by name. */
#include <fnmatch.h>
#include <string.h>

#include "agent/accounts/split.h"

#define C_LIBRARIES "lib@(c|pthread|rt)[.-]*"
#define FILE_LIBRARIES "lib@(hdf5|netcdf|pnetcdf|adios|cgns|silo|darshan)*"
#define RUNTIMES \
    "@(ld-*|lib@(stdc++|c++|gfortran|ifcore|flang|gomp|omp|iomp5|fmt|mproof)[.-]*|libifcoremt*)"

static bool matches(const char *pattern, const char *name)
{
    return !fnmatch(pattern, name, FNM_EXTMATCH);
}

/* An alias may begin with underscores and "libc_" or "IO_", and end with "64" or "_chk". */
static bool is_io_of_c_library(const char *name)
{
    return matches("*(_)?(libc_|isoc99_|isoc23_)@(*printf|*scanf|?(f|p)@(read|write)?(v)|"
                   "?(f)@(put|get)@(s|c|char)|getline|getdelim|?(f|fre)open?(at|dir)|?(f)close|"
                   "fflush|?(l|f)seek?(o)|f?(data)sync|msync|?(f|l|x|fx|lx)stat?(at|x)|readdir|"
                   "?(f)truncate|unlink|rename|mkdir|creat)?(64)?(_chk|_2|_unlocked|_nocancel)",
                   name) ||
           matches("_IO_*", name);
}

/* These names are unique, so they count wherever they are linked. */
static bool is_io_of_language(const char *name)
{
    return matches("@(_gfortran_@(st|transfer)_*|for_@(read|write)_*|_FortranAio*|f90io_*|"
                   "fmt::v*|std::*@([io]stream|filebuf|fstream|num_put|num_get)*)",
                   name) &&
           !matches("std::@(_Function|thread|__invoke|vector|for_each)*", name);
}

bool mproof_frame_does_io(struct mproof_stack_frame frame)
{
    const char *object = mproof_symbols_object_name(frame.object);
    const char *name = mproof_symbols_function(frame.object, frame.address).name;
    return matches(FILE_LIBRARIES, object) || is_io_of_language(name) ||
           (matches(C_LIBRARIES, object) && is_io_of_c_library(name));
}

bool mproof_frame_is_system(struct mproof_stack_frame frame)
{
    const char *object = mproof_symbols_object_name(frame.object);
    return matches(C_LIBRARIES, object) || matches(RUNTIMES, object) || mproof_frame_does_io(frame);
}
