/* Turns symbols into the names that stand in the source. */
#include "agent/symbols/spelling.h"

#include <demangle.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"

/* What gcc, clang and Intel's compilers put after the routine's symbol. */
static const char *const region_marks[] = {"._omp_fn.", ".omp_outlined", "..omp_par", ".DIR.OMP.",
                                           NULL};

/* The compiler's variants of a function go by its name. */
static const char *const variant_marks[] = {".isra.",     ".constprop.", ".part.",
                                            ".lto_priv.", ".llvm.",      NULL};

static void cut_at(char *text, const char *const *marks)
{
    for (char *mark; *marks; marks++)
        if ((mark = strstr(text, *marks)) && mark != text)
            *mark = '\0';
}

bool mproof_symbol_is_nameless_region(const char *symbol)
{
    return !strncmp(symbol, ".omp_", strlen(".omp_"));
}

bool mproof_symbol_is_region(const char *symbol)
{
    for (const char *const *mark = region_marks; *mark; mark++)
        if (strstr(symbol, *mark))
            return true;
    return mproof_symbol_is_nameless_region(symbol);
}

/* gfortran calls a module's procedure __module_MOD_procedure. NULL for any other symbol. */
static char *spell_fortran(const char *symbol)
{
    const char *separator = strncmp(symbol, "__", 2) ? NULL : strstr(symbol + 2, "_MOD_");
    return separator ? mproof_format("%.*s::%s", (int)(separator - symbol - 2), symbol + 2,
                                     separator + strlen("_MOD_"))
                     : NULL;
}

char *mproof_symbol_spell(const char *symbol)
{
    const char *suffix = strrchr(symbol, '@');
    char *plain = mproof_format("%.*s", (int)strcspn(symbol, "@"), symbol);
    cut_at(plain, region_marks);
    cut_at(plain, variant_marks);
    char *source =
        strncmp(plain, "_Z", 2) ? spell_fortran(plain) : cplus_demangle_v3(plain, DMGL_ANSI);
    /* Numba puts a hash of the compiler's options into such a tag. */
    for (char *tag, *end; source && (tag = strstr(source, "[abi:")) && (end = strchr(tag, ']'));)
        memmove(tag, end + 1, strlen(end + 1) + 1);
    char *name = mproof_format("%s%s", source ?: plain,
                               suffix && !strcmp(suffix, MPROOF_STUB_SUFFIX) ? suffix : "");
    free(source);
    free(plain);
    return name;
}
